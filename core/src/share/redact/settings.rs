//! Settings whose names say that their values are secret.

use std::ops::Range;

use super::patterns::{line_before, mentions, run_end, runs};
use super::random;
use super::secrets::PLACEHOLDER;
use super::words::{is_made_of_words, listed};
use crate::model::value::decimal;

const PASSWORDS: &str = "password passwd passphrase";
/// These say so only after another word: `DB_PASS`, but not `PASS: test_load` or `PWD=/srv`.
const SHORT_PASSWORDS: &str = "pass pwd pw";
const KEYS: &str = "secret credential credentials creds";
const SHORT_KEYS: &str = "pat auth webhook dsn";
/// Most lines have none of these, and need not be read word by word.
const IN_EVERY_NAME: &str = "pass pw token secret key cred pat auth webhook dsn";
/// With these before it, a `key` is not a dictionary's, nor a `token` a language model's.
const KINDS_OF_KEY: &str =
    "api access secret private account auth wandb hf hub github license encryption signing";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Says {
    Password,
    Key,
    /// `cache_key`, `eos_token` and `forward_pass` are seldom secret.
    Perhaps,
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    if !mentions(text, IN_EVERY_NAME) {
        return found;
    }
    for name in runs(text, |c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
        if found.last().is_some_and(|last| last.end > name.start) {
            continue;
        }
        if let Some(says) = meaning(&text[name.clone()])
            && let Some(start) = value_start(text, &name)
            && let Some((value, is_quoted)) = value(text, start)
            && is_secret(&text[name], says, &text[value.clone()], is_quoted)
        {
            found.push(value);
        }
    }
    found
}

fn meaning(name: &str) -> Option<Says> {
    let is_flag = name.starts_with("--");
    let name = name.trim_matches(|c: char| !c.is_ascii_alphabetic());
    let lower = name.to_ascii_lowercase();
    let lower = lower
        .strip_suffix("_url")
        .filter(|rest| rest.ends_with("webhook"))
        .unwrap_or(&lower);
    let ends_in = |list: &str| list.split(' ').any(|word| lower.ends_with(word));
    let last = lower.rsplit_once(['_', '-']).map_or("", |(_, last)| last);
    if ends_in(PASSWORDS) {
        Some(Says::Password)
    } else if listed(SHORT_PASSWORDS, last) {
        let is_plain = name.contains(char::is_lowercase) && last == "pass";
        Some(if is_plain {
            Says::Perhaps
        } else {
            Says::Password
        })
    } else if let Some(kind) = lower.strip_suffix("key").or(lower.strip_suffix("token")) {
        let bare = kind.trim_end_matches(['_', '-']);
        if KINDS_OF_KEY.split(' ').any(|word| bare.ends_with(word)) || is_flag && lower == "token" {
            return Some(Says::Key);
        }
        // InfiniBand's `PKEY` is none.
        let is_glued = !bare.is_empty() && bare == kind && name.ends_with("KEY");
        (!is_glued).then_some(Says::Perhaps)
    } else {
        (ends_in(KEYS) || listed(SHORT_KEYS, last)).then_some(Says::Key)
    }
}

/// Passes over what joins a name to its value, in a shell, Python, JSON, YAML or a Dockerfile.
fn value_start(text: &str, name: &Range<usize>) -> Option<usize> {
    let closed = run_end(text, name.end, |c| "\\'\"]".contains(c));
    let spaced = run_end(text, closed, |c| c == ' ' || c == '\t');
    let rest = &text[spaced..];
    let is_flag = text[name.clone()].starts_with("--");
    let is_listed = closed > name.end && rest.starts_with(',');
    let before = line_before(text, name.start, 12).trim_end_matches(['\'', '"']);
    let is_call = before.ends_with("setenv(") || before.ends_with("setdefault(");
    if rest.starts_with(['=', ':']) && !rest[1..].starts_with(['=', ':'])
        || is_listed && (is_flag || is_call)
    {
        let start = run_end(text, spaced + 1, |c| c == ' ' || c == '\t');
        // `HF_TOKEN= python` sets nothing.
        return (start == spaced + 1 || spaced > name.end || rest.starts_with(':'))
            .then_some(start);
    }
    let command = before
        .trim_end()
        .rsplit([' ', '%'])
        .next()
        .unwrap_or_default();
    let takes_a_space = is_flag || listed("env arg setenv setx", command);
    (takes_a_space && spaced > closed && !rest.starts_with('-')).then_some(spaced)
}

