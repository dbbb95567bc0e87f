//! Learns the private values in many texts, then replaces them in each.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::automaton::Automaton;
use aho_corasick::nfa::noncontiguous::NFA;

use super::paths::{self, Path, Start};
use super::patterns::{Patterns, line_before};
use super::{Private, Replacement, addresses, folders, hosts, secrets, users, words};

type Span = (Range<usize>, Private);

/// How much is replaced.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Extent {
    Secrets,
    /// Also names and addresses.
    Names,
    /// Also the folders that a diagnosis does not need.
    Folders,
}

/// What a text is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source<'k> {
    Log,
    FileName,
    /// A host's name, or the name of the file that stands for it.
    Node,
    /// The rules wrote it. A host or a relative path in it is public, unless a log has it too.
    Advice,
    /// The value of a field, whose name says what it is: `"hostname": "gpu7"`, `"cudnn": "10.0.1.6"`.
    Field(&'k str),
}

static EMAIL: LazyLock<Patterns> = LazyLock::new(|| {
    Patterns::new(
        &[("@", r"([\w.%+-]+@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,})\b")],
        "",
    )
});
/// A prompt may show the last folder alone.
static PROMPT_FOLDER: LazyLock<Patterns> = LazyLock::new(|| {
    let pattern = r"\w@[\w.-]+(?::<name> ?[$#]| <name>\][$#]| <name> % )";
    Patterns::new(&[("@", pattern)], r"([\w\x80-\xff.+-]+)")
});

pub(super) struct Redactor {
    extent: Extent,
    /// Values to look for everywhere. A folder among them is looked for only in paths.
    known: Vec<(String, Private)>,
    seen: HashSet<(String, Private)>,
    /// Built from `known` once all is learnt.
    finder: Option<NFA>,
    /// Parts of secrets that line breaks cut. They count however short they are.
    halves: HashSet<String>,
    /// The folders of the user's own texts.
    folders: HashSet<String>,
    placeholders: HashMap<String, String>,
    counts: HashMap<Private, usize>,
    pub replacements: Vec<Replacement>,
}

/// What was found in one text.
#[derive(Default)]
pub(super) struct Found {
    spans: Vec<Span>,
    /// The parts of paths that go, unless they are usual but for a name in them.
    folders: Vec<Range<usize>>,
    /// Those that go only if the user's own text has them too.
    doubtful_folders: Vec<Range<usize>>,
    /// Installed packages, in which a name is a coincidence.
    packages: Vec<Range<usize>>,
    is_file_name: bool,
}

impl Redactor {
    pub fn new(extent: Extent) -> Self {
        Self {
            extent,
            known: Vec::new(),
            seen: HashSet::new(),
            finder: None,
            halves: HashSet::new(),
            folders: HashSet::new(),
            placeholders: HashMap::new(),
            counts: HashMap::new(),
            replacements: Vec::new(),
        }
    }

    pub fn learn(&mut self, source: Source, text: &str) -> Found {
        let paths = match self.extent {
            Extent::Secrets => Vec::new(),
            _ => paths::find(text),
        };
        let mut found = Found {
            is_file_name: matches!(source, Source::FileName | Source::Node),
            ..Found::default()
        };
        for (range, kind) in self.spans(source, text, &paths) {
            self.know(&text[range.clone()], kind);
            found.spans.push((range, kind));
        }
        for halves in secrets::cut_in_two(text) {
            self.know_halves(halves);
        }
        if self.extent >= Extent::Names {
            let packages = paths
                .iter()
                .filter_map(|path| folders::package_part(text, path));
            found.packages = packages.collect();
            for host in hosts::in_ranges(text) {
                self.know(&host, Private::Host);
            }
        }
        if self.extent >= Extent::Folders {
            self.learn_folders(source, text, &paths, &mut found);
        }
        found
    }

    /// Learns a secret that begins in one line and ends in the next.
    pub fn learn_break(&mut self, above: &str, below: &str) {
        if let Some(halves) = secrets::halves(above, below) {
            self.know_halves(halves);
        }
    }

