//! The C programs that put the questions. All are C89, to suit any `-std`.

use std::sync::OnceLock;

use crate::configure::probe::starts_with_any;
use crate::configure::toolchain::Reply;
use crate::configure::toolchain::compiler::{Options, Step};
use crate::configure::toolchain::complaint::{Complaint, QUESTION_FILE};

pub(super) const PROLOGUE_FILE: &str = "syncprobe-prologue.h";
/// The numbers of the two parts of a program that belong to no question.
pub(super) const END_MARK: usize = 1_000_000;
pub(super) const MAIN: usize = END_MARK + 1;

/// As a system header, it draws no warning under any flags.
pub(super) fn prologue() -> String {
    let quiet = "#if defined __GNUC__ || defined __clang__\n#pragma GCC system_header\n#endif\n";
    format!("{quiet}{}", include_str!("prologue.h"))
}

pub(super) fn with_prologue(code: &str) -> String {
    format!("#include \"{PROLOGUE_FILE}\"\n{code}\n")
}

/// All that decides what a question can see. Only questions with the same context share a program.
#[derive(Clone, PartialEq)]
pub(super) struct Context {
    /// The `#include` lines, and any code of the user's.
    pub(super) prelude: String,
    pub(super) options: Options,
}

/// Holds if its statements get through `step`.
pub(super) struct Question {
    pub(super) context: Context,
    pub(super) step: Step,
    /// Those of the function whose body is `statements`.
    pub(super) parameters: String,
    pub(super) statements: String,
    /// They only store an address, so they can stand in `main`. That compiles quicker than a function each.
    pub(super) fits_in_main: bool,
    /// A function named `probe`, which must compile too.
    pub(super) definition: String,
    /// The function that the linker will name if this does not link, or nothing.
    pub(super) symbol: String,
    /// Whether a link that fails for other symbols is proof enough for this one.
    pub(super) holds_unless_named: bool,
    /// The warnings that are about the name in question, rather than about how we wrote our C.
    pub(super) honoured: &'static [&'static str],
    pub(super) verdict: OnceLock<Verdict>,
}

#[derive(Clone)]
pub(super) enum Verdict {
    Holds,
    /// Any reply but [`Reply::Built`], with only the complaints that concern this question.
    Fails(Reply),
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
            parameters: "void".to_owned(),
            statements,
            definition: String::new(),
            symbol: String::new(),
            verdict: OnceLock::new(),
            holds_unless_named: false,
            fits_in_main: false,
            honoured: &[],
        }
    }

    /// Holds if `statements`, which use the function `symbol`, link.
    pub(super) fn linking(context: &Context, symbol: &str, statements: String) -> Self {
        Question {
            symbol: symbol.to_owned(),
            ..Question::new(context, Step::Link, statements)
        }
    }

    /// Holds if the function `symbol` has an address, after any `declaration`.
    pub(super) fn of_an_address(context: &Context, symbol: &str, declaration: &str) -> Self {
        Question {
            fits_in_main: true,
            ..Question::linking(
                context,
                symbol,
                format!("{declaration} SYNCPROBE_KEEP({symbol});"),
            )
        }
    }

    pub(super) fn honours(&self, warning: &str) -> bool {
        starts_with_any(warning, ABOUT_A_NAME) || starts_with_any(warning, self.honoured)
    }

    pub(super) fn settle(&self, verdict: Verdict) {
        self.verdict.get_or_init(|| verdict);
    }

    pub(super) fn verdict(&self) -> &Verdict {
        self.verdict.get().expect("it has been asked")
    }

    pub(super) fn holds(&self) -> bool {
        matches!(self.verdict(), Verdict::Holds)
    }

    pub(super) fn first_complaint(&self) -> Option<&Complaint> {
        match self.verdict() {
            Verdict::Fails(Reply::Rejected(complaints)) => complaints.first(),
            _ => None,
        }
    }
}

/// One program for the `questions` at the places `numbers`, in which the `ignored` warnings are off.
///
/// With `end_mark` it has a deliberate error after the last question. A compiler that reports that
/// has read every question, and it stops there without the cost of generating code.
pub(super) fn asking(
    context: &Context,
    questions: &[Question],
    numbers: &[usize],
    ignored: &[String],
    end_mark: bool,
) -> String {
    // A source file may have a `main` of its own.
    let mut text = with_prologue(&without_main(&context.prelude));
    // To cl a wrong number of arguments is only a warning.
    text += "#if defined _MSC_VER && !defined __clang__\n#pragma warning(error: 4002 4003 4020)\n#endif\n";
    let mut add_part = |number: usize, code: &str| {
        let mut part = format!("#line 1 \"{QUESTION_FILE}{number}\"\n{code}\n");
        for warning in ignored {
            if number >= END_MARK || !questions[number].honours(warning) {
                part = without_warning(&part, warning);
            }
        }
        text += &part;
    };
    let mut uses = String::new();
    let (in_main, in_functions): (Vec<usize>, _) = numbers
        .iter()
        .partition(|&&number| questions[number].fits_in_main);
    for number in in_functions {
        let Question {
            parameters,
            statements,
            definition,
            ..
        } = &questions[number];
        let definition = definition.replace("probe(", &format!("syncprobe_own_{number}("));
        add_part(
            number,
            &format!(
                "static void syncprobe_{number}({parameters}) {{\n{statements}\n}}\n{definition}"
            ),
        );
        uses += &format!("    SYNCPROBE_KEEP(syncprobe_{number});\n");
    }
    if end_mark {
        add_part(END_MARK, "extern char syncprobe_end[-1];");
    }
    add_part(MAIN, &format!("int main(void) {{\n{uses}"));
    for number in in_main {
        add_part(number, &format!("{{ {} }}", questions[number].statements));
    }
    add_part(MAIN, "return 0;\n}");
    text
}

fn without_warning(code: &str, warning: &str) -> String {
    match warning.starts_with(|first: char| first.is_ascii_digit()) {
        true => format!(
            "#pragma warning(push)\n#pragma warning(disable: {warning})\n{code}#pragma warning(pop)\n"
        ),
        false => format!(
            "#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-W{warning}\"\n\
             {code}#pragma GCC diagnostic pop\n"
        ),
    }
}

/// `code`, with any `main` in it renamed. The `#ifdef` counts as a use, for `-Wunused-macros`.
pub(super) fn without_main(code: &str) -> String {
    format!("#define main syncprobe_main\n#ifdef main\n#endif\n{code}\n\n#undef main")
}

/// The number that `SYNCPROBE_SHOW` put into a message, and its width in bytes.
pub(super) fn shown_number(message: &str) -> Option<(i128, u64)> {
    let mut sizes = message.split("(*)[");
    sizes.next();
    let mut next_size = || sizes.next()?.split_once(']')?.0.parse::<u64>().ok();
    let (width, is_negative) = (next_size()?, next_size()? > 1);
    let mut bits: u64 = 0;
    for _ in 0..4 {
        bits = bits << 16 | next_size()?.checked_sub(1)?;
    }
    let number = if is_negative {
        i128::from(bits.cast_signed())
    } else {
        i128::from(bits)
    };
    Some((number, width))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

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
