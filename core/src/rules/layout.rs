//! What the rules say about the shape of a line, as opposed to its message.

use std::ops::Range;
use std::sync::OnceLock;

use super::marker_format::{Form, LinePattern, Markers};
use super::regex::{Regex, Searcher, plain_syntax};

/// How a line presents the text in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tone {
    Plain,
    Warning,
    Error,
    /// Source code that a traceback or a compiler quotes.
    Source,
    /// A person's sentence.
    Sentence,
    /// A person's wish, denial or memory: what it names did not happen.
    Mention,
}

/// The parts of an error that come from its frames and its form, not from an `error_part` pattern.
const STRUCTURAL_PARTS: [&str; 11] = [
    "form",
    "line",
    "rank",
    "uncaught",
    "in_script",
    "file",
    "function",
    "source",
    "package",
    "caller",
    "packages",
];

#[derive(Default)]
pub(crate) struct Layout {
    prefixes: AnyOf,
    line_starts: AnyOf,
    warning_heads: AnyOf,
    error_heads: AnyOf,
    source_heads: AnyOf,
    mention_heads: AnyOf,
    pub sentence_heads: AnyOf,
    pub titles: AnyOf,
    pub failed_records: AnyOf,
    pub other_programs: AnyOf,
    pub routine_records: AnyOf,
    pub traceback_heads: AnyOf,
    pub chains: AnyOf,
    pub message_heads: EachOf,
    pub assumed_classes: Vec<String>,
    pub raising_lines: AnyOf,
    pub running_lines: AnyOf,
    pub outermost_frames: AnyOf,
    pub inner_frames: AnyOf,
    pub lookup_frames: AnyOf,
    pub exceptions: AnyOf,
    pub frames: EachOf,
    pub packages: EachOf,
    pub ranks: EachOf,
    pub error_parts: EachOf,
    pub job_parts: EachOf,
    pub job_ids: EachOf,
    pub job_outputs: EachOf,
    pub job_attachments: AnyOf,
    forms: Vec<(Form, AnyOf)>,
    pub json_fields: Vec<String>,
}

/// Patterns from all rule files, joined into one expression on first use.
#[derive(Default)]
pub(crate) struct AnyOf {
    patterns: Vec<String>,
    compiled: OnceLock<Option<Regex>>,
}

/// Patterns with named groups, each compiled on first use.
#[derive(Default)]
pub(crate) struct EachOf {
    each: Vec<AnyOf>,
    /// All of them at once, without the names, which may not repeat in one expression.
    any: AnyOf,
}

/// Cuts off what launchers and log collectors put before a line.
pub(crate) struct Prefixes<'r>(Option<Searcher<'r>>);

impl AnyOf {
    fn of(pattern: &str) -> Self {
        Self {
            patterns: vec![pattern.to_owned()],
            ..Self::default()
        }
    }

    pub fn is_in(&self, line: &[u8]) -> bool {
        self.earliest_end(line).is_some()
    }

    pub fn earliest_end(&self, line: &[u8]) -> Option<usize> {
        self.searcher("")?.earliest_end(line)
    }

    fn first_match(&self, line: &[u8]) -> Option<Range<usize>> {
        self.searcher("")?.matches(line, 0..line.len()).next()
    }

    fn has_group(&self, name: &str) -> bool {
        let opening = format!("<{name}>");
        self.patterns
            .iter()
            .any(|pattern| pattern.contains(&opening))
    }

    fn extend(&mut self, patterns: &[LinePattern]) {
        let groups = patterns.iter().map(|line| format!("(?:{})", line.pattern));
        self.patterns.extend(groups);
    }

    fn searcher(&self, repetition: &str) -> Option<Searcher<'_>> {
        let compile = || {
            self.patterns.first()?;
            let any = format!("(?:{}){repetition}", self.patterns.join("|"));
            Regex::new(&any, plain_syntax()).ok()
        };
        Some(self.compiled.get_or_init(compile).as_ref()?.searcher())
    }
}

impl EachOf {
    fn extend(&mut self, patterns: &[LinePattern]) {
        for LinePattern { pattern, .. } in patterns {
            self.each.push(AnyOf::of(pattern));
            let mut parts = pattern.split("(?<");
            let first = parts.next().unwrap_or_default().to_owned();
            let unnamed = parts.fold(first, |text, part| {
                text + "(?:" + part.split_once('>').map_or(part, |(_, rest)| rest)
            });
            self.any.patterns.push(format!("(?:{unnamed})"));
        }
    }

    pub fn is_in(&self, line: &[u8]) -> bool {
        self.any.is_in(line)
    }

    /// Where the first match ends.
    pub fn end_in(&self, line: &[u8]) -> Option<usize> {
        Some(self.any.first_match(line)?.end)
    }

    /// Of the first pattern that matches, the group `cut`, or else the whole match.
    pub fn first_cut(&self, text: &[u8]) -> Option<Range<usize>> {
        self.each.iter().find_map(|one| {
            let found = one.first_match(text)?;
            let mut groups = one.searcher("")?.groups(text, found.clone()).into_iter();
            Some(
                groups
                    .find(|(name, _)| *name == "cut")
                    .map_or(found, |(_, cut)| cut),
            )
        })
    }

    /// Where the group of this name starts, in every match of every pattern.
    pub fn group_starts(&self, name: &str, text: &[u8]) -> Vec<usize> {
        let mut starts = Vec::new();
        if !self.is_in(text) {
            return starts;
        }
        for one in &self.each {
            let matches = one.searcher("").map(|it| it.matches(text, 0..text.len()));
            for found in Vec::from_iter(matches.into_iter().flatten()) {
                let groups = one.searcher("").map(|it| it.groups(text, found));
                let named = groups.into_iter().flatten().find(|(own, _)| *own == name);
                starts.extend(named.map(|(_, span)| span.start));
            }
        }
        starts
    }