    fn spans(&self, source: Source, text: &str, paths: &[Path]) -> Vec<Span> {
        let mut spans = Vec::new();
        let mut add = |ranges: Vec<Range<usize>>, kind| {
            spans.extend(ranges.into_iter().map(|range| (range, kind)));
        };
        let with_key = |find: &dyn Fn(&str) -> Vec<Range<usize>>| {
            let Source::Field(key) = source else {
                return find(text);
            };
            let offset = key.len() + 2;
            let found = find(&format!("{key}: {text}")).into_iter();
            let in_value = found.filter(|range| range.start >= offset);
            in_value
                .map(|range| range.start - offset..range.end - offset)
                .collect()
        };
        let secrets = with_key(&secrets::find);
        add(secrets.clone(), Private::Secret);
        if self.extent == Extent::Secrets {
            return spans;
        }
        let mut emails = EMAIL.captured(text);
        emails.retain(|email| {
            let value = &text[email.clone()];
            !secrets.iter().any(|secret| secret.contains(&email.start))
                && !value.starts_with("git@")
                && !value.starts_with(secrets::PLACEHOLDER)
                && !value.contains(".git@")
        });
        add(emails, Private::Email);
        add(users::find(text, paths), Private::User);
        let is_file_name = matches!(source, Source::FileName | Source::Node);
        if source != Source::Advice {
            add(
                with_key(&|text| hosts::find(text, is_file_name)),
                Private::Host,
            );
        }
        let is_label = !text.contains([' ', '/', '\\']) && !words::is_word(text);
        if source == Source::Node && is_label && hosts::is_host(text) {
            add(std::iter::once(0..text.len()).collect(), Private::Host);
        }
        add(with_key(&addresses::find), Private::Address);
        spans
    }

    fn learn_folders(&mut self, source: Source, text: &str, paths: &[Path], found: &mut Found) {
        for path in paths {
            let is_path = folders::is_surely_a_path(text, path);
            let is_sure = match source {
                Source::Advice => is_path && path.start == Start::Root && starts_a_word(text, path),
                _ => is_path || found.is_file_name,
            };
            let parts = folders::open_parts(text, path).iter().cloned();
            // The name of an input's file stays, whatever it ends in.
            let is_the_file = |part: &Range<usize>| found.is_file_name && part.end == text.len();
            let is_private = |part: &Range<usize>| {
                !is_the_file(part) && !folders::is_public(&text[part.clone()])
            };
            let parts: Vec<_> = parts.filter(is_private).collect();
            if is_sure {
                found.folders.extend(parts);
                if let Some(owner) = users::possible_owner(text, path) {
                    self.know(&text[owner], Private::Folder);
                }
            } else if is_path {
                found.doubtful_folders.extend(parts);
            }
        }
        found.folders.extend(PROMPT_FOLDER.captured(text));
        let names = found
            .folders
            .iter()
            .map(|part| text[part.clone()].to_owned());
        self.folders.extend(names);
    }

    pub fn know(&mut self, value: &str, kind: Private) {
        let short = hosts::short_name(value).filter(|_| kind == Private::Host);
        for value in short.into_iter().chain([value]) {
            let is_telling = match kind {
                Private::Secret => value.len() >= 6 && !words::is_made_of_words(value),
                Private::Email | Private::Address => true,
                _ => {
                    value.len() >= 2 && words::is_name(value) && !words::has_another_meaning(value)
                }
            };
            if is_telling && self.seen.insert((value.to_owned(), kind)) {
                self.known.push((value.to_owned(), kind));
            }
        }
    }

    fn know_halves(&mut self, halves: [&str; 2]) {
        for half in halves {
            if self.halves.insert(half.to_owned()) {
                self.known.push((half.to_owned(), Private::Secret));
            }
        }
    }

    pub fn has_found_nothing(&self, found: &[Found]) -> bool {
        self.known.is_empty()
            && found
                .iter()
                .all(|it| it.spans.is_empty() && it.folders.is_empty())
    }

    pub fn finish_learning(&mut self) {
        // Of two kinds for one value, the surer comes first.
        self.known.sort_by_key(|(_, kind)| *kind == Private::Folder);
        let values = self.known.iter().map(|(value, _)| value);
        let finder = NFA::builder().ascii_case_insensitive(true).build(values);
        self.finder = Some(finder.expect("the values of one diagnosis fit an automaton"));
    }

