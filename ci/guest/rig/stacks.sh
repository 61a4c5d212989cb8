# shellcheck shell=dash
# Each function builds one stack on /mnt. ../stacks.toml says what to expect of it.

# In the order of DRIVES in ../sweep.py. A to D are virtio drives with a volatile cache.
# shellcheck disable=SC2153
A=$D1 B=$D2 C=$D3 D=$D4 VIRTIO_WT=$D5 SCSI=$D6 SCSI_WT=$D7 SATA=$D8 NVME=$D9 NVME_MULTIPATH=${D10}
VIRTIO_NO_FLUSH=${D11}

# Drives
stack_ext4() { fs ext4 "$A"; }
stack_virtio_wt() { fs ext4 "$VIRTIO_WT"; }
stack_scsi_partition() { partition "$SCSI" ''; fs ext4 "${SCSI}1"; }
stack_scsi_wt() { fs ext4 "$SCSI_WT"; }
stack_sata() { fs xfs "$SATA"; }
stack_nvme() { fs ext4 "$NVME"; }
stack_nvme_xfs() { fs xfs "$NVME"; }
stack_nvme_multipath() { fs ext4 "$NVME_MULTIPATH"; }
stack_dm_multipath() { multipath "$SCSI"; fs ext4 /dev/mapper/paths; }
stack_dm_multipath_wt() { multipath "$SCSI_WT"; fs ext4 /dev/mapper/paths; }
stack_uncounted() { stop_counting "$A"; fs ext4 "$A"; }
stack_brd() { ram_disk; BLANK=1 fs ext4 /dev/ram0; }
stack_zram() {
    modprobe zram
    echo 256M >/sys/block/zram0/disksize
    on_teardown 'echo 1 >/sys/block/zram0/reset'
    BLANK=1 fs ext4 /dev/zram0
}
stack_usb() { usb; fs ext4 "$DRIVE"; }
stack_usb_assumed_write_through() { usb w; fs ext4 "$DRIVE"; }
stack_virtio_no_flush() { fs ext4 "$VIRTIO_NO_FLUSH"; }
# The guest's memory outlasts a cut, so a new filesystem stands in for its loss.
stack_pmem_memmap() { modprobe -a nd_e820 nd_pmem; drive_under /pmem0; BLANK=1 fs ext4 "$DRIVE"; }

