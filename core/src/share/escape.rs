//! Puts any text into GitHub's Markdown so that it stays text: no mention, reference, link or markup.

use crate::model::printable;

/// At most `limit` characters: both ends, since an error stands at the start or the end of a long line.
pub(super) fn clip(text: &str, limit: usize) -> String {
    let length = text.chars().count();
    if length <= limit {
        return text.to_owned();
    }
    let kept = limit.saturating_sub(3);
    let head = text.chars().take(kept - kept / 2);
    let tail = text.chars().skip(length - kept / 2);
    head.chain(" … ".chars()).chain(tail).collect()
}

fn more_backticks_than(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

/// `text` as a code span.
pub fn markdown_code(text: &str) -> String {
    let text = printable(text);
    let text = text.trim();
    if text.is_empty() {
        return String::new();
    }
    let ticks = more_backticks_than(text, 1);
    let pad = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// `text` as a fenced block, followed by an empty line.
pub fn markdown_block(language: &str, text: &str) -> String {
    let fence = more_backticks_than(text, 3);
    format!("{fence}{language}\n{}\n{fence}\n\n", text.trim_end())
}

/// A sentence as one line of Markdown. Its `code spans` stay code; all else is literal.
pub fn markdown_text(text: &str) -> String {
    let text = printable(text);
    let paired = text.matches('`').count().is_multiple_of(2);
    let parts = text.trim().split(|c| paired && c == '`');
    let mut out = String::new();
    // Neighbouring code is joined, because touching spans would make one longer run of backticks.
    let mut code = String::new();
    for (index, part) in parts.enumerate() {
        if index % 2 == 1 {
            code.push_str(part);
            continue;
        }
        for piece in part.split_inclusive(' ') {
            let word = piece.trim_end_matches(' ');
            let literal = if github_would_link(word) {
                let core = word.trim_end_matches(['.', ',', ';']);
                code.push_str(core);
                &piece[core.len()..]
            } else {
                piece
            };
            if !literal.is_empty() {
                out.push_str(&markdown_code(&std::mem::take(&mut code)));
                push_literal(&mut out, literal);
            }
        }
    }
    out + &markdown_code(&code)
}

/// GitHub looks for these after it has parsed the Markdown, so a backslash does not stop it.
fn github_would_link(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let numbered = |mark: &str| {
        let mut rests = word.split(mark).skip(1);
        rests.any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    ["@", "://", "www."].iter().any(|mark| word.contains(mark)) || numbered("#") || numbered("gh-")
}

fn push_literal(out: &mut String, text: &str) {
    for c in text.chars() {
        let starts_block = match c {
            '-' | '+' | '=' => out.is_empty(),
            '.' | ')' => !out.is_empty() && out.bytes().all(|b| b.is_ascii_digit()),
            _ => false,
        };
        if starts_block || "\\`*_[]<>&|~#$".contains(c) {
            out.push('\\');
        }
        out.push(c);
    }
}
