//! JSON as text: where an object ends, and where each of its values stands. serde tells neither.

use std::collections::BTreeMap;

/// The offset just after the string whose opening quote is at `start`, or the end of the text.
fn string_end(json: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(&byte) = json.get(at) {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == b'"' {
            break;
        }
    }
    at.min(json.len())
}

/// Follows the braces of one line from `depth`. Gives the offset just after the one that closes the outermost.
pub(super) fn closing(line: &str, depth: &mut usize) -> Option<usize> {
    let (line, mut at) = (line.as_bytes(), 0);
    while let Some(&byte) = line.get(at) {
        at = if byte == b'"' {
            string_end(line, at)
        } else {
            at + 1
        };
        match byte {
            b'{' => *depth += 1,
            b'}' if *depth <= 1 => return Some(at),
            b'}' => *depth -= 1,
            _ => {}
        }
    }
    None
}

/// The offset of each field and list item of valid JSON, by its JSON pointer, such as `/gpus/0/name`.
pub(super) fn offsets(json: &str) -> BTreeMap<String, usize> {
    /// Nothing of a report that is quoted has a longer pointer.
    const LONGEST: usize = 80;
    let (bytes, mut at) = (json.as_bytes(), 0);
    let (mut offsets, mut pointer) = (BTreeMap::new(), String::new());
    // For each open object or list: the length of its own pointer, and a list's next index.
    let mut open: Vec<(usize, Option<usize>)> = Vec::new();
    let mut expects_member = false;
    while let Some(&byte) = bytes.get(at) {
        let end = if byte == b'"' {
            string_end(bytes, at)
        } else {
            at + 1
        };
        let starts_member = expects_member && !byte.is_ascii_whitespace() && !b"]}".contains(&byte);
        if let Some((length, index)) = open.last_mut().filter(|_| starts_member) {
            pointer.truncate(*length);
            pointer.push('/');
            match index {
                Some(index) => {
                    pointer += &index.to_string();
                    *index += 1;
                }
                None => pointer += json.get(at + 1..end - 1).unwrap_or_default(),
            }
            if pointer.len() <= LONGEST {
                offsets.insert(pointer.clone(), at);
            }
        }
        match byte {
            b'{' | b'[' => open.push((pointer.len(), (byte == b'[').then_some(0))),
            b'}' | b']' => drop(open.pop()),
            _ => {}
        }
        expects_member = b"{[,".contains(&byte) || expects_member && byte.is_ascii_whitespace();
        at = end;
    }
    offsets
}

/// The field or item at `offset` as it is written: to its end, or to the end of its first line.
pub(super) fn member_at(json: &str, offset: usize) -> &str {
    let (bytes, mut at, mut depth) = (json.as_bytes(), offset, 0);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth > 0 => depth -= 1,
            b',' if depth > 0 => {}
            b',' | b'}' | b']' | b'\n' => break,
            _ => {}
        }
        at = if byte == b'"' {
            string_end(bytes, at)
        } else {
            at + 1
        };
    }
    json[offset..at].trim_end()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_members_by_pointer() {
        let json = r#"{"a": {"b": "}\",{"}, "list": [[], {"b": 1, "é": [true, "x"]}], "b": []}"#;
        let offsets = offsets(json);
        for (pointer, text) in [
            ("/a/b", r#""b": "}\",{""#),
            ("/list/1/b", r#""b": 1"#),
            ("/list/1/é/1", r#""x""#),
            ("/b", r#""b": []"#),
        ] {
            assert_eq!(member_at(json, offsets[pointer]), text);
        }
        assert_eq!(
            closing(&format!("{json} and more}}"), &mut 0),
            Some(json.len())
        );
    }
}
