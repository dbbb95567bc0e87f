//! `gputriage triage backlog`: reads many issues and diagnoses them side by side.

mod comments;
mod groups;
mod render;
mod same_error;

use std::collections::HashSet;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result, bail};
use gputriage_core::share::Repository;
use gputriage_core::{Diagnosis, Rules};
use indicatif::{ProgressBar, ProgressStyle};

use super::attachments::Attachments;
use super::github::GitHub;
use super::printable;
use super::thread::Issue;
use crate::output::{note, print};
use groups::Backlog;

const MAX_EXPORT_MIB: u64 = 256;
const EXPORT: &str = "gh issue list --limit 5000 --json number,title,body,url";

#[derive(clap::Args)]
pub struct Args {
    /// The output of `gh issue list --limit 5000 --json number,title,body,url`; `-` for standard input
    #[arg(conflicts_with = "repo")]
    file: Option<PathBuf>,
    /// Read the issues from GitHub, with the token in $GITHUB_TOKEN if there is one
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Option<Repository>,
    /// Which issues of --repo [default: open]
    #[arg(long, requires = "repo", value_parser = ["open", "closed", "all"])]
    state: Option<String>,
    /// Also read each author's comments from --repo (in an export, add the fields author,comments)
    #[arg(long, requires = "repo")]
    comments: bool,
    /// Also download attached logs and reports
    #[arg(long)]
    attachments: bool,
    /// A folder of rules that add to or override the built-in ones
    #[arg(long, value_name = "DIR")]
    rules: Vec<PathBuf>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

pub fn run(args: &Args) -> Result<()> {
    let rules = crate::rules::load(&args.rules)?;
    let mut issues = Vec::new();
    let reading = match &args.repo {
        Some(repository) => download(repository, args, &mut issues),
        None => read_export(args.file.as_deref()).map(|export| issues = export),
    };
    // Pages that cost rate limit are not thrown away because a later one failed.
    if reading.is_err() && issues.is_empty() {
        return reading;
    }
    tidy(&mut issues);

    let attachments = args
        .attachments
        .then(Attachments::from_environment)
        .transpose()?;
    let diagnosed = diagnose_all(&issues, &rules, attachments.as_ref());
    let backlog = Backlog::sort(&diagnosed, reading.is_ok());
    print(&match args.format {
        Format::Text => render::text(&backlog),
        Format::Markdown => render::markdown(&backlog),
        Format::Json => serde_json::to_string_pretty(&backlog)? + "\n",
    })?;
    reading.context("the result is incomplete")
}

fn read_export(file: Option<&Path>) -> Result<Vec<Issue>> {
    let (name, source): (String, Box<dyn Read>) = match file.filter(|file| *file != Path::new("-"))
    {
        Some(file) => {
            let opened = std::fs::File::open(file);
            let opened = opened.with_context(|| format!("cannot read {}", file.display()))?;
            (file.display().to_string(), Box::new(opened))
        }
        None if file.is_none() && std::io::stdin().is_terminal() => {
            bail!("name the issues: --repo OWNER/NAME, or a file written by `{EXPORT}`")
        }
        None => ("standard input".into(), Box::new(std::io::stdin())),
    };
    let mut bytes = Vec::new();
    let read = source
        .take((MAX_EXPORT_MIB << 20) + 1)
        .read_to_end(&mut bytes);
    if read.with_context(|| format!("cannot read {name}"))? as u64 > MAX_EXPORT_MIB << 20 {
        bail!("{name} is over the limit of {MAX_EXPORT_MIB} MiB for an export");
    }
    let text = decode(&bytes);
    let wrong = || format!("{name} is not the output of `{EXPORT}`");
    // `gh api --paginate` writes one list after another.
    let lists = serde_json::Deserializer::from_str(&text).into_iter::<Vec<Issue>>();
    let lists: Vec<Vec<Issue>> = lists.collect::<Result<_, _>>().with_context(wrong)?;
    if lists.is_empty() {
        bail!("{}: it is empty", wrong());
    }
    let issues: Vec<Issue> = lists.into_iter().flatten().collect();
    if !issues.is_empty() && !text.contains("\"body\"") {
        bail!("{}: it lacks the field `body`", wrong());
    }
    Ok(issues)
}

/// PowerShell's `>` writes UTF-16 or a byte order mark.
fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    match bytes {
        [0xff, 0xfe, rest @ ..] => {
            let units = rest
                .as_chunks()
                .0
                .iter()
                .map(|&pair| u16::from_le_bytes(pair));
            String::from_utf16_lossy(&units.collect::<Vec<_>>()).into()
        }
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest),
    }
}

