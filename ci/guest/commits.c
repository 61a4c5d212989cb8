/* The truth about a stack, which owes nothing to syncprobe: it cuts right after an acknowledgement.
 *
 *   commits prepare DIR                make a log in each state
 *   commits write DIR STATE METHOD     commit RECORDS records to that log, then cut the power
 *   commits check DIR STATE            print how many of them are intact
 *
 * STATE:  zero-filled append fallocated new
 * METHOD: fdatasync fsync open_datasync open_sync rwf_dsync
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { RECORDS = 20, SIZE = 8192 };
static char record[SIZE], found[SIZE];

#define MUST(call) ({ long result = (call); if (result < 0) err(2, #call); result; })

static int is(const char *a, const char *b) { return !strcmp(a, b); }

static int create(const char *name) { return MUST(open(name, O_WRONLY | O_CREAT | O_EXCL, 0600)); }

static void fill(const char *state, int number) {
    memset(record, 'A' + number, SIZE);
    sprintf(record, "%s %d", state, number);
}

static void prepare(void) {
    int log = create("zero-filled");
    for (int i = 0; i < RECORDS; i++) MUST(write(log, record, SIZE));
    create("append");
    if (posix_fallocate(create("fallocated"), 0, RECORDS * SIZE)) warnx("no posix_fallocate");
}

static void commit(const char *state, const char *method) {
    int control = MUST(open("/dev/control", O_RDWR));
    int flags = O_WRONLY;
    if (is(state, "new")) flags |= O_CREAT | O_EXCL;
    if (is(method, "open_datasync")) flags |= O_DSYNC;
    if (is(method, "open_sync")) flags |= O_SYNC;
    int log = MUST(open(state, flags, 0600));
    if (is(state, "new")) {
        MUST(fsync(log));
        MUST(fsync(MUST(open(".", O_RDONLY))));
    }
    for (int i = 0; i < RECORDS; i++) {
        struct iovec part = {record, SIZE};
        fill(state, i);
        if (MUST(pwritev2(log, &part, 1, i * SIZE, is(method, "rwf_dsync") ? RWF_DSYNC : 0)) != SIZE)
            errx(2, "short write");
        if (is(method, "fdatasync")) MUST(fdatasync(log));
        if (is(method, "fsync")) MUST(fsync(log));
    }
    MUST(write(control, "cut\n", 4));
    MUST(read(control, found, SIZE));
}

static void check(const char *state) {
    int log = open(state, O_RDONLY), kept = 0;
    for (int i = 0; log >= 0 && i < RECORDS; i++) {
        fill(state, i);
        kept += pread(log, found, SIZE, i * SIZE) == SIZE && !memcmp(found, record, SIZE);
    }
    printf("%d\n", kept);
}

int main(int argc, char **argv) {
    if (argc > 2) MUST(chdir(argv[2]));
    if (argc == 3 && is(argv[1], "prepare")) prepare();
    else if (argc == 5 && is(argv[1], "write")) commit(argv[3], argv[4]);
    else if (argc == 4 && is(argv[1], "check")) check(argv[3]);
    else errx(2, "usage: see the top of commits.c");
}
