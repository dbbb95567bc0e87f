//! A sign's regular expression, compiled on first use.

use std::sync::OnceLock;

use regex_automata::util::syntax;
use serde::Deserialize;

use super::regex::{Regex, Searcher, plain_syntax};

/// Spelled out, since `\s` would need Unicode tables inside `(?u:...)`.
const SPACE: &str = r"[ \t\n]+";
const ANY_SPACE: &str = r"[ \t\n]*";

#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(with = "String"))]
#[serde(from = "String")]
pub(crate) struct Pattern {
    pub source: String,
    /// It may want an exception's class before the message.
    pub names_an_error: bool,
    compiled: OnceLock<Result<Box<Regex>, String>>,
}

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        Self {
            names_an_error: source.contains("Error") || source.contains("error"),
            source,
            compiled: OnceLock::new(),
        }
    }
}

impl Pattern {
    fn regex(&self) -> &Result<Box<Regex>, String> {
        let compile = || Regex::new(&loosen(&self.source), sign_syntax()).map(Box::new);
        self.compiled.get_or_init(compile)
    }

    /// Why it does not compile. A faulty pattern matches nothing.
    pub fn fault(&self) -> Option<&str> {
        self.regex().as_ref().err().map(String::as_str)
    }

    pub fn group_names(&self) -> impl Iterator<Item = &str> {
        self.regex().iter().flat_map(|regex| regex.group_names())
    }

    pub fn searcher(&self) -> Option<Searcher<'_>> {
        Some(self.regex().as_ref().ok()?.searcher())
    }

    pub fn is_compiled(&self) -> bool {
        self.compiled.get().is_some()
    }
}

fn sign_syntax() -> syntax::Config {
    plain_syntax()
        .case_insensitive(true)
        .dot_matches_new_line(true)
        .multi_line(true)
}

/// Lets a space match any white space, a line break included, or none after a colon, and lets Markdown have eaten a `_`.
fn loosen(source: &str) -> String {
    let mut loose = String::new();
    let mut characters = source.chars().peekable();
    let (mut class_depth, mut in_group_name) = (0usize, false);
    while let Some(character) = characters.next() {
        let is_literal = class_depth == 0 && !in_group_name;
        let is_repeated = matches!(characters.peek(), Some('?' | '*' | '+' | '{'));
        match character {
            ' ' if is_literal && is_repeated => loose.extend(["(?:", SPACE, ")"]),
            ' ' if is_literal && ends_in_a_colon(&loose) => loose += ANY_SPACE,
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

/// One of the text, as opposed to the one that ends `(?:` or `(?-i:`.
fn ends_in_a_colon(source: &str) -> bool {
    let is_flag = |c: char| c.is_ascii_lowercase() || c == '-';
    (source.strip_suffix(':')).is_some_and(|rest| !rest.trim_end_matches(is_flag).ends_with("(?"))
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
        assert_eq!(loosen("a: b(?-i: c)"), r"a:[ \t\n]*b(?-i:[ \t\n]+c)");
    }
}
