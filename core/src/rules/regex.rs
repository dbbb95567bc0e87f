//! The `regex` crate's automata, each built only if it is needed, with caches that can be measured and dropped.
//!
//! The crate's own `Regex` also compiles every pattern backwards, which takes half of the memory and few patterns need.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::pikevm::PikeVM;
use regex_automata::nfa::thompson::{self, NFA, WhichCaptures, backtrack::BoundedBacktracker};
use regex_automata::util::{captures::Captures, syntax};
use regex_automata::{Anchored, Input, MatchKind, PatternID};

const MAX_COMPILED_BYTES: usize = 2 << 20;
const LONG_GAP: u32 = 20;
/// The start of a match that ends further on than this is sought backwards.
const MAX_STARTS_TRIED: usize = 2000;

#[derive(Debug)]
pub(crate) struct Regex {
    source: String,
    syntax: syntax::Config,
    forward: DFA,
    backward: OnceLock<Option<Box<DFA>>>,
    /// It repeats something up to a count, as `.{0,80}` does.
    has_long_gaps: bool,
    caches: Mutex<Caches>,
}

#[derive(Debug, Default)]
struct Caches {
    forward: Option<Box<Cache>>,
    backward: Option<Box<Cache>>,
}

/// The sole use of a regex, for a run of searches.
pub(crate) struct Searcher<'r> {
    regex: &'r Regex,
    caches: MutexGuard<'r, Caches>,
}

/// Classes are ASCII, as the rule format says. Unicode's would be many times slower to compile.
pub(crate) fn plain_syntax() -> syntax::Config {
    syntax::Config::new().unicode(false).utf8(false)
}

/// It never gives up, so its searches cannot fail.
fn compile(source: &str, syntax: syntax::Config, is_backward: bool) -> Result<DFA, String> {
    let (captures, kind) = match is_backward {
        true => (WhichCaptures::None, MatchKind::All),
        false => (WhichCaptures::All, MatchKind::LeftmostFirst),
    };
    let config = NFA::config()
        .utf8(false)
        .reverse(is_backward)
        .which_captures(captures)
        .nfa_size_limit(Some(MAX_COMPILED_BYTES));
    let parsed = syntax::parse_with(source, &syntax).map_err(|error| error.to_string())?;
    let nfa = (thompson::Compiler::new().configure(config)).build_from_hir(&parsed);
    let nfa = nfa.map_err(|error| match error.size_limit() {
        Some(_) => "it is too large",
        None => UNICODE_BOUNDARY,
    })?;
    let config = DFA::config()
        .match_kind(kind)
        .skip_cache_capacity_check(true);
    (DFA::builder().configure(config).build_from_nfa(nfa)).map_err(|_| UNICODE_BOUNDARY.into())
}

const UNICODE_BOUNDARY: &str = r"`\b` cannot be used inside `(?u:...)`";

impl Regex {
    /// Fails with the reason.
    pub fn new(source: &str, syntax: syntax::Config) -> Result<Self, String> {
        let is_long = |rest: &str| {
            rest.split_once('}')
                .is_some_and(|(most, _)| most.parse::<u32>().is_ok_and(|most| most >= LONG_GAP))
        };
        Ok(Self {
            forward: compile(source, syntax, false)?,
            backward: OnceLock::new(),
            has_long_gaps: source.split(',').any(is_long),
            source: source.to_owned(),
            syntax,
            caches: Mutex::default(),
        })
    }

    pub fn group_names(&self) -> impl Iterator<Item = &str> {
        let groups = self.forward.get_nfa().group_info();
        groups.pattern_names(PatternID::ZERO).flatten()
    }

    pub fn searcher(&self) -> Searcher<'_> {
        Searcher {
            regex: self,
            caches: self.caches.lock().unwrap_or_else(PoisonError::into_inner),
        }
    }

    fn backward(&self) -> Option<&DFA> {
        let compile = || compile(&self.source, self.syntax, true).ok().map(Box::new);
        self.backward.get_or_init(compile).as_deref()
    }
}

impl<'r> Searcher<'r> {
    /// The end of the match that starts at `start`.
    pub fn end_from(&mut self, text: &[u8], start: usize) -> Option<usize> {
        self.end(&Input::new(text).range(start..).anchored(Anchored::Yes))
    }

    /// The first place where any match is complete.
    pub fn earliest_end(&mut self, text: &[u8]) -> Option<usize> {
        self.end(&Input::new(text).earliest(true))
    }

    fn end(&mut self, input: &Input) -> Option<usize> {
        let dfa = &self.regex.forward;
        let cache = (self.caches.forward).get_or_insert_with(|| dfa.create_cache().into());
        Some(dfa.try_search_fwd(cache, input).ok()??.offset())
    }

