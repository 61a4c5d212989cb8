//! The contents of a model drive: what is on the media, and what is only in the cache.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// The unit that reaches the media whole or not at all.
const PAGE: usize = 4096;
static ZEROS: [u8; PAGE] = [0; PAGE];

/// Shared, so that a copy of a whole drive costs one pointer a page.
type Page = Arc<[u8]>;

#[derive(Clone, Default)]
pub(super) struct Image {
    /// An absent page reads as zeros.
    media: BTreeMap<u64, Page>,
    /// `None` is a page of zeros that has yet to reach the media.
    cache: BTreeMap<u64, Option<Page>>,
}

/// For each page that a span of bytes touches: its number, and the span's part within it.
fn pieces(offset: u64, length: u64) -> impl Iterator<Item = (u64, Range<usize>)> {
    let (end, size) = (offset + length, PAGE as u64);
    (offset / size..end.div_ceil(size)).map(move |number| {
        let start = number * size;
        let within = offset.saturating_sub(start) as usize..(end - start).min(size) as usize;
        (number, within)
    })
}

impl Image {
    fn page(&self, number: u64) -> Option<&Page> {
        match self.cache.get(&number) {
            Some(cached) => cached.as_ref(),
            None => self.media.get(&number),
        }
    }

    fn bytes(&self, number: u64) -> &[u8] {
        self.page(number).map_or(&ZEROS, |page| page)
    }

    fn patch(&mut self, number: u64, within: Range<usize>, data: &[u8]) {
        let page: Page = if data.len() == PAGE {
            data.into()
        } else {
            let mut merged = self.bytes(number).to_vec();
            merged[within].copy_from_slice(data);
            merged.into()
        };
        self.cache.insert(number, (*page != ZEROS).then_some(page));
    }

    pub fn read(&self, offset: u64, length: u64) -> Vec<u8> {
        let mut data = Vec::with_capacity(length as usize);
        for (number, within) in pieces(offset, length) {
            data.extend_from_slice(&self.bytes(number)[within]);
        }
        data
    }

    pub fn write(&mut self, offset: u64, mut data: &[u8]) {
        for (number, within) in pieces(offset, data.len() as u64) {
            let (piece, rest) = data.split_at(within.len());
            self.patch(number, within, piece);
            data = rest;
        }
    }

    pub fn zero(&mut self, offset: u64, length: u64) {
        for (number, within) in pieces(offset, length) {
            if self.page(number).is_some() {
                self.patch(number, within.clone(), &ZEROS[within]);
            }
        }
    }

    pub fn cached_bytes(&self) -> u64 {
        self.cache.len() as u64 * PAGE as u64
    }

    /// Empties the cache: each page goes to the media if `survives` says so, and is lost if not.
    pub fn empty_cache(&mut self, mut survives: impl FnMut() -> bool) {
        for (number, page) in std::mem::take(&mut self.cache) {
            match page {
                _ if !survives() => None,
                Some(page) => self.media.insert(number, page),
                None => self.media.remove(&number),
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::support::testing::seeded())]

        #[test]
        fn it_behaves_like_two_flat_arrays(
            steps in prop::collection::vec((0..4, 0..3 * PAGE, 0..2 * PAGE, any::<u8>()), 0..24),
        ) {
            let mut image = Image::default();
            let (mut seen, mut stored) = (vec![0; 5 * PAGE], vec![0; 5 * PAGE]);
            for (kind, offset, length, byte) in steps {
                let span = offset..offset + length;
                match kind {
                    0 => {
                        image.write(offset as u64, &vec![byte; length]);
                        seen[span.clone()].fill(byte);
                    }
                    1 => {
                        image.zero(offset as u64, length as u64);
                        seen[span.clone()].fill(0);
                    }
                    2 => {
                        image.empty_cache(|| true);
                        stored.clone_from(&seen);
                    }
                    _ => {
                        image.empty_cache(|| false);
                        seen.clone_from(&stored);
                    }
                }
                prop_assert!(image.read(offset as u64, length as u64) == seen[span]);
                prop_assert!(image.read(0, seen.len() as u64) == seen);
            }
        }
    }
}
