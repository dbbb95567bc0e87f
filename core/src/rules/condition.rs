//! Conditions of two or three words, which are true, false or unknown.

use std::cmp::Ordering;

use serde::Deserialize;

use super::Values;
use super::pattern::Pattern;
use crate::model::value;

#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(with = "String"))]
#[serde(try_from = "String")]
pub(crate) struct Condition {
    pub source: String,
    pub test: Test,
    /// A value's name, or for `seen` a marker's or symptom's id.
    pub subject: String,
    /// A literal, or a value's name in braces.
    object: String,
    /// The object of `matches`.
    pub pattern: Option<Pattern>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Test {
    Seen(bool),
    Known(bool),
    Equal(bool),
    /// The orders that satisfy it.
    Ordered(&'static [Ordering]),
    In,
    Contains,
    Matches,
}

impl TryFrom<String> for Condition {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        use Ordering::{Equal, Greater, Less};
        let words: Vec<&str> = source.splitn(3, ' ').collect();
        let (test, subject, object) = match words[..] {
            ["seen", id] => (Test::Seen(true), id, ""),
            ["unseen", id] => (Test::Seen(false), id, ""),
            ["known", name] => (Test::Known(true), name, ""),
            ["unknown", name] => (Test::Known(false), name, ""),
            [name, "==", object] => (Test::Equal(true), name, object),
            [name, "!=", object] => (Test::Equal(false), name, object),
            [name, "<", object] => (Test::Ordered(&[Less]), name, object),
            [name, "<=", object] => (Test::Ordered(&[Less, Equal]), name, object),
            [name, ">", object] => (Test::Ordered(&[Greater]), name, object),
            [name, ">=", object] => (Test::Ordered(&[Greater, Equal]), name, object),
            [name, "in", object] => (Test::In, name, object),
            [name, "contains", object] => (Test::Contains, name, object),
            [name, "matches", object] => (Test::Matches, name, object),
            _ => {
                return Err(format!(
                    "`{source}` is not a condition; write `NAME OP VALUE` with one of \
                     == != < <= > >= in contains matches, or `seen`, `unseen`, `known` or `unknown` and a name"
                ));
            }
        };
        let condition = Self {
            test,
            subject: subject.to_owned(),
            object: object.to_owned(),
            pattern: (test == Test::Matches).then(|| object.to_owned().into()),
            source: source.clone(),
        };
        let needs_order = matches!(test, Test::Ordered(_)) && condition.object_name().is_none();
        if needs_order && value::order(object, object).is_none() {
            return Err(format!(
                "`{object}` is no version or size; for the value of that name, write {{{object}}}"
            ));
        }
        Ok(condition)
    }
}

impl Condition {
    pub fn object_name(&self) -> Option<&str> {
        self.object.strip_prefix('{')?.strip_suffix('}')
    }

    /// `None` if a value that it needs is unknown.
    pub fn holds(&self, values: &(impl Values + ?Sized)) -> Option<bool> {
        match self.test {
            Test::Seen(wanted) => return Some(values.has_seen(&self.subject) == wanted),
            Test::Known(wanted) => return Some(values.knows(&self.subject) == wanted),
            _ => {}
        }
        let subject = values.get(&self.subject);
        if subject.is_none() && values.is_lacking(&self.subject) {
            return Some(self.test == Test::Equal(false));
        }
        if let Some(pattern) = &self.pattern {
            return Some(
                pattern
                    .searcher()?
                    .earliest_end(subject?.as_bytes())
                    .is_some(),
            );
        }
        let object = match self.object_name() {
            Some(name) => values.get(name)?,
            None => self.object.clone(),
        };
        let subject = subject?;
        Some(match self.test {
            Test::Equal(wanted) => value::same(&subject, &object) == wanted,
            Test::Ordered(orders) => orders.contains(&value::order(&subject, &object)?),
            Test::In => object.split(',').any(|item| value::same(&subject, item)),
            _ => value::plain(&subject).contains(&value::plain(&object)),
        })
    }
}
