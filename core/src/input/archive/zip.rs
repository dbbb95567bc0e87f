//! Zip archives. Their list of members is at the end, so they are held whole.

use std::io::{Cursor, Read};

use zip::ZipArchive;
use zip::read::{ZipReadOptions, read_zipfile_from_stream_with_options};

use super::{check_room, close_member, open_member};
use crate::input::file::{File, Reading, damaged, fault};
use crate::input::{InputError, Problem};

const FORMAT: &str = "zip archive";
const MEMBER: &str = "member of a zip archive";

pub(in crate::input) fn unzip(
    name: &str,
    depth: usize,
    whole: &[u8],
    reading: &mut Reading,
) -> Result<(), InputError> {
    // Opening an archive builds a table of its members, several times the size of their entries.
    let entries = memchr::memmem::find_iter(whole, b"PK\x01\x02").count();
    check_room(name, entries, reading)?;
    // A list that starts at another offset is that of an archive inside one that is cut off.
    let archive = ZipArchive::new(Cursor::new(whole)).ok();
    let Some(mut archive) = archive.filter(|archive| archive.offset() == 0) else {
        return unzip_without_list(name, depth, whole, reading);
    };
    reading.progress.members += archive.len();
    let declared = archive.decompressed_size().unwrap_or(0);
    reading.progress.check_unpacked(name, declared)?;
    for index in 0..archive.len() {
        let path = archive.name_for_index(index).and_then(Result::ok);
        let Some(file) = open_member(name, depth, path.unwrap_or_default().as_bytes()) else {
            continue;
        };
        let outcome = match archive.by_index(index) {
            Ok(member) => read_member(member, file, reading),
            Err(error) => Err(damaged(file.name(), MEMBER, error)),
        };
        close_member(outcome, reading)?;
    }
    Ok(())
}

/// Each member has a header of its own too, from which it can be read.
fn unzip_without_list(
    name: &str,
    depth: usize,
    mut rest: &[u8],
    reading: &mut Reading,
) -> Result<(), InputError> {
    let next_header = |bytes: &[u8]| memchr::memmem::find(bytes, b"PK\x03\x04");
    while !rest.is_empty() {
        // A writer that streams states a member's size and checksum only after it.
        // Such a member ends where the next one starts.
        let is_streamed = rest.get(6).is_some_and(|flags| flags & 8 != 0);
        let mut own;
        let source = if is_streamed {
            (own, rest) = rest.split_at(next_header(&rest[1..]).map_or(rest.len(), |at| at + 1));
            &mut own
        } else {
            &mut rest
        };
        let options = ZipReadOptions::new().ignore_crc32(is_streamed);
        let options = options.override_compressed_size(source.len() as u64);
        let Ok(Some(member)) = read_zipfile_from_stream_with_options(source, options) else {
            break;
        };
        check_room(name, 1, reading)?;
        reading.progress.members += 1;
        if let Some(file) = open_member(name, depth, member.name_raw()) {
            close_member(read_member(member, file, reading), reading)?;
        }
    }
    Err(fault(name, Problem::CutOff(FORMAT)))
}

fn read_member(
    mut member: impl Read,
    mut file: File,
    reading: &mut Reading,
) -> Result<(), InputError> {
    let mut step = vec![0; 1 << 16];
    loop {
        match member.read(&mut step) {
            Ok(0) => return file.finish(reading),
            Ok(count) => file.feed_unpacked(&step[..count], reading)?,
            Err(error) => {
                let error = damaged(file.name(), MEMBER, error);
                return Err(file.break_off(error, reading));
            }
        }
    }
}
