//! Which system a compiler builds for, and that system's default sync method.

use std::fmt;

/// Our name, the preprocessor's test for it, and what a target triple may call it.
type Row = (&'static str, &'static str, &'static [&'static str]);

const SYSTEMS: &[Row] = &[
    ("linux", "defined __linux__", &["linux"]),
    ("macos", "defined __APPLE__", &["apple", "darwin", "macos"]),
    ("windows", "defined _WIN32", &["windows", "mingw"]),
    ("freebsd", "defined __FreeBSD__", &["freebsd"]),
    ("netbsd", "defined __NetBSD__", &["netbsd"]),
    ("openbsd", "defined __OpenBSD__", &["openbsd"]),
    ("dragonfly", "defined __DragonFly__", &["dragonfly"]),
    ("illumos", "defined __sun", &["illumos", "solaris"]),
];

const PROCESSORS: &[Row] = &[
    (
        "x86_64",
        "defined __x86_64__ || defined _M_X64",
        &["x86_64", "amd64"],
    ),
    (
        "i686",
        "defined __i386__ || defined _M_IX86",
        &["i386", "i486", "i586", "i686"],
    ),
    (
        "aarch64",
        "defined __aarch64__ || defined _M_ARM64",
        &["aarch64", "arm64"],
    ),
    (
        "arm",
        "defined __arm__ || defined _M_ARM",
        &["arm", "thumb"],
    ),
    ("riscv", "defined __riscv", &["riscv"]),
    ("powerpc", "defined __powerpc__", &["powerpc", "ppc"]),
    ("s390", "defined __s390__", &["s390"]),
];

/// Clang comes first, since it also claims to be gcc.
const FAMILIES: &[Row] = &[
    ("clang", "defined __clang__", &[]),
    ("gcc", "defined __GNUC__", &[]),
];

const UNKNOWN: &str = "unknown";

pub(crate) fn systems() -> Vec<&'static str> {
    let mut names = Vec::new();
    for row in SYSTEMS {
        names.push(row.0);
    }
    names
}

/// What the compiler's own macros say that it builds for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Platform {
    pub(crate) os: &'static str,
    processor: &'static str,
    /// Whose options the compiler takes.
    pub(crate) family: &'static str,
}

impl Platform {
    /// Source that, once preprocessed, can be given to [`Platform::read`].
    pub(crate) fn question() -> String {
        let mut source = String::new();
        for rows in [SYSTEMS, PROCESSORS, FAMILIES] {
            for (name, test, _) in rows {
                source += &format!("#if {test}\nsyncprobe_is_{name};\n#endif\n");
            }
        }
        source
    }

    pub(crate) fn read(preprocessed: &str) -> Self {
        let first = |rows: &[Row]| {
            let mut names = rows.iter().map(|row| row.0);
            names
                .find(|name| preprocessed.contains(&format!("syncprobe_is_{name};")))
                .unwrap_or(UNKNOWN)
        };
        Self {
            os: first(SYSTEMS),
            processor: first(PROCESSORS),
            family: first(FAMILIES),
        }
    }

    pub(crate) fn is_gcc_or_clang(self) -> bool {
        self.family != UNKNOWN
    }

    /// False when `triple` names another system or processor.
    pub(crate) fn fits(self, triple: &str) -> bool {
        let named = system_and_processor(triple).map(|row| row.map_or(UNKNOWN, |row| row.0));
        named == [self.os, self.processor]
    }
}

/// The rows that a target triple names.
pub(crate) fn system_and_processor(triple: &str) -> [Option<&'static Row>; 2] {
    let (processor, rest) = triple.split_once('-').unwrap_or((triple, ""));
    let named = |rows: &'static [Row], is_named: &dyn Fn(&str) -> bool| {
        (rows.iter()).find(|row| row.2.iter().any(|spelling| is_named(spelling)))
    };
    [
        named(SYSTEMS, &|spelling| rest.contains(spelling)),
        named(PROCESSORS, &|spelling| processor.starts_with(spelling)),
    ]
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.processor, self.os)
    }
}

/// The built-in probes that [`default_method`] asks about.
pub(crate) const DECIDING_PROBES: &[&str] = &[
    "F_FULLFSYNC",
    "fsync_range",
    "FDISKSYNC",
    "fdatasync",
    "O_DSYNC!=O_SYNC",
];

/// The first method that this system has, from the most trustworthy down.
pub(crate) fn default_method(os: &str, has: impl Fn(&str) -> bool) -> &'static str {
    let candidates = [
        // Its data-only flush needs NTFS, and write-through may stop in the drive's cache.
        ("fsync", os == "windows"),
        ("fsync_writethrough", has("F_FULLFSYNC")),
        ("fsync_range", has("fsync_range") && has("FDISKSYNC")),
        (
            "fdatasync",
            matches!(os, "linux" | "freebsd") && has("fdatasync"),
        ),
        ("open_datasync", has("O_DSYNC!=O_SYNC")),
        ("fdatasync", has("fdatasync")),
    ];
    let mut remaining = candidates.into_iter();
    remaining
        .find(|candidate| candidate.1)
        .map_or("fsync", |candidate| candidate.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_is_the_first_candidate_that_the_system_has() {
        let posix = ["fdatasync", "O_DSYNC!=O_SYNC"];
        for (os, has, method) in [
            ("linux", &posix[..], "fdatasync"),
            ("freebsd", &posix, "fdatasync"),
            ("illumos", &posix, "open_datasync"),
            ("windows", &posix, "fsync"),
            ("openbsd", &["fdatasync"], "fdatasync"),
            (
                "macos",
                &["F_FULLFSYNC", "O_DSYNC!=O_SYNC"],
                "fsync_writethrough",
            ),
            (
                "netbsd",
                &["fsync_range", "FDISKSYNC", "fdatasync"],
                "fsync_range",
            ),
            (UNKNOWN, &["fsync_range", "fdatasync"], "fdatasync"),
            ("linux", &["sync_file_range"], "fsync"),
        ] {
            assert_eq!(
                default_method(os, |name| has.contains(&name)),
                method,
                "{os}"
            );
        }
    }

    #[test]
    fn a_compiler_fits_only_its_own_system_and_processor() {
        let platform = Platform::read("syncprobe_is_macos;\nsyncprobe_is_aarch64;");
        assert!(platform.fits("aarch64-apple-darwin"));
        assert!(platform.fits("arm64-apple-macosx15.0"));
        assert!(!platform.fits("x86_64-apple-darwin"));
        assert!(!platform.fits("aarch64-unknown-linux-gnu"));
        assert!(!platform.fits("aarch64-unknown-nonesuch"));
    }
}
