//! A sign's regular expression, compiled on first use.

mod chorus;
mod needs;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use regex_automata::nfa::thompson::pikevm::PikeVM;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, PatternID};
use serde::Deserialize;

use super::expression::{Expression, Searcher, plain_syntax};
pub(crate) use chorus::Chorus;
use needs::Needs;

/// Spelled out, since `\s` would need Unicode tables inside `(?u:...)`.
const SPACE: &str = r"[ \t\n]+";

#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(with = "String"))]
#[serde(from = "String")]
pub(crate) struct Pattern {
    pub source: String,
    needs: OnceLock<Needs>,
    compiled: OnceLock<Result<Box<Expression>, String>>,
}

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        Self {
            source,
            needs: OnceLock::new(),
            compiled: OnceLock::new(),
        }
    }
}

impl Pattern {
    fn expression(&self) -> &Result<Box<Expression>, String> {
        let compile = || Expression::new(loosen(&self.source), sign_syntax()).map(Box::new);
        self.compiled.get_or_init(compile)
    }

    /// Why it does not compile. A faulty pattern matches nothing.
    pub fn fault(&self) -> Option<&str> {
        self.expression().as_ref().err().map(String::as_str)
    }

    pub fn group_names(&self) -> impl Iterator<Item = &str> {
        let groups = self.expression().iter().map(|one| one.nfa().group_info());
        groups.flat_map(|groups| groups.pattern_names(PatternID::ZERO).flatten())
    }

    /// False if a search of this folded text is sure to fail, and would have to compile the pattern first.
    pub fn is_worth_trying<'a>(&self, folded: impl FnOnce() -> Cow<'a, [u8]>) -> bool {
        self.compiled.get().is_some()
            || (self.needs.get_or_init(|| Needs::of(&self.source))).are_met_by(&folded())
    }

    pub fn searcher(&self) -> Option<Searcher<'_>> {
        Some(self.expression().as_ref().ok()?.searcher())
    }

    pub fn searcher_if_compiled(&self) -> Option<Searcher<'_>> {
        self.compiled.get().and_then(|_| self.searcher())
    }

    /// The named groups of a match.
    pub fn groups(&self, text: &[u8], found: Range<usize>) -> Vec<(&str, Range<usize>)> {
        let (Ok(expression), Some(_)) = (self.expression(), self.group_names().next()) else {
            return Vec::new();
        };
        let Ok(engine) = PikeVM::new_from_nfa(expression.nfa().clone()) else {
            return Vec::new();
        };
        let (mut cache, mut groups) = (engine.create_cache(), engine.create_captures());
        let input = Input::new(text).range(found).anchored(Anchored::Yes);
        engine.search(&mut cache, &input, &mut groups);
        let group = |name| Some((name, groups.get_group_by_name(name)?.range()));
        self.group_names().filter_map(group).collect()
    }
}

fn sign_syntax() -> syntax::Config {
    plain_syntax()
        .case_insensitive(true)
        .dot_matches_new_line(true)
        .multi_line(true)
}

/// Lets a space match any white space, a line break included, and lets Markdown have eaten a `_`.
fn loosen(source: &str) -> String {
    let mut loose = String::new();
    let mut characters = source.chars().peekable();
    let (mut class_depth, mut in_group_name) = (0usize, false);
    while let Some(character) = characters.next() {
        let is_literal = class_depth == 0 && !in_group_name;
        let is_repeated = matches!(characters.peek(), Some('?' | '*' | '+' | '{'));
        match character {
            ' ' if is_literal && is_repeated => loose.extend(["(?:", SPACE, ")"]),
            ' ' if is_literal => loose += SPACE,
            '_' if is_literal && !is_repeated => loose += "_?",
            '\\' => loose.extend(std::iter::once('\\').chain(characters.next())),
            _ => {
                match character {
                    '[' => class_depth += 1,
                    ']' => class_depth = class_depth.saturating_sub(1),
                    '<' => in_group_name = loose.ends_with("(?") || loose.ends_with("(?P"),
                    '>' => in_group_name = false,
                    _ => {}
                }
                loose.push(character);
            }
        }
    }
    loose
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_literal_spaces_and_underscores_are_loosened() {
        assert_eq!(
            loosen(r"a b ?(?<my_name>[a_ ]+)\ __x"),
            r"a[ \t\n]+b(?:[ \t\n]+)?(?<my_name>[a_ ]+)\ _?_?x"
        );
    }
}
