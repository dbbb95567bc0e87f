//! Cuts prefixes: those that the rules describe, and the names of hosts and pods that a log shows to be such.
//!
//! No pattern tells the host in `tesla12: ` from the program in `python3: `. But a collector puts
//! its label before line after line, whatever each says.

use std::collections::{BTreeMap, BTreeSet};

use super::Block;
use crate::rules::{Layout, Prefixes};

/// Labels are learnt from this many lines at the start of each block.
const SAMPLE_LINES: usize = 200;
const FEWEST_LINES: usize = 3;
const LONGEST_NAME: usize = 80;
const MOST_LABELS: usize = 64;

/// The labels of one text, without their digits, so that one host stands for its neighbours.
#[derive(Default)]
pub(super) struct Labels(Vec<Vec<u8>>);

pub(super) struct Cutter<'a> {
    prefixes: Prefixes<'a>,
    labels: &'a mut Labels,
}

/// What follows one label in a sample.
#[derive(Default)]
struct Uses {
    lines: usize,
    first_bytes: BTreeSet<Option<u8>>,
    /// Once, it was followed by what only stands at the start of a line.
    precedes_a_line: bool,
}

impl<'a> Cutter<'a> {
    pub fn new(layout: &'a Layout, labels: &'a mut Labels) -> Self {
        let prefixes = layout.prefixes();
        Self { prefixes, labels }
    }

    /// What is left of the line.
    #[inline]
    pub fn cut<'t>(&mut self, line: &'t [u8]) -> &'t [u8] {
        let bare = self.prefixes.cut(line);
        if self.labels.0.is_empty() {
            return bare;
        }
        match label_of(bare).filter(|label| self.labels.has(label)) {
            Some(label) => self.prefixes.cut(&bare[label.len()..]),
            None => bare,
        }
    }

    pub fn learn(&mut self, block: &Block, layout: &Layout) {
        let mut uses: BTreeMap<&[u8], Uses> = BTreeMap::new();
        let (mut lines, mut labelled) = (0, 0);
        for range in block.lines().take(SAMPLE_LINES) {
            let line = self.prefixes.cut(&block.text[range]);
            lines += usize::from(!line.trim_ascii().is_empty());
            let Some(label) = label_of(line) else {
                continue;
            };
            let (rest, entry) = (&line[label.len()..], uses.entry(label).or_default());
            labelled += 1;
            entry.lines += 1;
            entry.first_bytes.insert(rest.first().copied());
            entry.precedes_a_line = entry.precedes_a_line
                || self.prefixes.cut(rest).len() < rest.len()
                || layout.starts_a_line(rest.trim_ascii_start());
        }
        let is_on_most_lines = labelled * 10 >= lines * 9;
        for (label, uses) in uses {
            let is_label = uses.lines >= FEWEST_LINES
                && uses.first_bytes.len() > 1
                && (uses.precedes_a_line || is_on_most_lines);
            if is_label && !self.labels.has(label) && self.labels.0.len() < MOST_LABELS {
                self.labels.0.push(without_digits(label).collect());
            }
        }
    }
}

impl Labels {
    fn has(&self, label: &[u8]) -> bool {
        (self.0.iter()).any(|known| without_digits(label).eq(known.iter().copied()))
    }
}

fn without_digits(label: &[u8]) -> impl Iterator<Item = u8> {
    label.iter().copied().filter(|byte| !byte.is_ascii_digit())
}

/// The start of a line that could be a label: `host1: `, `[pod-1] ` or `pod-1 container `.
fn label_of(line: &[u8]) -> Option<&[u8]> {
    let name_at = |start: usize| {
        let is_in_name = |byte: &&u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'.' | b'-');
        let rest = line.get(start..).unwrap_or_default();
        let length = rest
            .iter()
            .take(LONGEST_NAME)
            .take_while(is_in_name)
            .count();
        (rest.first()?.is_ascii_lowercase()).then(|| &rest[..length])
    };
    let start = usize::from(line.starts_with(b"["));
    let name = name_at(start).filter(|name| name.iter().any(u8::is_ascii_digit))?;
    let (after, is_pod) = (start + name.len(), name.contains(&b'-'));
    let end = match (start, line.get(after)?) {
        (0, b':') => after + 1,
        (1, b']') if is_pod => after + 1,
        (0, b' ') if is_pod => after + 1 + name_at(after + 1)?.len(),
        _ => return None,
    };
    match line.get(end) {
        None => Some(line),
        Some(b' ') => Some(&line[..=end]),
        Some(_) => None,
    }
}
