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
    (
        "riscv64",
        "defined __riscv && defined __LP64__",
        &["riscv64"],
    ),
    (
        "riscv32",
        "defined __riscv && !defined __LP64__",
        &["riscv32"],
    ),
    (
        "powerpc64le",
        "defined __powerpc64__ && defined __LITTLE_ENDIAN__",
        &["powerpc64le", "ppc64le"],
    ),
    (
        "powerpc64",
        "defined __powerpc64__ && !defined __LITTLE_ENDIAN__",
        &["powerpc64", "ppc64"],
    ),
    (
        "powerpc",
        "defined __powerpc__ && !defined __powerpc64__",
        &["powerpc", "ppc"],
    ),
    ("s390x", "defined __s390x__", &["s390x"]),
    ("s390", "defined __s390__ && !defined __s390x__", &["s390"]),
];

/// What tells apart the targets of one system and processor. The first row that fits holds.
pub(crate) fn variants(os: &str) -> &'static [Row] {
    match os {
        "linux" => &[
            ("android", "defined __ANDROID__", &["android"]),
            ("uclibc", "defined __UCLIBC__", &["uclibc"]),
            (
                "gnux32",
                "defined __GLIBC__ && defined __x86_64__ && defined __ILP32__",
                &["gnux32"],
            ),
            ("gnu", "defined __GLIBC__", &["gnu"]),
            // musl has no macro of its own.
            (
                "musl",
                "!defined __GLIBC__ && !defined __ANDROID__",
                &["musl"],
            ),
        ],
        "windows" => &[
            ("msvc", "!defined __MINGW32__", &["msvc"]),
            ("gnu", "defined __MINGW32__", &["gnu", "mingw"]),
        ],
        "macos" => &[
            (
                "darwin",
                "defined __ENVIRONMENT_MAC_OS_X_VERSION_MIN_REQUIRED__",
                &["darwin", "macos"],
            ),
            (
                "ios",
                "defined __ENVIRONMENT_IPHONE_OS_VERSION_MIN_REQUIRED__",
                &["ios"],
            ),
        ],
        "illumos" => &[("illumos", "defined __illumos__", &["illumos"])],
        _ => &[],
    }
}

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
    variant: &'static str,
    /// Whose options the compiler takes.
    pub(crate) family: &'static str,
}

impl Platform {
    /// Source that, once preprocessed, can be given to [`Platform::read`].
    pub(crate) fn question() -> String {
        // It is a header that defines `__GLIBC__`.
        let mut source = "#ifdef __linux__\n#include <features.h>\n#endif\n".to_owned();
        let mut ask = |group: &str, rows: &[Row]| {
            for (name, test, _) in rows {
                source += &format!("#if {test}\nsyncprobe_{group}_{name};\n#endif\n");
            }
        };
        for rows in [SYSTEMS, PROCESSORS, FAMILIES] {
            ask("is", rows);
        }
        for os in systems() {
            ask(os, variants(os));
        }
        source
    }

    pub(crate) fn read(preprocessed: &str) -> Self {
        let first = |group: &str, rows: &[Row]| {
            let mut names = rows.iter().map(|row| row.0);
            names
                .find(|name| preprocessed.contains(&format!("syncprobe_{group}_{name};")))
                .unwrap_or(UNKNOWN)
        };
        let os = first("is", SYSTEMS);
        Self {
            os,
            processor: first("is", PROCESSORS),
            variant: first(os, variants(os)),
            family: first("is", FAMILIES),
        }
    }

    pub(crate) fn is_gcc_or_clang(self) -> bool {
        self.family != UNKNOWN
    }

    /// False when `triple` names another system, processor or C library.
    pub(crate) fn fits(self, triple: &str) -> bool {
        let named = system_and_processor(triple).map(|row| row.map_or(UNKNOWN, |row| row.0));
        named == [self.os, self.processor] && self.other_variant_in(triple).is_none()
    }

    fn other_variant_in(self, triple: &str) -> Option<&'static Row> {
        variant(triple).filter(|named| self.variant != UNKNOWN && named.0 != self.variant)
    }

    /// Its triple, as near as may be to the one that the compiler `claims`. A compiler claims the
    /// one that it was built for, even under `-m32` or as `musl-gcc`.
    pub(crate) fn triple(self, claims: &str) -> String {
        let (mut processor, rest) = claims.split_once('-').unwrap_or_default();
        if system_and_processor(claims)[1].map_or(UNKNOWN, |row| row.0) != self.processor {
            processor = self.processor;
        }
        let mut rest = rest.to_owned();
        if let Some(other) = self.other_variant_in(claims) {
            rest = rest.replace(other.0, self.variant);
        } else if rest.ends_with("linux") && !matches!(self.variant, "gnu" | UNKNOWN) {
            // Such as Red Hat's, which take glibc for granted.
            rest = format!("{rest}-{}", self.variant);
        }
        let triple = format!("{processor}-{rest}");
        match !rest.is_empty() && self.fits(&triple) {
            true => triple,
            false => self.to_string(),
        }
    }
}

/// The row of [`variants`] that a target triple names.
pub(crate) fn variant(triple: &str) -> Option<&'static Row> {
    let rows = variants(system_and_processor(triple)[0]?.0);
    rows.iter()
        .find(|row| row.2.iter().any(|spelling| triple.contains(spelling)))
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
        let processor = self.processor;
        match (self.os, self.variant) {
            (os, UNKNOWN | "illumos") => write!(f, "{processor}-{os}"),
            ("macos", variant) => write!(f, "{processor}-apple-{variant}"),
            ("windows", variant) => write!(f, "{processor}-pc-windows-{variant}"),
            (os, variant) => write!(f, "{processor}-{os}-{variant}"),
        }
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
    fn a_claimed_triple_is_put_right() {
        for (facts, claimed, triple) in [
            (
                "is_linux is_x86_64 linux_gnu",
                "x86_64-redhat-linux",
                "x86_64-redhat-linux",
            ),
            (
                "is_linux is_x86_64 linux_musl",
                "x86_64-redhat-linux",
                "x86_64-redhat-linux-musl",
            ),
            (
                "is_linux is_arm linux_musl",
                "armv7-linux-gnueabihf",
                "armv7-linux-musleabihf",
            ),
            (
                "is_linux is_i686 linux_gnu",
                "x86_64-linux-gnu",
                "i686-linux-gnu",
            ),
            (
                "is_linux is_x86_64 linux_gnux32 linux_gnu",
                "x86_64-linux-gnu",
                "x86_64-linux-gnux32",
            ),
            (
                "is_linux is_powerpc linux_gnu",
                "powerpc64-linux-gnu",
                "powerpc-linux-gnu",
            ),
            ("is_linux linux_gnu", "mips-linux-gnu", "mips-linux-gnu"),
            (
                "is_windows is_x86_64 windows_gnu",
                "x86_64-w64-mingw32",
                "x86_64-w64-mingw32",
            ),
            (
                "is_windows is_x86_64 windows_msvc",
                "",
                "x86_64-pc-windows-msvc",
            ),
            (
                "is_macos is_aarch64 macos_darwin",
                "x86_64-linux-gnu",
                "aarch64-apple-darwin",
            ),
        ] {
            let marks = format!("syncprobe_{};", facts.replace(' ', "; syncprobe_"));
            assert_eq!(Platform::read(&marks).triple(claimed), triple);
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
