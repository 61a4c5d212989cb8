/* Runs a program while the kernel refuses it one call, as some filesystems do.
 * etcd is written in Go, which LD_PRELOAD does not reach.
 * Usage: refuse NAME PROGRAM [ARGUMENT...] */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A call is refused if this argument of it, under the mask, has this value. */
static const struct refusal {
    const char *name;
    int call, error, argument, mask, value;
} refusals[] = {
    {"fallocate-unsupported", SYS_fallocate, EOPNOTSUPP},
    {"fallocate-invalid", SYS_fallocate, EINVAL},
    {"sync_file_range", SYS_sync_file_range, ENOSYS},
    {"fadvise", SYS_fadvise64, ENOSYS},
    {"shared-mapping", SYS_mmap, ENODEV, 3, MAP_SHARED, MAP_SHARED},
    {"flock", SYS_flock, ENOLCK},
    {"ofd-lock", SYS_fcntl, ENOLCK, 1, ~0, F_OFD_SETLKW},
    {"kernel-without-ofd-locks", SYS_fcntl, EINVAL, 1, ~3, F_OFD_GETLK},
    {"rename", SYS_renameat, EPERM},
#ifdef SYS_rename
    {"rename", SYS_rename, EPERM},
#endif
    {"fsync", SYS_fsync, EINVAL},
    {"fdatasync", SYS_fdatasync, EINVAL},
};

static int refuse(const struct refusal *it) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, it->call, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + 8 * it->argument),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, it->mask),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, it->value, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | it->error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int main(int count, char **arguments) {
    if (count < 3)
        return 125;
    for (size_t row = 0; row < sizeof refusals / sizeof *refusals; row++)
        if (strcmp(refusals[row].name, arguments[1]) == 0 && refuse(&refusals[row]))
            return 125;
    execv(arguments[2], arguments + 2);
    return 127;
}
