# shellcheck shell=bash
# Builds SQLite for Windows from Debian's source, and sees under Wine which calls end a commit.
# Source it after toolchains.sh.

SQLITE=$TOOLS/sqlite-windows

install_sqlite_for_windows() {
    apt_install make tcl xz-utils
    once sqlite-windows "$(dpkg-query -W gcc-mingw-w64-x86-64)" build_sqlite
    x86_64-w64-mingw32-gcc -Wall -Werror -I"$SQLITE" ci/cross.d/sqlite-calls.c "$SQLITE/sqlite3.o" \
        -o "$SQLITE/sqlite-calls.exe"
}

# The list of sources is our own, so that the system's is left as it is.
build_sqlite() (
    say "building SQLite for Windows"
    rm -rf "$SQLITE"
    mkdir -p "$SQLITE/lists/partial" "$SQLITE/source"
    cd "$SQLITE" || exit
    apt_get update
    # shellcheck disable=SC2016
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' |
        sort -u >sources.list
    local apt=(apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=-
        -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)")
    "${apt[@]}" update
    "${apt[@]}" source --download-only sqlite3
    tar -xf sqlite3_*.orig.tar.* -C source --strip-components=1
    source/configure --disable-tcl >/dev/null
    make -s sqlite3.c >/dev/null 2>&1
    x86_64-w64-mingw32-gcc -c sqlite3.c
    rm -rf lists source tsrc
)

# expect_commit NAME 'LAST CALL' FLUSHES < SETTINGS
expect_commit() {
    local calls last flushes
    rm -f "$RESULTS"/commit.db*
    calls=$("$WINE" "$SQLITE/sqlite-calls.exe" "$RESULTS/commit.db" | tr -d '\r' | uniq)
    last=$(tail -n 1 <<<"$calls")
    flushes=$(grep -c ^flush <<<"$calls" || true)
    [ "$last, $flushes" = "$2, $3" ] ||
        die "with $1, SQLite should end with '$2' and flush $3 times, but called: $calls"
    say "SQLite on Windows, with $1: flushes $flushes, last call '$last'"
}

# check_sqlite_commits SYNCPROBE RECORD. The numbers of flushes are those that the advice quotes.
check_sqlite_commits() {
    install_sqlite_for_windows
    "$1" recommend "$2" --platform --for sqlite |
        expect_commit "the platform's settings" 'flush commit.db-journal' 4
    "$1" recommend tests/samples/made-up/windows.json --for sqlite |
        expect_commit "the settings for NTFS on a drive" 'flush commit.db-wal' 1
    # These show that the check can fail.
    expect_commit "its defaults" 'delete commit.db-journal' 3 </dev/null
    expect_commit "DELETE and EXTRA" 'delete commit.db-journal' 3 <<<'PRAGMA synchronous = EXTRA'
}
