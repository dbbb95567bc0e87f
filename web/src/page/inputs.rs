//! Everything that the user has given, and how a new input joins or replaces it.

use gputriage_web::protocol::{Kind, Request};
use js_sys::Array;
use web_sys::Blob;

use crate::page::browser;

/// The name under which the text box is read.
pub const PASTE: &str = "paste";

#[derive(Clone, PartialEq)]
pub struct Source {
    pub name: String,
    pub kind: Kind,
    pub blob: Blob,
}

impl Source {
    pub fn text(name: &str, kind: Kind, text: &str) -> Self {
        Self {
            name: name.into(),
            kind,
            blob: browser::blob(&text.into()),
        }
    }
}

#[derive(Default)]
pub struct Inputs {
    /// The text box's content.
    pub text: String,
    pub files: Vec<Source>,
    /// What the user stated, as names and values.
    pub facts: Vec<(String, String)>,
    /// The logs that the newest one pushed out, until the user asks to read them together.
    pub replaced: Vec<Source>,
    /// All but the rule files is an example, so none of it may mix with the user's own input.
    pub example: bool,
}

impl Inputs {
    fn has_text(&self) -> bool {
        !self.text.trim().is_empty()
    }

    pub fn is_empty(&self) -> bool {
        !self.has_text() && self.files.is_empty()
    }

    /// Drops all but the rule files.
    pub fn start_over(&mut self) {
        let mut files = std::mem::take(&mut self.files);
        files.retain(|file| file.kind == Kind::Rules);
        *self = Self {
            files,
            ..Self::default()
        };
    }

    /// Makes way for a new log. Probe reports stay, since they describe the machine and not one run.
    pub fn set_logs_aside(&mut self) {
        if self.example {
            return self.start_over();
        }
        let mut logs: Vec<_> = self
            .files
            .extract_if(.., |file| file.kind == Kind::Log)
            .collect();
        if self.has_text() {
            logs.push(Source::text("earlier paste", Kind::Log, &self.text));
        }
        self.replaced = logs;
        self.text.clear();
        self.facts.clear();
    }

    pub fn withdraw(&mut self, fact: &str) {
        self.facts.retain(|(name, _)| name != fact);
    }

    pub fn restore_replaced(&mut self) {
        let newer = std::mem::take(&mut self.files);
        for source in std::mem::take(&mut self.replaced).into_iter().chain(newer) {
            self.add(source);
        }
    }

    pub fn add(&mut self, mut source: Source) {
        if source.kind == Kind::Rules {
            // Choosing a rule file again loads its newer text.
            self.files.retain(|file| file.name != source.name);
        }
        let given = source.name.clone();
        for copy in 2.. {
            if source.name != PASTE && self.files.iter().all(|file| file.name != source.name) {
                break;
            }
            source.name = match given.split_once('.') {
                Some((stem, extension)) => format!("{stem} ({copy}).{extension}"),
                None => format!("{given} ({copy})"),
            };
        }
        self.files.push(source);
    }

    pub fn request(&self) -> (Request, Array) {
        let paste = self
            .has_text()
            .then(|| Source::text(PASTE, Kind::Log, &self.text));
        let all = || self.files.iter().chain(&paste);
        let sources = all()
            .map(|source| (source.name.clone(), source.kind))
            .collect();
        (
            Request::Read {
                sources,
                facts: self.facts.clone(),
            },
            all().map(|source| &source.blob).collect(),
        )
    }
}
