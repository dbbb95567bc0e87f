//! One decoded log in the worker's memory, for the viewer to page through and search.

use aho_corasick::AhoCorasick;
use gputriage_core::displayable;
use memchr::{memchr, memchr_iter};

use crate::protocol::{Line, LogInfo, Matches};

/// Reaching a line scans at most about this many bytes.
const CHECKPOINT_BYTES: usize = 16 * 1024;
/// How many bytes of a long line are shown.
const LINE_BYTES: usize = 1000;
/// How many of them stand before a search's match.
const LEAD_BYTES: usize = 40;
const MOST_MATCHES: usize = 10_000;

#[derive(Debug)]
pub struct LogText {
    name: String,
    text: String,
    /// The number and offset of some lines, ascending.
    checkpoints: Vec<(u64, usize)>,
    line_feeds: u64,
    cut: bool,
}

impl LogText {
    pub fn new(name: &str, expected_bytes: usize) -> Self {
        let mut text = String::new();
        // Only a hint: `push` notices when memory runs out.
        let _ = text.try_reserve_exact(expected_bytes);
        Self {
            name: name.to_owned(),
            text,
            checkpoints: vec![(1, 0)],
            line_feeds: 0,
            cut: false,
        }
    }

    /// Appends text and takes its size from `bytes_left`. Once text does not fit, the log ends there.
    pub fn push(&mut self, text: &str, bytes_left: &mut usize) {
        self.cut =
            self.cut || text.len() > *bytes_left || self.text.try_reserve(text.len()).is_err();
        if self.cut {
            return;
        }
        *bytes_left -= text.len();
        let mut due = self.checkpoints.last().map_or(0, |&(_, offset)| offset) + CHECKPOINT_BYTES;
        for feed in memchr_iter(b'\n', text.as_bytes()) {
            self.line_feeds += 1;
            let start = self.text.len() + feed + 1;
            if start >= due {
                self.checkpoints.push((self.line_feeds + 1, start));
                due = start + CHECKPOINT_BYTES;
            }
        }
        self.text.push_str(text);
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn info(&self) -> LogInfo {
        let unterminated = !self.text.is_empty() && !self.text.ends_with('\n');
        LogInfo {
            name: self.name.clone(),
            lines: self.line_feeds + u64::from(unterminated),
            cut: self.cut,
        }
    }

    /// These lines, fit for display. A long one is cut so that the needle shows.
    pub fn lines(&self, numbers: &[u64], needle: &str) -> Vec<Line> {
        let finder = finder(needle);
        let shown = |&number: &u64| {
            let line = self.raw_line(number)?.trim_end_matches('\r');
            let start = window_start(line, finder.as_ref());
            let end = line.floor_char_boundary(start + LINE_BYTES);
            let ellipsis = |cut: bool| if cut { "…" } else { "" };
            let text = displayable(&line[start..end]);
            Some(Line {
                number,
                text: [ellipsis(start > 0), &text, ellipsis(end < line.len())].concat(),
                cut: line.len() > LINE_BYTES,
            })
        };
        numbers.iter().filter_map(shown).collect()
    }

    fn raw_line(&self, number: u64) -> Option<&str> {
        let after = self
            .checkpoints
            .partition_point(|&(line, _)| line <= number);
        let (first, mut start) = *self.checkpoints.get(after.checked_sub(1)?)?;
        let bytes = self.text.as_bytes();
        for _ in first..number {
            start += memchr(b'\n', &bytes[start..])? + 1;
        }
        let length = memchr(b'\n', &bytes[start..]).unwrap_or(bytes.len() - start);
        Some(&self.text[start..start + length])
    }

    /// The lines that hold the needle, in any ASCII case.
    pub fn find(&self, needle: &str) -> Matches {
        let mut matches = Matches::default();
        let Some(finder) = finder(needle) else {
            return matches;
        };
        let (mut line, mut rest) = (1, self.text.as_bytes());
        while let Some(found) = finder.find(rest) {
            if matches.lines.len() == MOST_MATCHES {
                matches.more = true;
                break;
            }
            let (before, after) = rest.split_at(found.start());
            line += memchr_iter(b'\n', before).count() as u64;
            matches.lines.push(line);
            let Some(feed) = memchr(b'\n', after) else {
                break;
            };
            (line, rest) = (line + 1, &after[feed + 1..]);
        }
        matches
    }
}

fn finder(needle: &str) -> Option<AhoCorasick> {
    if needle.is_empty() {
        return None;
    }
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .build([needle])
        .ok()
}

/// Where to start showing a line: at the match, or else at the end of a progress bar, as a terminal would.
fn window_start(line: &str, finder: Option<&AhoCorasick>) -> usize {
    if line.len() <= LINE_BYTES {
        return 0;
    }
    let start = match finder.and_then(|finder| finder.find(line)) {
        Some(found) => found.start().saturating_sub(LEAD_BYTES),
        None => memchr::memrchr(b'\r', line.as_bytes()).map_or(0, |last| last + 1),
    };
    line.floor_char_boundary(start)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn log(text: &str) -> LogText {
        let (mut log, mut bytes_left, mut rest) = (LogText::new("a.log", 0), usize::MAX, text);
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(rest.ceil_char_boundary(777));
            log.push(piece, &mut bytes_left);
            rest = after;
        }
        log
    }

    #[test]
    fn every_line_is_reached_by_its_number() {
        let expected: Vec<_> = (1..=9000).map(|n| format!("step {n} é")).collect();
        let log = log(&expected.join("\r\n"));
        assert_eq!(log.info().lines, 9000);
        let numbers: Vec<_> = (0..=9002).collect();
        let texts: Vec<_> = log
            .lines(&numbers, "")
            .into_iter()
            .map(|line| line.text)
            .collect();
        assert_eq!(texts, expected);
    }

    #[test]
    fn search_lists_each_line_once_in_any_case() {
        assert_eq!(
            log("ok\nError error\n\nan ERROR").find("error").lines,
            [2, 4]
        );
        let many = log(&"x\n".repeat(MOST_MATCHES + 1)).find("x");
        assert_eq!((many.lines.len(), many.more), (MOST_MATCHES, true));
    }

    #[test]
    fn a_long_line_is_cut_around_the_match() {
        let log = log(&format!("{0}NCCL{0}", "界".repeat(5000)));
        let line = &log.lines(&[1], "nccl")[0];
        assert!(line.cut && line.text.starts_with('…') && line.text.ends_with('…'));
        assert!(line.text.contains("界NCCL界") && line.text.len() < 1100);
    }

    #[test]
    fn a_long_progress_bar_shows_its_last_state() {
        let log = log(&format!(
            "{}\x1b[1;31m99%\x1b[0m done\r\n",
            "1%\r".repeat(900)
        ));
        assert_eq!(log.lines(&[1], "")[0].text, "…99% done");
    }

    #[test]
    fn a_log_without_room_ends_early_and_says_so() {
        let (mut log, mut bytes_left) = (LogText::new("a.log", 0), 6);
        for piece in ["one\n", "two\n", "3\n"] {
            log.push(piece, &mut bytes_left);
        }
        assert_eq!((log.info().lines, log.info().cut), (1, true));
    }
}
