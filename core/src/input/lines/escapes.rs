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
    let (words, rest) = text.as_chunks::<8>();
    let mut last = [b' '; 8];
    last[..rest.len()].copy_from_slice(rest);
    let (mut word, mut index) = (last, words.len());
    let (mut odd, mut next) = (0, 0);
    loop {
        odd |= odd_bytes(u64::from_le_bytes(word), next);
        if index == 0 {
            return odd == 0;
        }
        index -= 1;
        (next, word) = (word[0], words[index]);
    }
}

/// The top bit of each byte that is not plain. It takes eight at once, since the page's build does not vectorise.
#[inline(always)]
fn odd_bytes(word: u64, next: u8) -> u64 {
    const EACH: u64 = u64::MAX / 0xff;
    const TOP: u64 = EACH * 0x80;
    // Of the low seven bits: adding carries into the top bit from `first` on, and from past `last` on.
    #[inline(always)]
    fn within(word: u64, first: u8, last: u8) -> u64 {
        let (low, first, last) = (word & !TOP, u64::from(first & 0x7f), u64::from(last & 0x7f));
        (low + EACH * (0x80 - first)) ^ (low + EACH * (0x7f - last))
    }
    let visible =
        within(word, b' ', b'~') | within(word, b'\t', b'\n') | within(word, b'\r', b'\r');
    let controls = !visible & !word & TOP;
    if word & TOP == 0 {
        return controls;
    }
    let following = word >> 8 | u64::from(next) << 56;
    let is_bar = within(word, 0xe2, 0xe2) & within(following, 0x96, 0x96) & following;
    let leads = within(word, 0xc2, 0xc2) | within(word, 0xe2, 0xe3) | within(word, 0xef, 0xef);
    controls | leads & !is_bar & word & TOP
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
    fn every_pair_of_bytes_is_judged_at_every_place_in_a_word() {
        let is_odd = |byte: u8, next: u8| match byte {
            b'\t' | b'\n' | b'\r' => false,
            0xe2 => next != 0x96,
            _ => byte.is_ascii_control() || [0xc2, 0xe3, 0xef].contains(&byte),
        };
        for [first, second] in (0..=u16::MAX).map(u16::to_le_bytes) {
            let expected = !is_odd(first, second) && !is_odd(second, b' ');
            for place in 0..9 {
                let text = [&b"abcdefgh"[..place], &[first, second]].concat();
                assert_eq!(is_plain(&text), expected, "{text:?}");
            }
        }
    }
}
