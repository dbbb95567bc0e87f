//! Tokens, keys and passwords, known by their shape or by their place.

use std::ops::Range;
use std::sync::LazyLock;

use super::paths::{self, Path, Start};
use super::patterns::{Patterns, Row, line_before, mentions, run_end, runs, starts_with_any};
use super::words::is_made_of_words;
use super::{random, settings};

pub(super) const PLACEHOLDER: &str = "REDACTED";

/// How services begin their tokens. The tokens of others are found by looking random.
const PREFIXES: &str = "hf_ api_org_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glcbt- \
    wandb_v1_ nvapi- sk- sk_live_ rk_live_ xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp- pypi-Ag npm_ \
    dckr_pat_ gsk_ r8_ dapi AIza AKIA ASIA LTAI AGE-SECRET-KEY-";
const SHORTEST_TOKEN: usize = 15;
/// The lengths of Hugging Face's and of GitHub's tokens.
const WHOLE_LENGTHS: [usize; 2] = [37, 40];

const PLACES: &[Row] = &[
    // The older keys of Weights & Biases look like commits.
    (
        "wandb",
        r"(?i:wandb)[^\n/@]{0,60}?\b((?:local-)?[0-9a-f]{40})\b",
    ),
    // JSON web tokens and private keys
    ("eyj", r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
    (
        "private key-",
        r"PRIVATE KEY-----(?:\s|\\n)*([A-Za-z0-9+/=]{16}(?:[A-Za-z0-9+/=\r\n]|\\n)*)",
    ),
    // In addresses and headers. A password may hold a slash, but after a port it is the path's.
    (
        "@",
        r#"://([^\s/'"<>]+|[^\s/:@'"<>]+:\d*[^\s\d/'"<>][^\s'"<>@]*)@[\w\[]"#,
    ),
    ("/t/", r"/t/([a-z]{2}-[0-9a-f-]{36})/"),
    (
        "token=|signature=|credential=|secret=|password=|sig=|key=",
        r#"(?i)[?&](?:[\w-]*(?:token|signature|credential|secret|password)|sig|key|api_?key)=([^\s&'"<>)]+)"#,
    ),
    (
        "authorization",
        r#"(?i)\bauthorization[\\'"]*\s*[:=,]\s*[\\'"]*(?:bearer|basic|token) +([\w.~+/=-]{6,})"#,
    ),
    ("bearer", r"\bBearer +([\w.~+/=-]{16,})"),
    (
        "cookie",
        r#"(?i)\bcookie[\\'"]*: *[\\'"]*([\w.-]+=[^\n'"\\]+)"#,
    ),
    // Whoever knows a webhook's address can post to it.
    (
        "hook|telegram",
        r"(?:hooks\.slack\.com/\w+|webhook\.office\.com/\w+|/api/webhooks|/bot/v\d/hook|://[^\s/]+/(?:web)?hooks?)/([\w@/.=-]{8,})|api\.telegram\.org/bot([\w:-]+)",
    ),
    // Commands, also as Python lists their words
    (
        "login",
        r#"\b(?:docker|podman|buildah|nerdctl|skopeo|helm|oras|az|oc|ngc|apptainer|singularity)\b[^\n|;&]{0,40}\blogin\b[^\n|;&]*?[ '"]-p(?:['"], *|[ =]*)<name>"#,
    ),
    (
        "sshpass|twine|mysql",
        r#"\b(?:sshpass|twine)\b[^\n|;&]*?[ '"]-p(?:['"], *| *)<name>|\bmysql\w* [^\n|;&]*?-p<name>"#,
    ),
    (
        "curl",
        r#"\bcurl\b[^\n|;&]*?[ '"](?:-[A-Za-z]*[uU]|--user|--proxy-user)(?:['"], *|[ =]*)<name>"#,
    ),
    (
        "password-stdin",
        r"\becho +(?:-n +)?<name> *\|[^\n]*--password-stdin",
    ),
    ("password", r"\blogin +\S+\s+password +(\S+)"),
];
/// One word of a shell.
const VALUE: &str = r#"(?:"([^"\n]+)"|'([^'\n]+)'|([^\s'"-][^\s'"]*))"#;
static IN_PLACES: LazyLock<Patterns> = LazyLock::new(|| Patterns::new(PLACES, VALUE));

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = IN_PLACES.captured(text);
    found
        .retain(|range| !settings::is_blank(&text[range.clone()]) && &text[range.clone()] != "git");
    found.extend(tokens(text));
    found.extend(credentials_without_a_scheme(text));
    found.extend(settings::find(text));
    let random = random::find(text);
    if random.is_empty() {
        return found;
    }
    // Paths are full of hashes, and have to work as they are printed. So do public addresses.
    let paths = paths::find(text);
    let is_path = |path: &&Path| path.start != Start::Word || path.parts.len() > 3;
    let is_in_a_path = |range: &Range<usize>| {
        let mut touched = paths.iter().filter(is_path);
        touched.any(|Path { range: path, .. }| {
            // The slashes of base64 make it look like a path itself.
            let is_the_path = range.start <= path.start && path.end <= range.end;
            let overlaps = path.start < range.end && range.start < path.end;
            overlaps && !(is_the_path && random::is_base64(&text[range.clone()]))
        })
    };
    found.extend(random.into_iter().filter(|range| !is_in_a_path(range)));
    found
}

