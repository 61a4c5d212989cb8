# shellcheck shell=bash
# Shared by the scripts in ci/. Source it: it sets ROOT and TOOLS and moves to ROOT.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Downloads and cross builds live outside the checkout, so that a fresh clone finds them.
TOOLS=${SYNCPROBE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/syncprobe-tools}
mkdir -p "$TOOLS"
cd "$ROOT" || exit

say() { printf '== %s\n' "$*" >&2; }

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# One at a time, since .ci/run runs two scripts at once and `apt-get update` does not wait its turn.
apt_get() {
    (
        flock 8
        as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" 8>&-
    ) 8>"$TOOLS/apt.lock"
}

# apt_install PACKAGE...: installs those that are missing.
apt_install() {
    local package missing=()
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "installing ${missing[*]}"
    apt_get update
    apt_get install -y --no-install-recommends "${missing[@]}" >&2
}

# apt_unpack PACKAGE: puts its files in $TOOLS/PACKAGE. Installing it would also start a server.
apt_unpack() {
    say "unpacking $1"
    rm -rf "${TOOLS:?}/$1"
    mkdir "$TOOLS/$1"
    apt_get update
    (cd "$TOOLS/$1" && apt-get -qq download "$1" && dpkg-deb -x ./*.deb . && rm ./*.deb)
}

# once NAME VERSION COMMAND...: runs COMMAND, unless it has already succeeded for this VERSION.
once() {
    local stamp=$TOOLS/$1.done version=$2
    shift 2
    (
        flock 9
        [ "$(cat "$stamp" 2>/dev/null)" != "$version" ] || exit 0
        rm -f "$stamp"
        "$@" 9>&- >&2
        # Testing COMMAND directly would switch off `set -e` inside it.
        # shellcheck disable=SC2181
        [ $? = 0 ] && echo "$version" >"$stamp"
    ) 9>"$stamp.lock"
}

# conda_env NAME SPEC...: keeps these conda-forge packages in $TOOLS/NAME, and prints that path.
conda_env() {
    local name=$1
    shift
    once "$name" "$*" conda_create "$TOOLS/$name" "$@" && echo "$TOOLS/$name"
}

conda_create() {
    local prefix=$1
    shift
    command -v micromamba >/dev/null || die "micromamba is needed to install $*"
    say "installing $*"
    rm -rf "$prefix"
    flock "$TOOLS/micromamba.lock" micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "$@"
}

# built_syncprobe: builds the program as it is released, and prints its path.
built_syncprobe() {
    cargo build -q --locked --release --message-format json-render-diagnostics | executable syncprobe
}

# built_for_tests NAME: prints the path of `syncprobe` or `integration`, as ci/test builds them.
built_for_tests() {
    cargo test -q --locked --test integration --no-run --message-format json-render-diagnostics | executable "$1"
}

executable() {
    sed -n "s|.*\"executable\":\"\([^\"]*/$1[^\"/]*\)\".*|\1|p"
}
