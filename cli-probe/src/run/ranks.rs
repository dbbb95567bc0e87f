//! Lets the ranks of one job on one node share a probe, and keeps it off the GPUs while any still runs.
//!
//! They meet in a temporary folder, through file locks, which the system releases however a rank ends.

use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use std::{env, io, thread};

use gputriage_core::report::Report;

use super::launcher::Rank;
use super::os;
use super::postmortem::probe_or_say_why_not;
use crate::probe::{self, Launches};

/// Every rank holds this file's shared lock, so that the last one knows to remove the folder.
const PRESENT: &str = "present";
/// A rank holds this file's shared lock while its command runs.
const RUNNING: &str = "running";
const PROBING: &str = "probing";
const ENDED: &str = "ended-";
/// Ranks that fail for one reason end within about this time of each other.
const TIME_TO_END_TOGETHER: Duration = Duration::from_secs(2);
/// More than a probe takes.
const TIME_TO_WAIT: Duration = Duration::from_secs(35);
/// An older report may be from before the fault.
const MAX_REPORT_AGE: Duration = Duration::from_secs(120);
const POLL: Duration = Duration::from_millis(25);

/// This process's place among the ranks of its node.
pub struct Peers {
    rank: Rank,
    /// Absent where the folder cannot be made or locked.
    meeting: Option<Meeting>,
}

struct Meeting {
    folder: PathBuf,
    present: File,
    running: File,
}

impl Peers {
    /// Absent when no launcher started us.
    pub fn join() -> Option<Self> {
        let rank = Rank::from_environment()?;
        let meeting = Meeting::join(&rank).ok();
        Some(Self { rank, meeting })
    }

    pub fn note_end(&self) {
        if let Some(meeting) = &self.meeting {
            // Without the file, the others only think that this rank still runs.
            let _ = File::create(meeting.end_mark(&self.rank));
            let _ = meeting.running.unlock();
        }
    }

    /// The node's report, made by whichever rank asks first. Absent if that one never finishes.
    pub fn probe(&self, mut options: probe::Options) -> Option<Report> {
        options.launches = Launches::None;
        let Some(meeting) = &self.meeting else {
            return probe_or_say_why_not(&options);
        };
        let wait_until = |longest, done: &dyn Fn() -> bool| {
            let start = Instant::now();
            while !done() {
                if start.elapsed() > longest || options.interrupted.load(Ordering::Relaxed) {
                    return false;
                }
                thread::sleep(POLL);
            }
            true
        };
        let Ok(turn) = open_lock(&meeting.folder.join(PROBING)) else {
            return probe_or_say_why_not(&options);
        };
        let has_turn = || !matches!(turn.try_lock(), Err(TryLockError::WouldBlock));
        wait_until(TIME_TO_WAIT, &has_turn).then_some(())?;

        // Two commands of one batch script may run in different environments.
        let software = digest((&options.python, env::var_os("PATH")));
        let of_node = meeting.folder.join(format!("report-{software}"));
        let of_gpus = of_node.with_extension(digest(&self.rank.gpus));
        if let Some(report) = read_if_recent(&of_gpus) {
            return Some(report);
        }
        let earlier = read_if_recent(&of_node);
        let patience = match earlier {
            None if self.rank.on_node.is_some() => TIME_TO_END_TOGETHER,
            _ => Duration::ZERO,
        };
        if wait_until(patience, &|| meeting.have_all_ended(&self.rank)) {
            options.launches = Launches::OnIdleGpus;
        }
        if let Some(earlier) = earlier {
            // This rank was given other GPUs than the one that probed. Only those need a look.
            drop(turn);
            options.software = false;
            return Some(Report {
                toolchain: earlier.toolchain,
                python: earlier.python,
                ..probe_or_say_why_not(&options)?
            });
        }
        let report = probe_or_say_why_not(&options)?;
        if !options.interrupted.load(Ordering::Relaxed) {
            for path in [of_node, of_gpus] {
                // Without it, the next rank probes for itself.
                let _ = fs::write(path, report.to_json());
            }
        }
        Some(report)
    }
}

impl Meeting {
    fn join(rank: &Rank) -> io::Result<Self> {
        // The temporary folder may be one that several nodes share.
        let name = digest((&rank.job, probe::host_name()));
        let folder = os::private_folder(&env::temp_dir(), &format!("gputriage-job-{name}"))?;
        let meeting = Self {
            present: open_lock(&folder.join(PRESENT))?,
            running: open_lock(&folder.join(RUNNING))?,
            folder,
        };
        // Others hold these alone only for a moment. The command does not wait longer than that.
        for lock in [&meeting.present, &meeting.running] {
            if lock.try_lock_shared().is_err() {
                thread::sleep(POLL);
                lock.try_lock_shared()?;
            }
        }
        // The same rank may have run another command before.
        let _ = fs::remove_file(meeting.end_mark(rank));
        Ok(meeting)
    }

    fn end_mark(&self, rank: &Rank) -> PathBuf {
        self.folder.join(format!("{ENDED}{}", rank.local))
    }

    /// A rank that has not started yet, or runs without us, leaves no mark, and so counts as running.
    fn have_all_ended(&self, rank: &Rank) -> bool {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let marks = entries.filter(|it| it.file_name().to_string_lossy().starts_with(ENDED));
        let ended = marks.count();
        rank.on_node.is_some_and(|expected| ended >= expected)
            && self.running.try_lock().is_ok()
            && self.running.unlock().is_ok()
    }
}

impl Drop for Meeting {
    fn drop(&mut self) {
        let _ = self.present.unlock();
        if self.present.try_lock().is_ok() {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}

fn open_lock(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.read(true).append(true).create(true).open(path)
}

fn read_if_recent(path: &Path) -> Option<Report> {
    let age = path.metadata().ok()?.modified().ok()?.elapsed();
    let text = fs::read_to_string(path).ok()?;
    let report = Report::parse(&text).ok();
    report.filter(|_| age.unwrap_or_default() < MAX_REPORT_AGE)
}

fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}
