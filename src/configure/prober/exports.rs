//! Whether the libraries have a symbol of some name, whatever the headers say.

use super::program::{Context, Question};
use crate::configure::toolchain::compiler::Options;

/// Holds if the libraries export `name`.
pub(super) fn question(options: &Options, name: &str) -> Question {
    let statements = format!("extern char {name}(void); SYNCPROBE_KEEP({name});");
    without_headers(options, name, statements)
}

pub(super) fn without_headers(options: &Options, name: &str, statements: String) -> Question {
    let context = Context {
        prelude: String::new(),
        options: Options {
            flags: options.flags.clone(),
            libs: options.libs.clone(),
            ..Options::default()
        },
    };
    Question {
        holds_unless_named: true,
        ..Question::linking(&context, name, statements)
    }
}
