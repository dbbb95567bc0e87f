//! Keeps the lines that may give away a private name. It runs no pattern, and makes no keyword pass of its own.

use std::ops::Range;

use crate::input::lines::Block;
use crate::model::clues::{Beside, Clues, KEYWORDS, LINE_START, PREFIX};
use crate::model::printable;
use crate::rules::keywords::Hit;

/// How much of a line is kept on each side of a keyword.
const BEFORE: usize = 100;
const AFTER: usize = 160;
/// How far from its keyword a name may end.
const WORD_REACH: usize = 64;
const RECENT: usize = 1024;

pub(super) struct Collector {
    clues: Clues,
    /// Hashes of words that were met, so that a repeat costs one comparison.
    recent: Vec<u64>,
    is_full: [bool; PREFIX + 1],
}

fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte >= 0x80 || matches!(byte, b'.' | b'-' | b'_')
}

/// FNV-1a.
fn mix(hash: u64, byte: u8) -> u64 {
    (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
}

/// A hash of the first word with a letter, or `None`. What is glued to the keyword does not count as one.
fn first_word<'t>(bytes: impl Iterator<Item = &'t u8>, mut is_glued: bool) -> Option<u64> {
    let (mut hash, mut word, mut has_letter) = (1, 1, false);
    for &byte in bytes.take(WORD_REACH) {
        if in_word(byte) {
            word = mix(word, byte);
            has_letter |= byte > b'9';
        } else if byte == b'\n' || has_letter && !is_glued {
            break;
        } else {
            hash = if has_letter { word } else { hash };
            (word, has_letter, is_glued) = (hash, false, false);
        }
    }
    Some(if has_letter { word } else { hash }).filter(|&hash| hash != 1)
}

impl Collector {
    pub fn new() -> Self {
        Self {
            clues: Clues::default(),
            recent: vec![0; RECENT],
            is_full: [false; PREFIX + 1],
        }
    }

    /// Takes the hits of the clues' keywords, whose numbers follow the signs', out of `hits`.
    pub fn take_hits(
        &mut self,
        hits: &mut Vec<Hit>,
        signs: usize,
        text: &[u8],
        owned: Range<usize>,
    ) {
        hits.retain(|hit| {
            let keyword = hit.sign.checked_sub(signs);
            if let Some(keyword) =
                keyword.filter(|&it| !self.is_full[it] && owned.contains(&hit.span.start))
            {
                let word = match KEYWORDS[keyword].1 {
                    Beside::NameBefore => first_word(text[..hit.span.start].iter().rev(), false),
                    _ => {
                        let ends_a_word = text[hit.span.end - 1].is_ascii_alphabetic();
                        first_word(text[hit.span.end..].iter(), ends_a_word)
                    }
                };
                if let Some(word) = word {
                    self.add(keyword, word, || around(text, &hit.span));
                }
            }
            keyword.is_none()
        });
    }

    /// Reads what was cut from the block's lines, and what they now begin with.
    pub fn read_line_starts(&mut self, block: &Block) {
        for (_, prefix) in block.cut_prefixes() {
            // Times and process ids differ from line to line.
            let words = prefix.split(|&byte| !in_word(byte));
            let names = words.filter(|word| word.first().is_some_and(u8::is_ascii_alphabetic));
            let word = names.flatten().fold(1, |hash, &byte| mix(hash, byte));
            self.add(PREFIX, word, || {
                whole_words(
                    &prefix[..prefix.len().min(AFTER)],
                    false,
                    prefix.len() > AFTER,
                )
            });
        }
        for line in block.lines() {
            self.read_line_start(&block.text[line.start..line.end.min(line.start + AFTER)]);
        }
    }

    fn read_line_start(&mut self, line: &[u8]) {
        if !line.first().is_some_and(u8::is_ascii_alphabetic) {
            return;
        }
        let end = line.iter().position(|&byte| !in_word(byte));
        if let Some(head) = end.and_then(|end| line.get(..end + 3))
            && let [.., b':', b' ', _] = head
        {
            // With the next byte, since only some lines show that the word is a host.
            let word = head.iter().fold(1, |hash, &byte| mix(hash, byte));
            self.add(LINE_START, word, || {
                whole_words(line, false, line.len() == AFTER)
            });
        }
    }

    fn add(&mut self, keyword: usize, word: u64, line: impl FnOnce() -> String) {
        let key = mix(word, keyword as u8);
        let slot = &mut self.recent[(key >> 20) as usize % RECENT];
        if std::mem::replace(slot, key) != key && !self.is_full[keyword] {
            self.is_full[keyword] = !self.clues.add(keyword, word, line);
        }
    }

    pub fn finish(self) -> Clues {
        self.clues
    }
}

fn around(text: &[u8], keyword: &Range<usize>) -> String {
    let reach = keyword.start.saturating_sub(BEFORE)..text.len().min(keyword.end + AFTER);
    let start = memchr::memrchr(b'\n', &text[reach.start..keyword.start]);
    let end = memchr::memchr(b'\n', &text[keyword.end..reach.end]);
    let line = start.map_or(reach.start, |at| reach.start + at + 1)
        ..end.map_or(reach.end, |at| keyword.end + at);
    whole_words(
        &text[line],
        start.is_none() && reach.start > 0,
        end.is_none(),
    )
}

/// Half of a name must not be learnt as a name, nor the middle of a line be taken for its start.
fn whole_words(mut line: &[u8], is_cut_before: bool, is_cut_after: bool) -> String {
    if is_cut_before {
        line = &line[line.iter().position(|&byte| !in_word(byte)).unwrap_or(0)..];
    }
    if is_cut_after {
        line = &line[..line.iter().rposition(|&byte| !in_word(byte)).unwrap_or(0)];
    }
    let mark = if is_cut_before { "…" } else { "" };
    printable(&format!("{mark}{}", String::from_utf8_lossy(line)))
}
