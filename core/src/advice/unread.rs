//! What a diagnosis says when a part of the input could not be read.

use crate::model::diagnosis::{Ask, Diagnosis, Unread, Verdict};

/// Names what was left unread. A failure may be in it, so the verdict cannot be that there was none.
pub(crate) fn add_unread(diagnosis: &mut Diagnosis, unread: &[Unread]) {
    diagnosis.unread = unread.to_vec();
    if unread.is_empty() || diagnosis.verdict != Verdict::NoFailure {
        return;
    }
    (diagnosis.verdict, diagnosis.ended_well) = (Verdict::Undetermined, false);
    diagnosis.summary = "No failure was found, but a part of the input could not be read".into();
    let ask = Ask {
        summary: "Give what was not read again, whole and as plain text: \
            unpack it, or copy it anew from where the job wrote it."
            .into(),
        commands: Vec::new(),
        fact: None,
    };
    diagnosis.ask.insert(0, ask);
}
