//! gzip, xz and zstd, as streams.

use std::io::Write;

use flate2::write::GzDecoder;
use lzma_rust2::{Action, Status, XzStream};
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use crate::input::file::{File, Reading, damaged, fault};
use crate::input::{InputError, MAX_BUFFERED_BYTES, Problem};

/// Decoders get steps of this size, so what precedes damage is the same however the bytes are fed.
/// Deflate expands at most about a thousandfold, so this also bounds one step's output.
const STEP: usize = 4096;
/// A block of zstd is decoded only whole. This is its largest size, and room for its header and a checksum.
const ZSTD_BLOCK_BYTES: usize = (128 << 10) + 64;
/// An empty last block, and a checksum if one is wanted.
const ZSTD_END: [u8; 7] = [1, 0, 0, 0, 0, 0, 0];

#[derive(Clone, Copy)]
pub(in crate::input) enum Compression {
    Gzip,
    Xz,
    Zstd,
}

pub(in crate::input) struct Decompressor {
    format: &'static str,
    decoder: Box<dyn Decode>,
    pending: Vec<u8>,
    /// `None` after a failure.
    inner: Option<File>,
}

enum Stop {
    CutOff,
    Damaged(String),
    /// The file inside has failed.
    Inner(InputError),
}

type Output<'a> = &'a mut dyn FnMut(&[u8]) -> Result<(), Stop>;

trait Decode {
    fn decode(&mut self, step: &[u8], is_last: bool, out: Output) -> Result<(), Stop>;
}

fn damage(error: impl ToString) -> Stop {
    Stop::Damaged(error.to_string())
}

impl Decompressor {
    pub fn new(compression: Compression, inner: File) -> Self {
        let kilobytes = (MAX_BUFFERED_BYTES >> 10) as u32;
        let (format, decoder): (_, Box<dyn Decode>) = match compression {
            Compression::Gzip => ("gzip file", Box::new(Gzip(None))),
            Compression::Xz => (
                "xz file",
                Box::new(XzStream::new_mem_limit(true, kilobytes)),
            ),
            Compression::Zstd => ("zstd file", Box::new(Zstd::default())),
        };
        Self {
            format,
            decoder,
            pending: Vec::new(),
            inner: Some(inner),
        }
    }

    pub fn feed(&mut self, mut bytes: &[u8], reading: &mut Reading) -> Result<(), InputError> {
        while self.pending.len() + bytes.len() >= STEP {
            let head;
            (head, bytes) = bytes.split_at(STEP - self.pending.len());
            self.pending.extend_from_slice(head);
            self.step(false, reading)?;
        }
        self.pending.extend_from_slice(bytes);
        Ok(())
    }

    pub fn finish(mut self, reading: &mut Reading) -> Result<(), InputError> {
        self.step(true, reading)?;
        self.inner.map_or(Ok(()), |inner| inner.finish(reading))
    }

    fn step(&mut self, is_last: bool, reading: &mut Reading) -> Result<(), InputError> {
        let Some(mut inner) = self.inner.take() else {
            return Ok(());
        };
        let mut out = |bytes: &[u8]| inner.feed_unpacked(bytes, reading).map_err(Stop::Inner);
        let decoded = self.decoder.decode(&self.pending, is_last, &mut out);
        self.pending.clear();
        let error = match decoded {
            Ok(()) => {
                self.inner = Some(inner);
                return Ok(());
            }
            Err(Stop::Inner(error)) => return Err(error),
            Err(Stop::CutOff) => fault(inner.name(), Problem::CutOff(self.format)),
            Err(Stop::Damaged(reason)) => damaged(inner.name(), self.format, reason),
        };
        Err(inner.break_off(error, reading))
    }
}

/// The part being decoded. A file may have several, and zeros after them, as BSD tar pads its output.
struct Gzip(Option<GzDecoder<Vec<u8>>>);

