#!/bin/sh
# Programs that are right, unless a second argument plants their bug. The first names one.
set -eu
bug=${2:-}

unless_bug() { [ -n "$bug" ] || "$@"; }

case $1 in
child_writes)
    tee -a old <sub/file >/dev/null
    unless_bug sync old
    echo ok >/dev/stdout
    sync old
    ;;
redirects_are_no_acks)
    echo record >>old
    size=$(wc -c <old)
    echo "$size" >&2
    [ -z "$bug" ] || (exec 3>&1 >/dev/null && echo ok >&3)
    sync old
    echo ok
    ;;
rename_without_directory_sync)
    echo state >new
    sync new
    mv new old
    unless_bug sync .
    ;;
removes_a_tree)
    rm -r sub
    unless_bug sync .
    ;;
moves_in_from_outside)
    echo state >../draft
    unless_bug sync ../draft
    mv ../draft final
    sync final .
    ;;
writes_through_an_outer_link)
    echo record >>../hard-link
    unless_bug sync sub/file
    ;;
follows_symbolic_links)
    ln -s sub link
    sync .
    cd link
    mv ../link/file ../link/renamed
    sync ..
    unless_bug sync .
    ;;
copies_with_dd)
    if [ -n "$bug" ]; then flag=nocache; else flag=dsync; fi
    dd if=sub/file of=old oflag=$flag status=none
    ;;
writes_after_syncing_all)
    cp -r sub copy
    sync -f .
    [ -z "$bug" ] || : >copy/file
    ;;
recreates_the_directory)
    cd ..
    rm -r "$DIR"
    mkdir "$DIR"
    echo state >"$DIR/new"
    sync "$DIR/new" "$DIR"
    unless_bug sync .
    ;;
*) exit 2 ;;
esac
