//! Every sign's keywords, folded and sorted, so that those with a common start lie together.

use std::ops::Range;

use super::fold::{FOLDED, counts, fold_onto};

/// Only this much of a keyword is in the automaton, which bounds its size.
const INDEXED_BYTES: usize = 10;

/// One of a sign's keywords in the text.
#[derive(Clone)]
pub(crate) struct Hit {
    pub sign: usize,
    pub span: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Keywords {
    sorted: Vec<Keyword>,
    /// All the keywords' bytes.
    text: Vec<u8>,
}

struct Keyword {
    /// The indexed bytes, from the highest down; then zeros.
    start: u128,
    /// The others, in `text`.
    rest: Range<usize>,
    sign: usize,
}

/// The keywords that start with the same `length` bytes.
#[derive(Clone)]
pub(crate) struct Stem {
    keywords: Range<usize>,
    length: usize,
    /// How many of them, at the front, have no further indexed byte.
    ending: usize,
}

impl Stem {
    pub fn ends_a_keyword(&self) -> bool {
        self.ending > 0
    }
}

impl Keywords {
    /// Takes the keywords of each sign in turn.
    pub fn new<'a>(signs: impl Iterator<Item = &'a [String]>) -> Self {
        let Self {
            mut sorted,
            mut text,
        } = Self::default();
        for (sign, keywords) in signs.enumerate() {
            for keyword in keywords {
                let from = text.len();
                fold_onto(keyword.as_bytes(), &mut text);
                let rest = text.len().min(from + INDEXED_BYTES)..text.len();
                let mut start = [0; 16];
                start[..rest.start - from].copy_from_slice(&text[from..rest.start]);
                let start = u128::from_be_bytes(start);
                sorted.push(Keyword { start, rest, sign });
            }
        }
        sorted.sort_by_key(|keyword| keyword.start);
        Self { sorted, text }
    }

    pub(crate) fn empty_stem(&self) -> Stem {
        Stem {
            keywords: 0..self.sorted.len(),
            length: 0,
            ending: 0,
        }
    }

    /// The stem with a folded byte more, if some keyword goes on so.
    pub(crate) fn grow(&self, stem: &Stem, byte: u8) -> Option<Stem> {
        let below = |keywords: &[Keyword], at: usize, limit: u8| {
            keywords.partition_point(|keyword| keyword.start.to_be_bytes()[at] < limit)
        };
        let keywords = &self.sorted[stem.keywords.clone()];
        let [first, end] = [byte, byte + 1].map(|limit| below(keywords, stem.length, limit));
        (first < end).then(|| Stem {
            keywords: stem.keywords.start + first..stem.keywords.start + end,
            length: stem.length + 1,
            ending: below(&keywords[first..end], stem.length + 1, 1),
        })
    }

    /// Where a stem ends at `end`, adds a hit for each keyword whose rest follows. Keeps `hits` in order.
    pub(crate) fn complete(&self, stem: &Stem, text: &[u8], end: usize, hits: &mut Vec<Hit>) {
        let (mut start, mut unseen) = (end, stem.length);
        for keyword in &self.sorted[stem.keywords.start..][..stem.ending] {
            let Some(end) = end_of(&self.text[keyword.rest.clone()], text, end) else {
                continue;
            };
            while unseen > 0 {
                start -= 1;
                unseen -= usize::from(counts(text[start]));
            }
            let (sign, span) = (keyword.sign, start..end);
            let mut place = hits.len();
            hits.push(Hit { sign, span });
            while place > 0 && hits[place - 1].span.start > start {
                hits.swap(place - 1, place);
                place -= 1;
            }
        }
    }
}

/// Where `wanted` ends, if the text goes on with it from `at`.
#[inline(always)]
fn end_of(wanted: &[u8], text: &[u8], mut at: usize) -> Option<usize> {
    let mut found = 0;
    while found < wanted.len() {
        match FOLDED[*text.get(at)? as usize] {
            0 => {}
            byte if byte == wanted[found] => found += 1,
            _ => return None,
        }
        at += 1;
    }
    Some(at)
}