impl Decode for Gzip {
    fn decode(&mut self, mut step: &[u8], is_last: bool, out: Output) -> Result<(), Stop> {
        while let [first, rest @ ..] = step {
            if self.0.is_none() && *first == 0 {
                step = rest;
                continue;
            }
            let part = self.0.get_or_insert_with(|| GzDecoder::new(Vec::new()));
            match part.write(step) {
                Ok(0) => self.end_part(damage("its checksum is wrong"), out)?,
                Ok(count) => {
                    out(&std::mem::take(part.get_mut()))?;
                    step = &step[count..];
                }
                Err(error) => {
                    self.end_part(damage(&error), out)?;
                    return Err(damage(error));
                }
            }
        }
        match is_last {
            true => self.end_part(damage("it is cut off, or its checksum is wrong"), out),
            false => Ok(()),
        }
    }
}

impl Gzip {
    fn end_part(&mut self, if_incomplete: Stop, out: Output) -> Result<(), Stop> {
        let Some(mut part) = self.0.take() else {
            return Ok(());
        };
        let finished = part.try_finish();
        out(part.get_ref())?;
        finished.map_err(|_| if_incomplete)
    }
}

impl Decode for XzStream {
    fn decode(&mut self, mut step: &[u8], is_last: bool, out: Output) -> Result<(), Stop> {
        let (mut buffer, mut action) = ([0; 4 * STEP], Action::Run);
        loop {
            let result = match self.process(step, &mut buffer, action) {
                Ok(result) => result,
                Err(_) if action == Action::Finish => return Err(Stop::CutOff),
                Err(error) => return Err(damage(error)),
            };
            out(&buffer[..result.bytes_produced])?;
            step = &step[result.bytes_consumed..];
            let is_idle = result.bytes_consumed + result.bytes_produced == 0;
            match (result.status, action) {
                (Status::StreamEnd, _) => return Ok(()),
                _ if !is_idle => {}
                _ if !step.is_empty() => return Err(damage("the decoder cannot go on")),
                (_, Action::Run) if is_last => action = Action::Finish,
                (_, Action::Run) => return Ok(()),
                (_, Action::Finish) => return Err(Stop::CutOff),
            }
        }
    }
}

#[derive(Default)]
struct Zstd {
    frame: FrameDecoder,
    is_in_frame: bool,
    /// What is left of a frame of notes.
    to_skip: usize,
    held: Vec<u8>,
}

impl Decode for Zstd {
    fn decode(&mut self, step: &[u8], is_last: bool, out: Output) -> Result<(), Stop> {
        let mut held = std::mem::take(&mut self.held);
        held.extend_from_slice(step);
        let mut rest = &held[..];
        while rest.len() > if is_last { 0 } else { ZSTD_BLOCK_BYTES } {
            if let Err(error) = self.advance(&mut rest) {
                let is_cut_off = is_last && rest.is_empty();
                self.give_up_window(out)?;
                return Err(if is_cut_off {
                    Stop::CutOff
                } else {
                    damage(error)
                });
            }
            out(&self.frame.collect().unwrap_or_default())?;
            if self.is_in_frame && self.frame.is_finished() {
                self.is_in_frame = false;
                let stated = self.frame.get_checksum_from_data();
                if stated.is_some() && stated != self.frame.get_calculated_checksum() {
                    return Err(damage("its checksum is wrong"));
                }
            }
        }
        if is_last && (self.is_in_frame || self.to_skip > 0) {
            self.give_up_window(out)?;
            return Err(Stop::CutOff);
        }
        held.drain(..held.len() - rest.len());
        self.held = held;
        Ok(())
    }
}

impl Zstd {
    /// Takes one header or block from `rest`.
    fn advance(&mut self, rest: &mut &[u8]) -> Result<(), FrameDecoderError> {
        if self.to_skip > 0 {
            let skipped = self.to_skip.min(rest.len());
            (self.to_skip, *rest) = (self.to_skip - skipped, &rest[skipped..]);
        } else if self.is_in_frame {
            (self.frame).decode_blocks(rest, BlockDecodingStrategy::UptoBlocks(1))?;
        } else {
            match self.frame.reset(rest) {
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                    length,
                    ..
                })) => self.to_skip = length as usize,
                started => self.is_in_frame = started.map(|()| true)?,
            }
        }
        Ok(())
    }

    /// The decoder keeps its last megabytes until the frame ends, so a broken frame is given an end.
    fn give_up_window(&mut self, out: Output) -> Result<(), Stop> {
        if self.is_in_frame && self.advance(&mut &ZSTD_END[..]).is_ok() {
            out(&self.frame.collect().unwrap_or_default())?;
        }
        Ok(())
    }
}
