//! User names, known by the places where tools print them.

use std::ops::Range;
use std::sync::LazyLock;

use super::folders::{is_public, open_parts};
use super::paths::{Path, Start};
use super::patterns::{Patterns, Row, mentions};
use super::words::{is_name, is_word, listed};

/// Places where nothing but a name stands.
const PLACES: &[Row] = &[
    (
        "torchinductor_|pytest-of-|triton_cache_",
        r"(?:torchinductor_|pytest-of-|/tmp/triton_cache_)<name>",
    ),
    (
        "user|logname",
        r#"(?:\b(?:[A-Z_]*_)?(?:USER|LOGNAME|USERNAME)\\*['"]?(?:=|: )|\bUserId=|(?:^|  )(?i:user(?:name)?) *[:=] ?)\\*['"]?<name>"#,
    ),
    (
        "logged in as|password for",
        r"(?:logged in as:?|password for) <name>(?: \(([\w-]+)\))?",
    ),
    (
        "wandb.ai/",
        r"(?:^|[^.]|api\.|app\.)wandb\.ai/(?:files/|links/)?([\w-]+)/",
    ),
    (
        "@",
        r"<name>@[\w.-]+(?::[~/]|:[^\s:]* ?[$#]| [^\s\]]+\][$#]| ~| \S+ %| MINGW)",
    ),
    ("$ ", r"^(?:\(\S+\) )?[\w.-]+:[\w.~-]+ <name>\$ "),
    (
        "ssh|scp|rsync",
        r"\b(?:ssh|scp|rsync) +(?:[^\s@]+ +){0,6}<name>@",
    ),
    (
        ".log.",
        r"\.([a-z][\w-]*)\.log\.(?:INFO|WARNING|ERROR|FATAL)\b",
    ),
    ("~", r#"(?:^|[\s=:'"])~([a-z][\w.-]*)/"#),
];

/// Places where a word may stand too.
const SENTENCES: &[Row] = &[(
    "user",
    r#"\b(?:for|as|by|of) user ['"]?<name>|\b[Uu]ser ['"]<name>['"]"#,
)];

/// Folders between a home folder and its people.
const GROUPS: &str = "user users home homes people students student staff faculty grad grads phd \
    guests guest members group groups lab labs ad local export shared public";
const STORAGE: &str = "data work mnt gpfs lustre nfs fsx project projects storage ssd nvme raid";

const NAME: &str = r"([\w\x80-\xff](?:[\w\x80-\xff.@-]*[\w\x80-\xff])?)";
static IN_PLACES: LazyLock<Patterns> = LazyLock::new(|| Patterns::new(PLACES, NAME));
static IN_SENTENCES: LazyLock<Patterns> = LazyLock::new(|| Patterns::new(SENTENCES, NAME));

pub(super) fn find(text: &str, paths: &[Path]) -> Vec<Range<usize>> {
    let mut names: Vec<_> = paths.iter().filter_map(|path| owner(text, path)).collect();
    names.extend(IN_PLACES.captured(text));
    let in_sentences = IN_SENTENCES.captured(text).into_iter();
    names.extend(in_sentences.filter(|name| !is_word(&text[name.clone()])));
    names.retain(|name| {
        is_name(&text[name.clone()]) && text[name.clone()].starts_with(char::is_alphanumeric)
    });
    names
}

/// The person whose home or scratch folder a path leads into.
fn owner(text: &str, path: &Path) -> Option<Range<usize>> {
    let parts = open_parts(text, path);
    let name = |index: usize| parts.get(index).map_or("", |part| &text[part.clone()]);
    let is_home = |name: &str| {
        listed(
            "users people u userdata",
            name.trim_end_matches(|c: char| c.is_ascii_digit()),
        ) || name == "Documents and Settings"
            || mentions(name, "home") && !mentions(name, "homebrew homework _home")
    };
    let is_scratch =
        |name: &str| mentions(name, "scratch") && !name.starts_with('.') || name == "media";
    let top = (0..parts.len()).find(|&index| is_home(name(index)) || is_scratch(name(index)))?;
    if path.start == Start::Word && path.parts.len() < 3 {
        return None;
    }
    // Large sites sort their people by initial, by number or by group.
    let is_between = |index: usize| {
        let (name, next) = (name(index), name(index + 1));
        let is_initial =
            name.len() <= 2 && (next.len() == 1 || next.starts_with(name) || name.len() == 1);
        let is_number = name.len() <= 5 && name.bytes().all(|byte| byte.is_ascii_digit());
        !next.is_empty()
            && (is_initial
                || is_number
                || listed(GROUPS, name) && !name.eq_ignore_ascii_case("user"))
    };
    let index = (top + 1..parts.len()).find(|&index| !is_between(index))?;
    let is_surely_a_person = index == top + 1 && listed("home users", name(top));
    (is_surely_a_person || !is_public(name(index))).then(|| parts[index].clone())
}

/// The first unusual folder on a shared disk: a person as often as a data set or a project.
pub(super) fn possible_owner(text: &str, path: &Path) -> Option<Range<usize>> {
    let mut parts = open_parts(text, path).iter();
    let top = text[parts.next()?.clone()].trim_end_matches(|c: char| c.is_ascii_digit());
    let first = parts.find(|&part| !is_public(&text[part.clone()]));
    first
        .filter(|_| path.start == Start::Root && listed(STORAGE, top))
        .cloned()
}
