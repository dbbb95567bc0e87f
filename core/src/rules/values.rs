//! How conditions and templates get the values that they name.

use super::condition::Condition;

pub(crate) trait Values {
    /// The value of a name, or its default.
    fn get(&self, name: &str) -> Option<String>;

    /// Whether the name has a value other than a default.
    fn knows(&self, name: &str) -> bool;

    /// Whether a name without a value is known to have none, so that nobody can be asked for it.
    fn is_lacking(&self, name: &str) -> bool;

    /// Whether its value holds nothing from the log that a shell could act on.
    fn is_trusted(&self, name: &str) -> bool;

    /// Whether the symptom or sign with this id matched anywhere in the input.
    fn has_seen(&self, id: &str) -> bool;

    /// False if any is false, else unknown if any is unknown.
    fn all(&self, conditions: &[Condition]) -> Option<bool> {
        let answers: Vec<Option<bool>> = conditions.iter().map(|c| c.holds(self)).collect();
        if answers.contains(&Some(false)) {
            return Some(false);
        }
        (!answers.contains(&None)).then_some(true)
    }

    fn any(&self, conditions: &[Condition]) -> bool {
        conditions
            .iter()
            .any(|condition| condition.holds(self) == Some(true))
    }

    /// Whether every `when` is known to hold, and no `unless` is.
    fn allows(&self, when: &[Condition], unless: &[Condition]) -> bool {
        !self.any(unless) && self.all(when) == Some(true)
    }
}
