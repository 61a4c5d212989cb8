/* The least that a program can do to commit or to read 8 KiB: the floor for ci/bench.
 * Usage: bare-loop commit|read FILE. Prints the median of its slices, in ns an operation. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BLOCK = 8192, CHUNK = 256 << 10, SLICES = 9 };
static _Alignas(4096) char zeros[CHUNK], block[BLOCK];

static void check(int ok, const char *call)
{
    if (!ok) {
        perror(call);
        exit(1);
    }
}

static double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    check(argc == 3, "usage: bare-loop commit|read FILE");
    const int commits = strcmp(argv[1], "commit") == 0;
    const off_t length = (commits ? 4 : 16) << 20;
    const int per_slice = commits ? 16 : length / BLOCK;
    const int fd = open(argv[2], O_RDWR | O_CREAT | O_EXCL, 0600);
    check(fd >= 0, "open");
    for (off_t at = 0; at < length; at += CHUNK)
        check(pwrite(fd, zeros, CHUNK, at) == CHUNK, "pwrite");
    check(fsync(fd) == 0, "fsync");
    for (int at = 0; at < BLOCK; at++)
        block[at] = rand();

    double slices[SLICES];
    off_t at = 0;
    for (int slice = 0; slice < SLICES; slice++) {
        const double start = now_ns();
        for (int op = 0; op < per_slice; op++, at = (at + BLOCK) % length) {
            if (commits)
                check(pwrite(fd, block, BLOCK, at) == BLOCK && fdatasync(fd) == 0, "commit");
            else
                check(pread(fd, block, BLOCK, at) == BLOCK, "pread");
        }
        slices[slice] = (now_ns() - start) / per_slice;
    }
    qsort(slices, SLICES, sizeof *slices, ascending);
    printf("%.1f\n", slices[SLICES / 2]);
    return unlink(argv[2]);
}
