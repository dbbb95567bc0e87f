//! Which error lines of different issues are one error.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex, RegexBuilder};

/// The end of a long message is mostly advice, which changes between versions.
const COMPARED_BYTES: usize = 100;
/// So much of a message must agree before a sentence is taken to tell of it.
const TELLING_BYTES: usize = 8;

/// An error without what differs between two occurrences of it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shape {
    /// The exception's type, if there is one.
    kind: String,
    message: String,
}

pub struct Line {
    pub shape: Shape,
    /// A person's words may go on after the error, or cut it short.
    pub is_prose: bool,
}

fn regex(pattern: &str) -> Regex {
    let built = RegexBuilder::new(pattern).unicode(false).build();
    built.expect("a tested pattern")
}

static KIND: LazyLock<Regex> =
    LazyLock::new(|| regex(r"\b(?:\w+\.)*([A-Z]\w*(?:Error|Exception)|error): "));
static WORDS_BEFORE: LazyLock<Regex> = LazyLock::new(|| regex(r"\b[A-Za-z]+ [a-z]+\b[^\]]*\z"));
static WRITER_GOES_ON: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?:[,.]? (?:when|while|after|and|but|if|so))?[,.]? (?:I|[Ww]e|[Aa]ny idea|[Pp]lease help)\b",
    )
});
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    let parts = [
        // Which attribute, name or argument is missing, and from what, is the error itself.
        r#"\b((?:attribute|name|named|argument|module|object|from|class) )['"]([\w.]+)['"]"#,
        r#"['"]([\w.]+)['"]( object)"#,
        r#"\B'[^']*'|"[^"]*"|\[[^\]]*\]|\([^)]*\)"#,
        r"\S*[/\\]\S*",
        r"\b0x[0-9a-f]+|\d+(?:\.\d+)*",
        r"\. Did you mean.*",
        r"[^A-Za-z\x80-\xff]",
    ];
    regex(&parts.join("|"))
});

impl Shape {
    pub fn of(text: &str) -> Self {
        Self::new("", text)
    }

    fn new(kind: &str, message: &str) -> Self {
        let bare = VARYING.replace_all(message.as_bytes(), |groups: &Captures| {
            let kept = groups.iter().skip(1).flatten();
            let mut kept: Vec<u8> = kept.flat_map(|group| group.as_bytes()).copied().collect();
            // The end of a name counts, so that `load` is not the start of `load_state`.
            kept.extend((!kept.is_empty()).then_some(b';'));
            kept
        });
        Self {
            kind: kind.to_owned(),
            message: String::from_utf8_lossy(&bare[..bare.len().min(COMPARED_BYTES)])
                .to_lowercase(),
        }
    }

    /// How much of their messages is the same, if one begins with the other.
    fn overlap(&self, other: &Self) -> Option<usize> {
        let length = self.message.len().min(other.message.len());
        let agrees =
            self.message.starts_with(&other.message) || other.message.starts_with(&self.message);
        (self.kind == other.kind && agrees && length >= TELLING_BYTES).then_some(length)
    }
}

impl Line {
    pub fn new(text: &str, is_title: bool) -> Self {
        let Some(head) = KIND.captures(text.as_bytes()) else {
            let shape = Shape::of(text);
            return Self {
                shape,
                is_prose: is_title,
            };
        };
        let (before, mut message) = (
            &text[..head.get_match().start()],
            &text[head.get_match().end()..],
        );
        let opening = before.chars().next_back().filter(|c| "`\"".contains(*c));
        let is_prose = is_title || opening.is_some() || WORDS_BEFORE.is_match(before.as_bytes());
        if is_prose {
            let closed = opening.and_then(|quote| message.rfind(quote));
            let goes_on = WRITER_GOES_ON
                .find(message.as_bytes())
                .map(|words| words.start());
            message = &message[..closed.or(goes_on).unwrap_or(message.len())];
        }
        let shape = Shape::new(&String::from_utf8_lossy(&head[1]), message);
        Self { shape, is_prose }
    }

    /// The shape under which this line is grouped. A sentence joins the printed error that it tells of.
    pub fn group<'a>(&'a self, all: &'a [Line]) -> &'a Shape {
        if !self.is_prose {
            return &self.shape;
        }
        let printed = all.iter().filter(|other| !other.is_prose);
        let told =
            printed.filter_map(|other| Some((self.shape.overlap(&other.shape)?, &other.shape)));
        let closest =
            told.max_by_key(|(length, shape)| (*length, std::cmp::Reverse(shape.message.len())));
        closest.map_or(&self.shape, |(_, shape)| shape)
    }
}

#[cfg(test)]
mod tests {
    use super::Line;

    fn are_grouped(a: &str, b: &str) -> bool {
        let lines = [Line::new(a, false), Line::new(b, false)];
        lines[0].group(&lines) == lines[1].group(&lines)
    }

    #[test]
    fn one_error_is_one_group() {
        let printed = "ValueError: the grid has 3 holes";
        for (a, b) in [
            ("KeyError: 'lr'", "[rank3]: KeyError: \"warmup\""),
            (
                "ValueError: shape [2, 3] at 0x7f3a is not 4.5",
                "E0301 ValueError: shape [8] at 0xbeef is not 16",
            ),
            (
                "OSError: can't load /a/b.pt",
                "OSError: can't load C:\\m\\c.pt",
            ),
            (
                "AttributeError: 'Grid' object has no attribute 'cell'",
                "AttributeError: 'Grid' object has no attribute 'cell'. Did you mean: 'cells'?",
            ),
            (
                printed,
                "It stops with `ValueError: the grid has 7 holes` on every run.",
            ),
            (
                printed,
                "All it says is \"ValueError: the grid has 7 holes\", sadly",
            ),
            (
                printed,
                "I get ValueError: the grid has 7 holes since the update",
            ),
            (
                "I see KeyError: 'a' when I train",
                "It says KeyError: 'b', any idea?",
            ),
        ] {
            assert!(are_grouped(a, b), "{a}\n{b}");
        }
    }

    #[test]
    fn other_errors_are_other_groups() {
        let missing =
            |what: &str, name: &str| format!("AttributeError: {what} has no attribute '{name}'");
        for (a, b) in [
            ("KeyError: 'lr'", "IndexError: 'lr'"),
            ("OSError: can't load 'a'", "OSError: can't save 'a'"),
            ("ValueError: 形状不对", "ValueError: 文件太大"),
            (
                "ValueError: the grid is",
                "ValueError: the grid is too large",
            ),
            (
                &missing("'Grid' object", "cell"),
                &missing("'Grid' object", "size"),
            ),
            (
                &missing("'Grid' object", "cell"),
                &missing("'NoneType' object", "cell"),
            ),
            (
                &missing("module 'grid'", "load"),
                &missing("module 'mesh'", "load"),
            ),
            (
                &missing("module 'grid'", "load_all"),
                &format!("I get {}", missing("module 'grid'", "load")),
            ),
            (
                "NameError: name 'a' is not defined",
                "NameError: name 'b' is not defined",
            ),
            (
                "ImportError: cannot import name 'A' from 'm'",
                "ImportError: cannot import name 'B' from 'm'",
            ),
            (
                "TypeError: f() got an unexpected keyword argument 'a'",
                "TypeError: f() got an unexpected keyword argument 'b'",
            ),
        ] {
            assert!(!are_grouped(a, b), "{a}\n{b}");
        }
    }
}
