//! The `regex` crate's engine, with a cache that can be measured and dropped.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, PatternID, meta};

const MAX_COMPILED_BYTES: usize = 2 << 20;

#[derive(Debug)]
pub(crate) struct Regex {
    compiled: meta::Regex,
    cache: Mutex<meta::Cache>,
}

/// The sole use of a regex, for a run of searches.
pub(crate) struct Searcher<'r> {
    regex: &'r meta::Regex,
    cache: MutexGuard<'r, meta::Cache>,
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
        let cache = Mutex::new(compiled.create_cache());
        Ok(Self { compiled, cache })
    }

    pub fn group_names(&self) -> impl Iterator<Item = &str> {
        (self.compiled.group_info().pattern_names(PatternID::ZERO)).flatten()
    }

    pub fn searcher(&self) -> Searcher<'_> {
        Searcher {
            regex: &self.compiled,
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

    fn end(&mut self, input: &Input) -> Option<usize> {
        Some(
            self.regex
                .search_half_with(&mut self.cache, input)?
                .offset(),
        )
    }

    /// The successive matches within a part of the text.
    pub fn matches(
        mut self,
        text: &[u8],
        mut within: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let input = (!within.is_empty()).then(|| Input::new(text).range(within.clone()))?;
            let found = self.regex.search_with(&mut self.cache, &input)?;
            within.start = found.end().max(found.start() + 1);
            Some(found.range())
        })
    }

    /// The named groups of a match.
    pub fn groups(&mut self, text: &[u8], found: Range<usize>) -> Vec<(&'r str, Range<usize>)> {
        let names = || (self.regex.group_info().pattern_names(PatternID::ZERO)).flatten();
        if names().next().is_none() {
            return Vec::new();
        }
        let mut groups = self.regex.create_captures();
        let input = Input::new(text).range(found).anchored(Anchored::Yes);
        (self.regex).search_captures_with(&mut self.cache, &input, &mut groups);
        let group = |name| Some((name, groups.get_group_by_name(name)?.range()));
        names().filter_map(group).collect()
    }

    /// It grows with the variety of the text that was searched.
    pub fn cache_bytes(&self) -> usize {
        self.cache.memory_usage()
    }

    pub fn drop_cache(&mut self) {
        *self.cache = self.regex.create_cache();
    }
}
