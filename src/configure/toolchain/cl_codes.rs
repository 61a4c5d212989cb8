//! Microsoft's `cl` speaks the language that it was installed with, so it is read by its codes.
//!
//! They are listed at <https://learn.microsoft.com/cpp/error-messages/>.

use super::Severity;

pub(super) const SYNTAX_ERROR: &str = "syntax error";
/// "Error count exceeds 100". It has the line that was reached, which may be blameless.
pub(super) const TOO_MANY_ERRORS: u16 = 1003;

/// What each code means, in words that we look for in the messages of gcc and clang.
const MEANINGS: &[(&[u16], &str)] = &[
    (&[2065], "undeclared"),
    (&[4013], "implicit declaration"),
    (&[1083], "cannot open include"),
    (&[1189], "#error"),
    (&[2338], "static assert"),
    (
        &[
            1004, 1075, 2001, 2016, 2018, 2054, 2059, 2061, 2081, 2085, 2143, 2144, 2146, 2449,
        ],
        SYNTAX_ERROR,
    ),
    (&[2027, 2036, 2037, 2079], "undefined type"),
    (&[2039], "not a member"),
    (&[2057, 2099], "constant"),
    (&[2100], "indirection"),
    (&[2167, 2168, 2197, 2198, 4002, 4003, 4020], "arguments"),
    (&[4996], "is deprecated"),
];

/// Empty for a code that we do not tell from others.
pub(super) fn meaning(code: u16) -> &'static str {
    let row = MEANINGS.iter().find(|row| row.0.contains(&code));
    row.map_or("", |row| row.1)
}

/// The name of the warning that has this code: gcc's if we honour it, and otherwise the number.
pub(super) fn warning(code: u16) -> Option<String> {
    match meaning(code) {
        "is deprecated" => Some("deprecated-declarations".to_owned()),
        "implicit declaration" => Some("implicit-function-declaration".to_owned()),
        "" if (4000..6000).contains(&code) => Some(code.to_string()),
        _ => None,
    }
}

/// The place, severity, code and message of `x.c(3): fatal error C1083: message`.
pub(super) fn parts(line: &str) -> Option<(&str, Severity, u16, &str)> {
    let (place, rest) = line.split_once("): ").or_else(|| line.split_once(") : "))?;
    let (label, message) = rest.split_once(':')?;
    let (severity, code) = label.trim_end().rsplit_once(" C")?;
    let code = code.parse().ok()?;
    let severity = match code {
        ..2000 => Severity::Fatal,
        4000..6000 if !severity.contains("error") => Severity::Warning,
        _ => Severity::Error,
    };
    Some((place, severity, code, message))
}
