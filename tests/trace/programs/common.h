/* What the programs in C share. Each runs the function that its first argument names. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define OK(call) checked((long)(call), #call)
#define PROGRAM(name) \
    if (strcmp(argv[1], #name) == 0) return name(), 0

/* Whether to leave out what makes the program right. */
static int bug;

static long checked(long result, const char *call) {
    if (result == -1) {
        perror(call);
        exit(9);
    }
    return result;
}

static void put(int file) { OK(write(file, "record\n", 7)); }

static void ack(void) { OK(write(1, "ok\n", 3)); }

static void sync_path(const char *path) {
    int file = OK(open(path, O_RDONLY));
    OK(fsync(file));
    OK(close(file));
}

/* A new file whose name is durable. */
static int create(const char *name, int flags) {
    int file = OK(open(name, O_RDWR | O_CREAT | flags, 0600));
    sync_path(".");
    return file;
}
