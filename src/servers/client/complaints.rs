//! Why a client gave no answer, in words that hold no secret.

use std::collections::BTreeSet;
use std::ffi::OsString;

use crate::support::failure::Failure;
use crate::support::process::Ending;

const LONGEST_MESSAGE: usize = 300;

/// What a client says, in lower case; the cause; and the remedy. The first row that fits holds.
const CAUSES: &[(&[&str], &str, &str)] = &[
    (
        &["sudo: a password", "sudo: a terminal", "sudo: no tty"],
        "sudo wants a password or a terminal",
        "put sudo before `syncprobe`, as in `sudo -u postgres syncprobe audit -- psql`",
    ),
    (
        &[
            "no password supplied",
            "enter password",
            "using password: no",
            "noauth ",
            "password:\n",
        ],
        "the login was refused, and a password cannot be typed here",
        "check the user's name, and give the password as for a script: in ~/.pgpass, ~/.my.cnf or REDISCLI_AUTH",
    ),
    (
        &[
            "authentication failed",
            "access denied",
            "wrongpass",
            "auth failed",
            "pg_hba.conf",
        ],
        "the login was refused",
        "check the user's name and password, and that this user may connect from here",
    ),
    (
        &["not a tty"],
        "the command asks for a terminal",
        "give -i in place of -it",
    ),
    (
        &[
            "connection refused",
            "could not connect",
            "can't connect",
            "is the server running",
        ],
        "the server cannot be reached",
        "check that it is running, and the host, port or socket",
    ),
];

const OTHERWISE: (&str, &str) = (
    "its reply was not the server's answer",
    "give the command that gets you a prompt, with no query and no output format in it. \
     `docker exec` and `kubectl exec` need -i",
);

pub(super) fn explain(name: &str, arguments: &[OsString], ending: &Ending) -> Failure {
    // redis-cli prints the server's refusals as it does any reply.
    let first_reply = ending.stdout.lines().find(|line| !line.is_empty());
    let said = format!("{}\n{}", ending.stderr, first_reply.unwrap_or_default()).to_lowercase();
    let mut causes = CAUSES.iter();
    let known = causes.find(|(signs, ..)| signs.iter().any(|sign| said.contains(sign)));
    let (cause, remedy) = known.map_or(OTHERWISE, |&(_, cause, remedy)| (cause, remedy));
    let status = match ending.status {
        Some(0) => String::new(),
        Some(status) => format!(", and it ended with status {status}"),
        None => ", and a signal ended it".to_owned(),
    };
    let message = main_line(&ending.stderr).map_or(String::new(), |line| {
        format!(". It said: {}", masked(line, &private_words(arguments)))
    });
    Failure::broken(format!("cannot ask the server through {name}"))
        .why(format!("{cause}{status}{message}"))
        .remedy(remedy)
}

fn main_line(errors: &str) -> Option<&str> {
    let mut lines = errors.lines().map(str::trim).filter(|it| !it.is_empty());
    let is_error = |line: &&str| line.to_lowercase().contains("error");
    let is_warning = |line: &&str| line.to_lowercase().contains("warning");
    (lines.clone().find(is_error)).or_else(|| lines.find(|line| !is_warning(line)))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric())
}

/// Any argument can be a password, and a client that cannot parse one quotes a piece of it.
fn private_words(arguments: &[OsString]) -> BTreeSet<String> {
    let is_secret = |name: &OsString| {
        let name = name.to_string_lossy().to_uppercase();
        ["PASS", "_PWD", "AUTH", "TOKEN", "SECRET"]
            .iter()
            .any(|it| name.contains(it))
    };
    let variables = std::env::vars_os().filter(|(name, _)| is_secret(name));
    let mut private = BTreeSet::new();
    for text in arguments.iter().cloned().chain(variables.map(|it| it.1)) {
        let text = text.to_string_lossy();
        // As in `-pSECRET`.
        let attached = text.split_whitespace().filter(|it| !it.starts_with("--"));
        let attached = attached.filter_map(|word| word.strip_prefix('-')?.get(1..));
        private.extend(attached.chain([&*text]).flat_map(words).map(str::to_owned));
    }
    private
}

fn masked(line: &str, private: &BTreeSet<String>) -> String {
    // A value after `=` may come from an option file, so the line ends there.
    let (line, rest) = line.split_once('=').map_or((line, ""), |it| (it.0, "=***"));
    let has_private_word =
        |token: &str| words(token).any(|it| !it.is_empty() && private.contains(it));
    let tokens = line
        .split_whitespace()
        .map(|token| match has_private_word(token) {
            true => "***",
            false => token,
        });
    let mut tokens = Vec::from_iter(tokens);
    tokens.dedup_by(|one, next| one == next && *one == "***");
    (tokens.join(" ") + rest)
        .chars()
        .take(LONGEST_MESSAGE)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(arguments: &[&str], stderr: &str) -> String {
        let ending = Ending {
            status: Some(2),
            stdout: String::new(),
            stderr: stderr.to_owned(),
        };
        let arguments = Vec::from_iter(arguments.iter().map(OsString::from));
        explain("client", &arguments, &ending).in_one_line()
    }

    #[test]
    fn no_piece_of_an_argument_is_repeated() {
        for (arguments, said) in [
            (&["-phunter2"][..], "usage error near hunter2"),
            (&["-a", "hunter2"], "error: bad argument 'hunter2'"),
            (
                &["postgres://u:ab@hunter2@db"],
                "error: unknown host \"hunter2@db\"",
            ),
            (&["db1", "mysql -phunter2"], "error: hunter2"),
            (&[], "mysql: unknown variable 'pasword=a hunter2'"),
        ] {
            let message = told(arguments, said);
            assert!(
                message.contains("***") && !message.contains("hunter2"),
                "{message}"
            );
        }
    }

    #[test]
    fn the_rest_of_the_message_is_kept() {
        let message = told(&["-h", "db1"], "Warning: old\nno route to db1 today\n");
        assert!(
            message.ends_with("status 2. It said: no route to *** today"),
            "{message}"
        );
    }
}
