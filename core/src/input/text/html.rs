//! Undoes the escaping of a log that passed through a web page, a feed or a mail.

use std::borrow::Cow;

/// Text may have been escaped again by whatever passed it on.
const MOST_ROUNDS: usize = 2;
const LONGEST_REFERENCE: usize = 10;

/// A line of JSON is left alone, since a bare quote would end its string.
pub(super) fn unescape_lines(text: &str) -> Cow<'_, str> {
    if !is_escaped(text) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let bare = line.trim_end_matches('\n');
        let is_json = bare.contains("\":") && bare.contains("&quot;");
        out += &if is_json { bare.into() } else { unescape(bare) };
        out += &line[bare.len()..];
    }
    out.into()
}

pub(in crate::input) fn unescape(line: &str) -> Cow<'_, str> {
    let mut line = Cow::Borrowed(line);
    for _ in 0..MOST_ROUNDS {
        if is_escaped(&line) {
            // A carriage return ends a line without changing the numbers of the lines after it.
            line = (html_escape::decode_html_entities(&line).replace('\n', "\r")).into();
        }
    }
    line
}

/// Whether it has a character reference other than the `&amp;` before a parameter of a URL.
fn is_escaped(text: &str) -> bool {
    let text = text.as_bytes();
    memchr::memchr_iter(b'&', text).any(|at| match text[at + 1..].strip_prefix(b"amp;") {
        Some(after) => is_reference(after) || !after.first().is_some_and(u8::is_ascii_alphanumeric),
        None => is_reference(&text[at + 1..]),
    })
}

/// Whether a name or a number follows, and then a semicolon.
fn is_reference(after: &[u8]) -> bool {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'#';
    let length = (after.iter().take(LONGEST_REFERENCE).take_while(is_in_name)).count();
    length >= 2 && after.get(length) == Some(&b';')
}

#[cfg(test)]
mod tests {
    use super::unescape_lines;

    #[test]
    fn references_are_undone_and_urls_kept() {
        for (escaped, plain) in [
            (
                "File &quot;a.py&quot;, in &lt;module>\n",
                "File \"a.py\", in <module>\n",
            ),
            ("&#39;a&#x27;&apos; const T&amp; x", "'a'' const T& x"),
            ("&amp;lt;module&amp;gt;", "<module>"),
            ("one&#10;two\n", "one\rtwo\n"),
        ] {
            assert_eq!(unescape_lines(escaped), plain);
        }
        for plain in [
            "GET https://example.org/?a=1&amp;b=2&copy=3 && ls",
            "p = &buffer; f(&a);",
            "{\"log\": \"File &quot;a.py&quot;\"}",
        ] {
            assert_eq!(unescape_lines(plain), plain);
        }
    }
}
