//! Tokens, keys, passwords and e-mail addresses.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Private, Span, captured, regex};

pub(super) const PLACEHOLDER: &str = "REDACTED";

/// Secrets that their shape or place gives away.
const TOKENS: &[&str] = &[
    // Hugging Face
    r"((?:hf|api_org)_(?:oauth_)?[A-Za-z0-9]{20,})",
    // GitHub and GitLab
    r"(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{16,})",
    // Weights & Biases: the older keys are 40 hex digits, like a commit, so they need their context.
    r"(wandb_v1_[\w-]{20,})",
    r"(?i:wandb)[^\n/@]{0,60}?\b((?:local-)?[0-9a-f]{40})\b",
    // AWS, Google, NVIDIA, Slack, and the `sk-` keys of model services
    r"\b((?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16})\b",
    r"\b(AIza[\w-]{30,}|nvapi-[\w-]{20,}|xox[abeprs]-[\w-]{10,}|sk-[\w-]{20,}|pypi-AgE[\w-]{20,})",
    // JSON web tokens, private keys and lines from the middle of one
    r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)",
    r"PRIVATE KEY-----(?:\s|\\n)*([A-Za-z0-9+/=]{16}(?:[A-Za-z0-9+/=\r\n]|\\n)*)",
    r"(?:^|: )([A-Za-z0-9+/]{20,69}[+][A-Za-z0-9+/]{0,49}|MII[A-Za-z0-9+/]{61})\r?$",
    // In addresses and headers
    r#"://([^\s/'"<>]+)@[\w\[]"#,
    r"/t/([a-z]{2}-[0-9a-f-]{36})/",
    r#"(?i)[?&](?:[\w-]*(?:token|signature|credential|secret|password)|sig|key|api_?key)=([^\s&'"<>)]+)"#,
    r#"(?i)\bauthorization['"]?\s*[:=]\s*['"]?(?:bearer|basic|token) +([\w.~+/=-]{6,})"#,
    r"\bBearer +([\w.~+/=-]{16,})",
];

/// A setting whose name says that its value is secret.
const KEY: &str = r"(?:token|secret|password|passwd|passphrase|(?:api|access|secret|private|account|auth|wandb)[_ -]?key)";

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| TOKENS.iter().map(|p| regex(p)).collect());
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let value = r#"(?:"([^"\n]+)"|'([^'\n]+)'|([^\s'",;)}\]]+))"#;
    regex(&format!(
        r#"(?i)(?:{KEY}['"]?\]?[ \t]*[:=][ \t]*|--[\w-]*{KEY}(?: +|['"], *)){value}"#
    ))
});
static EMAIL: LazyLock<Regex> =
    LazyLock::new(|| regex(r"([\w.%+-]+@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,})\b"));

pub(super) fn find(text: &str, spans: &mut Vec<Span>) {
    for pattern in PATTERNS.iter() {
        let found =
            captured(pattern, text).filter(|(_, value)| ![PLACEHOLDER, "git"].contains(value));
        spans.extend(found.map(|(range, _)| (range, Private::Secret)));
    }
    for (range, value) in captured(&SETTING, text) {
        if is_secret(&text[..range.start], value) {
            spans.push((range, Private::Secret));
        }
    }
    for (range, value) in captured(&EMAIL, text) {
        let in_secret = spans
            .iter()
            .any(|(secret, _)| secret.contains(&range.start));
        if !in_secret
            && !value.starts_with("git@")
            && !value.starts_with(PLACEHOLDER)
            && !value.contains(".git@")
        {
            spans.push((range, Private::Email));
        }
    }
}

/// Language-model logs are full of `pad_token=</s>`, and tracebacks of `token=token`.
fn is_secret(before: &str, value: &str) -> bool {
    let name = before.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
    let name = name
        .rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .next()
        .unwrap_or_default();
    let lower = value.to_ascii_lowercase();
    let blank = ["none", "null", "true", "false", "str", "redacted"].contains(&lower.as_str());
    let is_password = name.to_ascii_lowercase().contains("pass");
    if blank
        || value.starts_with(['<', '$', '{', '[', '*'])
            && (!is_password || value.ends_with(['>', '*']))
    {
        return false;
    }
    let quoted = before.ends_with(['"', '\'']);
    let names_a_variable = ["token", "password", "key", "secret"]
        .iter()
        .any(|word| lower.ends_with(word));
    let code = !quoted && (value.contains(['(', '[']) || names_a_variable);
    let environment = name.contains('_') && !name.contains(|c: char| c.is_ascii_lowercase());
    let random =
        value.len() >= 8 && value.contains(|c: char| c.is_ascii_digit()) && !is_number(value);
    is_password && !code
        || environment && value.len() >= 6 && !value.contains('(')
        || !code && !value.contains(' ') && (random || value.len() >= 20)
}

/// As `-12`, `0.5` or `1e-05`.
fn is_number(value: &str) -> bool {
    let mut parts = value.splitn(2, ['e', 'E']);
    parts.all(|part| crate::model::value::decimal(part.trim_start_matches('-')).is_some())
}
