/* Programs that sync all that they are seen to write, and then do something more. */
#include "common.h"

#include <linux/aio_abi.h>
#include <linux/io_uring.h>
#include <sys/mman.h>

static int data;

static char *map(int protection, int flags) { return (char *)OK(mmap(NULL, 4096, protection, flags, data, 0)); }

static void shared_mapping(void) {
    char *view = map(PROT_READ | PROT_WRITE, MAP_SHARED);
    view[0] = 'x';
    OK(msync(view, 4096, MS_SYNC));
}

static void mapping_made_writable(void) {
    char *view = (char *)OK(mremap(map(PROT_READ, MAP_SHARED), 4096, 1 << 24, MREMAP_MAYMOVE));
    OK(mprotect(view, 4096, PROT_READ | PROT_WRITE));
}

static void harmless_mappings(void) {
    map(PROT_READ | PROT_WRITE, MAP_PRIVATE)[0] = 'x';
    char *view = map(PROT_READ, MAP_SHARED);
    OK(mmap(view, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
    OK(mprotect(view, 4096, PROT_READ | PROT_WRITE));

    data = OK(open("scratch", O_RDWR | O_CREAT, 0600));
    put(data);
    map(PROT_READ | PROT_WRITE, MAP_SHARED)[0] = 'x';
    OK(unlink("scratch"));
}

static void ring(void) { OK(syscall(SYS_io_uring_setup, 2, &(struct io_uring_params){0})); }

/* What looks unsynced here is synced. */
static void asynchronous_sync(void) {
    aio_context_t context = 0;
    struct iocb request = {.aio_fildes = data, .aio_lio_opcode = IOCB_CMD_FSYNC}, *requests = &request;
    struct io_event done;
    put(data);
    OK(syscall(SYS_io_setup, 1, &context));
    OK(syscall(SYS_io_submit, context, 1, &requests));
    OK(syscall(SYS_io_getevents, context, 1, 1, &done, NULL));
}

static void unknown_call(void) { OK(syscall(SYS_open_tree, AT_FDCWD, ".", 0)); }

/* fchmodat2, of Linux 6.6, which strace 6.1 has no name for. */
static void call_newer_than_strace(void) { OK(syscall(452, AT_FDCWD, "data", 0600, 0)); }

static void absent_call(void) { syscall(9999); }

int main(int argc, char **argv) {
    bug = argc > 2;
    data = create("data", 0);
    put(data);
    OK(fsync(data));
    ack();
    PROGRAM(shared_mapping);
    PROGRAM(mapping_made_writable);
    PROGRAM(harmless_mappings);
    PROGRAM(ring);
    PROGRAM(asynchronous_sync);
    PROGRAM(unknown_call);
    PROGRAM(call_newer_than_strace);
    PROGRAM(absent_call);
    return 2;
}
