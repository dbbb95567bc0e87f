//! Finds the paths in a text, and cuts them into their parts.

use std::ops::Range;

use super::hosts::is_public_site;
use super::patterns::{line_before, run_end};
use super::words::{has_file_ending, is_usual_folder, listed};

/// The most words that a folder's name is taken to have.
const WORDS_IN_A_NAME: usize = 5;
const BUCKET_SCHEMES: &str = "s3 s3a gs gcs oss az abfs abfss hdfs r2 file";

pub(super) struct Path {
    pub start: Start,
    pub range: Range<usize>,
    pub parts: Vec<Range<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    /// `/`, a drive or a bucket.
    Root,
    /// `.`, `..`, `~` or a variable.
    Base,
    /// A word. Much that is no path looks so too: `it/s`, `and/or`.
    Word,
    /// The address of a server that is not known to be public.
    Server,
    /// The address of a public site or of this machine, or a request to a server. It has no parts.
    Public,
}

fn in_name(c: char) -> bool {
    c.is_alphanumeric() || "._-+@~".contains(c)
}

fn in_address(c: char) -> bool {
    !c.is_whitespace() && !"'\"<>`\\".contains(c)
}

pub(super) fn find(text: &str) -> Vec<Path> {
    let (mut paths, mut at) = (Vec::new(), 0);
    while let Some(slash) = text[at..].find(['/', '\\']).map(|found| at + found) {
        let head = at + text[at..slash].trim_end_matches(in_name).len()..slash;
        let path = address(text, slash).or_else(|| local(text, head));
        at = match &path {
            Some(path) => path.range.end.max(slash + 1),
            None => run_end(text, slash, |c| c == '\\').max(slash + 1),
        };
        paths.extend(path);
    }
    paths
}

fn address(text: &str, slash: usize) -> Option<Path> {
    let before = text[..slash].strip_suffix(':')?;
    let scheme = &before[before.trim_end_matches(char::is_alphanumeric).len()..];
    if scheme.len() < 2 || !text[slash..].starts_with("//") {
        return None;
    }
    if listed(BUCKET_SCHEMES, scheme) {
        return Some(parts_from(text, slash..slash, Start::Root, false));
    }
    let host_end = |start| run_end(text, start, |c| c != '/' && in_address(c));
    let mut end = host_end(slash + 2);
    // A password may hold a slash.
    let after_colon = text[slash + 2..end]
        .rsplit_once(':')
        .map_or("", |(_, rest)| rest);
    if after_colon.contains(char::is_alphabetic) && !after_colon.contains('@') {
        let at_sign = text[end..run_end(text, end, in_address)].find('@');
        end = at_sign.map_or(end, |at| host_end(end + at));
    }
    let host = text[slash + 2..end].rsplit('@').next().unwrap_or_default();
    let host = host.split(':').next().unwrap_or_default();
    if is_public_site(host) || listed("localhost 127.0.0.1 0.0.0.0", host) {
        return Some(public(slash..run_end(text, end, in_address)));
    }
    let mut path = parts_from(text, end..end, Start::Server, false);
    path.range.start = slash;
    Some(path)
}

fn public(range: Range<usize>) -> Path {
    Path {
        start: Start::Public,
        range,
        parts: Vec::new(),
    }
}

/// `head` is the word before the first slash.
fn local(text: &str, head: Range<usize>) -> Option<Path> {
    let (word, before, rest) = (&text[head.clone()], &text[..head.start], &text[head.end..]);
    let bare = head.end..head.end;
    let is_backslash = rest.starts_with('\\');
    if word.is_empty() && ends_in_a_drive(before) {
        return Some(parts_from(text, bare, Start::Root, true));
    }
    let is_flag = word
        .strip_prefix('-')
        .is_some_and(|flag| flag.len() == 1 || listed("isystem iquote include rpath", flag));
    let after_flag = word.strip_prefix("-I").or(word.strip_prefix("-L"));
    let is_base = matches!(after_flag.unwrap_or(word), "." | ".." | "~")
        || before.ends_with('$')
        || word.is_empty() && before.ends_with(['}', '%']);
    if is_base {
        return Some(parts_from(text, bare, Start::Base, is_backslash));
    }
    if is_backslash {
        // Other backslashes are escapes.
        let is_path = rest.trim_start_matches('\\').starts_with("Users\\")
            || word.is_empty() && is_a_share(rest);
        let head = if word == "Users" { head } else { bare };
        return (is_path || word == "Users").then(|| parts_from(text, head, Start::Root, true));
    }
    let verb = line_before(text, head.start, 8).trim_end();
    let verb = verb.rsplit(|c: char| !c.is_ascii_uppercase()).next();
    let is_request = matches!(verb, Some("GET" | "POST" | "HEAD" | "PUT" | "DELETE"));
    if is_request && word.is_empty() || is_public_site(word) {
        return Some(public(head.start..run_end(text, head.end, in_address)));
    }
    Some(if is_flag || word.bytes().all(|byte| byte == b'.') {
        parts_from(text, bare, Start::Root, false)
    } else {
        parts_from(text, head, Start::Word, false)
    })
}