# A cache that the kernel has been told to ignore
stack_hidden_cache() { hide_cache "$A"; fs ext4 "$A"; }
stack_hidden_cache_scsi() { hide_cache "$SCSI"; fs ext4 "$SCSI"; }
stack_hidden_cache_nvme() { hide_cache "$NVME"; fs ext4 "$NVME"; }
stack_hidden_cache_nvme_multipath() { hide_cache "$NVME_MULTIPATH"; fs ext4 "$NVME_MULTIPATH"; }
stack_hidden_cache_lvm() { vg "$A"; lv -n lv -L 600M vg; hide_cache dm-0; fs ext4 /dev/vg/lv; }
stack_hidden_cache_raid1() { md '-l1 -n2' "$A" "$B"; hide_cache md0; fs ext4 /dev/md0; }
stack_hidden_cache_raid0_member() { hide_cache "$B"; md '-l0 -n2 -c16' "$A" "$B"; fs ext4 /dev/md0; }
stack_hidden_cache_xfs_log() { hide_cache "$B"; xfs_with_log "$A" "$B"; }
stack_hidden_cache_loop() { fs_at /under xfs "$A"; loop /under/image; hide_cache loop0; fs ext4 /dev/loop0; }
stack_scsi_temporary_write_through() {
    local setting
    setting=$(echo "/sys/block/${SCSI#/dev/}"/device/scsi_disk/*/cache_type)
    echo 'temporary write through' >"$setting"
    on_teardown "echo 'temporary write back' >$setting"
    fs ext4 "$SCSI"
}

# Filesystems
stack_xfs() { fs xfs "$A"; }
stack_btrfs() { fs btrfs "$A"; }
stack_btrfs_raid1() { fs btrfs "$A" "device=$B" -d raid1 -m raid1 "$B"; }
stack_btrfs_raid1_with_ram() {
    cut_only append
    ram_disk
    new fs btrfs "$A" device=/dev/ram0 -d raid1 -m raid1 /dev/ram0
    old fs btrfs "$A" degraded
}
stack_btrfs_nobarrier() { fs btrfs "$A" nobarrier; }
stack_f2fs() { fs f2fs "$A"; }
stack_f2fs_strict() { fs f2fs "$A" fsync_mode=strict; }
stack_f2fs_nobarrier() { fs f2fs "$A" fsync_mode=nobarrier; }
stack_f2fs_no_checkpoint() { fs f2fs "$A" checkpoint=disable; }
stack_f2fs_two_devices() { fs f2fs "$A" rw -c "$B"; }
stack_vfat() { repair fsck.fat -a "$A"; fs vfat "$A"; }
stack_exfat() { repair fsck.exfat -p "$A"; fs exfat "$A"; }
stack_jfs() { repair fsck.jfs -p "$A"; fs jfs "$A"; }
stack_jfs_wt() { repair fsck.jfs -p "$VIRTIO_WT"; fs jfs "$VIRTIO_WT"; }
stack_ext4_nobarrier() { fs ext4 "$A" nobarrier; }
stack_ext4_nobarrier_wt() { fs ext4 "$VIRTIO_WT" nobarrier; }
stack_ext4_sync() { fs ext4 "$A" sync; }
stack_ext4_data_journal() { fs ext4 "$A" data=journal; }
stack_ext4_writeback() { fs ext4 "$A" data=writeback; }
stack_ext4_async_commit() { fs ext4 "$A" data=writeback,journal_async_commit; }
stack_ext4_fast_commit() { fs ext4 "$A" rw -O fast_commit; }
stack_ext4_data_journal_eatmydata() {
    echo /lib/libeatmydata.so >/tmp/preload
    on_teardown rm /tmp/preload
    fs ext4 "$A" data=journal
}

# Journals and logs
stack_ext2() { repair e2fsck -p "$A"; fs ext2 "$A"; }
stack_ext4_no_journal() { ext4_without_journal "$A"; }
stack_ext4_no_journal_wt() { ext4_without_journal "$VIRTIO_WT"; }
stack_ext4_no_journal_multipath() { ext4_without_journal "$NVME_MULTIPATH"; }
stack_ext4_no_journal_uncounted() { stop_counting "$A"; ext4_without_journal "$A"; }
stack_ext4_external_journal() { ext4_with_journal "$A" "$B"; }
stack_ext4_external_journal_wt() { ext4_with_journal "$VIRTIO_WT" "$B"; }
stack_ext4_external_journal_uncounted() { stop_counting "$A"; ext4_with_journal "$A" "$B"; }
stack_ext4_external_journal_same_drive() { partition "$A" 800M ''; ext4_with_journal "${A}1" "${A}2"; }
stack_ext4_external_data_journal() { ext4_with_journal "$A" "$B" data=journal; }
stack_ext4_journal_in_ram() {
    cut_only append
    ram_disk
    new ext4_with_journal "$A" /dev/ram0
    old debugfs -wR 'feature -needs_recovery -has_journal' "$A"
    repair e2fsck -fy "$A"
    old fs ext4 "$A"
}
stack_xfs_external_log() { xfs_with_log "$A" "$B"; }
stack_xfs_log_in_ram() { ram_disk; old xfs_repair -L -l /dev/ram0 "$A"; xfs_with_log "$A" /dev/ram0; }

# Device-mapper
stack_lvm() { vg "$A"; lv -n lv -L 600M vg; fs ext4 /dev/vg/lv; }
stack_lvm_striped() { vg "$A" "$B"; lv -n lv -i 2 -L 600M vg; fs xfs /dev/vg/lv; }
stack_lvm_thin() { thin_lv "$A"; fs ext4 /dev/vg/lv; }
stack_lvm_thin_wt() { thin_lv "$VIRTIO_WT"; fs ext4 /dev/vg/lv; }
stack_lvm_thin_nobarrier_wt() { thin_lv "$VIRTIO_WT"; fs ext4 /dev/vg/lv nobarrier; }
stack_lvm_snapshot() { vg "$A"; lv -n lv -L 400M vg; new lvm lvcreate -qy -n snap -s -L 400M vg/lv; fs ext4 /dev/vg/lv; }
stack_lvm_raid1() { vg "$A" "$B"; lv -n lv --type raid1 --nosync -L 600M vg; fs ext4 /dev/vg/lv; }
stack_lvm_cache() { cached_lv "$A" "$B" --type cache --cachemode writeback; fs ext4 /dev/vg/lv; }
stack_lvm_writecache() { cached_lv "$A" "$B" --type writecache; fs ext4 /dev/vg/lv; }
stack_lvm_writecache_fua() { cached_lv "$A" "$SCSI" --type writecache; fs ext4 /dev/vg/lv; }
stack_lvm_writecache_wt() { cached_lv "$SCSI_WT" "$VIRTIO_WT" --type writecache; fs ext4 /dev/vg/lv; }
stack_lvm_raid1_wt() { vg "$SCSI_WT" "$VIRTIO_WT"; lv -n lv --type raid1 --nosync -L 600M vg; fs ext4 /dev/vg/lv; }
stack_lvm_luks_wt() { luks "$VIRTIO_WT"; vg /dev/mapper/luks; lv -n lv -L 600M vg; fs ext4 /dev/vg/lv; }
# After a cut the cache is gone, and only the slow volume can be mounted.
cached_in_ram() {
    cut_only append
    ram_disk
    new cached_lv "$A" /dev/ram0 "$@"
    new fs ext4 /dev/vg/lv
    old use_device_mapper
    old dm origin "0 1228800 linear $A 2048"
    old fs ext4 /dev/mapper/origin
}
stack_lvm_read_cache_in_ram() { cached_in_ram --type cache --cachemode writethrough; }
stack_lvm_writecache_in_ram() { cached_in_ram --type writecache; }
stack_luks() { luks "$A"; fs ext4 /dev/mapper/luks; }
stack_dm_integrity() { integrity "$SCSI"; fs ext4 /dev/mapper/checked; }
stack_dm_integrity_no_fua() { integrity "$A"; fs ext4 /dev/mapper/checked; }
stack_dm_integrity_wt() { integrity "$SCSI_WT"; fs ext4 /dev/mapper/checked; }
stack_dm_integrity_unnamed() {
    use_device_mapper dm-integrity
    dm checked "0 1228800 integrity $SCSI 0 4 J 3 block_size:4096 internal_hash:crc32c recalculate"
    fs ext4 /dev/mapper/checked
}
stack_dm_linear() { use_device_mapper; dm part "0 1228800 linear $A 0"; fs ext4 /dev/mapper/part; }
dm_snapshot() { use_device_mapper dm-snapshot; dm live "0 1228800 snapshot $A $B $1 8"; }
stack_dm_snapshot() { dm_snapshot P; fs ext4 /dev/mapper/live; }
stack_dm_snapshot_transient() { new mke2fs -qF -t ext4 "$A" 500M; dm_snapshot N; mount_at /mnt /dev/mapper/live; }
stack_drbd() { drbd "$A"; fs ext4 /dev/drbd0; }
stack_bcache() { bcache "$A" "$B"; fs ext4 /dev/bcache0; }
stack_bcache_wt() { bcache "$SCSI_WT" "$VIRTIO_WT"; fs ext4 /dev/bcache0; }

# md
stack_raid0() { md '-l0 -n2' "$A" "$B"; fs ext4 /dev/md0; }
stack_raid1() { md '-l1 -n2' "$A" "$B"; fs ext4 /dev/md0; }
stack_raid1_mixed() { md '-l1 -n2' "$A" "$VIRTIO_WT"; fs ext4 /dev/md0; }
stack_raid1_degraded() { md '-l1 -n2' "$A" missing; fs ext4 /dev/md0; }
stack_raid1_with_spare() { md '-l1 -n2 -x1' "$A" "$B" "$C"; fs ext4 /dev/md0; }
stack_raid1_with_ram() {
    cut_only append
    ram_disk
    new md '-l1 -n2' /dev/ram0 "$A"
    old md '' "$A"
    fs ext4 /dev/md0
}
stack_raid5() { md '-l5 -n3' "$A" "$B" "$C"; fs ext4 /dev/md0; }
stack_raid5_xfs() { md '-l5 -n3' "$A" "$B" "$C"; fs xfs /dev/md0; }
stack_raid5_journal() { md '-l5 -n3 --write-journal' "$D" "$A" "$B" "$C"; fs ext4 /dev/md0; }
stack_raid5_journal_fua() { md '-l5 -n3 --write-journal' "$SCSI" "$A" "$B" "$C"; fs ext4 /dev/md0; }
stack_raid5_degraded() { md '-l5 -n3' "$A" "$B" missing; fs ext4 /dev/md0; }
stack_raid6_degraded() { md '-l6 -n4' "$A" "$B" "$C" missing; fs ext4 /dev/md0; }
stack_raid10() { md '-l10 -n4' "$A" "$B" "$C" "$D"; fs ext4 /dev/md0; }
stack_lvm_luks_raid1() {
    md '-l1 -n2' "$A" "$B"
    luks /dev/md0
    vg /dev/mapper/luks
    lv -n lv -L 600M vg
    fs xfs /dev/vg/lv
}

# A filesystem inside another
stack_loop_on_xfs() { fs_at /under xfs "$A"; loop /under/image; fs ext4 /dev/loop0; }
stack_loop_on_nobarrier() { fs_at /under ext4 "$A" nobarrier; loop /under/image; fs ext4 /dev/loop0; }
stack_loop_nobarrier_on_wt() { fs_at /under xfs "$VIRTIO_WT"; loop /under/image; fs ext4 /dev/loop0 nobarrier; }
stack_loop_on_no_journal() {
    repair e2fsck -p "$A"
    fs_at /under ext4 "$A" rw -O ^has_journal
    loop /under/image
    fs ext4 /dev/loop0
}
stack_loop_on_tmpfs() { mount_at /under -t tmpfs tmpfs; BLANK=1 loop /under/image; BLANK=1 fs ext4 /dev/loop0; }
stack_loop_on_nfs_sync() { nfs /nfs sync "$A"; loop /nfs/image; fs ext4 /dev/loop0; }
stack_loop_on_nfs_async() { nfs /nfs async "$A"; loop /nfs/image; fs ext4 /dev/loop0; }
stack_overlay_on_xfs() { fs_at /under xfs "$A"; overlay; }
stack_overlay_volatile() { fs_at /under xfs "$A"; overlay volatile; }
# As in a container, or gVisor: the layer that takes the writes cannot be seen.
stack_overlay_on_hidden_tmpfs() { mount -t tmpfs tmpfs /under; overlay; umount -l /under; }
stack_container_volume() {
    fs_at /under xfs "$A"
    mkdir -p /under/volume
    mount_at /mnt -o bind /under/volume
    umount /under
    # Podman hides this from its containers.
    mount_at /sys/dev/block -t tmpfs tmpfs
}

# Served by something else
stack_nfs_sync() { nfs /mnt sync "$A"; }
stack_nfs_async() { nfs /mnt async "$A"; }
stack_9p() { mkdir -p /out/9p; mount_at /mnt -o bind /out/9p; }
stack_zfs_fuse() { zfs_fuse "$A"; }
stack_nbd() { nbd "$A" true; fs ext4 "$DRIVE"; }
stack_nbd_no_flush() { nbd "$A" false; fs ext4 "$DRIVE"; }
file_in_memory() { mount_at /under -t tmpfs tmpfs; truncate -s 256M /under/image; }
stack_nbd_on_tmpfs() { file_in_memory; nbd /under/image true; BLANK=1 fs ext4 "$DRIVE"; }
stack_nvmeof() { nvmeof "$A"; fs ext4 "$DRIVE"; }
stack_nvmeof_in_ram() { ram_disk; nvmeof /dev/ram0; BLANK=1 fs ext4 "$DRIVE"; }
stack_nvmeof_renamed_in_ram() { ram_disk; nvmeof /dev/ram0 'Fast Flash'; BLANK=1 fs ext4 "$DRIVE"; }
stack_iscsi() { lio_store iblock "udev_path=$A"; iscsi; fs ext4 "$DRIVE"; }
stack_iscsi_named_as_array() { lio_store iblock "udev_path=$SCSI" NETAPP; iscsi; fs ext4 "$DRIVE"; }
stack_iscsi_on_tmpfs() { file_in_memory; lio_file /under/image; iscsi; BLANK=1 fs ext4 "$DRIVE"; }
stack_lio_iblock() { lio_store iblock "udev_path=$A"; lio_loopback; fs ext4 "$DRIVE"; }
stack_lio_iblock_in_ram() { ram_disk; lio_store iblock udev_path=/dev/ram0; lio_loopback; BLANK=1 fs ext4 "$DRIVE"; }
stack_lio_ramdisk() { lio_store rd_mcp rd_pages=65536; lio_loopback; BLANK=1 fs ext4 "$DRIVE"; }
stack_lio_fileio_buffered() { fs_at /under xfs "$A"; lio_file /under/image; lio_loopback; fs ext4 "$DRIVE"; }
stack_lio_fileio_on_tmpfs() { file_in_memory; lio_file /under/image; lio_loopback; BLANK=1 fs ext4 "$DRIVE"; }
