//! A file's bytes in, UTF-8 text out: archives, notebooks and encodings end here.

mod decode;
pub(crate) mod embedded_reports;
mod json_text;
pub(crate) mod lines;
mod notebook;
pub(crate) mod pasted_report;

use std::io::{Cursor, Read, Write};

use flate2::write::MultiGzDecoder;

use decode::Decoder;

/// The most that a zip archive or a notebook may hold, since neither can be read as a stream.
pub const MAX_BUFFERED_BYTES: usize = 256 << 20;
/// The most that one archive may unpack to, nested archives included.
pub const MAX_UNPACKED_BYTES: u64 = 8 << 30;
pub const MAX_ARCHIVE_MEMBERS: usize = 10_000;
/// How many archives may lie inside one another.
pub const MAX_NESTING: usize = 3;

/// Enough of a file's start to tell its format and encoding.
const SNIFF_BYTES: usize = 4096;
/// Deflate expands at most about a thousandfold, so this bounds one step's output.
const INFLATE_STEP: usize = 4096;

/// Receives each text that a file holds: one for a log, several for an archive.
pub trait Sink {
    fn begin(&mut self, name: &str);
    fn text(&mut self, text: &str);
    fn end(&mut self);
    /// A limit of its own that the texts so far have passed. The archive is then refused.
    fn passed_limit(&self) -> Option<String> {
        None
    }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}: {problem}", crate::model::printable(.file))]
pub struct InputError {
    pub file: String,
    pub problem: Problem,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    #[error("it is empty; give the output of the command that failed")]
    Empty,
    #[error("it is binary data, not a log; give text, a notebook, a .gz or a .zip")]
    Binary,
    #[error("the archive holds no text file")]
    NoTextInArchive,
    #[error("it is not a readable {format}: {reason}")]
    Damaged {
        format: &'static str,
        reason: String,
    },
    #[error("it is over the limit of {0}")]
    TooLarge(String),
    #[error(transparent)]
    Report(crate::model::report::ReportError),
}

/// Unpacks and decodes one file.
pub struct Unpacker {
    file: File,
    budget: Budget,
}

impl Unpacker {
    pub fn new(name: &str) -> Self {
        Self {
            file: File::new(name.to_owned(), 0),
            budget: Budget::default(),
        }
    }

    pub fn feed(&mut self, bytes: &[u8], sink: &mut dyn Sink) -> Result<(), InputError> {
        self.file.feed(bytes, sink, &mut self.budget)
    }

    pub fn finish(mut self, sink: &mut dyn Sink) -> Result<(), InputError> {
        self.file.finish(sink, &mut self.budget)
    }
}

/// What an archive has used of its limits.
#[derive(Default)]
struct Budget {
    bytes: u64,
    members: usize,
}

struct File {
    name: String,
    depth: usize,
    format: Format,
}

enum Format {
    Unknown(Vec<u8>),
    /// With whether it has had anything but white space.
    Text(Decoder, bool),
    Gzip(Box<MultiGzDecoder<Vec<u8>>>, Box<File>),
    Zip(Vec<u8>),
    Notebook(Vec<u8>),
}

impl File {
    fn new(name: String, depth: usize) -> Self {
        let format = Format::Unknown(Vec::new());
        Self {
            name,
            depth,
            format,
        }
    }

    fn feed(
        &mut self,
        bytes: &[u8],
        sink: &mut dyn Sink,
        budget: &mut Budget,
    ) -> Result<(), InputError> {
        match &mut self.format {
            Format::Unknown(start) => {
                let (head, rest) = bytes.split_at(bytes.len().min(SNIFF_BYTES - start.len()));
                start.extend_from_slice(head);
                if start.len() == SNIFF_BYTES {
                    self.identify(sink, budget)?;
                    self.feed(rest, sink, budget)?;
                }
            }
            Format::Text(decoder, had_text) => decoder.feed(bytes, &mut |text| {
                *had_text = *had_text || !text.trim_start().is_empty();
                sink.text(text);
            }),
            Format::Gzip(inflater, inner) => {
                for step in bytes.chunks(INFLATE_STEP) {
                    let written = inflater.write_all(step);
                    written.map_err(|error| damaged(&self.name, "gzip file", &error))?;
                    inner.feed_unpacked(&std::mem::take(inflater.get_mut()), sink, budget)?;
                }
            }
            Format::Zip(whole) | Format::Notebook(whole) => {
                if whole.len() + bytes.len() > MAX_BUFFERED_BYTES {
                    let megabytes = MAX_BUFFERED_BYTES >> 20;
                    let limit = format!("{megabytes} MiB for a zip archive or a notebook");
                    return Err(self.fail(Problem::TooLarge(limit)));
                }
                whole.extend_from_slice(bytes);
            }
        }
        Ok(())
    }

    fn feed_unpacked(
        &mut self,
        bytes: &[u8],
        sink: &mut dyn Sink,
        budget: &mut Budget,
    ) -> Result<(), InputError> {
        budget.bytes += bytes.len() as u64;
        if budget.bytes > MAX_UNPACKED_BYTES {
            return Err(unpacks_too_large(&self.name));
        }
        self.feed(bytes, sink, budget)
    }