/// `C:`, also behind a compiler's flag and as ninja escapes it.
fn ends_in_a_drive(before: &str) -> bool {
    let rest = before
        .strip_suffix(':')
        .map(|rest| rest.trim_end_matches('$'));
    let rest = rest.and_then(|rest| rest.strip_suffix(|c: char| c.is_ascii_alphabetic()));
    rest.is_some_and(|rest| {
        let outside = rest.trim_end_matches(|c: char| c.is_ascii_alphanumeric());
        let flag = &rest[outside.len()..];
        flag.is_empty() || outside.ends_with(['-', '/']) && listed("i l fo fd fe tp tc", flag)
    })
}

/// `\\server\share`, however often its backslashes were doubled.
fn is_a_share(text: &str) -> bool {
    let server = run_end(text, 0, |c| c == '\\');
    let end = run_end(text, server, in_name);
    end > server && server == 2 * (run_end(text, end, |c| c == '\\') - end)
}

/// `head` is the first part, or empty. A slash follows it.
fn parts_from(text: &str, head: Range<usize>, start: Start, on_windows: bool) -> Path {
    let (first, mut at) = (head.start, head.end);
    let may_have_spaces = on_windows || text[..first].ends_with(['"', '\'']);
    let mut parts: Vec<_> = Some(head).into_iter().filter(|it| !it.is_empty()).collect();
    let mut backslashes = None;
    loop {
        let mut begin = run_end(text, at, |c| c == '/');
        if begin == at && on_windows {
            begin = run_end(text, at, |c| c == '\\');
            // Among doubled backslashes, a single one is an escape.
            let is_escape = begin - at < backslashes.unwrap_or(0);
            if is_escape {
                break;
            }
            backslashes = (!parts.is_empty()).then_some(begin - at);
        }
        let variable = run_end(text, begin, |c| "$%{".contains(c));
        let mut end = run_end(text, variable, in_name);
        if begin == at || end == variable {
            break;
        }
        if variable > begin {
            at = run_end(text, end, |c| "%}".contains(c));
            parts.push(begin..at);
            continue;
        }
        let is_program = parts
            .last()
            .is_some_and(|last| &text[last.clone()] == "bin");
        if !is_program && !has_file_ending(&text[begin..end]) {
            end = end_with_marks(text, end).unwrap_or(end);
            end = end_with_spaces(text, begin..end, may_have_spaces, on_windows).unwrap_or(end);
        }
        let name = &text[begin..end];
        if !text[end..].starts_with(['/', '\\']) && name.contains(|c| c != '.') {
            // The full stop of a sentence.
            end = begin + name.trim_end_matches('.').len();
        }
        parts.push(begin..end);
        at = end;
    }
    Path {
        start,
        range: first..at,
        parts,
    }
}

/// The end of a name such as `lr=0.1` or `copy(2)`, which is plain up to `at`, if a slash follows it.
fn end_with_marks(text: &str, at: usize) -> Option<usize> {
    let rest = text[at..].strip_prefix(['=', '(', '[', '\''])?;
    let end = run_end(text, at + 1, |c| in_name(c) || "=()[],".contains(c));
    let is_whole = text[end..].starts_with('/') && !text[..end].ends_with(['=', ',']);
    (rest.starts_with(char::is_alphanumeric) && is_whole).then_some(end)
}

/// The end of a name such as `Program Files (x86)`, of which `first` is the first word.
fn end_with_spaces(
    text: &str,
    first: Range<usize>,
    is_likely: bool,
    on_windows: bool,
) -> Option<usize> {
    let slash = if on_windows { ['/', '\\'] } else { ['/', '/'] };
    let is_unusual = !is_usual_folder(&text[first.clone()]);
    let is_likely = is_likely && (on_windows || is_unusual);
    let (mut end, mut all_capital) = (first.end, true);
    for _ in 1..WORDS_IN_A_NAME {
        let rest = text[end..].strip_prefix(' ')?;
        let word = &rest[..run_end(rest, 0, |c| in_name(c) || "()".contains(c))];
        all_capital &= !word.starts_with(char::is_lowercase);
        if word.is_empty() || word != "-" && word.starts_with(['-', '.', '~']) {
            return None;
        }
        end += 1 + word.len();
        let after = &text[end..];
        let is_closed = is_likely && all_capital && after.starts_with(['"', '\'']);
        if is_closed || after.starts_with(slash) {
            let is_capital = all_capital && (is_unusual || word.contains(char::is_lowercase));
            return (is_likely || is_capital).then_some(end);
        }
    }
    None
}
