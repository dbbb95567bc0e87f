//! `gputriage triage`, driven as a user would, against an emulation of GitHub on loopback.

#[cfg(unix)]
mod action;
mod answers;
mod attachments;
mod backlog;
mod failures;
mod github;
mod leaks;
mod markup;
mod project;
mod sharing;
