//! What redaction needs to know of the input beyond the lines that a diagnosis quotes.
//!
//! A name is often given away far from the error that repeats it. So the scan keeps one line for each
//! word that stands beside a keyword such as `host`, and `share` looks for names in those lines.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// Where a keyword's value stands, and what it may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Beside {
    NameAfter,
    NameBefore,
    SecretAfter,
}

use Beside::{NameAfter, NameBefore, SecretAfter};

/// They are read like the keywords of rules: without case, spaces, backslashes and underscores.
pub(crate) const KEYWORDS: [(&str, Beside); 34] = [
    ("/home", NameAfter),
    ("users", NameAfter),
    ("scratch", NameAfter),
    ("/people/", NameAfter),
    ("user=", NameAfter),
    ("user:", NameAfter),
    ("userid=", NameAfter),
    ("username", NameAfter),
    ("logname", NameAfter),
    ("logged in as", NameAfter),
    ("password for", NameAfter),
    ("torchinductor", NameAfter),
    ("pytest-of-", NameAfter),
    ("wandb.ai/", NameAfter),
    ("host", NameAfter),
    ("node", NameAfter),
    ("running on", NameAfter),
    ("master_addr", NameAfter),
    ("rdzv_endpoint", NameAfter),
    ("following workers", NameAfter),
    ("world info dict", NameAfter),
    ("tfevents", NameAfter),
    ("srun: error", NameAfter),
    ("slurmstepd-", NameAfter),
    ("@", NameBefore),
    ("NCCL INFO", NameBefore),
    ("NCCL WARN", NameBefore),
    ("kernel:", NameBefore),
    ("CANCELLED AT", NameBefore),
    ("key=", SecretAfter),
    ("token=", SecretAfter),
    ("secret=", SecretAfter),
    ("pass=", SecretAfter),
    ("password", SecretAfter),
];

/// These stand for keywords: the word that begins a line, and the prefix that was cut from one.
pub(crate) const LINE_START: usize = KEYWORDS.len();
pub(crate) const PREFIX: usize = LINE_START + 1;

/// Memory does not follow the input's size, and no keyword uses up the room of the others.
const MOST_LINES: usize = 8192;
const MOST_NAMES: usize = 2048;
const MOST_SECRETS: usize = 256;

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Clues {
    /// The accounts and machines of whoever runs gputriage, where that is known.
    pub users: Vec<String>,
    pub hosts: Vec<String>,
    pub(crate) files: BTreeSet<String>,
    /// By keyword, then by a hash of the word beside it.
    lines: BTreeMap<usize, BTreeMap<u64, String>>,
    count: usize,
}

fn is_of_secrets(keyword: usize) -> bool {
    KEYWORDS
        .get(keyword)
        .is_some_and(|(_, beside)| *beside == SecretAfter)
}

impl Clues {
    /// Says whether there is room for more of this keyword.
    pub(crate) fn add(&mut self, keyword: usize, word: u64, line: impl FnOnce() -> String) -> bool {
        let lines = self.lines.entry(keyword).or_default();
        let most = if is_of_secrets(keyword) {
            MOST_SECRETS
        } else {
            MOST_NAMES
        };
        let has_room = lines.len() < most && self.count < MOST_LINES;
        if has_room && !lines.contains_key(&word) {
            lines.insert(word, line());
            self.count += 1;
        }
        has_room
    }

    pub(crate) fn add_file(&mut self, name: &str) {
        if self.files.len() < MOST_LINES {
            self.files.insert(name.to_owned());
        }
    }

    pub(crate) fn append(&mut self, other: Self) {
        other.files.iter().for_each(|name| self.add_file(name));
        for (keyword, lines) in other.lines {
            for (word, line) in lines {
                self.add(keyword, word, || line);
            }
        }
    }

    pub(crate) fn prefixes(&self) -> impl Iterator<Item = &String> {
        self.lines
            .get(&PREFIX)
            .into_iter()
            .flat_map(BTreeMap::values)
    }

    pub(crate) fn lines(&self, only_of_secrets: bool) -> impl Iterator<Item = &String> {
        let wanted = self.lines.iter();
        let wanted =
            wanted.filter(move |(keyword, _)| !only_of_secrets || is_of_secrets(**keyword));
        wanted.flat_map(|(_, lines)| lines.values())
    }
}

/// A diagnosis may be printed for debugging, and these lines are chosen for being private.
impl fmt::Debug for Clues {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} lines", self.count)
    }
}
