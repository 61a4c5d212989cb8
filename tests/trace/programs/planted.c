/* Programs that are right, unless a second argument plants their bug. */
#include "common.h"

#include <errno.h>
#include <linux/openat2.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>

static void skips_every_tenth_sync(void) {
    int log = create("log", O_APPEND);
    for (int commit = 0; commit < 30; commit++) {
        put(log);
        if (!bug || commit % 10 != 4) OK(fdatasync(log));
        ack();
    }
}

static void new_file(void) {
    int file = OK(creat("new", 0600));
    put(file);
    OK(fsync(file));
    if (!bug) sync_path(".");
}

static void range_sync(void) {
    int log = create("log", 0);
    put(log);
    OK(sync_file_range(log, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER));
    if (!bug) OK(fdatasync(log));
}

/* Linux ignores O_DSYNC in F_SETFL. */
static void synchronous_descriptor(void) {
    int log = create("log", bug ? 0 : O_DSYNC);
    OK(fcntl(log, F_SETFL, O_DSYNC));
    int copy = OK(fcntl(OK(dup(log)), F_DUPFD, 50));
    OK(close(log));
    put(copy);
}

/* A write that waits stores its own bytes, and no others. */
static void synchronous_write(void) {
    int log = create("log", 0);
    struct iovec record = {"record\n", 7};
    OK(ftruncate(log, 1 << 20));
    OK(pwritev2(log, &record, 1, 1 << 19, bug ? 0 : RWF_SYNC));
    OK(pwritev2(log, &record, 1, 0, RWF_DSYNC));
}

static void direct(void) {
    static _Alignas(4096) char block[4096];
    struct open_how how = {.flags = O_WRONLY | O_CREAT | O_DIRECT | (bug ? 0 : O_SYNC), .mode = 0600};
    int log = OK(syscall(SYS_openat2, AT_FDCWD, "log", &how, sizeof how));
    sync_path(".");
    OK(pwrite(log, block, sizeof block, 0));
}

static void unnamed_file(void) {
    char path[32];
    int draft = OK(open(".", O_TMPFILE | O_WRONLY, 0600));
    snprintf(path, sizeof path, "/proc/self/fd/%d", draft);
    put(draft);
    if (!bug) OK(fsync(draft));
    OK(linkat(AT_FDCWD, path, AT_FDCWD, "final", AT_SYMLINK_FOLLOW));
    OK(fsync(draft));
    sync_path(".");
}

static void exchange(void) {
    int next = create("next", 0);
    put(next);
    if (!bug) OK(fsync(next));
    OK(renameat2(AT_FDCWD, "next", AT_FDCWD, "old", RENAME_EXCHANGE));
    OK(fsync(next));
    OK(unlink("next"));
    sync_path(".");
}

static void copies(void) {
    int old = OK(open("old", O_RDONLY)), ends[2];
    int copied = create("copied", 0), sent = create("sent", 0), spliced = create("spliced", 0);
    OK(copy_file_range(old, NULL, copied, NULL, 1, 0));
    OK(sendfile(sent, old, NULL, 1));
    OK(pipe(ends));
    put(ends[1]);
    OK(splice(ends[0], NULL, spliced, NULL, 7, 0));
    OK(bug ? fsync(old) : syncfs(old));
}

static void resizes(void) {
    int grown = create("grown", 0), reserved = create("reserved", 0);
    OK(fallocate(grown, 0, 0, 1 << 16));
    OK(fallocate(reserved, FALLOC_FL_KEEP_SIZE, 0, 1 << 16));
    OK(ftruncate(reserved, 0));
    OK(truncate("old", 1));
    if (bug) return;
    OK(fdatasync(grown));
    sync_path("old");
}

/* The descriptor's number has passed to another file. */
static void reused_number(void) {
    int first = create("first", 0);
    put(first);
    if (!bug) OK(fsync(first));
    OK(close(first));
    put(create("second", 0));
    OK(fsync(first));
}

static void descriptor_through_socket(void) {
    int ends[2], log;
    char byte, space[CMSG_SPACE(sizeof log)] = {0};
    struct iovec data = {&byte, 1};
    struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1, .msg_control = space, .msg_controllen = sizeof space};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    OK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    if (OK(fork()) == 0) {
        log = create("log", bug ? 0 : O_DSYNC);
        *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof log), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(rights), &log, sizeof log);
        OK(sendmsg(ends[0], &message, 0));
        exit(0);
    }
    OK(wait(NULL));
    OK(recvmsg(ends[1], &message, 0));
    memcpy(&log, CMSG_DATA(rights), sizeof log);
    put(log);
}

static void *commit_to(void *log) {
    for (int commit = 0; commit < 50; commit++) {
        put((long)log);
        if (!bug) OK(fdatasync((long)log));
        ack();
    }
    OK(fdatasync((long)log));
    return NULL;
}

static void clients_side_by_side(void) {
    long log = create("log", O_APPEND);
    pthread_t clients[4];
    for (int at = 0; at < 4; at++) pthread_create(&clients[at], NULL, commit_to, (void *)log);
    for (int at = 0; at < 4; at++) pthread_join(clients[at], NULL);
}

static pthread_barrier_t turn;

static void *write_in_background(void *log) {
    put((long)log);
    if (!bug) OK(fsync((long)log));
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    OK(fsync((long)log));
    return NULL;
}

static void background_writer(void) {
    pthread_t writer;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&writer, NULL, write_in_background, (void *)(long)create("log", 0));
    pthread_barrier_wait(&turn);
    ack();
    pthread_barrier_wait(&turn);
    pthread_join(writer, NULL);
}

static void *take_lock_in_turns(void *unused) {
    for (int taken = 0; taken < 100;) {
        int lock = open("state.lock", O_WRONLY | O_CREAT | O_EXCL, 0600);
        if (lock == -1 && errno == EEXIST) continue;
        put(OK(lock));
        if (!bug) OK(fsync(lock));
        OK(++taken % 2 ? unlink("state.lock") : rename("state.lock", "state"));
        OK(fsync(lock));
        OK(close(lock));
    }
    return unused;
}

/* Their calls return in another order than they take effect. */
static void racing_for_a_lock(void) {
    pthread_t racers[4];
    for (int at = 0; at < 4; at++) pthread_create(&racers[at], NULL, take_lock_in_turns, NULL);
    for (int at = 0; at < 4; at++) pthread_join(racers[at], NULL);
    sync_path(".");
}

static void *become_shell(void *unused) {
    execlp("sh", "sh", "-c", "echo record >&7", NULL);
    return unused;
}

static void exec_from_a_thread(void) {
    pthread_t thread;
    OK(dup2(create("log", O_CLOEXEC | (bug ? 0 : O_SYNC)), 7));
    pthread_create(&thread, NULL, become_shell, NULL);
    pause();
}

int main(int argc, char **argv) {
    bug = argc > 2;
    PROGRAM(skips_every_tenth_sync);
    PROGRAM(new_file);
    PROGRAM(range_sync);
    PROGRAM(synchronous_descriptor);
    PROGRAM(synchronous_write);
    PROGRAM(direct);
    PROGRAM(unnamed_file);
    PROGRAM(exchange);
    PROGRAM(copies);
    PROGRAM(resizes);
    PROGRAM(reused_number);
    PROGRAM(descriptor_through_socket);
    PROGRAM(clients_side_by_side);
    PROGRAM(background_writer);
    PROGRAM(racing_for_a_lock);
    PROGRAM(exec_from_a_thread);
    return 2;
}
