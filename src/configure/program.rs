//! The C programs that put the questions. All are C89, to suit any `-std`.

use super::catalogue::{Kind, Probe};

/// Asks the headers for every name that the system has.
pub(crate) const EXTENSIONS: &str = include_str!("../../probes/extensions.h");

/// Takes back any request in `CFLAGS` for a bare standard, which the BSDs would obey.
const UNRESTRICTED: &str =
    "#undef _POSIX_SOURCE\n#undef _POSIX_C_SOURCE\n#undef _XOPEN_SOURCE\n#undef _ANSI_SOURCE\n";

/// A program that any working compiler builds.
pub(super) const MUST_BUILD: &str = "#include <stdio.h>\nint main(void) { return puts(\"\"); }\n";

/// A probe and its place in the catalogue.
pub(super) type Numbered<'a> = (usize, &'a Probe);

/// The preprocessor lines of a probe: all that decides which names it can see.
pub(super) fn directives(probe: &Probe) -> String {
    let lines = probe.code.lines().filter(|line| line.starts_with('#'));
    lines.flat_map(|line| [line, "\n"]).collect()
}

pub(super) fn macro_marker(number: usize) -> String {
    format!("syncprobe_macro_{number}")
}

pub(super) fn stub_marker(number: usize) -> String {
    format!("syncprobe_stub_{number}")
}

/// For the preprocessor: `code`, then a marker for each name that is a macro or a glibc stub.
pub(super) fn scan(code: &str, probes: &[Numbered<'_>]) -> String {
    let mut text = format!("{UNRESTRICTED}{EXTENSIONS}{code}\n");
    for &(number, probe) in probes.iter().filter(|p| p.1.kind != Kind::Condition) {
        let (name, is_macro, is_stub) = (&probe.name, macro_marker(number), stub_marker(number));
        text += &format!(
            "#ifdef {name}\n{is_macro}\n#endif\n\
             #if defined __stub_{name} || defined __stub___{name}\n{is_stub}\n#endif\n"
        );
    }
    text
}

/// Builds only if every probe's code compiles and every function is declared and links.
pub(super) fn combined(probes: &[Numbered<'_>]) -> String {
    let mut text = format!("{UNRESTRICTED}{EXTENSIONS}");
    let mut uses = String::new();
    for &(
        number,
        Probe {
            name, kind, code, ..
        },
    ) in probes
    {
        text += &format!(
            "#define probe syncprobe_probe_{number}\n#define main syncprobe_main_{number}\n\
             {code}\n#undef probe\n#undef main\n"
        );
        uses += &match kind {
            Kind::Function => keep_address(name),
            Kind::Constant => format!("    (void)({name});\n"),
            Kind::Condition => String::new(),
        };
    }
    text + &main_with(&uses)
}

/// Builds if the libraries export `name`, whether or not a header declares it.
pub(super) fn bare_reference(name: &str) -> String {
    format!("char {name}(void);\n{}", main_with(&keep_address(name)))
}

/// Unlike a call, an address needs a declaration; and no optimiser may drop a volatile store.
fn keep_address(function: &str) -> String {
    format!("    syncprobe_kept = (void (*)(void)){function};\n")
}

fn main_with(statements: &str) -> String {
    format!(
        "void (*volatile syncprobe_kept)(void);\nint main(void)\n{{\n{statements}    return 0;\n}}\n"
    )
}
