//! Ranges of an engine's releases. `16` stands for every 16.x, so advice must suit them all.

/// Major, minor and patch.
pub(crate) type Release = [u32; 3];

/// In the place of a number: the newest there will be.
pub(crate) const ANY: u32 = u32::MAX;

/// The releases from `oldest` to `newest`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Versions {
    oldest: Release,
    newest: Release,
}

impl Versions {
    pub const fn new(oldest: Release, newest: Release) -> Self {
        Versions { oldest, newest }
    }

    pub fn spanning(ranges: &[Versions]) -> Self {
        Versions {
            oldest: ranges.first().map_or([0; 3], |range| range.oldest),
            newest: ranges.last().map_or([ANY; 3], |range| range.newest),
        }
    }

    /// The part of this range that is supported, if any.
    pub fn within(self, supported: &[Versions]) -> Option<Self> {
        let shared: Vec<Versions> = supported
            .iter()
            .map(|range| {
                Versions::new(self.oldest.max(range.oldest), self.newest.min(range.newest))
            })
            .filter(|range| range.oldest <= range.newest)
            .collect();
        (!shared.is_empty()).then(|| Versions::spanning(&shared))
    }

    pub fn lies_in_one_of(self, ranges: &[Versions]) -> bool {
        (ranges.iter()).any(|&range| self.within(&[range]) == Some(self))
    }

    /// The newest supported release, if all of this range is newer still.
    pub fn newest_before(self, supported: &[Versions]) -> Option<Self> {
        let newest = supported.last()?.newest;
        (self.oldest > newest).then_some(Versions::new(newest, newest))
    }

    pub fn newest_major(self) -> u32 {
        self.newest[0]
    }

    pub fn all_from(self, release: Release) -> bool {
        self.oldest >= release
    }

    pub fn all_before(self, release: Release) -> bool {
        self.newest < release
    }
}

/// Reads `16`, `v8.0.33` or `10.11.19-MariaDB`, and gives its number with the releases it covers.
pub(crate) fn parse(text: &str) -> Option<(&str, Versions)> {
    let number = text
        .trim_start_matches(['v', 'V'])
        .split(['-', '+', ' '])
        .next()?;
    let mut range = Versions::new([0; 3], [ANY; 3]);
    for (place, part) in number.trim_end_matches(".x").split('.').enumerate() {
        let part = part.parse().ok()?;
        *range.oldest.get_mut(place)? = part;
        range.newest[place] = part;
    }
    Some((number, range))
}

/// Such as `8.0, 8.4, 9`; short runs are spelt out, as in `12, 13, 14`.
pub(crate) fn list(supported: &[Versions]) -> String {
    let name = |range: &Versions| match (range.oldest, range.newest) {
        ([first, 0, _], [last, ANY, _]) => (first..=last).map(|major| major.to_string()).collect(),
        ([major, minor, _], [_, ANY, _]) => vec![format!("{major}.{minor} and later {major}.x")],
        ([major, first, _], [_, last, _]) => (first..=last)
            .map(|minor| format!("{major}.{minor}"))
            .collect(),
    };
    let names: Vec<String> = supported.iter().flat_map(name).collect();
    names.join(", ")
}
