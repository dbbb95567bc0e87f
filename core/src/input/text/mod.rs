//! A text file's bytes in, its lines out, as the page's viewer shows and numbers them.

mod decode;
mod html;
mod json_records;
mod line_ends;

pub(super) use html::unescape;

use super::Sink;
use decode::Decoder;
use json_records::Records;
use line_ends::LineEnds;

pub(super) struct Text {
    decoder: Decoder,
    records: Records,
    line_ends: LineEnds,
    /// There has been more than white space.
    has_text: bool,
}

impl Text {
    /// `None` if a file that starts like this is not text.
    pub fn for_start(start: &[u8]) -> Option<Self> {
        Some(Self {
            decoder: Decoder::for_start(start)?,
            records: Records::default(),
            line_ends: LineEnds::default(),
            has_text: false,
        })
    }

    pub fn feed(&mut self, bytes: &[u8], sink: &mut dyn Sink) {
        let mut out = passing_on(&mut self.line_ends, &mut self.has_text, sink);
        (self.decoder).feed(bytes, &mut |piece| self.records.push(piece, &mut out));
    }

    /// Whether there was anything but white space.
    pub fn finish(mut self, sink: &mut dyn Sink) -> bool {
        let mut out = passing_on(&mut self.line_ends, &mut self.has_text, sink);
        (self.decoder).finish(&mut |piece| self.records.push(piece, &mut out));
        self.records.finish(&mut out);
        drop(out);
        self.line_ends.finish(&mut |text| sink.text(text));
        self.has_text
    }
}

fn passing_on<'a>(
    line_ends: &'a mut LineEnds,
    has_text: &'a mut bool,
    sink: &'a mut dyn Sink,
) -> impl FnMut(&str) {
    |piece| {
        *has_text = *has_text || !piece.trim_start().is_empty();
        line_ends.push(&html::unescape_lines(piece), &mut |text| sink.text(text));
    }
}
