//! Text with `{holes}` and `{holes|with a fallback}`.

use serde::Deserialize;

use super::Values;

#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub(crate) struct Template(pub String);

struct Hole<'a> {
    /// The text since the previous hole.
    before: &'a str,
    name: &'a str,
    fallback: Option<&'a str>,
}

impl Template {
    pub fn names(&self) -> Vec<&str> {
        self.parse().0.iter().map(|hole| hole.name).collect()
    }

    /// `None` if a hole has neither a value nor a fallback.
    pub fn fill(&self, values: &impl Values) -> Option<String> {
        self.render(|hole, _, _| values.get(hole.name))
    }

    /// Like `fill`, but a value that could change the command's meaning counts as missing.
    pub fn fill_command(&self, values: &impl Values) -> Option<String> {
        self.render(|hole, before, after| {
            let value = values.get(hole.name)?;
            if values.is_trusted(hole.name) {
                return Some(value);
            }
            shell_word(&value, stands_alone(before, after))
        })
    }

    /// For a reader with no log: each hole shows its fallback or its name.
    pub fn in_general(&self) -> String {
        let placeholder = |hole: &Hole| {
            let name = hole.name.rsplit('.').next().unwrap_or_default();
            format!("<{}>", name.replace('_', " "))
        };
        self.render(|hole, _, _| hole.fallback.is_none().then(|| placeholder(hole)))
            .unwrap_or_default()
    }

    fn render(&self, value: impl Fn(&Hole, &str, &str) -> Option<String>) -> Option<String> {
        let (holes, tail) = self.parse();
        let mut text = String::new();
        for (index, hole) in holes.iter().enumerate() {
            text += hole.before;
            let after = holes.get(index + 1).map_or(tail, |next| next.before);
            text += &value(hole, &text, after).or(hole.fallback.map(str::to_owned))?;
        }
        Some((text + tail).trim().to_owned())
    }

    /// The holes and the text after the last. Other braces, as in `${HOME}` or JSON, are text.
    fn parse(&self) -> (Vec<Hole<'_>>, &str) {
        let (text, mut holes, mut done) = (&self.0, Vec::new(), 0);
        for (open, _) in text.match_indices('{') {
            let Some((inside, _)) = text[open + 1..].split_once('}') else {
                break;
            };
            let (name, fallback) = match inside.split_once('|') {
                Some((name, fallback)) => (name, Some(fallback)),
                None => (inside, None),
            };
            let in_name =
                |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "_.".contains(c);
            let is_name =
                name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(in_name);
            if is_name && open >= done && !text[..open].ends_with('$') {
                holes.push(Hole {
                    before: &text[done..open],
                    name,
                    fallback,
                });
                done = open + inside.len() + 2;
            }
        }
        (holes, &text[done..])
    }
}

/// Whether a hole is a whole word outside any quotes, so that it can be quoted itself.
fn stands_alone(before: &str, after: &str) -> bool {
    !before.contains(['"', '\''])
        && before.ends_with([' ', '='])
        && (after.is_empty() || after.starts_with(' '))
}

/// A value as one word that sh, cmd and PowerShell all read literally, if it can be one.
pub(crate) fn shell_word(value: &str, may_quote: bool) -> Option<String> {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || "._+/:-".contains(c);
    if value.is_empty() || value.len() > 300 || value.starts_with('-') {
        return None;
    }
    if value.chars().all(is_bare) {
        return Some(value.to_owned());
    }
    let is_quotable = value.chars().all(|c| is_bare(c) || " \\(),=@".contains(c));
    (may_quote && is_quotable && !value.ends_with('\\')).then(|| format!("\"{value}\""))
}
