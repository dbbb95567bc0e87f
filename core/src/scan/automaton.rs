//! The keywords' Aho-Corasick automaton, as a table of raw bytes that is filled as it is walked.
//!
//! A log reaches few of the states. Building them all, as the `aho-corasick` crate does, takes longer
//! than reading a small log; and here folding and skipping cost nothing.

use crate::rules::fold::FOLDED;
use crate::rules::keywords::{Hit, Keywords, Stem};

/// A state, as the offset of its row in the table. It is odd if a keyword's indexed part ends there.
pub(super) type Row = u32;

/// One column for each byte, and room to start at an odd offset.
const ROW_CELLS: usize = 258;
/// About 4 MB of table.
const MAX_KEPT_STATES: usize = 4000;
/// Where a step that has not been worked out leads. No step leads out of it.
pub(super) const UNKNOWN: Row = 0;
pub(super) const ROOT: Row = ROW_CELLS as Row;

pub(super) struct Automaton<'k> {
    keywords: &'k Keywords,
    /// At a row plus a byte, the next row.
    table: Vec<Row>,
    states: Vec<State>,
}

#[derive(Clone)]
struct State {
    stem: Stem,
    /// The state of the stem's longest proper suffix.
    suffix: Row,
}

impl<'k> Automaton<'k> {
    pub fn new(keywords: &'k Keywords) -> Self {
        let root = State {
            stem: keywords.empty_stem(),
            suffix: ROOT,
        };
        Self {
            keywords,
            table: vec![UNKNOWN; 2 * ROW_CELLS],
            states: vec![root; 2],
        }
    }

    /// Starts afresh if a varied log has filled too much of the table. Earlier rows are then void.
    pub fn trim(&mut self) {
        if self.states.len() > MAX_KEPT_STATES {
            self.states.truncate(2);
            self.table.truncate(2 * ROW_CELLS);
            self.table.fill(UNKNOWN);
        }
    }

    pub fn table(&self) -> &[Row] {
        &self.table
    }

    #[inline(always)]
    pub fn step(&mut self, row: Row, byte: u8) -> Row {
        match self.table[row as usize + byte as usize] {
            UNKNOWN => self.learn(row, byte),
            next => next,
        }
    }

    #[cold]
    fn learn(&mut self, row: Row, byte: u8) -> Row {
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
        let longer = self.keywords.grow(&state.stem, byte);
        let suffix = match row {
            ROOT => ROOT,
            _ => self.step(state.suffix, byte),
        };
        let Some(stem) = longer else {
            return suffix;
        };
        let row = self.table.len() as Row | Row::from(stem.ends_a_keyword()) | suffix & 1;
        self.table.extend_from_slice(&[UNKNOWN; ROW_CELLS]);
        self.states.push(State { stem, suffix });
        row
    }

    /// Adds the keywords whose indexed part ends at `end`, where the walk reached `row`.
    pub fn report(&self, mut row: Row, text: &[u8], end: usize, hits: &mut Vec<Hit>) {
        while row & 1 == 1 {
            let state = &self.states[row as usize / ROW_CELLS];
            self.keywords.complete(&state.stem, text, end, hits);
            row = state.suffix;
        }
    }
}
