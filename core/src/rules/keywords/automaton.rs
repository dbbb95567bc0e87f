//! The keywords' Aho-Corasick automaton, as a table of raw bytes that is filled as it is walked.
//!
//! A log reaches few of the states. The `aho-corasick` crate builds them all and needs a folded copy
//! of the text, which misses the speed targets: `docs/architecture.md` has the figures.

use super::{Hit, Prefix, SortedKeywords};
use crate::rules::fold::{FOLDED, counts};

/// A state, as the offset of its row in the table. It is odd if a keyword's indexed part ends there.
pub(super) type Row = u32;

/// One column for each byte, and room to start at an odd offset.
const ROW_CELLS: usize = 258;
/// About 6 MB of table. Tests keep few, so that they pass through a trim.
const MAX_KEPT_STATES: usize = if cfg!(test) { 20 } else { 6000 };
/// Where a step that has not been worked out leads. No step leads out of it.
pub(super) const UNKNOWN: Row = 0;
pub(super) const ROOT: Row = ROW_CELLS as Row;

pub(super) struct Automaton<'k> {
    keywords: &'k SortedKeywords,
    table: &'k mut Vec<Row>,
    states: &'k mut Vec<State>,
}

/// The part of the automaton that has been worked out.
#[derive(Default)]
pub(super) struct States {
    /// At a row plus a byte, the next row.
    table: Vec<Row>,
    states: Vec<State>,
}

#[derive(Clone)]
struct State {
    prefix: Prefix,
    /// The state of the prefix's longest proper suffix.
    suffix: Row,
}

impl<'k> Automaton<'k> {
    pub fn new(keywords: &'k SortedKeywords, States { table, states }: &'k mut States) -> Self {
        let mut automaton = Self {
            keywords,
            table,
            states,
        };
        if automaton.states.is_empty() {
            automaton.clear();
        }
        automaton
    }

    fn clear(&mut self) {
        let root = State {
            prefix: self.keywords.empty_prefix(),
            suffix: ROOT,
        };
        *self.states = vec![root; 2];
        self.table.clear();
        self.table.resize(2 * ROW_CELLS, UNKNOWN);
    }

    /// Starts afresh if varied text has filled too much of the table. `row` was reached at the end of `walked`,
    /// and the result stands for it from now on.
    pub fn trim(&mut self, row: Row, walked: &[u8]) -> Row {
        if self.states.len() <= MAX_KEPT_STATES {
            return row;
        }
        let length = self.states[row as usize / ROW_CELLS].prefix.length;
        self.clear();
        let last: Vec<u8> = walked
            .iter()
            .rev()
            .copied()
            .filter(|&byte| counts(byte))
            .take(length)
            .collect();
        last.into_iter()
            .rev()
            .fold(ROOT, |row, byte| self.step(row, byte))
    }

    pub fn table(&self) -> &[Row] {
        self.table
    }

    #[inline(always)]
    pub fn step(&mut self, row: Row, byte: u8) -> Row {
        match self.table[row as usize + byte as usize] {
            UNKNOWN => self.add_step(row, byte),
            next => next,
        }
    }

    #[cold]
    fn add_step(&mut self, row: Row, byte: u8) -> Row {
        let next = match FOLDED[byte as usize] {
            0 => row,
            folded if folded != byte => self.step(row, folded),
            _ => self.follow(row, byte),
        };
        self.table[row as usize + byte as usize] = next;
        next
    }

    fn follow(&mut self, row: Row, byte: u8) -> Row {
        let state = &self.states[row as usize / ROW_CELLS];
        let longer = self.keywords.grow(&state.prefix, byte);
        let suffix = match row {
            ROOT => ROOT,
            _ => self.step(state.suffix, byte),
        };
        let Some(prefix) = longer else {
            return suffix;
        };
        let row = self.table.len() as Row | Row::from(prefix.ends_a_keyword()) | suffix & 1;
        self.table.extend_from_slice(&[UNKNOWN; ROW_CELLS]);
        self.states.push(State { prefix, suffix });
        row
    }

    /// Adds the keywords whose indexed part ends at `end`, where the walk reached `row`.
    pub fn report(&self, mut row: Row, text: &[u8], end: usize, hits: &mut Vec<Hit>) {
        while row & 1 == 1 {
            let state = &self.states[row as usize / ROW_CELLS];
            self.keywords.complete(&state.prefix, text, end, hits);
            row = state.suffix;
        }
    }
}