    fn identify(&mut self, sink: &mut dyn Sink, budget: &mut Budget) -> Result<(), InputError> {
        let Format::Unknown(start) = &mut self.format else {
            return Ok(());
        };
        let start = std::mem::take(start);
        let is_gzip = start.starts_with(&[0x1f, 0x8b]);
        let is_zip = start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06");
        if (is_gzip || is_zip) && self.depth == MAX_NESTING {
            let limit = format!("{MAX_NESTING} archives inside one another");
            return Err(self.fail(Problem::TooLarge(limit)));
        }
        self.format = if is_gzip {
            let inner = File::new(self.name.clone(), self.depth + 1);
            Format::Gzip(Box::new(MultiGzDecoder::new(Vec::new())), Box::new(inner))
        } else if is_zip {
            Format::Zip(Vec::new())
        } else if notebook::starts_like_one(&start) {
            Format::Notebook(Vec::new())
        } else {
            let decoder = Decoder::for_start(&start).ok_or_else(|| self.fail(Problem::Binary))?;
            sink.begin(&self.name);
            Format::Text(decoder, false)
        };
        self.feed(&start, sink, budget)
    }

    fn finish(&mut self, sink: &mut dyn Sink, budget: &mut Budget) -> Result<(), InputError> {
        self.identify(sink, budget)?;
        match std::mem::replace(&mut self.format, Format::Unknown(Vec::new())) {
            Format::Unknown(_) => Ok(()),
            Format::Text(decoder, mut had_text) => {
                decoder.finish(&mut |text| {
                    had_text = had_text || !text.trim_start().is_empty();
                    sink.text(text);
                });
                sink.end();
                had_text.then_some(()).ok_or(self.fail(Problem::Empty))
            }
            Format::Gzip(mut inflater, mut inner) => {
                let finished = inflater.try_finish();
                finished.map_err(|error| damaged(&self.name, "gzip file", &error))?;
                inner.feed_unpacked(inflater.get_ref(), sink, budget)?;
                inner.finish(sink, budget)
            }
            Format::Zip(whole) => self.unzip(&whole, sink, budget),
            Format::Notebook(whole) => {
                let outputs = notebook::outputs(&whole)
                    .map_err(|error| damaged(&self.name, "notebook", &error))?;
                if outputs.trim().is_empty() {
                    return Err(self.fail(Problem::Empty));
                }
                sink.begin(&self.name);
                sink.text(&outputs);
                sink.end();
                Ok(())
            }
        }
    }

    fn unzip(
        &self,
        whole: &[u8],
        sink: &mut dyn Sink,
        budget: &mut Budget,
    ) -> Result<(), InputError> {
        let broken = |error: &dyn std::error::Error| damaged(&self.name, "zip archive", error);
        // Opening an archive builds a table of its members, several times the size of their entries.
        let entries = memchr::memmem::find_iter(whole, b"PK\x01\x02").count();
        if budget.members + entries > MAX_ARCHIVE_MEMBERS {
            let limit = format!("{MAX_ARCHIVE_MEMBERS} files in an archive");
            return Err(self.fail(Problem::TooLarge(limit)));
        }
        let mut archive = zip::ZipArchive::new(Cursor::new(whole)).map_err(|e| broken(&e))?;
        budget.members += archive.len();
        if archive.decompressed_size() > Some(MAX_UNPACKED_BYTES.into()) {
            return Err(unpacks_too_large(&self.name));
        }
        let mut any_text = false;
        let mut step = vec![0; 1 << 16];
        for index in 0..archive.len() {
            let mut member = archive.by_index(index).map_err(|e| broken(&e))?;
            let name = String::from_utf8_lossy(member.name_raw());
            let mut file = File::new(format!("{}/{name}", self.name), self.depth + 1);
            let outcome = loop {
                let fed = match member.read(&mut step).map_err(|e| broken(&e))? {
                    0 => break file.finish(sink, budget),
                    count => file.feed_unpacked(&step[..count], sink, budget),
                };
                if fed.is_err() {
                    break fed;
                }
            };
            match outcome {
                Ok(()) => any_text = true,
                // A job's folder holds checkpoints and empty files beside its logs.
                Err(InputError {
                    problem: Problem::Empty | Problem::Binary | Problem::NoTextInArchive,
                    ..
                }) => {}
                Err(error) => return Err(error),
            }
            if let Some(limit) = sink.passed_limit() {
                return Err(self.fail(Problem::TooLarge(limit)));
            }
        }
        any_text
            .then_some(())
            .ok_or(self.fail(Problem::NoTextInArchive))
    }

    fn fail(&self, problem: Problem) -> InputError {
        let file = self.name.clone();
        InputError { file, problem }
    }
}

fn damaged(file: &str, format: &'static str, error: &dyn std::error::Error) -> InputError {
    let reason = crate::model::printable(&error.to_string());
    InputError {
        file: file.to_owned(),
        problem: Problem::Damaged { format, reason },
    }
}

fn unpacks_too_large(file: &str) -> InputError {
    InputError {
        file: file.to_owned(),
        problem: Problem::TooLarge(format!("{} GiB unpacked", MAX_UNPACKED_BYTES >> 30)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Discard;

    impl Sink for Discard {
        fn begin(&mut self, _: &str) {}
        fn text(&mut self, _: &str) {}
        fn end(&mut self) {}
    }

    /// The budget starts nearly spent, since unpacking 8 GiB takes minutes.
    #[test]
    fn a_gzip_file_may_unpack_to_the_limit_and_no_further() {
        let text = "a line\n".repeat(10_000);
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        gzip.write_all(text.as_bytes()).unwrap();
        let gzip = gzip.finish().unwrap();
        let unpack = |room: usize| {
            let mut unpacker = Unpacker::new("log.gz");
            unpacker.budget.bytes = MAX_UNPACKED_BYTES - room as u64;
            unpacker.feed(&gzip, &mut Discard)?;
            unpacker.finish(&mut Discard)
        };
        assert_eq!(unpack(text.len()), Ok(()));
        let refusal = unpack(text.len() - 1).unwrap_err().to_string();
        assert_eq!(refusal, "log.gz: it is over the limit of 8 GiB unpacked");
    }
}
