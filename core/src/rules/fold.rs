//! Text without what pastes and terminals change: case, white space, line breaks, quotes, and the
//! `_` and `*` that Markdown eats.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::ops::Range;

/// What each byte counts as; 0 for those that are passed over.
pub(crate) static FOLDED: [u8; 256] = {
    let mut table = [0; 256];
    let mut byte = b'!';
    while byte < u8::MAX {
        if !matches!(byte, b'_' | b'*' | b'\'' | b'"' | b'`' | b'\\') {
            table[byte as usize] = byte.to_ascii_lowercase();
        }
        byte += 1;
    }
    table
};

const CHECKPOINT_BYTES: usize = 64;

#[inline(always)]
pub(crate) fn counts(byte: u8) -> bool {
    FOLDED[byte as usize] != 0
}

pub(crate) fn fold(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut folded = Vec::new();
    fold_onto(text.as_ref(), &mut folded);
    folded
}

pub(crate) fn fold_onto(text: &[u8], folded: &mut Vec<u8>) {
    let start = folded.len();
    folded.extend_from_slice(text);
    let (room, mut length) = (&mut folded[start..], 0);
    for &byte in text {
        let byte = FOLDED[byte as usize];
        room[length] = byte;
        length += usize::from(byte != 0);
    }
    folded.truncate(start + length);
}

/// Where the text from `at` on has had `wanted` bytes that count.
pub(crate) fn end_of_counted(text: &[u8], mut at: usize, mut wanted: usize) -> usize {
    while wanted > 0 && at < text.len() {
        wanted -= usize::from(counts(text[at]));
        at += 1;
    }
    at
}

/// Folds parts of one text. Once they add up to its length, it folds the whole and lends them from that.
pub(crate) struct Folder<'a> {
    text: &'a [u8],
    spent: Cell<usize>,
    /// The folded text, and the offset in it of each checkpoint.
    whole: OnceCell<(Vec<u8>, Vec<usize>)>,
}

impl<'a> Folder<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self {
            text,
            spent: Cell::new(0),
            whole: OnceCell::new(),
        }
    }

    pub fn part(&self, range: Range<usize>) -> Cow<'_, [u8]> {
        if self.spent.get() < self.text.len() {
            self.spent.update(|spent| spent + range.len());
            return fold(&self.text[range]).into();
        }
        let (folded, checkpoints) = self.whole.get_or_init(|| {
            let (mut folded, mut checkpoints) = (Vec::with_capacity(self.text.len()), vec![0]);
            for chunk in self.text.chunks(CHECKPOINT_BYTES) {
                fold_onto(chunk, &mut folded);
                checkpoints.push(folded.len());
            }
            (folded, checkpoints)
        });
        let offset = |at: usize| {
            let since = &self.text[at - at % CHECKPOINT_BYTES..at];
            checkpoints[at / CHECKPOINT_BYTES] + since.iter().filter(|&&byte| counts(byte)).count()
        };
        folded[offset(range.start)..offset(range.end)].into()
    }
}

#[cfg(test)]
mod tests {
    use proptest::sample::Index;

    use super::*;

    proptest::proptest! {
        #[test]
        fn a_lent_part_is_the_part_folded(text in "[aB_ \n]{0,300}", ends: Vec<(Index, Index)>) {
            let folder = Folder::new(text.as_bytes());
            for (a, b) in ends {
                let (a, b) = (a.index(text.len() + 1), b.index(text.len() + 1));
                let range = a.min(b)..a.max(b);
                assert_eq!(folder.part(range.clone()), fold(&text[range]));
            }
        }
    }
}
