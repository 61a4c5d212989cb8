# shellcheck shell=dash
# Drives that a server provides. The guest is its own server, and each function sets $DRIVE.

CONFIG=/sys/kernel/config
STORE=
use_configfs() {
    modprobe -a configfs "$@"
    grep -q configfs /proc/mounts || mount -t configfs none $CONFIG
}

# until_teardown DIR: makes an object of configfs.
until_teardown() {
    mkdir -p "$1"
    on_teardown rmdir "$1"
}
link_until_teardown() {
    ln -s "$1" "$2"
    on_teardown rm "$2"
}

# lio_store KIND CONTROL [VENDOR]: what the kernel's SCSI target exports next.
lio_store() {
    use_configfs target_core_mod target_core_iblock target_core_file
    STORE=$CONFIG/target/core/${1}_0/disk
    until_teardown "$STORE"
    echo "$2" >"$STORE/control"
    echo 1 >"$STORE/enable"
    [ -z "$3" ] || echo "$3" >"$STORE/wwn/vendor_id"
}
lio_file() { lio_store fileio "fd_dev_name=$1,fd_dev_size=268435456,fd_buffered_io=1"; }

lio_loopback() {
    local target=$CONFIG/target/loopback/naa.5001405000000001
    modprobe tcm_loop
    until_teardown $target
    until_teardown $target/tpgt_1
    echo naa.5001405000000002 >$target/tpgt_1/nexus
    until_teardown $target/tpgt_1/lun/lun_0
    link_until_teardown "$STORE" $target/tpgt_1/lun/lun_0/disk
    drive_under /tcm_loop
}

# Nothing here can log out, so the session stays, and only its drive comes and goes.
iscsi() {
    local name=iqn.2000-01.example.rig
    local group=$CONFIG/target/iscsi/$name:target/tpgt_1
    modprobe -a iscsi_target_mod iscsi_tcp crc32c_generic
    mkdir -p $group/np/127.0.0.1:3260
    until_teardown $group/lun/lun_0
    link_until_teardown "$STORE" $group/lun/lun_0/disk
    local client=$group/acls/$name:client
    until_teardown $client/lun_0
    link_until_teardown $group/lun/lun_0 $client/lun_0/disk
    if [ "$(cat $group/enable)" = 0 ]; then
        echo 0 >$group/attrib/authentication
        echo 1 >$group/enable
        iscsistart -i $name:client -t $name:target -g 1 -a 127.0.0.1
    fi
    echo '- - 0' >"$(echo /sys/class/iscsi_host/host*/device/scsi_host/host*/scan)"
    drive_under /session
    on_teardown "echo 1 >/sys/block/${DRIVE#/dev/}/device/delete"
}

# nvmeof DEVICE [MODEL]: over TCP.
nvmeof() {
    local subsystem=$CONFIG/nvmet/subsystems/rig port=$CONFIG/nvmet/ports/1 controller
    use_configfs nvme-tcp nvmet-tcp
    until_teardown $subsystem
    echo 1 >$subsystem/attr_allow_any_host
    [ -z "$2" ] || echo "$2" >$subsystem/attr_model
    until_teardown $subsystem/namespaces/1
    printf %s "$1" >$subsystem/namespaces/1/device_path
    echo 1 >$subsystem/namespaces/1/enable
    until_teardown $port
    echo tcp >$port/addr_trtype
    echo ipv4 >$port/addr_adrfam
    echo 127.0.0.1 >$port/addr_traddr
    echo 4420 >$port/addr_trsvcid
    link_until_teardown $subsystem $port/subsystems/rig
    echo transport=tcp,nqn=rig,traddr=127.0.0.1,trsvcid=4420 >/dev/nvme-fabrics
    controller=$(echo /sys/devices/virtual/nvme-fabrics/ctl/nvme*)
    on_teardown "echo 1 >$controller/delete_controller"
    drive_under "/${controller##*/}n1$"
}

# nbd FILE TAKES-FLUSHES
nbd() {
    modprobe nbd
    printf '%s\n' '[generic]' listenaddr=127.0.0.1 '[disk]' "exportname=$1" "flush=$2" "fua=$2" >/tmp/nbd.conf
    nbd-server -C /tmp/nbd.conf -p /tmp/nbd.pid
    for _ in $(seq 50); do nbd-client -N disk 127.0.0.1 /dev/nbd0 && break; sleep 0.2; done
    on_teardown "nbd-client -d /dev/nbd0; kill $(cat /tmp/nbd.pid); sleep 1"
    # shellcheck disable=SC2034
    DRIVE=/dev/nbd0
}
