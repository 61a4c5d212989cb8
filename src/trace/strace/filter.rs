//! The calls that `strace` leaves out. It shows all others, so one that we do not know is noticed.

/// Patterns for the names of calls that cannot change a file's data or name, or which file a
/// descriptor stands for.
const HARMLESS: &[&str] = &[
    // Reading files and facts.
    "p?read(64|v|v2)? readahead readlink(at)? f?access(at2?)? u?get.* listmount name_to_handle_at",
    "(old|new)?[flu]?stat(at|fs|x|mount)?(64)? cachestat fadvise64(_64)? arm_fadvise64_64",
    "(old)*uname sysinfo syslog times? inotify_.* fanotify_.* kcmp quotactl(_fd)? riscv_hwprobe",
    // Attributes and locks.
    "[fl]?ch(mod|own)(32|at2?)? .*xattr(at)? file_[gs]etattr flock umask",
    // Memory.
    "brk munmap madvise mincore m(un)?lock(2|all)? mbind membarrier mseal (move|migrate)_pages",
    "memfd_.* pkey_(alloc|free) process_(madvise|mrelease|vm_.*) userfaultfd map_shadow_stack",
    ".*cacheflush riscv_flush_icache",
    // Waiting, time and signals.
    "futex.* p?poll(_time64)? (_new|p)?select.* epoll_.* wait(4|id|pid) pause nanosleep alarm",
    "clock_.* timer.* adjtimex rt_.* sig.* (t|tg)?kill pidfd_(open|send_signal) restart_syscall",
    // Talking to other processes.
    "socket(pair)? connect listen accept4? shutdown send(to|m?msg) recv.* send pipe2? eventfd2?",
    "ipc shm.* sem.* msg.* mq_.*",
    // A process's own state.
    "exit(_group)? set(re|res|fs)?[ug]id(32)? setgroups(32)? set(sid|pgid|priority|rlimit|itimer)",
    "set(sockopt|hostname|domainname) set_.* prlimit64 (arch_)?prctl personality nice sched_.*",
    "ioprio_.* cap[gs]et rseq seccomp landlock_.* lsm_.* keyctl (add|request)_key modify_ldt",
    "perf_event_open ptrace u(ret)?probe",
    // The doubt arises where requests are submitted.
    "io_(setup|destroy|cancel|p?getevents.*) io_uring_register",
];

/// For `strace -e`.
pub(super) fn expression() -> String {
    let patterns = HARMLESS.iter().flat_map(|line| line.split(' '));
    format!("trace=!/^({})$", Vec::from_iter(patterns).join("|"))
}