    /// The start of the first match in `input`, which is known to end at `end`.
    fn start(&mut self, input: &Input, end: usize) -> Option<usize> {
        let within = (input.clone().range(input.start()..end)).anchored(Anchored::Yes);
        let is_far = end - input.start() > MAX_STARTS_TRIED;
        let Some(dfa) = is_far.then(|| self.regex.backward()).flatten() else {
            let from = |start| within.clone().range(start..end).earliest(true);
            return (input.start()..=end).find(|&start| self.end(&from(start)).is_some());
        };
        let cache = (self.caches.backward).get_or_insert_with(|| dfa.create_cache().into());
        Some(dfa.try_search_rev(cache, &within).ok()??.offset())
    }

    /// Of the successive matches within `reach`, the first that overlaps `span`.
    pub fn match_across(
        mut self,
        text: &[u8],
        reach: Range<usize>,
        span: &Range<usize>,
    ) -> Option<Range<usize>> {
        if !self.regex.has_long_gaps {
            let found = self
                .matches(text, reach)
                .find(|found| found.end > span.start);
            return found.filter(|found| found.start < span.end);
        }
        // One search for all starts would count many gaps at once, and meet too many states to cache. So each start is tried alone.
        let mut input = Input::new(text).range(reach).anchored(Anchored::Yes);
        while input.start() < span.end {
            let start = input.start();
            match self.end(&input) {
                Some(end) if end > span.start => return Some(start..end),
                Some(end) if end > start => input.set_start(end),
                _ => input.set_start(start + 1),
            }
        }
        None
    }

    /// The successive matches within a part of the text.
    pub fn matches(
        mut self,
        text: &[u8],
        mut within: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let input = (!within.is_empty()).then(|| Input::new(text).range(within.clone()))?;
            let end = self.end(&input)?;
            let start = self.start(&input, end)?;
            within.start = end.max(start + 1);
            Some(start..end)
        })
    }

    /// The named groups of a match.
    pub fn groups(&self, text: &[u8], found: Range<usize>) -> Vec<(&'r str, Range<usize>)> {
        let (regex, nfa) = (self.regex, self.regex.forward.get_nfa());
        if regex.group_names().next().is_none() {
            return Vec::new();
        }
        let mut groups = Captures::all(nfa.group_info().clone());
        let input = Input::new(text).range(found).anchored(Anchored::Yes);
        let is_done = BoundedBacktracker::new_from_nfa(nfa.clone()).is_ok_and(|fast| {
            (fast.try_search(&mut fast.create_cache(), &input, &mut groups)).is_ok()
        });
        // The backtracker refuses a long match of a large pattern.
        if !is_done && let Ok(slow) = PikeVM::new_from_nfa(nfa.clone()) {
            slow.search(&mut slow.create_cache(), &input, &mut groups);
        }
        let group = |name| Some((name, groups.get_group_by_name(name)?.range()));
        regex.group_names().filter_map(group).collect()
    }

    /// It grows with the variety of the text that was searched.
    pub fn cache_bytes(&self) -> usize {
        let caches = self.caches.forward.iter().chain(&self.caches.backward);
        caches.map(|cache| cache.memory_usage()).sum()
    }

    pub fn drop_cache(&mut self) {
        *self.caches = Caches::default();
    }
}

#[cfg(test)]
mod tests {
    use proptest::sample::Index;

    use super::*;

    proptest::proptest! {
        #[test]
        fn matches_and_groups_are_those_of_the_crates_own_regex(
            [before, group, after] in proptest::array::uniform3(r"([ab ]|[ab.][?*+]\??|\.\{0,900\}|\\b|\^|\$|\||\\w\+){0,3}"),
            text in "([ab \n]|a{12}){1,20}(-{2100})?[ab ]{0,8}",
        ) {
            let (source, text) = (format!("{before}(?<one>{group})b{after}"), text.as_bytes());
            let ours = Regex::new(&source, plain_syntax()).unwrap();
            let theirs = regex::bytes::RegexBuilder::new(&source).unicode(false).build().unwrap();
            let found = ours.searcher().matches(text, 0..text.len()).next();
            let wanted = theirs.captures(text);
            assert_eq!(found, wanted.as_ref().map(|all| all.get_match().range()));
            let groups = found.map(|found| ours.searcher().groups(text, found));
            let one = |all: regex::bytes::Captures| all.name("one").map(|it| ("one", it.range()));
            assert_eq!(groups, wanted.map(|all| Vec::from_iter(one(all))));
        }

        #[test]
        fn trying_each_start_finds_what_one_search_finds(
            source in r"([ab ]|[ab.][?*+]\??|\.\{0,20\}|\\b|\^|\$|\||\\w\+|\(a\|ab\)){1,6}",
            text in "([ab \n]|a{12}){1,30}",
            mut places: [Index; 4],
        ) {
            places.sort_by_key(|place| place.index(text.len()));
            let [from, start, last, limit] = places.map(|place| place.index(text.len()));
            let mut regex = Regex::new(&source, plain_syntax()).unwrap();
            let [alone, together] = [true, false].map(|has_long_gaps| {
                regex.has_long_gaps = has_long_gaps;
                regex.searcher().match_across(text.as_bytes(), from..limit + 1, &(start..last + 1))
            });
            assert_eq!(alone, together);
        }
    }
}
