//! Finds every sign's keywords in one pass over a text.

mod automaton;
mod finder;

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::fold::{FOLDED, counts, fold_onto};

/// Only this much of a keyword is in the automaton, which bounds its size.
const INDEXED_BYTES: usize = 15;

/// One of a sign's keywords in the text.
#[derive(Clone)]
pub(crate) struct Hit {
    pub sign: usize,
    pub span: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Keywords {
    list: SortedKeywords,
    /// Kept from one text to the next, since it is filled as it is used.
    states: Mutex<automaton::States>,
}

impl Keywords {
    /// Takes the keywords of each sign in turn.
    pub fn new<'a>(signs: impl Iterator<Item = &'a [String]>) -> Self {
        Self {
            list: SortedKeywords::new(signs),
            states: Mutex::default(),
        }
    }

    /// In the text's order.
    pub fn find(&self, text: &[u8]) -> Vec<Hit> {
        let mut states = self.states.lock().unwrap_or_else(PoisonError::into_inner);
        finder::find(
            &mut automaton::Automaton::new(&self.list, &mut states),
            text,
        )
    }
}

/// The keywords, folded and sorted, so that those with a common start lie together.
#[derive(Default)]
struct SortedKeywords {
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
struct Prefix {
    keywords: Range<usize>,
    length: usize,
    /// How many of them, at the front, have no further indexed byte.
    ending: usize,
}

impl Prefix {
    fn ends_a_keyword(&self) -> bool {
        self.ending > 0
    }
}

impl SortedKeywords {
    fn new<'a>(signs: impl Iterator<Item = &'a [String]>) -> Self {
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

    fn empty_prefix(&self) -> Prefix {
        Prefix {
            keywords: 0..self.sorted.len(),
            length: 0,
            ending: 0,
        }
    }

    /// The prefix with a folded byte more, if some keyword goes on so.
    fn grow(&self, prefix: &Prefix, byte: u8) -> Option<Prefix> {
        let below = |keywords: &[Keyword], at: usize, limit: u8| {
            keywords.partition_point(|keyword| keyword.start.to_be_bytes()[at] < limit)
        };
        let keywords = &self.sorted[prefix.keywords.clone()];
        let [first, end] = [byte, byte + 1].map(|limit| below(keywords, prefix.length, limit));
        (first < end).then(|| Prefix {
            keywords: prefix.keywords.start + first..prefix.keywords.start + end,
            length: prefix.length + 1,
            ending: below(&keywords[first..end], prefix.length + 1, 1),
        })
    }

    /// Where a prefix ends at `end`, adds a hit for each keyword whose rest follows. Keeps `hits` in order.
    fn complete(&self, prefix: &Prefix, text: &[u8], end: usize, hits: &mut Vec<Hit>) {
        let (mut start, mut unseen) = (end, prefix.length);
        for keyword in &self.sorted[prefix.keywords.start..][..prefix.ending] {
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
