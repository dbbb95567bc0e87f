//! The phrases without which a pattern cannot match. Most keywords in a log are refused, and
//! looking for these is much quicker than compiling the pattern that would refuse them.

use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{Ast, RepetitionKind, RepetitionRange};

use crate::rules::fold::fold;

#[derive(Debug)]
pub(super) enum Needs {
    /// Folded.
    Phrase(Vec<u8>),
    All(Vec<Needs>),
    Any(Vec<Needs>),
}

const NOTHING: Needs = Needs::All(Vec::new());

impl Needs {
    pub fn of(source: &str) -> Self {
        (Parser::new().parse(source).as_ref()).map_or(NOTHING, Self::of_part)
    }

    fn of_part(part: &Ast) -> Self {
        match part {
            Ast::Literal(_) => Self::of_sequence(std::slice::from_ref(part)),
            Ast::Concat(sequence) => Self::of_sequence(&sequence.asts),
            Ast::Alternation(choice) => Self::Any(choice.asts.iter().map(Self::of_part).collect()),
            Ast::Group(group) => Self::of_part(&group.ast),
            Ast::Repetition(repeated) => match repeated.op.kind {
                RepetitionKind::OneOrMore
                | RepetitionKind::Range(
                    RepetitionRange::Exactly(1..)
                    | RepetitionRange::AtLeast(1..)
                    | RepetitionRange::Bounded(1.., _),
                ) => Self::of_part(&repeated.ast),
                _ => NOTHING,
            },
            _ => NOTHING,
        }
    }

    fn of_sequence(parts: &[Ast]) -> Self {
        let (mut all, mut run) = (Vec::new(), String::new());
        for part in parts.iter().map(Some).chain([None]) {
            match part {
                // Whether a higher one stands for a byte or a character depends on the flags.
                Some(Ast::Literal(literal)) if literal.c.is_ascii() => run.push(literal.c),
                _ => {
                    all.extend((!run.is_empty()).then(|| Self::Phrase(fold(&run))));
                    run.clear();
                    let other = part.filter(|part| !matches!(part, Ast::Literal(_)));
                    all.extend(other.map(Self::of_part));
                }
            }
        }
        Self::All(all)
    }

    pub fn are_met_by(&self, folded: &[u8]) -> bool {
        match self {
            Self::Phrase(phrase) => memchr::memmem::find(folded, phrase).is_some(),
            Self::All(all) => all.iter().all(|needs| needs.are_met_by(folded)),
            Self::Any(any) => any.iter().any(|needs| needs.are_met_by(folded)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Pattern;
    use super::*;

    #[test]
    fn only_what_every_match_holds_is_needed() {
        let needs = Needs::of(r"(?:no|not) Such_file\b.{0,9}(ninja|cmake)+(?: again)?s?");
        assert!(needs.are_met_by(&fold("cmake: no such file")));
        assert!(!needs.are_met_by(&fold("make: no such file again")));
        assert!(!needs.are_met_by(&fold("no such folder: ninja")));
    }

    proptest::proptest! {
        #[test]
        fn a_text_that_matches_meets_the_needs(
            source in r"(\(\?x\))?([ab _é]|\\xC3|\.|\\b|\|| ?[?*+]|\{[01],2\}|\([ab ]{0,2}\|?[ab]\)|\[ab\]){1,8}",
            texts in proptest::collection::vec("[abAB _\né]{0,8}", 40),
        ) {
            let (needs, pattern) = (Needs::of(&source), Pattern::from(source));
            for text in texts {
                let matches = pattern.searcher().and_then(|mut searcher| searcher.earliest_end(text.as_bytes())).is_some();
                assert!(!matches || needs.are_met_by(&fold(&text)), "{text:?}");
            }
        }
    }
}
