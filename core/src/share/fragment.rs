//! The share link: `log=1.` and then the report's record, zlib-compressed, in base64url.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use flate2::write::ZlibEncoder;
use flate2::{Compression, Decompress, FlushDecompress, Status};

use super::ShareError;
use super::redact::redact;
use super::report::bare_records;
use crate::model::diagnosis::Diagnosis;

const KEY: &str = "log=";
const FORMAT: u32 = 1;
/// Browsers take far more, but chat programs and mail do not.
const LINK_LIMIT: usize = 8_000;
const TEXT_LIMIT: usize = 200_000;

/// The part of a share link after `#`. It holds redacted evidence and facts, and no advice.
pub fn to_fragment(diagnosis: &Diagnosis) -> Result<String, ShareError> {
    bare_records(&redact(diagnosis).value)
        .filter(|text| text.len() <= TEXT_LIMIT)
        .filter_map(|text| pack(text.as_bytes()).ok())
        .find(|fragment| fragment.len() <= LINK_LIMIT)
        .ok_or(ShareError::TooLongForLink)
}

pub(super) fn pack(text: &[u8]) -> std::io::Result<String> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(text)?;
    Ok(format!(
        "{KEY}{FORMAT}.{}",
        URL_SAFE_NO_PAD.encode(encoder.finish()?)
    ))
}

/// The text in a share link, to be diagnosed like any paste. `None` if the fragment is no share link.
pub fn from_fragment(fragment: &str) -> Result<Option<String>, ShareError> {
    let Some(link) = fragment.trim().trim_start_matches('#').strip_prefix(KEY) else {
        return Ok(None);
    };
    let (format, payload) = link.split_once('.').ok_or(ShareError::DamagedLink)?;
    match format.parse() {
        Ok(FORMAT) => {}
        Ok(newer) if newer > FORMAT => return Err(ShareError::NewerLink(newer)),
        _ => return Err(ShareError::DamagedLink),
    }
    // The punctuation of the sentence around a link often comes along with it.
    let payload = payload.trim_end_matches(['.', ',', ')', '>']);
    let packed = URL_SAFE_NO_PAD
        .decode(payload)
        .map_err(|_| ShareError::DamagedLink)?;
    let mut text = Vec::with_capacity(TEXT_LIMIT + 1);
    let status = Decompress::new(true).decompress_vec(&packed, &mut text, FlushDecompress::None);
    match status {
        _ if text.len() > TEXT_LIMIT => Err(ShareError::OversizedLink),
        // Only the end of the stream vouches for the checksum.
        Ok(Status::StreamEnd) => String::from_utf8(text)
            .map(Some)
            .map_err(|_| ShareError::DamagedLink),
        _ => Err(ShareError::DamagedLink),
    }
}
