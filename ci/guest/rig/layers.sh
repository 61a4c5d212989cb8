# shellcheck shell=dash
# The layers that stacks.sh builds with. Each works both on blank drives and after a cut.

cat >/etc/lvm/lvm.conf <<'CONF'
devices { obtain_device_list_from_udev=0 scan_lvs=0 md_component_detection=0 hints="none" }
activation { udev_sync=0 udev_rules=0 monitoring=0 reserved_memory=512 use_mlockall=1 }
global { thin_check_executable="" cache_check_executable="" use_aio=0 }
backup { backup=0 archive=0 }
CONF
mkdir -p /under /nfs /run/cryptsetup
echo secret >/tmp/key

# Each runs its command only on blank drives, or only after a cut.
new() { [ -z "$BLANK" ] || "$@"; }
old() { [ -n "$BLANK" ] || "$@"; }
repair() { old "$@" || echo "$1 exited $?"; }

# on_teardown COMMAND: `teardown` runs these, the last first.
on_teardown() { echo "$*" >>/tmp/teardown; }
teardown() {
    [ -e /tmp/teardown ] || return 0
    tac /tmp/teardown | sh
    rm /tmp/teardown
}

# cut_only STATE: for a stack that is no longer the same after one cut.
cut_only() {
    echo "$1" >/tmp/only-state
    on_teardown rm /tmp/only-state
}

mount_at() {
    local point=$1
    shift
    mount "$@" "$point"
    on_teardown /rig/unmount "$point"
}

# fs_at POINT TYPE DEVICE [MOUNT-OPTIONS [MKFS-OPTION...]]
fs_at() {
    local point=$1 type=$2 device=$3 options=${4:-rw}
    shift $(($# < 4 ? $# : 4))
    case $type in
    ext4) new mke2fs -qF -t ext4 -b 4096 -N 2048 -E nodiscard,assume_storage_prezeroed=1 "$@" "$device" ;;
    ext2) new mke2fs -qF -t ext2 -b 4096 -N 2048 "$@" "$device" ;;
    vfat) new mkfs.fat -F 32 "$@" "$device" ;;
    exfat) new mkfs.exfat "$@" "$device" ;;
    jfs) new mkfs.jfs -q "$@" "$device" ;;
    *) new "mkfs.$type" -qf "$@" "$device" ;;
    esac
    mount_at "$point" -t "$type" -o "$options" "$device"
}
fs() { fs_at /mnt "$@"; }

ext4_without_journal() {
    repair e2fsck -p "$1"
    fs ext4 "$1" rw -O ^has_journal
}

# ext4_with_journal DATA-DEVICE JOURNAL-DEVICE [MOUNT-OPTIONS]
ext4_with_journal() {
    new mke2fs -qF -b 4096 -O journal_dev "$2" 16384
    fs ext4 "$1" "${3:-rw},journal_path=$2" -J "device=$2"
}

xfs_with_log() { fs xfs "$1" "logdev=$2" -l "logdev=$2,size=64m"; }

# partition DRIVE SIZE...: an empty size takes the rest.
partition() {
    local drive=$1
    shift
    printf ',%s\n' "$@" | new sfdisk -q "$drive"
}

use_device_mapper() {
    modprobe -a dm-mod "$@"
    on_teardown 'dmsetup remove_all; rm -rf /dev/vg'
}

# dm NAME TABLE: makes /dev/mapper/NAME.
dm() {
    dmsetup create "$1" --table "$2"
    dmsetup mknodes
}

vg() {
    use_device_mapper dm-thin-pool dm-snapshot dm-writecache dm-cache-smq dm-raid
    new lvm vgcreate -qy vg "$@"
    old lvm vgchange -qay vg
}
lv() { new lvm lvcreate -qy -Wn "$@"; }
thin_lv() { vg "$1" && lv -n lv -L 600M -V 600M --poolmetadataspare n -T vg/pool; }

# cached_lv SLOW-DEVICE FAST-DEVICE LVCONVERT-OPTION...
cached_lv() {
    vg "$1" "$2"
    lv -n lv -L 600M vg "$1"
    lv -n fast -L 256M -an vg "$2"
    shift 2
    new lvm lvconvert -qy "$@" --cachevol fast vg/lv
}

luks() {
    use_device_mapper dm-crypt aesni-intel
    new cryptsetup luksFormat -q --type luks1 --pbkdf-force-iterations 1000 "$1" /tmp/key
    cryptsetup open -d /tmp/key "$1" luks
}

integrity() {
    use_device_mapper dm-integrity
    new integritysetup format -q --no-wipe --sector-size 4096 "$1"
    integritysetup open --integrity-recalculate "$1" checked
}

multipath() {
    use_device_mapper dm-multipath dm-round-robin
    dm paths "0 2097152 multipath 0 0 1 1 round-robin 0 1 1 $1 1"
}

