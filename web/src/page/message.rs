//! The events that change the page's state. Any component sends them, and `app` handles them.

use gputriage_web::labelled::Labelled;
use gputriage_web::protocol::{Kind, Reading, RequestError};
use js_sys::JsString;
use web_sys::File;

use crate::page::examples::Example;
use crate::page::inputs::Source;

pub enum Msg {
    /// The text box is about to change.
    BeforeEdit {
        replaces_all: bool,
    },
    /// The text box has changed, and holds this.
    Edited(String),
    /// A long text has replaced all that the text box held.
    PastedOver(String),
    /// The outcome of a reading is on screen.
    Drawn,
    /// Text that was pasted or dropped outside the text box, or is too long for it.
    Pasted(JsString),
    /// Opens the file chooser. If true, its files join the log.
    Choose(bool),
    Chosen(Vec<File>),
    Dropped(Vec<File>),
    /// The worker has told the probe reports among them from the logs.
    Classified(NewInputs),
    /// The user is about to paste the output of a command that we asked for.
    Append,
    Example(&'static Example),
    Remove(usize),
    KeepBoth,
    Clear,
    Retry,
    FollowLink,
    Link(Result<Option<String>, RequestError>),
    Supplied {
        fact: String,
        value: String,
        diagnosis: Box<Labelled>,
    },
    Withdraw(String),
    Progress(u32, f64),
    Read(u32, Box<Result<Reading, RequestError>>),
}

/// What one paste, drop or choice of files brought.
pub struct NewInputs {
    pub sources: Vec<Source>,
    /// The one source's text, if it belongs in the text box.
    pub text: Option<String>,
    /// They are added to the log, and do not replace it.
    pub join: bool,
}

impl NewInputs {
    pub fn from_files(files: Vec<File>, join: bool) -> Self {
        let source = |file: File| {
            let kind = if file.name().ends_with(".toml") {
                Kind::Rules
            } else {
                Kind::Log
            };
            Source {
                name: file.name(),
                kind,
                blob: file.into(),
            }
        };
        Self {
            sources: files.into_iter().map(source).collect(),
            text: None,
            join,
        }
    }
}
