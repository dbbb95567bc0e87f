//! An issue with its comments, and the diagnosis of what its author wrote.

use std::collections::HashSet;

use gputriage_core::{Diagnosis, Rules, Triage};
use serde::Deserialize;
use serde::de::IgnoredAny;

use gputriage_core::input::{InputError, Problem};

use super::attachments::{Attachments, Unread};

/// The first line of our comment. Comments that are already posted depend on it.
pub const MARKER: &str = "<!-- gputriage -->";

/// The name under which the title, in line 1, and the body are diagnosed.
pub const OPENING_POST: &str = "issue";

/// An issue, as the REST API, an event or `gh issue list --json` writes it.
#[derive(Deserialize)]
pub struct Issue {
    pub number: u64,
    pub title: Option<String>,
    pub body: Option<String>,
    url: Option<String>,
    html_url: Option<String>,
    #[serde(alias = "author")]
    pub user: Option<User>,
    pub state: Option<String>,
    pub locked: Option<bool>,
    pub labels: Option<Vec<Label>>,
    pub pull_request: Option<IgnoredAny>,
    #[serde(default, deserialize_with = "list_or_count")]
    pub comments: Comments,
}

#[derive(Default)]
pub struct Comments {
    /// How many the API says that there are.
    pub announced: usize,
    /// Oldest first.
    pub read: Vec<Comment>,
}

#[derive(Deserialize)]
pub struct Label {
    pub name: String,
}

#[derive(Deserialize)]
pub struct User {
    #[serde(default)]
    pub login: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

#[derive(Deserialize)]
pub struct Comment {
    /// A number in the REST API, a string in an export.
    #[serde(default)]
    pub id: serde_json::Value,
    pub body: Option<String>,
    #[serde(alias = "author")]
    pub user: Option<User>,
    pub issue_url: Option<String>,
}

/// An export has the comments where the API has their number.
fn list_or_count<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Comments, D::Error> {
    let mut comments = Comments::default();
    match serde_json::Value::deserialize(deserializer)? {
        list @ serde_json::Value::Array(_) => {
            comments.read = serde_json::from_value(list).map_err(serde::de::Error::custom)?;
        }
        count => comments.announced = count.as_u64().unwrap_or(0) as usize,
    }
    Ok(comments)
}

impl User {
    pub fn is_bot(&self) -> bool {
        self.kind.as_deref() == Some("Bot") || self.login.ends_with("[bot]")
    }
}

impl Comment {
    pub fn text(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }

    /// Anyone can write the marker, so this alone does not make a comment ours.
    pub fn is_marked(&self) -> bool {
        self.text().starts_with(MARKER)
    }
}

impl Issue {
    /// The issue's page.
    pub fn link(&self) -> Option<&str> {
        self.html_url.as_deref().or(self.url.as_deref())
    }

    pub fn label_names(&self) -> impl Iterator<Item = &str> {
        self.labels
            .iter()
            .flatten()
            .map(|label| label.name.as_str())
    }

    pub fn author_wrote(&self, comment: &Comment) -> bool {
        let same = self
            .user
            .as_ref()
            .zip(comment.user.as_ref())
            .is_some_and(|(a, b)| a.login == b.login);
        same && !comment.is_marked()
    }

    /// Diagnoses the author's words. Others post their own, different failures.
    pub fn diagnose(
        &self,
        rules: &Rules,
        attachments: Option<&Attachments>,
    ) -> (Diagnosis, Vec<Unread>) {
        let (own, others): (Vec<_>, Vec<_>) = self
            .comments
            .read
            .iter()
            .partition(|c| self.author_wrote(c));
        let others: HashSet<&str> = others
            .iter()
            .flat_map(|c| c.text().lines())
            .map(unquoted)
            .collect();
        let (title, body) = (self.title.as_deref(), self.body.as_deref());
        let opening = without_template(body.unwrap_or_default());
        let mut texts = vec![(
            OPENING_POST.to_owned(),
            format!("{}\n\n{opening}\n", title.unwrap_or_default()),
        )];
        for (index, comment) in own.iter().enumerate() {
            texts.push((
                format!("comment {}", index + 1),
                without_quotations(comment.text(), &others),
            ));
        }

        let mut triage = Triage::new(rules);
        let mut read = |name: &str, bytes: &[u8]| {
            let mut input = triage.open(name);
            input
                .feed(bytes)
                .and_then(|()| input.close())
                .map(drop)
                .map_err(|error| error.problem.to_string())
        };
        for (name, text) in &texts {
            // An empty text is refused, and has nothing to add.
            read(name, text.as_bytes()).ok();
        }
        let texts: Vec<&str> = texts.iter().map(|(_, text)| text.as_str()).collect();
        let unread = attachments.map(|attachments| attachments.read_all(&texts, read));
        let unread = unread.unwrap_or_default();
        for Unread { name, reason, .. } in &unread {
            let (file, problem) = (name.clone(), Problem::Inaccessible(reason.clone()));
            triage.pass_over(&InputError { file, problem });
        }
        (triage.diagnose(), unread)
    }
}

/// Leaves out a template's hidden hints and unticked boxes, which name errors that nobody had.
fn without_template(body: &str) -> String {
    let last_close = body.rfind("-->");
    let (mut out, mut hidden, mut at) = (String::new(), false, 0);
    for line in body.split_inclusive('\n') {
        let start = line.trim_start();
        hidden |= start.starts_with("<!--") && last_close.is_some_and(|close| close > at);
        at += line.len();
        if !hidden && !start.starts_with("- [ ]") {
            out.push_str(line);
        } else if hidden && let Some((_, rest)) = line.split_once("-->") {
            hidden = false;
            out.push_str(rest);
        }
    }
    out
}

fn unquoted(line: &str) -> &str {
    line.trim_start_matches(['>', ' ']).trim_end()
}

/// Leaves out what the author quotes from others or from us. Other quotations are often the log.
fn without_quotations(comment: &str, others: &HashSet<&str>) -> String {
    // Our comment may have changed since it was quoted, so it is known by its shape too.
    let ours = |line: &&str| {
        [MARKER, "**Fix:**", "**Needed:**", "Cause: `"]
            .iter()
            .any(|start| unquoted(line).starts_with(start))
    };
    let lines: Vec<&str> = comment.lines().collect();
    let mut out = String::new();
    for block in lines.chunk_by(|a, b| a.starts_with('>') == b.starts_with('>')) {
        let quoted = block[0].starts_with('>');
        if quoted && block.iter().any(ours) {
            continue;
        }
        for line in block
            .iter()
            .filter(|line| !quoted || !others.contains(unquoted(line)))
        {
            out.push_str(line);
            out.push('\n');
        }
    }
    out
}