fn download(repository: &Repository, args: &Args, issues: &mut Vec<Issue>) -> Result<()> {
    let github = GitHub::from_environment();
    let state = args.state.as_deref().unwrap_or("open");
    let progress = Progress::new("issues and pull requests read", None);
    let listing = github.pages(
        &format!("/repos/{repository}/issues?state={state}&per_page=100"),
        |page| {
            progress.advance(page.len());
            issues.extend(page);
        },
    );
    listing.with_context(|| format!("cannot list the issues of {repository}"))?;
    drop(progress);
    // An issue that is opened while we page pushes another onto the next page.
    tidy(issues);
    if args.comments {
        let progress = Progress::new("comments read", None);
        comments::read(&github, repository, issues, &|count| {
            progress.advance(count)
        })
        .with_context(|| format!("cannot list the comments of {repository}"))?;
    }
    Ok(())
}

/// Leaves each issue once, and no pull request.
fn tidy(issues: &mut Vec<Issue>) {
    let mut seen = HashSet::new();
    issues.retain(|issue| issue.pull_request.is_none() && seen.insert(issue.number));
}

fn diagnose_all<'a>(
    issues: &'a [Issue],
    rules: &Rules,
    attachments: Option<&Attachments>,
) -> Vec<(&'a Issue, Diagnosis)> {
    let progress = Progress::new("issues diagnosed", Some(issues.len()));
    let next = AtomicUsize::new(0);
    let work = || {
        let mut done = Vec::new();
        while let Some(issue) = issues.get(next.fetch_add(1, Ordering::Relaxed)) {
            let (diagnosis, unread) = issue.diagnose(rules, attachments);
            for file in unread {
                let reason = printable(&file.reason);
                progress.bar.suspend(|| {
                    note(&format!(
                        "gputriage: issue {}: {} was not read: {reason}",
                        issue.number, file.name
                    ))
                });
            }
            done.push((issue, diagnosis));
            progress.advance(1);
        }
        done
    };
    let threads = std::thread::available_parallelism().map_or(1, |count| count.get().min(8));
    let mut diagnosed: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        let joined = workers.into_iter().map(|worker| worker.join());
        joined
            .flat_map(|done| done.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    diagnosed.sort_by_key(|(issue, _)| issue.number);
    diagnosed
}

/// A bar on a terminal; elsewhere a line for every thousand.
struct Progress {
    bar: ProgressBar,
    count: AtomicUsize,
    what: &'static str,
}

impl Progress {
    fn new(what: &'static str, total: Option<usize>) -> Self {
        let template = if total.is_some() {
            "{bar:30} {pos}/{len} {msg}"
        } else {
            "{pos} {msg}"
        };
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(total.unwrap_or(0) as u64)
            .with_style(style)
            .with_message(what);
        Self {
            bar,
            count: AtomicUsize::new(0),
            what,
        }
    }

    fn advance(&self, by: usize) {
        self.bar.inc(by as u64);
        let count = self.count.fetch_add(by, Ordering::Relaxed) + by;
        if self.bar.is_hidden() && count / 1000 > (count - by) / 1000 {
            note(&format!("gputriage: {count} {}", self.what));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
