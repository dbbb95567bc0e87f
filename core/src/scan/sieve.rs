//! A large log is mostly a few lines repeated, and the same patterns refuse each of them. Those
//! patterns are run together, once over the block. Each is then tried only where it matched.

use std::cell::Cell;
use std::ops::Range;

use crate::rules::Rules;
use crate::rules::pattern::Chorus;

/// A sign with this many refusals in a block is a candidate.
const FREQUENT: u32 = 16;
/// One pass over a block costs about as much as this many refusals.
const WORTH_A_PASS: u32 = 200;
const STRETCH_BYTES: usize = 256;

/// One bit for each member.
type Members = u64;

pub(super) struct Sieve {
    /// By sign.
    tallies: Vec<Tally>,
    chorus: Option<Chorus>,
    /// For how many blocks a candidate must last. It doubles with each new chorus, so there are few.
    patience: u32,
    /// For each stretch of the block, whose matches end in it. Empty if the block was not sifted.
    ends: Vec<Members>,
}

#[derive(Clone, Default)]
struct Tally {
    /// In this block.
    refusals: Cell<u32>,
    blocks_as_candidate: u32,
    member: Members,
}

impl Sieve {
    pub fn new(rules: &Rules) -> Self {
        Self {
            tallies: vec![Tally::default(); rules.signs.len()],
            chorus: None,
            patience: 1,
            ends: Vec::new(),
        }
    }

    /// Takes the next block, and sifts it if that would have paid for the last one.
    pub fn sift(&mut self, rules: &Rules, text: &[u8]) {
        self.choose_members(rules);
        let mut saved = 0;
        for tally in &self.tallies {
            saved += tally.refusals.take() * u32::from(tally.member != 0);
        }
        self.ends.clear();
        let Some(chorus) = self.chorus.as_mut().filter(|_| saved >= WORTH_A_PASS) else {
            return;
        };
        self.ends.resize(text.len() / STRETCH_BYTES + 1, 0);
        let note = &mut |member: usize, end: usize| self.ends[end / STRETCH_BYTES] |= 1 << member;
        if chorus.each_end(text, note).is_err() {
            self.ends.clear();
            self.chorus = None;
            self.tallies.fill(Tally::default());
        }
    }

    fn choose_members(&mut self, rules: &Rules) {
        let mut missed = 0;
        for tally in &mut self.tallies {
            tally.blocks_as_candidate = match tally.refusals.get() {
                FREQUENT.. => tally.blocks_as_candidate + 1,
                _ => 0,
            };
            if tally.member == 0 && tally.blocks_as_candidate >= self.patience {
                missed += tally.refusals.get();
            }
        }
        if missed < WORTH_A_PASS {
            return;
        }
        let mut patterns = Vec::new();
        for (tally, owned) in self.tallies.iter_mut().zip(&rules.signs) {
            tally.member = 0;
            if std::mem::take(&mut tally.blocks_as_candidate) >= self.patience
                && let Some(pattern) = &owned.sign.pattern
                && patterns.len() < Members::BITS as usize
            {
                tally.member = 1 << patterns.len();
                patterns.push(pattern);
            }
        }
        self.chorus = Chorus::new(&patterns);
        self.patience = self.patience.saturating_mul(2);
    }

    /// Runs `search` for the sign's pattern, unless no match of it ends within `ends`.
    pub fn attempt<T>(
        &self,
        sign: usize,
        ends: Range<usize>,
        search: impl FnOnce() -> Option<T>,
    ) -> Option<T> {
        let tally = &self.tallies[sign];
        let stretches = (self.ends).get(ends.start / STRETCH_BYTES..ends.end / STRETCH_BYTES + 1);
        let is_ruled_out = tally.member != 0
            && stretches.is_some_and(|all| all.iter().all(|ending| ending & tally.member == 0));
        let found = if is_ruled_out { None } else { search() };
        (tally.refusals).update(|count| count + u32::from(found.is_none()));
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_that_keeps_refusing_is_tried_only_where_it_matches() {
        let (mut rules, sign) = (Rules::builtin(), 0);
        rules.signs[sign].sign.pattern = Some(r"tile \d+7 lost".to_owned().into());
        let mut sieve = Sieve::new(&rules);
        for _ in 0..WORTH_A_PASS {
            assert_eq!(sieve.attempt(sign, 0..1, || None::<()>), None);
        }
        let text = "tile 1006 lost\n".repeat(333) + "tile 1007 lost";
        sieve.sift(&rules, text.as_bytes());
        let is_tried = |sign, ends| sieve.attempt(sign, ends, || Some(())).is_some();
        assert!(!is_tried(sign, 0..4000));
        assert!(is_tried(sign, 4900..text.len()));
        assert!(is_tried(sign + 1, 0..4000));
    }
}
