//! Feature macros, such as `_GNU_SOURCE`: those that we add, and when the user's own rule them out.

use super::probe::words;

/// Each asks one system's headers for every name that they have.
pub(super) const EXTENSIONS: &[&str] = &[
    "_GNU_SOURCE",
    "_DARWIN_C_SOURCE",
    "_NETBSD_SOURCE",
    "_OPENBSD_SOURCE",
    "_ALL_SOURCE",
    "__EXTENSIONS__",
];
const OFFSET_BITS: &str = "_FILE_OFFSET_BITS";
/// Whoever defines one of these has chosen which names to see. An extension would undo that choice.
pub(super) const STANDARDS: &[&str] = &[
    "_POSIX_SOURCE",
    "_POSIX_C_SOURCE",
    "_XOPEN_SOURCE",
    "_ANSI_SOURCE",
    "_C99_SOURCE",
    "_C11_SOURCE",
    "_ISOC99_SOURCE",
    "_ISOC11_SOURCE",
    "_ISOC2X_SOURCE",
    "_ISOC23_SOURCE",
    "_DEFAULT_SOURCE",
    "_BSD_SOURCE",
    "_SVID_SOURCE",
];

/// The macros that we add.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Features(Vec<&'static str>);

impl Features {
    pub(super) fn all() -> Self {
        Features([EXTENSIONS, &[OFFSET_BITS]].concat())
    }

    /// Each name, with its value.
    pub(super) fn definitions(&self) -> Vec<(&'static str, u8)> {
        let with_value = |&name| (name, if name == OFFSET_BITS { 64 } else { 1 });
        self.0.iter().map(with_value).collect()
    }

    /// As options of a compiler.
    pub(super) fn options(&self) -> Vec<String> {
        let mut options = Vec::new();
        for (name, value) in self.definitions() {
            options.push(format!("-D{name}={value}"));
        }
        options
    }

    fn yield_to_definition(&mut self, name: &str) {
        let is_a_standard = STANDARDS.contains(&name);
        self.0
            .retain(|ours| *ours != name && !(is_a_standard && EXTENSIONS.contains(ours)));
    }

    /// Source that, once preprocessed, can be given to [`Features::read`]. No header may come first.
    pub(super) fn question() -> String {
        let mut source = String::new();
        for name in every_name() {
            source += &format!("#ifdef {name}\nsyncprobe_defines{name};\n#endif\n");
        }
        source
    }

    /// Those that are left to us by whatever the compiler defines already.
    pub(super) fn read(preprocessed: &str) -> Self {
        let mut features = Features::all();
        for name in every_name() {
            if preprocessed.contains(&format!("syncprobe_defines{name};")) {
                features.yield_to_definition(name);
            }
        }
        features
    }

    /// Gives way to each `-D` and `-U` among `flags`.
    pub(super) fn yield_to_flags(&mut self, flags: &[String]) {
        for (place, flag) in flags.iter().enumerate() {
            let (option, joined) = flag.split_at_checked(2).unwrap_or_default();
            let argument = match joined {
                "" => flags.get(place + 1).map_or("", String::as_str),
                _ => joined,
            };
            match (option, words(argument).first()) {
                ("-D" | "/D", Some(name)) => self.yield_to_definition(name),
                ("-U" | "/U", Some(name)) => self.0.retain(|ours| ours != name),
                _ => {}
            }
        }
    }

    /// Gives way to any standard that `code` asks for. It can redefine one of ours by itself.
    pub(super) fn yield_to_code(&mut self, code: &str) {
        for (name, _) in defined_in(code) {
            if STANDARDS.contains(&name) {
                self.yield_to_definition(name);
            }
        }
    }
}

pub(super) fn every_name() -> Vec<&'static str> {
    [STANDARDS, &Features::all().0].concat()
}

/// Each feature macro that `code` has a `#define` of, with its value.
pub(super) fn defined_in(code: &str) -> Vec<(&str, &str)> {
    let (names, mut found) = (every_name(), Vec::new());
    for line in code.lines() {
        let directive = line.trim_start().strip_prefix('#').unwrap_or_default();
        let before_a_comment = directive.split('/').next().unwrap_or_default();
        if let ["define", name, value @ ..] = &words(before_a_comment)[..]
            && names.contains(name)
        {
            found.push((*name, value.first().copied().unwrap_or_default()));
        }
    }
    found
}
