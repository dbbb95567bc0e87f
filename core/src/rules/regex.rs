//! The `regex` crate's engine, with a cache that can be measured and dropped.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, PatternID, meta};

const MAX_COMPILED_BYTES: usize = 2 << 20;
const LONG_GAP: u32 = 20;

#[derive(Debug)]
pub(crate) struct Regex {
    compiled: meta::Regex,
    /// It repeats something up to a count, as `.{0,80}` does.
    has_long_gaps: bool,
    cache: Mutex<Option<meta::Cache>>,
}

/// The sole use of a regex, for a run of searches.
pub(crate) struct Searcher<'r> {
    regex: &'r meta::Regex,
    has_long_gaps: bool,
    cache: MutexGuard<'r, Option<meta::Cache>>,
}

/// Classes are ASCII, as the rule format says. Unicode's would be many times slower to compile.
pub(crate) fn plain_syntax() -> syntax::Config {
    syntax::Config::new().unicode(false).utf8(false)
}

impl Regex {
    /// Fails with the reason.
    pub fn new(source: &str, syntax: syntax::Config) -> Result<Self, String> {
        // Most patterns run a few times on a few lines, so the engines that are slow to build are off.
        let config = meta::Config::new()
            .utf8_empty(false)
            .nfa_size_limit(Some(MAX_COMPILED_BYTES))
            .auto_prefilter(false)
            .onepass(false)
            .dfa(false);
        let built = (meta::Regex::builder().configure(config).syntax(syntax)).build(source);
        let compiled = built.map_err(|error| match (error.syntax_error(), error.size_limit()) {
            (Some(syntax), _) => syntax.to_string(),
            (_, Some(_)) => "it is too large".into(),
            _ => r"`\b` cannot be used inside `(?u:...)`".into(),
        })?;
        let is_long = |rest: &str| {
            rest.split_once('}')
                .is_some_and(|(most, _)| most.parse::<u32>().is_ok_and(|most| most >= LONG_GAP))
        };
        Ok(Self {
            compiled,
            has_long_gaps: source.split(',').any(is_long),
            cache: Mutex::default(),
        })
    }

    pub fn group_names(&self) -> impl Iterator<Item = &str> {
        (self.compiled.group_info().pattern_names(PatternID::ZERO)).flatten()
    }

    pub fn searcher(&self) -> Searcher<'_> {
        Searcher {
            regex: &self.compiled,
            has_long_gaps: self.has_long_gaps,
            cache: self.cache.lock().unwrap_or_else(PoisonError::into_inner),
        }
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

    fn cache(&mut self) -> &mut meta::Cache {
        self.cache.get_or_insert_with(|| self.regex.create_cache())
    }

    fn end(&mut self, input: &Input) -> Option<usize> {
        Some(self.regex.search_half_with(self.cache(), input)?.offset())
    }

    /// Of the successive matches within `reach`, the first that overlaps `span`.
    pub fn match_across(
        mut self,
        text: &[u8],
        reach: Range<usize>,
        span: &Range<usize>,
    ) -> Option<Range<usize>> {
        if !self.has_long_gaps {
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
            let found = self.regex.search_with(self.cache(), &input)?;
            within.start = found.end().max(found.start() + 1);
            Some(found.range())
        })
    }

    /// The named groups of a match.
    pub fn groups(&mut self, text: &[u8], found: Range<usize>) -> Vec<(&'r str, Range<usize>)> {
        let regex = self.regex;
        let names = || (regex.group_info().pattern_names(PatternID::ZERO)).flatten();
        if names().next().is_none() {
            return Vec::new();
        }
        let mut groups = self.regex.create_captures();
        let input = Input::new(text).range(found).anchored(Anchored::Yes);
        regex.search_captures_with(self.cache(), &input, &mut groups);
        let group = |name| Some((name, groups.get_group_by_name(name)?.range()));
        names().filter_map(group).collect()
    }

    /// It grows with the variety of the text that was searched.
    pub fn cache_bytes(&self) -> usize {
        self.cache.as_ref().map_or(0, meta::Cache::memory_usage)
    }

    pub fn drop_cache(&mut self) {
        *self.cache = None;
    }
}

#[cfg(test)]
mod tests {
    use proptest::sample::Index;

    use super::*;

    proptest::proptest! {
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
