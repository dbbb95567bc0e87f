//! Which fixes the fault lab runs as printed.

use crate::rules::Rules;
use crate::rules::format::Fix;

/// Compares the text, so that a custom rule which changes a fix does not inherit its mark.
pub(super) fn is_proven(rules: &Rules, cause: &str, fix: &Fix) -> bool {
    let texts = || fix.summary.iter().chain(&fix.commands).chain(&fix.check);
    let mut rows = rules.tables.proven.iter();
    rows.any(|row| row.cause == cause && texts().map(|text| &text.0).eq(&row.texts))
}
