//! Matches read in the light of the facts.

use crate::model::diagnosis::Confidence;
use crate::rules::format::{Cause, Place, Role, Sign, Stage, Symptom, SymptomKind};
use crate::rules::marker_format::Form;
use crate::rules::{Owner, Rules, Tone, Values};
use crate::scan::{Frame, Match};
use crate::scope::Evidence;

/// A match whose conditions are not false.
pub(crate) struct Reading<'a> {
    rules: &'a Rules,
    /// An index into `Evidence::logs`.
    pub log: usize,
    pub found: &'a Match,
    pub owner: Owner,
    pub sign: &'a Sign,
    pub confidence: Confidence,
    /// A condition was unknown, and that is why it is only possible.
    pub is_conditional: bool,
    /// The facts that its `when` asked for.
    pub depends_on: Vec<String>,
}

impl<'a> Evidence<'a> {
    /// In the order of the input.
    pub fn readings(&self) -> Vec<Reading<'a>> {
        let logs = self.logs.iter().enumerate();
        let matches =
            logs.flat_map(|(index, log)| log.matches.iter().map(move |found| (index, found)));
        matches
            .filter_map(|(log, found)| self.read(log, found))
            .collect()
    }

    fn read(&self, log: usize, found: &'a Match) -> Option<Reading<'a>> {
        let owned = &self.rules.signs[found.sign];
        let (owner, sign) = (owned.owner, &owned.sign);
        let scope = self.scope().with_match(found);
        let (holds, depends_on) = scope.watching(|| scope.all(&sign.when));
        let confidence = match (holds, owner) {
            _ if scope.any(&sign.unless) => return None,
            (Some(true), _) => sign.confidence.unwrap_or(Confidence::Likely),
            (None, Owner::Cause(_)) => Confidence::Possible,
            _ => return None,
        };
        Some(Reading {
            rules: self.rules,
            log,
            found,
            owner,
            sign,
            confidence,
            is_conditional: holds.is_none(),
            depends_on,
        })
    }
}

impl<'a> Reading<'a> {
    pub fn cause_index(&self) -> Option<usize> {
        match self.owner {
            Owner::Cause(index) => Some(index),
            _ => None,
        }
    }

    pub fn cause(&self) -> Option<&'a Cause> {
        Some(&self.rules.causes[self.cause_index()?].rule)
    }

    pub fn symptom(&self) -> Option<&'a Symptom> {
        match self.owner {
            Owner::Symptom(index) => Some(&self.rules.symptoms[index].rule),
            _ => None,
        }
    }

    pub fn is_symptom_of_kind(&self, kind: SymptomKind) -> bool {
        self.symptom().is_some_and(|symptom| symptom.kind == kind)
    }

    fn id(&self) -> Option<&'a String> {
        match self.owner {
            Owner::Cause(index) => Some(&self.rules.causes[index].id),
            Owner::Symptom(index) => Some(&self.rules.symptoms[index].id),
            _ => None,
        }
    }

    pub fn stage(&self) -> Stage {
        let own = self.cause().map(|cause| cause.stage);
        (own.or(self.symptom().map(|symptom| symptom.stage))).unwrap_or(self.sign.stage)
    }

    /// The stage of failure that makes this cause a mere consequence.
    pub fn follows(&self) -> Option<Stage> {
        self.sign.follows.or(self.cause()?.follows)
    }

    /// A cause that is at least likely.
    pub fn is_sure(&self) -> bool {
        self.cause().is_some() && self.confidence >= Confidence::Likely
    }

    /// A cause's sign for a whole kind of error, which counts only where no other rule has anything to say.
    pub fn is_last_resort(&self) -> bool {
        self.cause().is_some() && self.sign.weak
    }

    /// An error in a general shape, which no rule knows.
    pub fn is_unknown_error(&self) -> bool {
        self.owner == Owner::Error
    }

    /// An error that programs also print in passing.
    pub fn is_vague(&self) -> bool {
        self.is_unknown_error() && self.sign.weak
    }

    /// A known cause, printed as an error.
    pub fn is_stated_cause(&self) -> bool {
        self.is_sure() && self.found.tone == Tone::Error
    }

    pub fn is_terminal(&self) -> bool {
        self.symptom().is_some_and(|symptom| symptom.terminal)
    }

    /// Whether the process that it is about cannot have gone on.
    pub fn ends_its_process(&self) -> bool {
        let is_uncaught = (self.found.error.as_ref()).is_some_and(|error| error.is_uncaught());
        self.is_terminal() || is_uncaught || matches!(self.form(), Form::Abort | Form::Exit)
    }

    pub fn form(&self) -> Form {
        (self.found.error.as_ref()).map_or(Form::Message, |error| error.form)
    }

    pub fn frames(&self) -> &'a [Frame] {
        self.found
            .error
            .as_ref()
            .map_or(&[], |error| error.frames())
    }

    /// The script or the package that a start, a finish or a wrapper names.
    pub fn program(&self) -> Option<&'a str> {
        let mut captures = self.found.captures.iter();
        let named = captures.find(|(name, _)| name == "program" || name == "package");
        named.map(|(_, value)| value.as_str())
    }

    pub fn says_it_retries(&self) -> bool {
        (self.found.error.as_ref())
            .is_some_and(|error| error.part("handling", &self.rules.layout).is_some())
    }

    pub fn says_it_falls_back(&self) -> bool {
        (self.found.error.as_ref())
            .is_some_and(|error| error.part("fallback", &self.rules.layout).is_some())
    }

    /// A notebook's text is what its cells printed, in the order that they ran.
    pub fn is_in_a_notebook(&self) -> bool {
        self.found.quote.file.ends_with(".ipynb")
    }

    pub fn gives_no_reason(&self) -> bool {
        (self.found.error.as_ref())
            .is_some_and(|error| error.part("unexplained", &self.rules.layout).is_some())
    }

    /// A person's word that something failed, or a traceback that stops before its error.
    pub fn shows_no_error(&self) -> bool {
        self.is_symptom_of_kind(SymptomKind::Words) || self.sign.place == Some(Place::CutOff)
    }

    /// Whether the text says that something failed, as opposed to warning of it.
    pub fn is_failure(&self) -> bool {
        match (self.owner, self.sign.role, self.found.tone) {
            (Owner::Error, ..) => true,
            _ if self.is_last_resort() => false,
            (Owner::Cause(_) | Owner::Symptom(_), role, tone) => match role {
                Role::Fatal => true,
                Role::Error => tone != Tone::Warning,
                Role::Fallback => tone == Tone::Error,
                Role::Hint => false,
            },
            _ => false,
        }
    }

    pub fn explains(&self, other: &Reading) -> bool {
        let Some((cause, id)) = self.cause().zip(other.id()) else {
            return false;
        };
        self.sign
            .explains
            .as_ref()
            .unwrap_or(&cause.explains)
            .contains(id)
    }

    pub fn shares_line_with(&self, other: &Reading) -> bool {
        self.log == other.log && self.found.row == other.found.row
    }

    /// On an earlier line of the same text. Different files have no order.
    pub fn precedes(&self, other: &Reading) -> bool {
        self.log == other.log && self.found.row < other.found.row
    }
}
