//! Bytes to UTF-8. A byte order mark decides for the whole file. Without one, a log has no one
//! encoding: Python writes UTF-8 into the same stream as a compiler that writes GBK. So the lines
//! that are valid UTF-8 stay as they are, and chardetng chooses an encoding for the others.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

/// Text is decoded in pieces of at most this size, cut at the same places however it is fed.
const PIECE_BYTES: usize = 1 << 16;
/// The detector is slow, and needs no more than this of a piece.
const SAMPLE_BYTES: usize = 2048;

pub(super) struct Decoder {
    utf16: Option<encoding_rs::Decoder>,
    /// What is left of a UTF-8 byte order mark.
    to_skip: usize,
    pending: Vec<u8>,
}

impl Decoder {
    /// `None` if a file that starts like this is not text.
    pub fn for_start(start: &[u8]) -> Option<Self> {
        let (encoding, mark_length) = Encoding::for_bom(start).unwrap_or((UTF_8, 0));
        let is_utf16 = encoding != UTF_8;
        let is_binary = match is_utf16 {
            true => looks_binary(encoding.decode(start).0.as_bytes()),
            false => looks_binary(start),
        };
        (!is_binary).then(|| Self {
            utf16: is_utf16.then(|| encoding.new_decoder_without_bom_handling()),
            to_skip: mark_length,
            pending: Vec::new(),
        })
    }

    /// Each piece that `out` gets ends a line, unless the line is longer than a piece.
    pub fn feed(&mut self, bytes: &[u8], out: &mut dyn FnMut(&str)) {
        let (mark, bytes) = bytes.split_at(self.to_skip.min(bytes.len()));
        self.to_skip -= mark.len();
        for part in bytes.chunks(PIECE_BYTES) {
            match &mut self.utf16 {
                Some(decoder) => {
                    let room = decoder.max_utf8_buffer_length(part.len());
                    let mut text = String::with_capacity(room.unwrap_or_default());
                    let _ = decoder.decode_to_string(part, &mut text, false);
                    self.gather(text.as_bytes());
                }
                None => self.gather(part),
            }
            while self.pending.len() >= PIECE_BYTES {
                let end = piece_end(&self.pending[..PIECE_BYTES]);
                decode(&self.pending[..end], out);
                self.pending.drain(..end);
            }
        }
    }

    pub fn finish(self, out: &mut dyn FnMut(&str)) {
        decode(&self.pending, out);
    }

    /// NULs are no text. Without them, the ASCII in UTF-16 that has no mark is read too.
    fn gather(&mut self, bytes: &[u8]) {
        if memchr::memchr(0, bytes).is_none() {
            self.pending.extend_from_slice(bytes);
        } else {
            self.pending.extend(bytes.iter().filter(|&&byte| byte != 0));
        }
    }
}

/// Ends a piece after a line if it can, else after a word, else before a character of UTF-8.
fn piece_end(bytes: &[u8]) -> usize {
    let after = |byte| memchr::memrchr(byte, bytes).map(|at| at + 1);
    let before_character = || {
        let mut last = bytes.len() - 4..bytes.len();
        last.rfind(|&at| bytes[at] & 0xc0 != 0x80)
    };
    (after(b'\n').or_else(|| after(b'\r')))
        .or_else(|| after(b' '))
        .or_else(before_character)
        .unwrap_or(bytes.len())
}

fn decode(piece: &[u8], out: &mut dyn FnMut(&str)) {
    if let Some(text) = UTF_8.decode_without_bom_handling_and_without_replacement(piece) {
        return out(&text);
    }
    let lines = || piece.split_inclusive(|byte| matches!(byte, b'\n' | b'\r'));
    // The last line of a file may be cut off within a character.
    let is_utf8 = |line: &[u8]| {
        str::from_utf8(line)
            .err()
            .and_then(|e| e.error_len())
            .is_none()
    };
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let mut sampled = 0;
    for line in lines().filter(|line| !is_utf8(line)) {
        detector.feed(line, false);
        sampled += line.len();
        if sampled > SAMPLE_BYTES {
            break;
        }
    }
    let other = detector.guess(None, Utf8Detection::Deny);
    let decoded = lines().map(|line| {
        let encoding = if is_utf8(line) { UTF_8 } else { other };
        encoding.decode_without_bom_handling(line).0
    });
    out(&decoded.collect::<String>());
}

/// Long runs of NUL are no sign: a log that was truncated while open starts with them.
fn looks_binary(start: &[u8]) -> bool {
    let is_odd_control = |byte: &&u8| matches!(**byte, 1..=6 | 0x0e..=0x1a | 0x1c..=0x1f);
    let not_nul = start.iter().filter(|&&byte| byte != 0).count();
    start.iter().filter(is_odd_control).count() * 25 > not_nul
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(bytes: &[u8], step: usize) -> Vec<String> {
        let (mut decoder, mut pieces) = (Decoder::for_start(&bytes[..8]).unwrap(), Vec::new());
        let mut keep = |piece: &str| pieces.push(piece.to_owned());
        bytes.chunks(step).for_each(|c| decoder.feed(c, &mut keep));
        decoder.finish(&mut keep);
        pieces
    }

    #[test]
    fn text_is_the_same_in_chunks_of_any_size() {
        let (unbroken, chinese) = (
            "a\u{1f4a5}界".repeat(9000),
            "错误: 找不到文件\n".repeat(4000),
        );
        let marked = format!("\u{feff}{unbroken}");
        let utf16 = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let mixed = ["✓ é\n".as_bytes(), &encoding_rs::GBK.encode(&chinese).0].concat();
        for (bytes, text) in [
            (marked.into_bytes(), &unbroken),
            (utf16, &unbroken),
            (mixed, &format!("✓ é\n{chinese}")),
        ] {
            let whole = pieces(&bytes, usize::MAX);
            assert!(whole.len() > 1 && whole.concat() == *text);
            for step in [1, 7, 4096] {
                assert!(pieces(&bytes, step) == whole, "{step}");
            }
        }
    }

    #[test]
    fn utf8_that_is_cut_off_stays_utf8() {
        let text = "‘tile’ 40%|██".as_bytes();
        assert_eq!(
            pieces(&text[..text.len() - 1], 99),
            ["‘tile’ 40%|█\u{fffd}"]
        );
    }
}
