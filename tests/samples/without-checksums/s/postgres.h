/* Settings for postgres by platform, from syncprobe. */
#ifndef SYNCPROBE_POSTGRES_SETTINGS_H
#define SYNCPROBE_POSTGRES_SETTINGS_H

#if (defined __linux__) \
    && (defined __x86_64__ || defined _M_X64)
/* Keep the defaults. */
#define SYNCPROBE_POSTGRES_TARGET "x86_64-unknown-linux-gnu"
#define SYNCPROBE_POSTGRES_DURABILITY "documented"
#define SYNCPROBE_POSTGRES_DURABILITY_IS_DOCUMENTED 1
#define SYNCPROBE_POSTGRES_FSYNC "on"
#define SYNCPROBE_POSTGRES_FSYNC_IS_ON 1
#define SYNCPROBE_POSTGRES_SYNCHRONOUS_COMMIT "on"
#define SYNCPROBE_POSTGRES_SYNCHRONOUS_COMMIT_IS_ON 1
#define SYNCPROBE_POSTGRES_FULL_PAGE_WRITES "on"
#define SYNCPROBE_POSTGRES_FULL_PAGE_WRITES_IS_ON 1
#define SYNCPROBE_POSTGRES_DATA_SYNC_RETRY "off"
#define SYNCPROBE_POSTGRES_DATA_SYNC_RETRY_IS_OFF 1
#define SYNCPROBE_POSTGRES_WAL_SYNC_METHOD "fdatasync"
#define SYNCPROBE_POSTGRES_WAL_SYNC_METHOD_IS_FDATASYNC 1

#else
#error "no settings for this platform: give its result to syncprobe recommend"
#endif

#endif
