//! Removes control sequences, and turns typographic stand-ins back into what the tool printed.

use crate::model::is_invisible;

const ESCAPE: u8 = 0x1b;

/// One line of a log as a terminal would have shown it, without its colours.
pub fn displayable(line: &str) -> String {
    let mut shown = Vec::new();
    let parts = line.split('\r').filter(|part| !part.is_empty());
    for part in parts.map(str::as_bytes) {
        shown.extend(shown.last().map(|_| b' '));
        strip(part, has_lost_escapes(part), &mut shown);
    }
    String::from_utf8_lossy(&shown).into_owned()
}

/// Whether `strip` would change nothing but line ends.
pub(super) fn is_plain(text: &[u8]) -> bool {
    let Some(&last) = text.last() else {
        return true;
    };
    // Without an early exit, the compiler checks many bytes at once.
    let pairs = text.iter().zip(&text[1..]);
    !pairs.fold(is_special(last, b' '), |any, (&byte, &next)| {
        any | is_special(byte, next)
    })
}

/// A control character, or the first byte of a character that `strip` may replace.
/// The block elements of progress bars, which start with 0xe2 0x96, are kept.
#[inline(always)]
fn is_special(byte: u8, next: u8) -> bool {
    let is_control = (byte < b' ') & (byte != b'\t') & (byte != b'\n') & (byte != b'\r');
    let is_lead = (byte == 0xc2) | (byte == 0xe3) | (byte == 0xef);
    is_control | (byte == 0x7f) | is_lead | (byte == 0xe2) & (next != 0x96)
}

/// Whether colour codes survive here without their escape character, as after a copy.
pub(super) fn has_lost_escapes(text: &[u8]) -> bool {
    let mut resets = memchr::memmem::find_iter(text, b"[0m").take(64);
    resets.any(|at| at == 0 || text[at - 1] != ESCAPE)
}

pub(super) fn strip(line: &[u8], lost_escapes: bool, out: &mut Vec<u8>) {
    let mut rest = line;
    loop {
        let is_special = |&byte: &u8| !(0x20..0x7f).contains(&byte) || lost_escapes && byte == b'[';
        let plain = rest.iter().position(is_special).unwrap_or(rest.len());
        out.extend_from_slice(&rest[..plain]);
        rest = &rest[plain..];
        let used = match rest {
            [] => return,
            [ESCAPE, sequence @ ..] => 1 + sequence_length(sequence),
            [b'[', ..] => strip_bare_colour(rest, out),
            [b'\t', ..] => keep(&rest[..1], out),
            // Progress bars are runs of block elements.
            [0xe2, 0x96, _, ..] => keep(&rest[..3], out),
            [0x80..=0xff, ..] => strip_character(rest, out),
            _ => 1,
        };
        rest = &rest[used..];
    }
}

fn keep(bytes: &[u8], out: &mut Vec<u8>) -> usize {
    out.extend_from_slice(bytes);
    bytes.len()
}

/// The length of what follows an escape character and belongs to it (ECMA-48).
fn sequence_length(after: &[u8]) -> usize {
    let through = |is_last: fn(&u8) -> bool| after[1..].iter().position(is_last).map(|at| at + 2);
    match after {
        [b'[', ..] => match through(|byte| !(0x20..0x40).contains(byte)) {
            Some(length) if after[length - 1].is_ascii_graphic() => length,
            Some(length) => length - 1,
            None => after.len(),
        },
        [b']', ..] => match through(|&byte| byte == 0x07 || byte == ESCAPE) {
            Some(length) => length - 1,
            None => 1,
        },
        [b'(' | b')', 0x30..0x7f, ..] => 2,
        [0x30..0x7f, ..] => 1,
        _ => 0,
    }
}

fn strip_bare_colour(rest: &[u8], out: &mut Vec<u8>) -> usize {
    let is_parameter = |byte: &&u8| byte.is_ascii_digit() || **byte == b';';
    let parameters = rest[1..].iter().take_while(is_parameter).count();
    if parameters == 0 || rest.get(1 + parameters) != Some(&b'm') {
        return keep(&rest[..1], out);
    }
    let spellings = [
        "^[", "\\x1b", "\\u001b", "\\033", "\\e", "\u{241b}", "\u{fffd}", "\u{2190}",
    ];
    if let Some(spelling) = spellings.iter().find(|s| out.ends_with(s.as_bytes())) {
        out.truncate(out.len() - spelling.len());
    }
    parameters + 2
}

fn strip_character(rest: &[u8], out: &mut Vec<u8>) -> usize {
    let length = (rest[0].leading_ones() as usize).min(rest.len());
    let text = str::from_utf8(&rest[..length]);
    let Some(character) = text.ok().and_then(|text| text.chars().next()) else {
        return 1;
    };
    match character {
        '\u{2018}' | '\u{2019}' => out.push(b'\''),
        '\u{201c}' | '\u{201d}' => out.push(b'"'),
        '\u{a0}' | '\u{3000}' | '\u{2500}'..='\u{257f}' => out.push(b' '),
        '\u{ff1a}' => out.extend_from_slice(b": "),
        // The other full-width forms of ASCII.
        '\u{ff01}'..='\u{ff5e}' => out.push((character as u32 - 0xfee0) as u8),
        '\u{240d}' => {}
        _ if character.is_control() || is_invisible(character) => {}
        _ => out.extend_from_slice(&rest[..length]),
    }
    length
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stripping_changes_no_text_that_is_called_plain() {
        let mut plain = 0;
        for character in ('\0'..='\u{ffff}').filter(|c| !['\r', '\n'].contains(c)) {
            let (text, mut stripped) = (format!("a{character}"), Vec::new());
            if is_plain(text.as_bytes()) {
                strip(text.as_bytes(), false, &mut stripped);
                assert_eq!(stripped, text.as_bytes(), "{character:?}");
                plain += 1;
            }
        }
        assert!(plain > 40_000 && is_plain("40%|██▌ |\r\n\t错误".as_bytes()));
    }
}
