//! Several signs' patterns, run together.

use regex_automata::hybrid::dfa::{Cache, DFA, OverlappingState};
use regex_automata::{Input, MatchError, MatchKind};

use super::{Pattern, loosen, sign_syntax};
use crate::rules::expression::compile;

/// A chorus that needs a new state more often than this is slower than its patterns alone.
const BYTES_PER_STATE: usize = 500;

pub(crate) struct Chorus {
    dfa: DFA,
    cache: Cache,
}

impl Chorus {
    pub fn new(patterns: &[&Pattern]) -> Option<Self> {
        let sources: Vec<String> = patterns.iter().map(|one| loosen(&one.source)).collect();
        let config = DFA::config()
            .match_kind(MatchKind::All)
            .minimum_cache_clear_count(Some(0))
            .minimum_bytes_per_state(Some(BYTES_PER_STATE));
        let dfa = compile(&sources, sign_syntax(), config).ok()?;
        let cache = dfa.create_cache();
        Some(Self { dfa, cache })
    }

    /// Gives the pattern's index and the end of every possible match. Fails if the text is too varied.
    pub fn each_end(
        &mut self,
        text: &[u8],
        each: &mut dyn FnMut(usize, usize),
    ) -> Result<(), MatchError> {
        let (input, mut state) = (Input::new(text), OverlappingState::start());
        loop {
            (self.dfa).try_search_overlapping_fwd(&mut self.cache, &input, &mut state)?;
            let Some(found) = state.get_match() else {
                return Ok(());
            };
            each(found.pattern().as_usize(), found.offset());
        }
    }
}
