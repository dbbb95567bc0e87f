//! Tells another error from a repeat of one. Ranks and retries repeat an error with other numbers in it.

use std::hash::{DefaultHasher, Hasher};

/// Only this much of a line counts, from its keyword on.
const COMPARED_BYTES: usize = 200;
const FAMILY_WORDS: usize = 3;
/// A longer number is a port, a process or a size, not a status.
const LONGEST_CODE: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) struct Wording {
    /// Of the first few plain words, so that one message with a thousand names in it is one family.
    pub family: u64,
    /// Of all the words, names and short codes.
    pub variant: u64,
}

impl Wording {
    /// Of every byte, in no family.
    pub fn exact(text: &[u8]) -> Self {
        let mut variant = DefaultHasher::new();
        variant.write(text);
        Self {
            family: 0,
            variant: variant.finish(),
        }
    }

    /// `keyword` is where the keyword starts in the line.
    pub fn of(line: &[u8], keyword: usize) -> Self {
        let word_start = line[..keyword].iter().rposition(u8::is_ascii_whitespace);
        let start = word_start.map_or(0, |space| space + 1);
        let text = &line[start..line.len().min(start + COMPARED_BYTES)];
        let (mut family, mut variant, mut plain_words) =
            (DefaultHasher::new(), DefaultHasher::new(), 0);
        for word in text
            .split(u8::is_ascii_whitespace)
            .filter(|word| !is_incidental(word))
        {
            variant.write(word);
            let is_plain = word
                .iter()
                .all(|byte| byte.is_ascii_alphabetic() || b".:,".contains(byte));
            if is_plain && plain_words < FAMILY_WORDS {
                family.write(word);
                plain_words += 1;
            }
        }
        Self {
            family: family.finish(),
            variant: variant.finish(),
        }
    }
}

/// An address, a time or a measure.
fn is_incidental(word: &[u8]) -> bool {
    let digits = word.iter().filter(|byte| byte.is_ascii_digit()).count();
    let letters = word
        .iter()
        .filter(|byte| byte.is_ascii_alphabetic())
        .count();
    let has_point = word
        .windows(3)
        .any(|three| matches!(three, [b'0'..=b'9', b'.', b'0'..=b'9']));
    word.is_empty()
        || digits > LONGEST_CODE && digits > letters
        || has_point && letters == 0
        || word.windows(2).any(|two| two == b"0x")
}

#[cfg(test)]
mod tests {
    use super::Wording;

    #[test]
    fn numbers_that_mean_something_make_a_variant() {
        let of = |line: &str| Wording::of(line.as_bytes(), 0);
        assert_eq!(
            of("lost peer [192.0.2.7]:4410 at 0x7fa after 1.5 s"),
            of("lost peer [192.0.2.9]:52 at 0xbeef after 2.25 s")
        );
        for (one, other) in [
            ("refused 'compute_35'", "refused 'compute_120'"),
            ("exit code 1", "exit code 137"),
        ] {
            assert_eq!(of(one).family, of(other).family);
            assert_ne!(of(one).variant, of(other).variant);
        }
        assert_ne!(of("KeyError: 'a'").family, of("OSError: 'a'").family);
    }
}
