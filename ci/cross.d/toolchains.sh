# shellcheck shell=bash
# Installs the cross toolchains into $TOOLS, on Debian 12 for x86-64. Source it after ci/lib.sh.

ZIG_VERSION=0.17.1
WINE=/usr/lib/wine/wine64
WINDOWS_LIBRARIES=(kernel32 ntdll userenv ws2_32 dbghelp advapi32 ole32 oleaut32)
export WINEPREFIX=$TOOLS/wine WINEDEBUG=-all
export ZIG_GLOBAL_CACHE_DIR=$TOOLS/zig-cache ZIG_LOCAL_CACHE_DIR=$TOOLS/zig-cache
PATH=$TOOLS/bin:$TOOLS/zig/ziglang:$PATH

install_c_compilers() {
    apt_install clang lld llvm musl-tools gcc-mingw-w64-x86-64 gcc-aarch64-linux-gnu \
        gcc-i686-linux-gnu libc6-dev-arm64-cross libc6-dev-i386-cross
    install_zig_cc aarch64-macos x86_64-{freebsd,netbsd,openbsd,linux-musl}
    install -C ci/cross.d/illumos-cc "$TOOLS/bin/"
    ln -sf "$(command -v clang)" "$TOOLS/bin/clang-cl"
}

# install_zig_cc TARGET...: makes $TOOLS/bin/zig-cc-TARGET, for targets as zig spells them.
install_zig_cc() {
    once zig "$ZIG_VERSION" install_zig
    mkdir -p "$TOOLS/bin"
    install -C ci/cross.d/zig-cc "$TOOLS/bin/"
    local target
    for target; do
        ln -sf zig-cc "$TOOLS/bin/zig-cc-$target"
    done
}

install_zig() {
    say "installing zig $ZIG_VERSION"
    rm -rf "$TOOLS/zig"
    python3 -m pip install -q --disable-pip-version-check --target "$TOOLS/zig" "ziglang==$ZIG_VERSION"
}

# A copy of the Rust toolchain with the library's source, from which each target's std is built.
install_rust_source() {
    local version sources
    version=$(rustc --version | cut -d' ' -f2)
    sources=$(conda_env rust-src --no-deps "rust-src=$version")
    once rust "$version" copy_rust "$sources"
    PATH=$TOOLS/rust/bin:$PATH
    # As rustup does, for the tools that rustc starts.
    export LD_LIBRARY_PATH=$TOOLS/rust/lib
}

copy_rust() {
    local sysroot rustlib=$TOOLS/rust/lib/rustlib object
    sysroot=$(rustc --print sysroot)
    rm -rf "$TOOLS/rust" "$TOOLS/target"
    mkdir -p "$TOOLS/rust"
    cp -a "$sysroot/bin" "$sysroot/lib" "$TOOLS/rust/"
    rm -rf "$rustlib/src"
    ln -s "$1/lib/rustlib/src" "$rustlib/src"
    # -Zbuild-std leaves out the two start-up objects of windows-gnu.
    mkdir -p "$rustlib/x86_64-pc-windows-gnu/lib"
    for object in rsbegin rsend; do
        RUSTC_BOOTSTRAP=1 "$TOOLS/rust/bin/rustc" --target x86_64-pc-windows-gnu --emit=obj \
            -o "$rustlib/x86_64-pc-windows-gnu/lib/$object.o" \
            "$rustlib/src/rust/library/rtstartup/$object.rs"
    done
}

install_wine() {
    apt_install wine wine64
    once wine "$(dpkg-query -W wine64)" create_wine_prefix
}

create_wine_prefix() {
    say "creating a Wine prefix"
    rm -rf "$WINEPREFIX"
    "$WINE" wineboot -i
    x86_64-w64-mingw32-gcc -shared ci/cross.d/prng.c -ladvapi32 \
        -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
}

# Wine's headers and import libraries stand in for Microsoft's SDK.
install_windows_sdk() {
    once windows-sdk "${WINDOWS_LIBRARIES[*]} $(cksum <ci/cross.d/msvc-runtime.c)" unpack_windows_sdk
    local headers=$TOOLS/windows-sdk/usr/include/wine/wine
    export INCLUDE="$headers/msvcrt;$headers/windows" LIB=$TOOLS/windows-sdk/lib
}

unpack_windows_sdk() {
    local sdk=$TOOLS/windows-sdk imports name
    rm -rf "$sdk"
    mkdir -p "$sdk/lib"
    apt_get update
    (cd "$sdk" && apt-get -qq download libwine-dev && dpkg -x libwine-dev*.deb .)
    imports=$sdk/usr/lib/x86_64-linux-gnu/wine/x86_64-windows
    for name in "${WINDOWS_LIBRARIES[@]}"; do
        ln -s "$imports/lib$name.a" "$sdk/lib/$name.lib"
    done
    ln -s "$imports/libucrtbase.a" "$sdk/lib/msvcrt.lib"
    clang --target=x86_64-pc-windows-msvc -c ci/cross.d/msvc-runtime.c -o "$sdk/runtime.obj"
    llvm-lib "/out:$sdk/lib/oldnames.lib" "$sdk/runtime.obj"
}
