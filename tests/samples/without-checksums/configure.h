/* Written by `syncprobe configure` for x86_64-linux-gnu.
 * Include it before any system header: the answers hold with the feature macros below. */
#ifndef SYNCPROBE_CONFIG_H
#define SYNCPROBE_CONFIG_H

#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wreserved-id-macro"
#endif

/* Take back any request for a bare standard, which the BSDs would obey. */
#undef _POSIX_SOURCE
#undef _POSIX_C_SOURCE
#undef _XOPEN_SOURCE
#undef _ANSI_SOURCE

/* Ask for every extension, and for file offsets of 64 bits. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE 1
#endif
#ifndef _DARWIN_C_SOURCE
#define _DARWIN_C_SOURCE 1
#endif
#ifndef _NETBSD_SOURCE
#define _NETBSD_SOURCE 1
#endif
#ifndef _OPENBSD_SOURCE
#define _OPENBSD_SOURCE 1
#endif
#ifndef _ALL_SOURCE
#define _ALL_SOURCE 1
#endif
#ifndef __EXTENSIONS__
#define __EXTENSIONS__ 1
#endif
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64
#endif

#ifdef __clang__
#pragma clang diagnostic pop
#endif

/* stdio.h */
#define HAVE_STDIO_H 1

#define SYNC_METHOD_FSYNC 1
#define SYNC_METHOD_FDATASYNC 2
#define SYNC_METHOD_OPEN_DATASYNC 3
#define SYNC_METHOD_OPEN_SYNC 4
#define SYNC_METHOD_FSYNC_WRITETHROUGH 5
#define SYNC_METHOD_FSYNC_RANGE 6
#define SYNC_METHOD_BARRIER_FSYNC 7
#define SYNC_METHOD_RWF_DSYNC 8
#define SYNC_METHOD_MSYNC 9
#define SYNC_METHOD_SYNC_FILE_RANGE 10
#define SYNC_METHOD_NONE 11
#define SYNC_METHOD_IO_URING 12

/* The method to use on this platform unless a measurement says otherwise. */
#define DEFAULT_SYNC_METHOD SYNC_METHOD_FDATASYNC
#define DEFAULT_SYNC_METHOD_NAME "fdatasync"

#endif
