//! A regular expression as a forward lazy DFA, which is all that signs and layout need.
//!
//! A full regex also builds a backward automaton, to find where a match began. Trying each start in
//! turn is quicker near a keyword, and it meets far fewer states, which cost time and memory.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{self, Cache, DFA};
use regex_automata::nfa::thompson::{self, NFA};
use regex_automata::util::{start, syntax};
use regex_automata::{Anchored, Input};

const MAX_COMPILED_BYTES: usize = 2 << 20;
/// Most tries fail sooner than this, and are not worth remembering.
const SHORT_TRY: usize = 8;

#[derive(Debug)]
pub(crate) struct Expression {
    dfa: DFA,
    cache: Mutex<Cache>,
}

/// The sole use of an expression, for a run of searches.
pub(crate) struct Searcher<'e> {
    dfa: &'e DFA,
    cache: MutexGuard<'e, Cache>,
}

/// Unicode tables would add 100 kB to the page, so they are off everywhere.
pub(crate) fn plain_syntax() -> syntax::Config {
    syntax::Config::new().unicode(false).utf8(false)
}

/// Fails with the reason.
pub(crate) fn compile(
    sources: &[String],
    syntax: syntax::Config,
    config: dfa::Config,
) -> Result<DFA, String> {
    let parsed = syntax::parse_many_with(sources, &syntax).map_err(|error| error.to_string())?;
    let limits = thompson::Config::new()
        .utf8(false)
        .nfa_size_limit(Some(MAX_COMPILED_BYTES));
    let nfa = (NFA::compiler().configure(limits)).build_many_from_hir(&parsed);
    DFA::builder()
        .configure(config.skip_cache_capacity_check(true))
        .build_from_nfa(nfa.map_err(|_| "it is too large")?)
        .map_err(|_| r"`\b` cannot be used inside `(?u:...)`".into())
}

impl Expression {
    pub(crate) fn new(source: String, syntax: syntax::Config) -> Result<Self, String> {
        let dfa = compile(&[source], syntax, DFA::config())?;
        let cache = Mutex::new(dfa.create_cache());
        Ok(Self { dfa, cache })
    }

    pub(crate) fn nfa(&self) -> &NFA {
        self.dfa.get_nfa()
    }

    pub fn searcher(&self) -> Searcher<'_> {
        Searcher {
            dfa: &self.dfa,
            cache: self.cache.lock().unwrap_or_else(PoisonError::into_inner),
        }
    }
}

impl Searcher<'_> {
    /// The end of the match that starts at `start`.
    pub fn end_from(&mut self, text: &[u8], start: usize) -> Option<usize> {
        self.walk(text, start..text.len(), |_, _| false)
    }

    /// The first place where any match is complete.
    pub fn earliest_end(&mut self, text: &[u8]) -> Option<usize> {
        let input = Input::new(text).earliest(true);
        let found = self.dfa.try_search_fwd(&mut self.cache, &input);
        Some(found.ok()??.offset())
    }

    /// Of the successive matches within `reach`, the first that overlaps `span`.
    pub fn match_across(
        &mut self,
        text: &[u8],
        reach: Range<usize>,
        span: Range<usize>,
    ) -> Option<Range<usize>> {
        // A try that meets an earlier one, in the same state at the same byte, will fare no better.
        let mut trail = Vec::new();
        let mut start = reach.start;
        while start < span.end {
            let was_tried = |at: usize, state| {
                if at - start < SHORT_TRY {
                    return false;
                }
                let index = at - reach.start;
                if trail.len() <= index {
                    trail.resize(2 * index, None);
                }
                trail[index].replace(state) == Some(state)
            };
            match self.walk(text, start..reach.end, was_tried) {
                Some(end) if end > span.start => return Some(start..end),
                Some(end) if end > start => start = end,
                _ => start += 1,
            }
        }
        None
    }

    /// A state's number holds only until the cache is next cleared, so `is_futile` gets both.
    #[inline(always)]
    fn walk(
        &mut self,
        text: &[u8],
        within: Range<usize>,
        mut is_futile: impl FnMut(usize, (LazyStateID, usize)) -> bool,
    ) -> Option<usize> {
        let (dfa, cache, mut at) = (self.dfa, &mut *self.cache, within.start);
        let before = if at == 0 { None } else { Some(text[at - 1]) };
        let anchored = start::Config::new().anchored(Anchored::Yes);
        let mut state = dfa.start_state(cache, &anchored.look_behind(before)).ok()?;
        let mut end = None;
        // The automaton tells of a match one byte after its end.
        while at <= within.end {
            if at == text.len() {
                let ends_here = dfa.next_eoi_state(cache, state).ok()?.is_match();
                return if ends_here { Some(at) } else { end };
            }
            state = dfa.next_state(cache, state, text[at]).ok()?;
            if state.is_tagged() {
                if state.is_dead() {
                    break;
                }
                end = if state.is_match() { Some(at) } else { end };
            }
            if is_futile(at, (state, cache.clear_count())) {
                break;
            }
            at += 1;
        }
        end
    }

    /// The size of what searches have learnt, which grows with the variety of the text.
    pub fn learnt_bytes(&self) -> usize {
        self.cache.memory_usage()
    }

    pub fn forget(&mut self) {
        *self.cache = self.dfa.create_cache();
    }
}

#[cfg(test)]
mod tests {
    use proptest::sample::Index;

    use super::*;

    proptest::proptest! {
        #[test]
        fn it_matches_where_a_full_regex_does(
            source in r"(\(\?m\))?([ab ]|[ab.][?*+]\??|\.\{0,12\}|\\b|\^|\$|\||\\w\+|\(a\|ab\)){1,6}",
            text in "([ab \n]|a{12}){1,30}",
            mut places: [Index; 4],
        ) {
            let full = regex_automata::meta::Regex::builder().syntax(plain_syntax()).build(&source).unwrap();
            places.sort_by_key(|place| place.index(text.len()));
            let [from, start, last, limit] = places.map(|place| place.index(text.len()));
            let (reach, span) = (from..limit + 1, start..last + 1);
            let mut matches = full.find_iter(Input::new(&text).range(reach.clone())).map(|found| found.range());
            let expected = matches.find(|found| found.end > span.start).filter(|found| found.start < span.end);
            let expression = Expression::new(source, plain_syntax()).unwrap();
            assert_eq!(expression.searcher().match_across(text.as_bytes(), reach, span), expected);
        }
    }
}
