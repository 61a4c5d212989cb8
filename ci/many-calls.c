/* For ci/bench-trace: makes CALLS calls on FILES files in DIR, and seldom waits for the drive.
   Usage: many-calls DIR CALLS THREADS FILES */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CALLS_IN_A_ROUND = 10, MOST_THREADS = 64 };

static long rounds, files;

static long checked(long result) {
    if (result == -1) {
        perror("many-calls");
        exit(2);
    }
    return result;
}

static void *work(void *thread) {
    char name[64];
    for (long round = 0; round < rounds; round++) {
        snprintf(name, sizeof name, "%ld-%ld", (long)thread, round % files);
        int file = checked(open(name, O_WRONLY | O_CREAT, 0600));
        for (int at = 0; at < 4; at++) checked(pwrite(file, "record\n", 7, at * 7));
        if (round % 100 == 0) checked(fdatasync(file));
        checked(close(file));
        checked(write(1, "ok\n", 3));

        snprintf(name, sizeof name, "scratch-%ld-%ld", (long)thread, round);
        checked(close(checked(creat(name, 0600))));
        checked(unlink(name));
    }
    return NULL;
}

int main(int count, char **arguments) {
    pthread_t workers[MOST_THREADS];
    long threads = count == 5 ? atol(arguments[3]) : 0;
    if (threads < 1 || threads > MOST_THREADS) return 2;
    checked(chdir(arguments[1]));
    rounds = atol(arguments[2]) / CALLS_IN_A_ROUND / threads;
    files = atol(arguments[4]);
    for (long at = 0; at < threads; at++) pthread_create(&workers[at], NULL, work, (void *)at);
    for (long at = 0; at < threads; at++) pthread_join(workers[at], NULL);
    return 0;
}
