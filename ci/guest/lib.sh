# shellcheck shell=bash
# Shared by the scripts that run something in the guest. Source it after ci/lib.sh.

export PYTHONDONTWRITEBYTECODE=1 PATH=$PATH:/usr/sbin:/sbin

apt_install gcc libc6-dev qemu-system-x86 cpio kmod python3 xz-utils zstd

# guest SERIES: builds a guest with Debian's newest kernel of that series, and prints its path.
guest() {
    local recipe
    recipe=$(cat ci/guest/{build,commits.c,unpack_kernel.py} | sha256sum)
    once "guest-$1" "$recipe" build_guest "$1" && echo "$TOOLS/guest-$1"
}

build_guest() {
    local kernel
    apt_get update
    kernel=$(apt-cache search -n "^linux-image-${1/./\\.}\.[0-9]+(-[0-9]+|\+deb12)-amd64$" | cut -d' ' -f1 | sort -V | tail -1)
    [ -n "$kernel" ] || die "apt has no Linux $1 for amd64; the guest needs Debian 12's packages"
    say "building a guest with $kernel"
    ci/guest/build "$TOOLS/guest-$1" "$kernel"
}
