//! Walks the automaton over a text.
//!
//! Each step of the automaton waits for a table look-up, so the text is cut into lanes that are
//! walked side by side. A lane starts from the root as a guess, and its first few steps are then corrected.

use super::Hit;
use super::automaton::{Automaton, ROOT, Row, UNKNOWN};
use crate::rules::fold::counts;

const LANES: usize = 8;
const LANE_BYTES: usize = 400;
const TILE_BYTES: usize = LANES * LANE_BYTES;

/// The state after each byte of a tile.
type Trace = [Row; TILE_BYTES];

/// In the text's order.
pub(super) fn find(automaton: &mut Automaton, text: &[u8]) -> Vec<Hit> {
    let (tiles, rest) = text.as_chunks::<TILE_BYTES>();
    let mut last = [b' '; TILE_BYTES];
    last[..rest.len()].copy_from_slice(rest);
    let (mut hits, mut trace, mut row) = (Vec::new(), [UNKNOWN; TILE_BYTES], ROOT);
    for (index, tile) in tiles.iter().chain([&last]).enumerate() {
        row = automaton.trim(row, &text[..index * TILE_BYTES]);
        walk_side_by_side(automaton.table(), tile, &mut trace);
        let lanes = tile.as_chunks().0.iter().zip(trace.as_chunks_mut().0);
        for (lane, trace) in lanes {
            row = correct(automaton, row, lane, trace);
        }
        let mut at = next_odd(&trace, 0);
        while at < TILE_BYTES {
            // A byte that is passed over stays in the state that it found.
            if counts(tile[at]) {
                let end = index * TILE_BYTES + at + 1;
                automaton.report(trace[at], text, end, &mut hits);
            }
            at = next_odd(&trace, at + 1);
        }
    }
    hits
}

/// Makes a lane's trace that of a walk from `row`, and returns its last state.
fn correct(
    automaton: &mut Automaton,
    row: Row,
    lane: &[u8; LANE_BYTES],
    trace: &mut [Row; LANE_BYTES],
) -> Row {
    if trace[LANE_BYTES - 1] == UNKNOWN {
        // The steps from the guess are added too, or the like of this lane would be walked alone for ever.
        let mut guess = ROOT;
        for at in 0..LANE_BYTES {
            guess = automaton.step(guess, lane[at]);
            trace[at] = guess;
        }
    }
    let (mut row, mut at) = (row, 0);
    while at < LANE_BYTES {
        row = automaton.step(row, lane[at]);
        if row == trace[at] {
            break;
        }
        trace[at] = row;
        at += 1;
    }
    trace[LANE_BYTES - 1]
}

/// The hot loop. It is spelled out, since the page's build does not unroll.
#[inline(never)]
fn walk_side_by_side(table: &[Row], tile: &[u8; TILE_BYTES], trace: &mut Trace) {
    let (mut rows, mut at) = ([ROOT; LANES], 0);
    while at < LANE_BYTES {
        macro_rules! step {
            ($($lane:literal)+) => {$(
                let place = at + const { $lane * LANE_BYTES };
                rows[$lane] = table[rows[$lane] as usize + tile[place] as usize];
                trace[place] = rows[$lane];
            )+};
        }
        step!(0 1 2 3 4 5 6 7);
        at += 1;
    }
}

/// The first odd state from `at` on, or the trace's length.
#[inline(always)]
fn next_odd(trace: &Trace, mut at: usize) -> usize {
    while let Some(&[a, b, c, d, e, f, g, h]) = trace.get(at..at + 8) {
        if (a | b | c | d | e | f | g | h) & 1 == 1 {
            let odd = a & 1 | (b & 1) << 1 | (c & 1) << 2 | (d & 1) << 3;
            let odd = odd | (e & 1) << 4 | (f & 1) << 5 | (g & 1) << 6 | 1 << 7;
            return at + odd.trailing_zeros() as usize;
        }
        at += 8;
    }
    while at < TILE_BYTES && trace[at] & 1 == 0 {
        at += 1;
    }
    at
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;

    use super::super::Keywords;
    use super::*;
    use crate::rules::fold::fold;

    /// Every place of every keyword, found by trying them all.
    fn by_brute_force(signs: &[Vec<String>], text: &[u8]) -> Vec<(usize, usize, usize)> {
        let places: Vec<usize> = (0..text.len()).filter(|&at| counts(text[at])).collect();
        let (folded, mut found) = (fold(text), Vec::new());
        for (sign, keywords) in signs.iter().enumerate() {
            for keyword in keywords.iter().map(fold).filter(|bytes| !bytes.is_empty()) {
                let starts = (0..folded.len()).filter(|&at| folded[at..].starts_with(&keyword));
                found.extend(
                    starts.map(|at| (places[at], places[at + keyword.len() - 1] + 1, sign)),
                );
            }
        }
        found.sort();
        found
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config::with_cases(64))]
        #[test]
        fn it_finds_what_a_plain_search_finds(
            signs in vec(vec("[abA_]{1,5}|a{8,17}b?", 1..3), 1..6),
            pieces in vec("[abAB\n]{1,40}|a{20}| {500}", 0..90),
        ) {
            let text = pieces.concat().into_bytes();
            let keywords = Keywords::new(signs.iter().map(Vec::as_slice));
            // The first walk works out the steps, and the second takes them side by side.
            for _ in 0..2 {
                let hits = keywords.find(&text);
                assert!(hits.is_sorted_by_key(|hit| hit.span.start));
                let mut found: Vec<_> = hits.iter().map(|hit| (hit.span.start, hit.span.end, hit.sign)).collect();
                found.sort();
                assert_eq!(found, by_brute_force(&signs, &text));
            }
        }
    }
}
