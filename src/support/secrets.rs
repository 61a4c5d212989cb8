//! Taking passwords, keys and tokens out of text.

use std::ops::Range;

const MASK: &str = "***";

/// A name that has one of these anywhere in it names a secret.
const SECRET_ANYWHERE: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "key_base64",
];
/// These are also parts of harmless words, such as `bypass`, so they must be the name's last.
const SECRET_AT_THE_END: &[&str] = &[
    "pass",
    "pwd",
    "pw",
    "key",
    "apikey",
    "accesskey",
    "accountkey",
    "auth",
    "authorization",
    "cookie",
    "credential",
    "credentials",
    "grant",
    "headers",
    "pem",
    "sas",
    "sig",
    "signature",
];
/// Such a name says where a secret is kept.
const PLACES: &[&str] = &["file", "path", "dir"];

/// For a sentence, a command line or a list of options. Text without a secret is unchanged.
pub(crate) fn without_secrets(text: &str) -> String {
    masked(text, value_length)
}

/// For one field, such as a mount's source or one of its options. Nothing marks the end of a
/// secret there, since it may hold a space or a comma, so the rest of the field goes with it.
pub(crate) fn field_without_secrets(field: &str) -> String {
    masked(field, str::len)
}

fn masked(text: &str, value_length: fn(&str) -> usize) -> String {
    let mut clean = String::new();
    let mut kept_from = 0;
    for (at, _) in text.char_indices() {
        if at < kept_from {
            continue;
        }
        let (before, rest) = text.split_at(at);
        let secret = in_address(before, rest).or_else(|| {
            let start = start_of_named_secret(before, rest)?;
            Some(start..start + value_length(&rest[start..]))
        });
        if let Some(secret) = secret.filter(|secret| !secret.is_empty()) {
            clean.extend([&text[kept_from..at + secret.start], MASK]);
            kept_from = at + secret.end;
        }
    }
    clean + &text[kept_from..]
}

fn is_in_a_name(letter: char) -> bool {
    letter.is_alphanumeric() || "_-.".contains(letter)
}

fn first_word(text: &str) -> &str {
    text.split(char::is_whitespace).next().unwrap_or_default()
}

/// The password, if `rest` starts with `USER:PASSWORD@HOST`.
fn in_address(before: &str, rest: &str) -> Option<Range<usize>> {
    let is_url = before.ends_with("//");
    let starts_a_word = (before.chars().next_back())
        .is_none_or(|letter| letter.is_whitespace() || "#='\"`".contains(letter));
    if !is_url && !starts_a_word {
        return None;
    }
    let word = first_word(rest);
    let authority = word.split('/').next().unwrap_or_default();
    // A web service can take its token in the user's place.
    let is_web = before.ends_with("http://") || before.ends_with("https://");
    let Some((user, after)) = authority.split_once(':') else {
        return Some(0..authority.rfind('@').filter(|_| is_web)?);
    };
    let start = user.len() + 1;
    let has_path = authority.len() < word.len();
    let is_port = after.parse::<u16>().is_ok() && (has_path || !word.contains('@'));
    // `HOST:/PATH`, `USER@HOST:PATH` and an image's `NAME:TAG@sha256:` have no password.
    let is_something_else = match is_url {
        true => user.starts_with('[') || after.is_empty() && user.contains('@'),
        false => user.is_empty() || !user.chars().all(is_in_a_name) || after.is_empty(),
    };
    if is_port || is_something_else || word.contains("@sha256:") {
        return None;
    }
    // A password that nobody escaped can hold an `@`, and in a URL a space too.
    let line = rest.lines().next().filter(|_| is_url).unwrap_or(word);
    let first = start + line.get(start..)?.find('@')?;
    let end = first + first_word(&line[first..]).rfind('@')?;
    Some(if is_web { 0..end } else { start..end })
}

/// Where the value begins, if `rest` starts with `NAME=` or `--NAME ` and that names a secret.
fn start_of_named_secret(before: &str, rest: &str) -> Option<usize> {
    if before.ends_with(is_in_a_name) {
        return None;
    }
    let (name, after) = rest.split_at(rest.find(|letter| !is_in_a_name(letter))?);
    let start = name.len() + 1;
    let is_flag = name.starts_with("--") && !name.starts_with("--no-");
    let has_value =
        after.starts_with('=') || is_flag && after.starts_with(' ') && !after.starts_with(" -");
    if !has_value {
        return None;
    }
    let name = name.to_lowercase();
    let last = name.rsplit(['_', '-', '.']).next().unwrap_or_default();
    if ["user", "username"].contains(&last) {
        // curl takes `USER:PASSWORD`, and Samba `USER%PASSWORD`.
        let user = &rest[start..start + value_length(&rest[start..])];
        return Some(start + user.find([':', '%'])? + 1);
    }
    let is_secret = SECRET_AT_THE_END.contains(&last.trim_end_matches(char::is_numeric))
        || SECRET_ANYWHERE.iter().any(|mark| name.contains(mark));
    (is_secret && !PLACES.iter().any(|place| name.ends_with(place))).then_some(start)
}

