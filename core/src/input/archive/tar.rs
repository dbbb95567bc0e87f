//! Tar archives. The `tar` crate reads the headers. Its reader pulls bytes, while ours arrive in
//! chunks, and a job's archive is too large to hold, so the walk from header to header is here.

use tar::{EntryType, Header, PaxExtensions};

use super::{check_room, close_member, open_member};
use crate::input::file::{File, Reading, damaged, fault};
use crate::input::{InputError, Problem};

const FORMAT: &str = "tar archive";
const BLOCK: usize = 512;
/// The most that is kept of a long name, or of the attributes around one.
const MAX_EXTENSION_BYTES: usize = 1 << 16;

pub(in crate::input) struct Tar {
    name: String,
    depth: usize,
    /// As much of the next header as has arrived.
    header: Vec<u8>,
    /// What takes the `remaining` bytes of the present entry.
    content: Content,
    remaining: u64,
    padding: usize,
    /// What an extension has said about the next member.
    next_path: Option<Vec<u8>>,
    next_size: Option<u64>,
    /// The last header was the block of zeros that ends an archive.
    has_ended: bool,
}

enum Content {
    Skipped,
    Member(File),
    Extension(EntryType, Vec<u8>),
}

pub(in crate::input) fn is_tar(start: &[u8]) -> bool {
    start.get(..BLOCK).is_some_and(|block| {
        let mut header = Header::from_byte_slice(block).clone();
        let stated = header.cksum().ok();
        header.set_cksum();
        stated.is_some() && stated == header.cksum().ok()
    })
}

impl Tar {
    pub fn new(name: &str, depth: usize) -> Self {
        Self {
            name: name.to_owned(),
            depth,
            header: Vec::new(),
            content: Content::Skipped,
            remaining: 0,
            padding: 0,
            next_path: None,
            next_size: None,
            has_ended: false,
        }
    }

    pub fn feed(&mut self, mut bytes: &[u8], reading: &mut Reading) -> Result<(), InputError> {
        while !bytes.is_empty() {
            let mut take = |most: u64| {
                let part;
                (part, bytes) = bytes.split_at(most.min(bytes.len() as u64) as usize);
                part
            };
            if self.remaining > 0 {
                let part = take(self.remaining);
                self.remaining -= part.len() as u64;
                self.feed_content(part, reading)?;
            } else if self.padding > 0 {
                self.padding -= take(self.padding as u64).len();
            } else {
                let part = take((BLOCK - self.header.len()) as u64);
                self.header.extend_from_slice(part);
                if self.header.len() == BLOCK {
                    self.start_entry(reading)?;
                }
            }
        }
        Ok(())
    }

    pub fn finish(self, reading: &mut Reading) -> Result<(), InputError> {
        if self.has_ended && self.header.iter().all(|&byte| byte == 0) {
            return Ok(());
        }
        let error = fault(&self.name, Problem::CutOff(FORMAT));
        Err(match self.content {
            Content::Member(file) => file.break_off(error, reading),
            _ => error,
        })
    }

    fn start_entry(&mut self, reading: &mut Reading) -> Result<(), InputError> {
        let block = std::mem::take(&mut self.header);
        self.has_ended = block == [0; BLOCK];
        if self.has_ended {
            return Ok(());
        }
        let header = Header::from_byte_slice(&block);
        let size = header.entry_size().ok().filter(|_| is_tar(&block));
        let mut size = size.ok_or_else(|| damaged(&self.name, FORMAT, "a header is damaged"))?;
        self.content = match header.entry_type() {
            kind @ (EntryType::GNULongName | EntryType::XHeader) => {
                Content::Extension(kind, Vec::new())
            }
            EntryType::GNULongLink | EntryType::XGlobalHeader => Content::Skipped,
            kind => {
                check_room(&self.name, 1, reading)?;
                reading.progress.members += 1;
                size = self.next_size.take().unwrap_or(size);
                let path = self.next_path.take();
                let path = path.unwrap_or_else(|| header.path_bytes().into_owned());
                let is_file = kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse();
                let file = open_member(&self.name, self.depth, &path);
                (file.filter(|_| is_file && size > 0)).map_or(Content::Skipped, Content::Member)
            }
        };
        self.remaining = size;
        self.padding = (size.wrapping_neg() % BLOCK as u64) as usize;
        Ok(())
    }

    fn feed_content(&mut self, part: &[u8], reading: &mut Reading) -> Result<(), InputError> {
        let fed = match &mut self.content {
            Content::Skipped => Ok(()),
            Content::Member(file) => file.feed(part, reading),
            Content::Extension(_, held) => {
                held.extend(part.iter().take(MAX_EXTENSION_BYTES - held.len()));
                Ok(())
            }
        };
        if fed.is_ok() && self.remaining > 0 {
            return Ok(());
        }
        match std::mem::replace(&mut self.content, Content::Skipped) {
            Content::Skipped => {}
            Content::Member(file) => {
                let outcome = fed.and_then(|()| file.finish(reading));
                close_member(outcome, reading)?;
            }
            Content::Extension(EntryType::GNULongName, mut path) => {
                path.retain(|&byte| byte != 0);
                self.next_path = Some(path);
            }
            Content::Extension(_, attributes) => self.read_attributes(&attributes),
        }
        Ok(())
    }

    fn read_attributes(&mut self, attributes: &[u8]) {
        for attribute in PaxExtensions::new(attributes).flatten() {
            match attribute.key_bytes() {
                b"path" => self.next_path = Some(attribute.value_bytes().to_vec()),
                b"size" => self.next_size = attribute.value().ok().and_then(|n| n.parse().ok()),
                _ => {}
            }
        }
    }
}
