//! The first few and the last few matches of one sign, so that memory does not follow the log's size.

use std::collections::VecDeque;

use super::Match;
use crate::rules::Owner;
use crate::rules::keywords::Hit;

const KEPT: usize = 6;
/// The general shapes of an error each stand for many different messages.
const KEPT_ERRORS: usize = 24;
/// Deep in a large log, a block gives only this share of the last matches.
const DEEP_SHARE: usize = 6;

pub(super) struct Kept {
    quota: usize,
    /// Repeats on one line use this up too, or a long line would be read to its end for nothing.
    read_from_front: usize,
    added: usize,
    first: Vec<Match>,
    last: VecDeque<Match>,
}

impl Kept {
    pub fn new(owner: Owner) -> Self {
        Self {
            quota: match owner {
                Owner::Error => KEPT_ERRORS,
                Owner::Context => 1,
                _ => KEPT,
            },
            read_from_front: 0,
            added: 0,
            first: Vec::new(),
            last: VecDeque::new(),
        }
    }

    /// Reads a block's hits from the front and from the back, and never those between.
    pub fn choose(
        &mut self,
        hits: &[&Hit],
        is_deep: bool,
        matched: impl Fn(&Hit) -> Option<Match>,
    ) -> Vec<Match> {
        let mut matches = hits.iter().filter_map(|hit| matched(hit));
        let mut chosen: Vec<Match> = matches
            .by_ref()
            .take(self.quota - self.read_from_front)
            .collect();
        self.read_from_front += chosen.len();
        chosen.extend(matches.rev().take(if is_deep {
            self.quota.div_ceil(DEEP_SHARE)
        } else {
            self.quota
        }));
        chosen
    }

    /// Takes the chosen matches, in the text's order.
    pub fn add(&mut self, found: Match) {
        self.added += 1;
        let previous = self.last.back().or(self.first.last());
        if previous.is_some_and(|previous| {
            previous.row == found.row && previous.captures == found.captures
        }) {
            return;
        }
        if self.added <= self.quota {
            return self.first.push(found);
        }
        self.last.push_back(found);
        if self.last.len() > self.quota {
            // An error that a rule claims is kept by that rule; one that none claims has only this place.
            let claimed = self.last.iter().position(|found| found.is_claimed);
            self.last.remove(claimed.unwrap_or(0));
        }
    }

    pub fn into_matches(self) -> impl Iterator<Item = Match> {
        self.first.into_iter().chain(self.last)
    }
}
