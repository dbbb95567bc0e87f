//! Reads the comments of many issues with few requests.
//!
//! The repository's list gives a hundred comments a request, but also those of pull requests and of
//! issues that were not asked for, and GitHub ends it after some 30,000. So it is read newest first,
//! and only while that is the cheaper way. The issues that then lack comments are asked one by one.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use gputriage_core::share::Repository;

use crate::triage::comment::Remote;
use crate::triage::github::{GitHub, unless};
use crate::triage::thread::{Comment, Issue};

/// GitHub's answer to a page beyond the end of what it lists.
const PAST_THE_LIMIT: u16 = 422;

pub fn read(
    github: &GitHub,
    repository: &Repository,
    issues: &mut [Issue],
    progress: &dyn Fn(usize),
) -> Result<()> {
    let lacks_some = |issue: &Issue| issue.comments.read.len() < issue.comments.announced;
    let mut by_number: HashMap<u64, &mut Issue> = issues
        .iter_mut()
        .map(|issue| (issue.number, issue))
        .collect();
    let (mut requests, mut seen) = (0, HashSet::new());
    let take = |page: Vec<Comment>| {
        progress(page.len());
        // A comment that is written while we page pushes another onto the next page.
        for comment in page.into_iter().filter(|it| seen.insert(it.id.to_string())) {
            let number = comment.issue_url.as_deref();
            let number = number.and_then(|url| url.rsplit('/').next()?.parse().ok());
            if let Some(issue) = number.and_then(|number| by_number.get_mut(&number)) {
                issue.comments.read.insert(0, comment);
            }
        }
        requests += 1;
        requests < by_number.values().filter(|issue| lacks_some(issue)).count()
    };
    let list =
        format!("/repos/{repository}/issues/comments?sort=created&direction=desc&per_page=100");
    unless(&[PAST_THE_LIMIT], github.pages_while(&list, take))?;

    for issue in issues.iter_mut().filter(|issue| lacks_some(issue)) {
        let remote = Remote {
            github,
            repository: repository.to_string(),
            number: issue.number,
        };
        // The issue may have been deleted since it was listed.
        if let Some(comments) = unless(&[404, 410], remote.comments())? {
            progress(comments.len().saturating_sub(issue.comments.read.len()));
            issue.comments.read = comments;
        }
    }
    Ok(())
}