fn in_token(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-".contains(c)
}

fn tokens(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for word in runs(text, in_token).filter(|word| word.len() >= SHORTEST_TOKEN) {
        for prefix in PREFIXES.split(' ') {
            let Some(at) = text[word.clone()].find(prefix) else {
                continue;
            };
            let (start, end) = (word.start + at, word.end);
            let (before, body) = (&text[..start], &text[start + prefix.len()..end]);
            let is_glued = before.ends_with(|c: char| c.is_ascii_alphanumeric())
                && !before.ends_with("\\n")
                && !line_before(text, start, 3).starts_with('%');
            // Functions are called `hf_hub_download`.
            let longest = body.split(['_', '-']).map(str::len).max().unwrap_or(0);
            let is_token = longest >= 16 || body.len() >= 12 && random::is_jumbled(body);
            if is_token && (!is_glued || longest >= 30 && prefix.ends_with('_')) {
                found.push(start..end);
            }
        }
    }
    found
}

/// `user:password@proxy:3128`, but not `image:tag@sha256:…` or `Recall:top@5`.
fn credentials_without_a_scheme(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    if !text.contains('@') {
        return found;
    }
    for word in runs(text, |c| !c.is_whitespace() && !"'\"`".contains(c)) {
        let Some((front, server)) = text[word.clone()].rsplit_once('@') else {
            continue;
        };
        let Some((user, password)) = front.split_once(':') else {
            continue;
        };
        let user_start = user
            .trim_end_matches(|c: char| in_token(c) || "%.@\\".contains(c))
            .len();
        let host = &server[..run_end(server, 0, |c| in_token(c) || c == '.')];
        let port = server[host.len()..].strip_prefix(':');
        let is_server = host.contains('.') && host.contains(char::is_alphabetic)
            || host.split('.').count() == 4
            || port.is_some_and(|port| port.starts_with(|c: char| c.is_ascii_digit()))
            || mentions(line_before(text, word.end, 200), "proxy");
        let is_other = starts_with_any(host, "sha256 sha512 GLIBC CXXABI lib")
            || password.starts_with(['/', ':'])
            || &user[user_start..] == "mailto";
        if is_server && !is_other && user_start < user.len() && !password.is_empty() {
            found.push(word.start + user_start..word.start + front.len());
        }
    }
    found
}

/// The two halves of a secret that a line break cut, if `above` ends in one and `below` goes on with it.
pub(super) fn halves<'t>(above: &'t str, below: &'t str) -> Option<[&'t str; 2]> {
    let in_half = |c| in_token(c) || c == '+';
    let above = above.trim_end_matches(['\\', ' ', '\r']);
    let below = below.trim_start();
    let first = &above[above.trim_end_matches(in_half).len()..];
    let (second, rest) = below.split_at(run_end(below, 0, in_half));
    let second = second.split("-----").next()?;
    let is_setting = rest.starts_with('=') && rest[1..].starts_with(|c: char| c != '=' && c != ' ');
    if first.is_empty() || second.is_empty() || is_setting || rest.starts_with([':', '(']) {
        return None;
    }
    let length = first.len() + second.len();
    let completes = starts_with_any(first, PREFIXES) && WHOLE_LENGTHS.contains(&length);
    let goes_on = completes && !is_made_of_words(second)
        || second.len() >= 5 && random::is_jumbled(second) && !second.starts_with('_');
    if !goes_on {
        return None;
    }
    let head = line_before(above, above.len(), 400);
    let joined = format!("{head}{second}");
    let is_cut = |secret: &Range<usize>| secret.start < head.len() && secret.end > head.len();
    let found = find(&joined);
    let start = found
        .into_iter()
        .filter(is_cut)
        .map(|secret| secret.start)
        .min()?;
    // A word above a random line is no part of it.
    (!is_made_of_words(first)
        && (random::is_jumbled(first)
            || starts_with_any(first, PREFIXES)
            || head[..start].ends_with(['=', '"', '\''])))
    .then(|| [&head[start..], second])
}

/// Within one text, a lost line break may have become a space.
pub(super) fn cut_in_two(text: &str) -> Vec<[&str; 2]> {
    let gaps = runs(text, |c| c.is_whitespace() || c == '\\');
    let may_be_a_break = |gap: &Range<usize>| {
        let word = &text[text[..gap.start].trim_end_matches(in_token).len()..gap.start];
        text[gap.clone()].contains('\n') || starts_with_any(word, PREFIXES)
    };
    let gaps = gaps.filter(may_be_a_break);
    gaps.filter_map(|gap| halves(&text[..gap.start], &text[gap.end..]))
        .collect()
}