    /// The first group of this name that any pattern finds.
    pub fn group<'a>(&self, name: &str, line: &'a [u8]) -> Option<&'a [u8]> {
        (self.each.iter().filter(|one| one.has_group(name))).find_map(|one| {
            let found = one.first_match(line)?;
            let groups = one.searcher("")?.groups(line, found);
            Some(&line[groups.into_iter().find(|(own, _)| *own == name)?.1])
        })
    }
}

impl Prefixes<'_> {
    pub fn cut<'a>(&mut self, line: &'a [u8]) -> &'a [u8] {
        let end = self.0.as_mut().and_then(|run| run.end_from(line, 0));
        &line[end.unwrap_or(0)..]
    }
}

impl Layout {
    pub(super) fn extend(&mut self, markers: &Markers) {
        self.prefixes.extend(&markers.prefix);
        self.line_starts.extend(&markers.line_start);
        self.warning_heads.extend(&markers.warning_head);
        self.error_heads.extend(&markers.error_head);
        self.source_heads.extend(&markers.source_head);
        self.sentence_heads.extend(&markers.sentence_head);
        self.mention_heads.extend(&markers.mention_head);
        self.failed_records.extend(&markers.failed_record);
        self.titles.extend(&markers.title);
        self.other_programs.extend(&markers.other_program);
        self.routine_records.extend(&markers.routine_record);
        self.traceback_heads.extend(&markers.traceback_head);
        self.chains.extend(&markers.chain);
        self.message_heads.extend(&markers.message_head);
        self.raising_lines.extend(&markers.raising_line);
        self.running_lines.extend(&markers.running_line);
        self.outermost_frames.extend(&markers.outermost_frame);
        self.inner_frames.extend(&markers.inner_frame);
        self.lookup_frames.extend(&markers.lookup_frame);
        self.exceptions.extend(&markers.exception);
        self.frames.extend(&markers.frame);
        self.packages.extend(&markers.package);
        self.ranks.extend(&markers.rank);
        self.error_parts.extend(&markers.error_part);
        self.job_parts.extend(&markers.job_part);
        self.job_ids.extend(&markers.job_id);
        self.job_outputs.extend(&markers.job_output);
        self.job_attachments.extend(&markers.job_attachment);
        let forms = markers.error_form.iter();
        (self.forms).extend(forms.map(|one| (one.form, AnyOf::of(&one.pattern))));
        (self.assumed_classes).extend_from_slice(&markers.assumed_classes);
        self.json_fields.extend_from_slice(&markers.json_fields);
    }

    pub(super) fn compile_common_patterns(&self) {
        self.prefixes();
        for any in [
            &self.warning_heads,
            &self.error_heads,
            &self.source_heads,
            &self.sentence_heads,
            &self.exceptions,
            &self.traceback_heads,
            &self.frames.any,
        ] {
            any.searcher("");
        }
    }

    /// Whether the name is `error.` and a part that an error can have.
    pub fn names_an_error_part(&self, name: &str) -> bool {
        name.strip_prefix("error.").is_some_and(|part| {
            STRUCTURAL_PARTS.contains(&part)
                || self.error_parts.each.iter().any(|one| one.has_group(part))
        })
    }

    /// The rank in a line's prefix, unless that may number only one node's ranks, or the nodes.
    pub fn rank_in_job(&self, prefix: &[u8]) -> Option<u32> {
        prefix.first()?;
        let digits = self.ranks.group("rank_in_job", prefix)?;
        str::from_utf8(digits).ok()?.parse().ok()
    }

    /// The form of an error that has no frames above it.
    pub fn form(&self, line: &[u8]) -> Form {
        let fitting = self.forms.iter().find(|(_, pattern)| pattern.is_in(line));
        fitting.map_or(Form::Message, |(form, _)| *form)
    }

    /// Whether these words, at the start of a person's line, say that the rest did not happen.
    pub fn only_mentions(&self, head: &[u8]) -> bool {
        self.mention_heads.is_in(head)
    }

    /// Only one may be held at a time.
    pub fn prefixes(&self) -> Prefixes<'_> {
        Prefixes(self.prefixes.searcher("+"))
    }

    pub fn starts_a_line(&self, text: &[u8]) -> bool {
        let starts = self.line_starts.searcher("");
        starts.is_some_and(|mut starts| starts.end_from(text, 0).is_some())
    }

    /// The spaces in a run-together line that were line breaks.
    pub fn lost_breaks(&self, line: &[u8]) -> Vec<usize> {
        let (mut breaks, mut from) = (Vec::new(), 0);
        let Some(mut starts) = self.line_starts.searcher("") else {
            return breaks;
        };
        for space in memchr::memchr_iter(b' ', line) {
            if space >= from
                && let Some(end) = starts.end_from(line, space + 1)
            {
                breaks.push(space);
                // A start may end in the space that precedes the next one.
                from = end - 1;
            }
        }
        breaks
    }

    /// The first head decides: a warning may quote an error, and an error a warning.
    pub fn tone(&self, head: &[u8]) -> Tone {
        [
            (&self.source_heads, Tone::Source),
            (&self.warning_heads, Tone::Warning),
            (&self.error_heads, Tone::Error),
            (&self.sentence_heads, Tone::Sentence),
        ]
        .into_iter()
        .filter_map(|(heads, tone)| Some((heads.earliest_end(head)?, tone)))
        .min_by_key(|(end, _)| *end)
        .map_or(Tone::Plain, |(_, tone)| tone)
    }
}
