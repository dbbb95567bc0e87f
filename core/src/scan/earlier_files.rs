//! What earlier files have kept already, so that memory does not follow the number of files.

use std::collections::{BTreeMap, BTreeSet};

use super::Log;
use crate::rules::{Owner, Rules};

/// Until the files have kept this many matches together, each keeps all of its own.
const KEPT_IN_FULL: usize = 2000;
/// Past that, a sign that has this many matches or families of wordings gains no more.
const PER_SIGN: usize = 12;
const PER_GENERAL_ERROR: usize = 200;
/// A file keeps this many of its first and of its last errors even so, since they decide how it ended.
const FIRST_ERRORS: usize = 4;
const LAST_ERRORS: usize = 12;

#[derive(Clone, Default)]
pub(crate) struct EarlierFiles {
    matches: usize,
    /// By sign, while there is room.
    families: BTreeMap<usize, BTreeSet<u64>>,
}

impl EarlierFiles {
    pub fn add(&mut self, rules: &Rules, log: &Log) {
        for found in &log.matches {
            self.matches += 1;
            let families = self.families.entry(found.sign).or_default();
            if families.len() < room(rules, found.sign) {
                // Facts and noise have no wordings, so each match counts.
                let describes = rules.signs[found.sign].owner.only_describes();
                families.insert(if describes {
                    self.matches as u64
                } else {
                    found.wording.family
                });
            }
        }
    }

    /// Whether a match of this sign and family would add nothing to the earlier files.
    pub(super) fn have(&self, rules: &Rules, sign: usize, family: u64) -> bool {
        let is_known = |families: &BTreeSet<u64>| {
            families.len() == room(rules, sign) || families.contains(&family)
        };
        self.matches > KEPT_IN_FULL && self.families.get(&sign).is_some_and(is_known)
    }
}

fn room(rules: &Rules, sign: usize) -> usize {
    match rules.signs[sign].owner {
        Owner::Error => PER_GENERAL_ERROR,
        _ => PER_SIGN,
    }
}

/// Drops the items in the middle of those for which `is_repeat` holds. They are in the text's order.
pub(super) fn thin_out<T>(items: &mut Vec<T>, is_repeat: impl Fn(&T) -> bool) {
    let middle = FIRST_ERRORS
        ..items
            .iter()
            .filter(|item| is_repeat(item))
            .count()
            .saturating_sub(LAST_ERRORS);
    let mut places = 0..;
    items.retain(|item| {
        !is_repeat(item) || places.next().is_some_and(|place| !middle.contains(&place))
    });
}