/// The value at `start`, and whether it is in quotes. Those of JSON within JSON have backslashes.
fn value(text: &str, start: usize) -> Option<(Range<usize>, bool)> {
    let line = text[start..].lines().next()?;
    let slashes = run_end(line, 0, |c| c == '\\');
    if line[slashes..].starts_with(['"', '\'']) {
        let (quote, inside) = line.split_at(slashes + 1);
        let mut ends = inside.match_indices(quote).map(|(at, _)| at);
        let end = ends.find(|&at| !inside[..at].ends_with('\\'));
        let start = start + quote.len();
        return Some((start..start + end.unwrap_or(inside.len()), true));
    }
    let word = line.split([' ', '\t', '`']).next()?;
    let word = word.split("\\n").next()?.split("\\\"").next()?;
    let word = word.split("\",").next()?;
    let word = word.trim_end_matches([',', ';', ')', '}', ']', '\'', '"', '\\']);
    Some((start..start + word.len(), false))
}

/// Whether a value only stands for one.
pub(super) fn is_blank(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '('])
            || !name.contains(|c: char| !c.is_ascii_uppercase() && c != '_')
    });
    let is_enclosed = |open, close| value.starts_with(open) && value.ends_with(close);
    value.starts_with(PLACEHOLDER)
        || listed(
            "none null true false str empty not missing invalid required",
            value,
        )
        || is_variable
        || is_enclosed('<', '>')
        || !value.contains(char::is_alphanumeric)
}

/// Language-model logs are full of `pad_token=</s>`, and tracebacks of `token=token`.
fn is_secret(name: &str, says: Says, value: &str, is_quoted: bool) -> bool {
    let is_file =
        value.starts_with(['/', '~', '.']) && value.contains('/') && !random::is_base64(value);
    let is_markup = value.starts_with(['<', '{', '[']) && says != Says::Password;
    if is_blank(value) || is_file || is_markup {
        return false;
    }
    let is_environment = name.contains('_') && !name.contains(char::is_lowercase);
    let start = &value[..run_end(value, 0, |c| c.is_ascii_alphabetic() || "_.".contains(c))];
    let is_call = value[start.len()..].starts_with(['(', '[']) && start.len() > 2;
    let is_variable = start == value && (value.contains('.') || meaning(value).is_some());
    let is_code = !is_quoted && (is_call || is_variable && !is_environment);
    let has_digits = value.contains(|c: char| c.is_ascii_digit()) && !is_number(value);
    let is_token = name.to_ascii_lowercase().ends_with("token");
    let is_long = value.len() >= 20 && !value.contains(' ');
    let is_random = !value.contains(' ') && value.len() >= 8 && has_digits;
    !is_code
        && match says {
            Says::Password => true,
            _ if is_environment => {
                value.len() >= 6 || !is_number(value) && !name.ends_with("TOKEN")
            }
            Says::Key => value.len() >= 6 && !is_number(value) && !is_made_of_words(value),
            // A bare `key` is nearly always a dictionary's.
            Says::Perhaps if name.eq_ignore_ascii_case("key") => {
                is_random && random::is_jumbled(value)
            }
            Says::Perhaps => is_random && (is_token || !value.contains('.')) || is_token && is_long,
        }
}

/// As `-12`, `0.5`, `1e-05` or `31.25ms`.
fn is_number(value: &str) -> bool {
    let mut parts = value.trim_end_matches(['m', 's']).splitn(2, ['e', 'E']);
    parts.all(|part| decimal(part.trim_start_matches('-')).is_some())
}
