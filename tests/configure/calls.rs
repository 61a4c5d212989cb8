//! A function is yes only if a real call builds, links and has something behind it.

use super::*;

const OWN: &str = r#"
struct options { int level; };
typedef struct { long size; } buffer;
struct other { char mark; };
int nowhere(int *);
int getpid(void);
int isatty(int);

static inline int by_value(struct options o) { return isatty(o.level); }
static inline int by_value_missing(struct options o) { return nowhere(&o.level); }
static inline int callback(int (*f)(int, int), buffer b, ...) { return f(1, (int)b.size); }
inline int no_symbol_missing(struct options o) { return nowhere(&o.level); }
#define renames_inline by_value_missing
#define member(p) isatty((p)->level)
#define member_missing(p) nowhere(&(p)->level)
#define second_missing(n, b) nowhere(&(n) + (b).size)
#define unless_zero(n) do { if (n) nowhere(0); } while (0)
#define two_types(p, q) nowhere(&(p)->level + (q)->mark)
#define takes_a_type(type) nowhere((int *)sizeof(type *))

int dup(int);
#define dup(fd) nowhere(&(fd))
int dup2(int, int) __attribute__((error("use another")));
int weak_missing(void) __attribute__((weak));
int weak_by_pragma(void);
#pragma weak weak_by_pragma
int getppid(void) __attribute__((weak));
int revoke(const char *);
#define calls_a_stub(path) revoke(path)

#define fsync(fd) 0
#define discards(fd) ((void)(fd), 0)
#define vanishes
static inline int fdatasync(int fd) { (void)fd; return -1; }
static inline void empty(void) {}
#define forwards(fd) fdatasync(fd)
static inline int calls_weak(void) { return weak_missing(); }
#define reaches_weak() calls_weak()

extern char **environ;
#define NUMBER 3
"#;

#[test]
fn what_a_header_puts_behind_a_name_decides() {
    let bench = Bench::new();
    bench.write("own.h", OWN);
    let rows = [
        ("by_value", "yes"),
        ("by_value_missing", "no"),
        ("callback", "yes"),
        ("no_symbol_missing", "no"),
        ("renames_inline", "no"),
        ("member", "yes"),
        ("member_missing", "no"),
        ("second_missing", "no"),
        ("unless_zero", "no"),
        ("two_types", "unknown"),
        ("takes_a_type", "unknown"),
        ("dup", "no"),
        ("dup2", "no"),
        ("weak_missing", "no"),
        ("weak_by_pragma", "no"),
        ("getppid", "yes"),
        ("calls_a_stub", "no"),
        ("fsync", "unknown"),
        ("discards", "unknown"),
        ("vanishes", "unknown"),
        ("fdatasync", "unknown"),
        ("empty", "unknown"),
        ("forwards", "unknown"),
        ("calls_weak", "unknown"),
        ("reaches_weak", "unknown"),
        ("environ", "no"),
        ("NUMBER", "no"),
    ]
    .map(|(name, expected)| (probe("function", name, &["own.h"]), expected));
    for compiler in installed(&["gcc", "clang -O2"]) {
        let found = bench.expect(compiler, &rows);
        assert!(reason(&found["two_types"]).contains("ask a condition"));
        assert!(reason(&found["environ"]).contains("not a function"));
    }
}

#[test]
fn the_c_librarys_own_macros_and_wrappers_are_yes() {
    let rows = [
        ("va_copy", "stdarg.h"),
        ("CPU_COUNT", "sched.h"),
        ("timeradd", "sys/time.h"),
        ("CMSG_FIRSTHDR", "sys/socket.h"),
        ("atomic_fetch_add", "stdatomic.h"),
        ("__builtin_add_overflow", "stddef.h"),
        ("__sync_bool_compare_and_swap", "stddef.h"),
        ("__atomic_compare_exchange_n", "stddef.h"),
        ("__builtin_assume_aligned", "stddef.h"),
        ("__builtin_FILE", "stddef.h"),
        ("islessgreater", "math.h"),
        ("open", "fcntl.h"),
        ("pread", "unistd.h"),
        ("snprintf", "stdio.h"),
    ]
    .map(|(name, header)| (probe("function", name, &[header]), "yes"));
    for compiler in installed(&["gcc -O2 -D_FORTIFY_SOURCE=2", "clang"]) {
        Bench::new().expect(compiler, &rows);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn an_intrinsic_that_takes_vectors_needs_its_processor() {
    let rows = |flags: &str, expected| {
        ["_mm_aesenc_si128", "_mm_aeskeygenassist_si128"].map(|name| {
            let keys = format!("headers = 'wmmintrin.h', flags = [{flags}]");
            (probe_with("function", name, &keys), expected)
        })
    };
    for compiler in installed(&["gcc", "gcc -O2", "clang"]) {
        Bench::new().expect(compiler, &rows("", "no"));
        Bench::new().expect(compiler, &rows("'-maes'", "yes"));
    }
}

#[test]
fn a_link_that_checks_nothing_proves_nothing() {
    let bench = Bench::new();
    bench.write(
        "own.h",
        "int one(void), two(void);\ndouble cbrt(double) __attribute__((weak));\n",
    );
    let with = |name, keys: &str, expected| {
        (
            probe_with("function", name, &format!("headers = 'own.h', {keys}")),
            expected,
        )
    };
    let rows = [
        with("one", "flags = '-shared -fPIC'", "unknown"),
        with("two", "flags = '-c'", "unknown"),
        with("cbrt", "libs = 'm'", "unknown"),
    ];
    bench.expect("gcc", &rows);
}

#[test]
fn a_variable_must_link() {
    let bench = Bench::new();
    bench.write(
        "own.h",
        "extern int absent, absent_list[], optind;\nlong nowhere(void);\n\
         #define CALLS nowhere()\n#define TEXT \"text\"\n",
    );
    let rows = [
        ("absent", "no"),
        ("absent_list", "no"),
        ("CALLS", "no"),
        ("optind", "yes"),
        ("TEXT", "yes"),
    ]
    .map(|(name, expected)| (probe("constant", name, &["own.h"]), expected));
    for compiler in installed(&["gcc -O2", "clang"]) {
        let found = bench.expect(compiler, &rows);
        assert_eq!(facts(&found["absent"]), json!(["no", true, false]));
    }
}