/// A value ends at a space or a comma outside quotes. Samba doubles a comma that belongs to it.
fn value_length(text: &str) -> usize {
    let mut quote = None;
    let mut letters = text.char_indices().peekable();
    while let Some((at, letter)) = letters.next() {
        match (quote, letter) {
            (_, '\\') => drop(letters.next()),
            (Some(open), _) if letter == open => quote = None,
            (Some(_), _) => {}
            (None, '"' | '\'') => quote = Some(letter),
            (None, ',') if letters.next_if(|(_, next)| *next == ',').is_some() => {}
            (None, _) if letter == ',' || letter.is_whitespace() => return at,
            (None, _) => {}
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// `SECRET` stands where one is.
    const FORMS: &[&str] = &[
        "curlftpfs#ftp://alice:SECRET@files.example/",
        "curlftpfs#alice:SECRET@files.example",
        "ftp://alice@example.com:SECRET@files.example/",
        "//WORK;alice:SECRET@filer/share",
        "redis://:SECRET@cache:6379",
        "https://dav.example/files?sv=1&sig=SECRET",
        ":s3,access_key_id=A,secret_access_key=SECRET",
        ":sftp,host=h,pass=SECRET",
        "password2=SECRET",
        "secret=SECRET",
        "user=alice:SECRET",
        "username=alice%SECRET",
        "PGPASSWORD=SECRET",
        "--password SECRET",
    ];

    #[test]
    fn a_secret_goes_and_what_is_around_it_stays() {
        for form in FORMS.iter().chain(&["https://SECRET@dav.example/"]) {
            let line = format!("mount {form} /mnt");
            let clean = without_secrets(&line.replace("SECRET", "Hunter2"));
            assert_eq!(clean, line.replace("SECRET", MASK));
        }
        for (text, clean) in [
            ("https://token:x-oauth-basic@h/", "https://***@h/"),
            ("rw,password=a,,b,uid=0", "rw,password=***,uid=0"),
            ("password='a b' dbname=x", "password=*** dbname=x"),
            (
                r#":drive,token="{""a"":1,""b"":2}",x=y:"#,
                ":drive,token=***,x=y:",
            ),
        ] {
            assert_eq!(without_secrets(text), clean);
        }
    }

    #[test]
    fn ordinary_text_is_unchanged() {
        for text in [
            "alice@host:/srv/a@b",
            "filer:/export/@home",
            "10.0.0.1@tcp:10.0.0.2@tcp:/lustre",
            "tank/db:1@monday",
            "//alice@filer/share",
            "sftp://alice@host:22/a@b",
            "http://[::1]:80/@a and http://host:80 or a@b",
            "postgres:16@sha256:0123",
            "rw,sec=krb5,user_id=0,user=alice,bypass=1,subvol=/@home,secretfile=/etc/a",
            "psql --no-password db --password --clients 4,32",
            "The password is wrong: ask root@host. The key `a` = 1.",
        ] {
            assert_eq!(without_secrets(text), text);
            assert_eq!(field_without_secrets(text), text);
        }
    }

    #[test]
    fn a_password_in_a_field_may_hold_any_sign() {
        for form in FORMS.iter().filter(|form| !form.starts_with("curlftpfs#a")) {
            for sign in " ,:@/#=&'\"\\é".chars() {
                let field = form.replace("SECRET", &format!("Hunter{sign}Two"));
                assert_eq!(field_without_secrets(&field), form.replace("SECRET", MASK));
            }
        }
    }

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn text_with_no_mark_of_a_secret_is_unchanged(text in "[a-zé0-9 :/,#'\"\n\\\\]{0,40}") {
            prop_assert_eq!(without_secrets(&text), text);
        }

        #[test]
        fn nothing_before_a_password_hides_it(junk in "([aé :/,#@=\n-]|//|user=){0,12}") {
            let clean = without_secrets(&format!("{junk} . password=Hunter2"));
            prop_assert!(!clean.contains("Hunter2"));
        }
    }
}
