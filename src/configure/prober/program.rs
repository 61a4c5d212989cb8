//! The C programs that put the questions. All are C89, to suit any `-std`.

use std::collections::HashSet;

use crate::configure::probe::is_identifier_char;
use crate::configure::toolchain::compiler::{Options, Step};
use crate::configure::toolchain::diagnostics::QUESTION_FILE;

/// Asks the headers for every name that the system has. The generated header starts with it too.
pub(crate) const EXTENSIONS: &str = include_str!("../../../probes/extensions.h");
pub(super) const PROLOGUE_FILE: &str = "syncprobe-prologue.h";
/// The numbers of the two parts of a program that belong to no question.
pub(super) const END_MARK: usize = 1_000_000;
pub(super) const MAIN: usize = END_MARK + 1;

/// As a system header, it draws no warning under any flags.
pub(super) fn prologue() -> String {
    let quiet = "#if defined __GNUC__ || defined __clang__\n#pragma GCC system_header\n#endif\n";
    [quiet, EXTENSIONS, include_str!("prologue.h")].concat()
}

pub(super) fn with_prologue(code: &str) -> String {
    format!("#include \"{PROLOGUE_FILE}\"\n{code}\n")
}

/// All that decides what a question can see. Only questions with the same context share a program.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Context {
    /// The `#include` lines, and any code of the user's.
    pub(super) prelude: String,
    pub(super) options: Options,
}

/// Holds if its statements get through `step`.
#[derive(Clone, Debug)]
pub(super) struct Question {
    pub(super) context: Context,
    pub(super) step: Step,
    /// The body of a function.
    pub(super) statements: String,
    /// A function named `probe`, which must compile too.
    pub(super) definition: String,
    /// The function that the linker will name if this does not link.
    pub(super) symbol: Option<String>,
    /// Whether a link that fails for other symbols is proof enough for this one.
    pub(super) holds_unless_named: bool,
    /// The warnings that are about the name in question, rather than about how we wrote our C.
    pub(super) honoured: &'static [&'static str],
}

/// Starts of the names of warnings that a user's own use of a name would draw too.
const ABOUT_A_NAME: &[&str] = &[
    "deprecated",
    "unguarded-availability",
    "implicit-function-declaration",
    "attribute-warning",
];

impl Question {
    pub(super) fn new(context: &Context, step: Step, statements: String) -> Self {
        let mut context = context.clone();
        context.options.no_library_builtins = true;
        Question {
            context,
            step,
            statements,
            definition: String::new(),
            symbol: None,
            holds_unless_named: false,
            honoured: &[],
        }
    }

    /// Holds if `statements`, which use the function `symbol`, link.
    pub(super) fn linking(context: &Context, symbol: &str, statements: String) -> Self {
        Question {
            symbol: Some(symbol.to_owned()),
            ..Question::new(context, Step::Link, statements)
        }
    }

    pub(super) fn honours(&self, warning: &str) -> bool {
        let mut starts = ABOUT_A_NAME.iter().chain(self.honoured);
        starts.any(|start| warning.starts_with(start))
    }
}

/// One program for `questions`, each with its number, in which the `ignored` warnings are off.
///
/// With `end_mark` it has a deliberate error after the last question. A compiler that reports that
/// has read every question, and it stops there without the cost of generating code.
pub(super) fn asking(
    context: &Context,
    questions: &[(usize, &Question)],
    ignored: &[String],
    end_mark: bool,
) -> String {
    // A source file may have a `main` of its own.
    let mut text = with_prologue(&without_main(&context.prelude));
    let mut add_part = |number: usize, code: &str, honours: &dyn Fn(&str) -> bool| {
        let ignore = |warning| format!("#pragma GCC diagnostic ignored \"-W{warning}\"\n");
        let pragmas: String = ignored.iter().filter(|w| !honours(w)).map(ignore).collect();
        let part = format!("#line 1 \"{QUESTION_FILE}{number}\"\n{code}\n");
        text += &match pragmas.as_str() {
            "" => part,
            _ => {
                format!("#pragma GCC diagnostic push\n{pragmas}{part}#pragma GCC diagnostic pop\n")
            }
        };
    };
    let mut uses = String::new();
    for &(number, question) in questions {
        let statements = &question.statements;
        let definition = question
            .definition
            .replace("probe(", &format!("syncprobe_own_{number}("));
        let code =
            format!("static void syncprobe_{number}(void) {{\n{statements}\n}}\n{definition}");
        add_part(number, &code, &|warning| question.honours(warning));
        uses += &format!("    syncprobe_function = syncprobe_{number};\n");
    }
    if end_mark {
        add_part(END_MARK, "extern char syncprobe_end[-1];", &|_| false);
    }
    add_part(
        MAIN,
        &format!("int main(void) {{\n{uses}    return 0;\n}}"),
        &|_| false,
    );
    text
}

/// `code`, with any `main` in it renamed. The `#ifdef` counts as a use, for `-Wunused-macros`.
pub(super) fn without_main(code: &str) -> String {
    format!("#define main syncprobe_main\n#ifdef main\n#endif\n{code}\n\n#undef main")
}

/// The number that `SYNCPROBE_SHOW` put into a message, and its width in bytes.
pub(super) fn shown_number(message: &str) -> Option<(i128, u64)> {
    let sizes = message.split("(*)[").skip(1);
    let sizes: Option<Vec<u64>> = sizes
        .map(|rest| rest.split_once(']')?.0.parse().ok())
        .collect();
    let [width, sign, ref parts @ ..] = <[u64; 6]>::try_from(sizes?).ok()?;
    let bits = parts
        .iter()
        .fold(0, |bits, part| bits << 16 | part.saturating_sub(1));
    let number = match sign {
        1 => i128::from(bits),
        _ => i128::from(bits.cast_signed()),
    };
    Some((number, width))
}

/// The functions that `code` gives a body: each name before a `(…) {`.
pub(super) fn defined_functions(code: &str) -> HashSet<String> {
    let lines = code
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    let code = lines.collect::<Vec<_>>().join("\n");
    let name_before = |head: &str| {
        let head = head.trim_end().strip_suffix(')')?;
        let mut depth = 1;
        let open = head.rfind(|c| {
            depth += i32::from(c == ')') - i32::from(c == '(');
            depth == 0
        })?;
        // The name may be in parentheses, to keep a macro of the same name out.
        let before = head[..open].trim_end().trim_end_matches(')');
        Some(before.rsplit(|c| !is_identifier_char(c)).next()?.to_owned())
    };
    let mut heads: Vec<&str> = code.split('{').collect();
    heads.pop();
    heads.into_iter().filter_map(name_before).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_body_tells_a_definition_from_a_declaration_or_a_call() {
        let code = "int declared(void);\ninline int one(int (*f)(void))\n# 3 \"a.h\"\n\
                    { if (called(1)) { return 0; } }\nint (two)(void) {}\nint last(void)";
        let defined = defined_functions(code);
        assert_eq!(defined, ["one", "if", "two"].map(String::from).into());
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn any_number_of_64_bits_is_read_back(number in i128::from(i64::MIN)..=i128::from(u64::MAX)) {
            let parts = [48, 32, 16, 0].map(|shift| (number as u64 >> shift & 0xffff) + 1);
            let sizes = [8, u64::from(number < 0) + 1].into_iter().chain(parts);
            let types: Vec<_> = sizes.map(|size| format!("char (*)[{size}]")).collect();
            let message = format!("invalid operands (have 'void (*)({})' and 'int')", types.join(", "));
            prop_assert_eq!(shown_number(&message), Some((number, 8)));
        }
    }
}
