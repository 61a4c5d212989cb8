//! Whether the libraries have a symbol of some name, whatever the headers say.

use super::program::{Context, Question};
use crate::configure::toolchain::compiler::Options;

/// Holds if the libraries export `name`.
pub(super) fn question(options: &Options, name: &str) -> Question {
    let context = without_headers(options);
    Question {
        holds_unless_named: true,
        ..Question::of_an_address(&context, name, &format!("extern char {name}(void);"))
    }
}

pub(super) fn without_headers(options: &Options) -> Context {
    Context {
        prelude: String::new(),
        options: Options {
            flags: options.flags.clone(),
            libs: options.libs.clone(),
            allows_stubs: true,
            ..Options::default()
        },
    }
}