# md 'MDADM-CREATE-OPTIONS' DEVICE...: makes /dev/md0. A device may be `missing`.
md() {
    local options=$1
    shift
    on_teardown mdadm -q --stop /dev/md0
    # shellcheck disable=SC2086
    new mdadm -q --create /dev/md0 --run --assume-clean $options "$@"
    # shellcheck disable=SC2046
    old mdadm -q --assemble /dev/md0 --force --run $(printf '%s\n' "$@" | grep -vx missing)
}

bcache() {
    modprobe bcache
    new make-bcache --writeback -B "$1" -C "$2"
    echo "$1" >/sys/fs/bcache/register
    echo "$2" >/sys/fs/bcache/register
    on_teardown 'echo 1 | tee /sys/block/bcache0/bcache/stop /sys/fs/bcache/*/stop; sleep 2'
    sleep 1
}

# drbd DEVICE: makes /dev/drbd0, with no peer.
drbd() {
    modprobe drbd
    mkdir -p /var/lock /var/run/drbd /var/lib/drbd
    new drbdmeta --force 0 v08 "$1" internal create-md
    drbdmeta --force 0 v08 "$1" internal apply-al
    drbdsetup-84 new-resource set
    on_teardown drbdsetup-84 down set
    drbdsetup-84 new-minor set 0 0
    drbdsetup-84 attach 0 "$1" "$1" internal
    drbdsetup-84 primary 0 --force
}

# drive_under PLACE: waits for a drive whose path in /sys matches, and sets $DRIVE.
drive_under() {
    for _ in $(seq 300); do
        DRIVE=/dev/$(for link in /sys/block/*; do readlink "$link"; done | sed -n "\|$1|s|.*/||p" | grep -v '^nvme[0-9]*c' || true)
        [ -b "$DRIVE" ] && return
        sleep 0.2
    done
    return 1
}

# usb [QUIRK]: sets $DRIVE. With the quirk `w`, the kernel does not ask about the drive's cache.
usb() {
    modprobe xhci-pci
    modprobe usb-storage delay_use=0 ${1:+"quirks=46f4:0001:$1"}
    on_teardown modprobe -r usb-storage
    drive_under /usb
}

# loop FILE: makes /dev/loop0.
loop() {
    new truncate -s 256M "$1"
    losetup /dev/loop0 "$1"
    on_teardown losetup -d /dev/loop0
}

# overlay [OPTION]: its layers are on whatever is at /under.
overlay() {
    mkdir -p /under/lower /under/upper
    rm -rf /under/work && mkdir /under/work
    mount_at /mnt -t overlay -o "lowerdir=/under/lower,upperdir=/under/upper,workdir=/under/work${1:+,$1}" overlay
}

# nfs POINT EXPORT-OPTION DEVICE: served by the guest to itself.
nfs() {
    fs_at /under ext4 "$3"
    modprobe -a nfsd nfsv4
    mkdir -p /var/lib/nfs/v4recovery
    touch /var/lib/nfs/etab
    [ -e /proc/fs/nfsd/threads ] || mount -t nfsd nfsd /proc/fs/nfsd
    exportfs -i -o "rw,$2,fsid=0,no_root_squash,no_subtree_check" 127.0.0.1:/under
    rpc.mountd -F -N 2 -N 3 &
    on_teardown "exportfs -ua; echo 0 >/proc/fs/nfsd/threads; kill $!"
    rpc.nfsd -p 2049 -N 3 -G 10 -L 10 -H 127.0.0.1 2
    sleep 0.5
    echo Y >/proc/fs/nfsd/v4_end_grace || true
    mount_at "$1" -t nfs4 -o vers=4.2,addr=127.0.0.1,clientaddr=127.0.0.1 127.0.0.1:/
}

zfs_fuse() {
    mkdir -p /var/run /var/lock /var/lib/zfs
    zfs-fuse -n &
    on_teardown "zpool export pool; kill -9 $!; sleep 1"
    for _ in $(seq 60); do zpool list >/dev/null 2>&1 && break; sleep 0.5; done
    new zpool create -f -m /mnt pool "$1"
    old zpool import -f pool
}

# Makes /dev/ram0, which is empty each time, as after a cut.
ram_disk() {
    modprobe -r brd
    modprobe brd rd_nr=1 rd_size=1048576
}

# set_sysfs DEVICE FILE VALUE: until the teardown.
set_sysfs() {
    local path
    path=/sys/block/$(basename "$1")/$2
    on_teardown "echo '$(cat "$path")' >$path"
    echo "$3" >"$path"
}
hide_cache() { set_sysfs "$1" queue/write_cache 'write through'; }
stop_counting() { set_sysfs "$1" queue/iostats 0; }