    pub fn rewrite(&mut self, text: &str, mut found: Found) -> String {
        let mut spans = std::mem::take(&mut found.spans);
        let finder = self.finder.as_ref().expect("learning is finished");
        for hit in finder
            .try_find_overlapping_iter(text.into())
            .into_iter()
            .flatten()
        {
            let (value, kind) = &self.known[hit.pattern()];
            if self.means_it(text, hit.range(), value, *kind, &found) {
                spans.push((hit.range(), *kind));
            }
        }
        let doubtful = found.doubtful_folders.iter();
        let doubtful = doubtful.filter(|&part| self.folders.contains(&text[part.clone()]));
        for part in found.folders.iter().chain(doubtful) {
            if !is_public_but_for(&spans, text, part) {
                spans.push((part.clone(), Private::Folder));
            }
        }
        // The sort is stable: of equal spans, the one found first decides the kind.
        spans.sort_by_key(|(range, _)| (range.start, std::cmp::Reverse(range.end)));
        let (mut out, mut done) = (String::new(), 0);
        for (range, kind) in spans {
            if range.end > done {
                let start = range.start.max(done);
                out.push_str(&text[done..start]);
                out.push_str(&self.placeholder(&text[start..range.end], kind));
                done = range.end;
            }
        }
        out + &text[done..]
    }

    /// Whether a known value, met again at `range`, is that value and not a part of another word.
    fn means_it(
        &self,
        text: &str,
        range: Range<usize>,
        value: &str,
        kind: Private,
        found: &Found,
    ) -> bool {
        let (before, after) = (&text[..range.start], &text[range.end..]);
        let is_exact = &text[range.clone()] == value;
        let is_escaped =
            before.ends_with("\\n") || line_before(text, range.start, 3).starts_with('%');
        let starts = is_escaped || !before.ends_with(|c: char| c.is_ascii_alphanumeric());
        let ends = !after.starts_with(|c: char| c.is_ascii_alphanumeric());
        let is_in_a_package = found
            .packages
            .iter()
            .any(|package| package.contains(&range.start));
        match kind {
            Private::Secret => is_exact && (starts && ends || value.len() >= 12),
            Private::Email => true,
            Private::Address => addresses::stands_alone(text, range),
            _ if is_in_a_package || !is_exact && value.len() < 5 => false,
            // Two letters are a name only as a folder or a login.
            _ if value.len() == 2 && !words::is_numbered(value) => {
                starts
                    && (after.starts_with('@')
                        || before.ends_with(['/', '\\']) && after.starts_with(['/', '\\']))
            }
            Private::Host => starts && ends,
            Private::User => {
                let ends = !after.starts_with(|c: char| c.is_ascii_alphabetic());
                starts && ends || value.len() >= 7
            }
            Private::Folder => {
                let mut word = before.rsplit(' ').take(1).chain(after.split(' ').take(1));
                starts
                    && ends
                    && (found.is_file_name || word.any(|half| half.contains(['/', '\\'])))
            }
        }
    }

    fn placeholder(&mut self, value: &str, kind: Private) -> String {
        let key = match kind {
            Private::User | Private::Host => value.to_ascii_lowercase(),
            _ => value.to_owned(),
        };
        if let Some(placeholder) = self.placeholders.get(&key) {
            return placeholder.clone();
        }
        let count = self.counts.entry(kind).or_default();
        *count += 1;
        let placeholder = match kind {
            Private::Secret => secrets::PLACEHOLDER.to_owned(),
            Private::Email => "EMAIL".to_owned(),
            Private::User if *count == 1 => "USER".to_owned(),
            Private::User => format!("USER{count}"),
            Private::Host => hosts::placeholder(value, *count),
            Private::Address => addresses::placeholder(value, *count),
            Private::Folder => format!("DIR{count}"),
        };
        let original = match kind {
            Private::Secret => value
                .chars()
                .take((value.len() / 6).min(4))
                .chain(['…'])
                .collect(),
            _ => value.to_owned(),
        };
        self.replacements.push(Replacement {
            kind,
            original,
            placeholder: placeholder.clone(),
        });
        self.placeholders.insert(key, placeholder.clone());
        placeholder
    }
}

/// In a command, a slash after anything else belongs to `sed` or to a variable.
fn starts_a_word(text: &str, path: &Path) -> bool {
    let before = &text[..path.range.start];
    let before = before.trim_end_matches(['"', '\'', '`']);
    before.is_empty() || before.ends_with([' ', '=', ':', '('])
}

/// Whether a folder's name is a usual one once the names in it are replaced: `torchinductor_USER`.
fn is_public_but_for(spans: &[Span], text: &str, part: &Range<usize>) -> bool {
    let is_replaced = |at: usize| {
        spans
            .iter()
            .any(|(span, _)| span.contains(&(part.start + at)))
    };
    let rest = text[part.clone()].char_indices();
    let rest: String = rest
        .map(|(at, c)| if is_replaced(at) { '_' } else { c })
        .collect();
    folders::is_public(&rest)
}
