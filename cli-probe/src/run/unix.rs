//! Terminals, files and exit statuses on Unix.

use std::ffi::c_int;
use std::fs::{DirBuilder, File, Permissions};
use std::io::{self, IsTerminal};
use std::mem::zeroed;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::ptr::null_mut;
use std::time::Duration;

use super::signals;
pub use super::supervisor::Supervisor;

pub fn own_output() -> io::Result<(File, File)> {
    let stdout = io::stdout().as_fd().try_clone_to_owned()?;
    let stderr = io::stderr().as_fd().try_clone_to_owned()?;
    Ok((stdout.into(), stderr.into()))
}

pub fn is_same_file(one: &File, other: &File) -> bool {
    let identity = |file: &File| file.metadata().ok().map(|data| (data.dev(), data.ino()));
    identity(one).is_some() && identity(one) == identity(other)
}

pub fn pipe() -> io::Result<(File, File)> {
    let (reader, writer) = io::pipe()?;
    Ok((OwnedFd::from(reader).into(), OwnedFd::from(writer).into()))
}

/// The reading and writing ends of a pseudo-terminal, if `real` is a terminal.
pub fn terminal_like(real: &File) -> Option<(File, File)> {
    if !real.is_terminal() {
        return None;
    }
    let (mut master, mut slave) = (0, 0);
    // SAFETY: openpty fills both descriptors when it succeeds, and tcgetattr the modes.
    let (master, slave) = unsafe {
        if libc::openpty(&mut master, &mut slave, null_mut(), null_mut(), null_mut()) != 0 {
            return None;
        }
        let ends = (File::from_raw_fd(master), File::from_raw_fd(slave));
        let mut modes = zeroed();
        if libc::tcgetattr(real.as_raw_fd(), &mut modes) == 0 {
            // The real terminal translates line ends; once is enough.
            modes.c_oflag &= !libc::OPOST;
            libc::tcsetattr(slave, libc::TCSANOW, &modes);
        }
        ends
    };
    copy_size(real, &master);
    // The clones, unlike the originals, close when the command starts.
    Some((master.try_clone().ok()?, slave.try_clone().ok()?))
}

/// Returns whether that changed the size.
pub fn copy_size(from: &File, to: &File) -> bool {
    let size_of = |terminal: &File| {
        // SAFETY: the request fills a winsize, for which zeroes are valid.
        unsafe {
            let mut size: libc::winsize = zeroed();
            (libc::ioctl(terminal.as_raw_fd(), libc::TIOCGWINSZ, &mut size) == 0).then_some(size)
        }
    };
    let Some((new, old)) = size_of(from).zip(size_of(to)) else {
        return false;
    };
    // SAFETY: the request reads a winsize.
    unsafe { libc::ioctl(to.as_raw_fd(), libc::TIOCSWINSZ, &new) };
    (new.ws_row, new.ws_col) != (old.ws_row, old.ws_col)
}

/// True at the end of the stream too.
pub fn is_readable_within(source: &File, time: Duration) -> bool {
    is_any_readable_within(&[source.as_fd()], time)
}

pub fn is_any_readable_within(sources: &[BorrowedFd], time: Duration) -> bool {
    let entry = |source: &BorrowedFd| libc::pollfd {
        fd: source.as_raw_fd(),
        events: libc::POLLIN,
        revents: 0,
    };
    let mut wanted: Vec<_> = sources.iter().map(entry).collect();
    let milliseconds = time.as_micros().div_ceil(1000).try_into();
    let milliseconds = milliseconds.unwrap_or(c_int::MAX);
    loop {
        // SAFETY: the count is that of the entries.
        let ready = unsafe { libc::poll(wanted.as_mut_ptr(), wanted.len() as _, milliseconds) };
        if ready >= 0 || io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
            return ready != 0;
        }
    }
}

/// A program that copies its input to its output, and outlives a closed terminal or a Ctrl-C.
pub fn copier() -> Option<Command> {
    let cat = which::which("cat").unwrap_or_else(|_| "/bin/cat".into());
    let mut copier = Command::new(cat);
    copier.process_group(0);
    let prepare = || {
        // It is started from a thread that blocks them all.
        signals::unblock_all();
        Ok(())
    };
    // SAFETY: the hook makes only a plain system call.
    unsafe { copier.pre_exec(prepare) };
    Some(copier)
}

/// Logs hold tokens, and the folder may be in a shared `/tmp`.
pub fn make_private(folder: &mut tempfile::Builder) {
    folder.permissions(Permissions::from_mode(0o700));
}

/// Makes or finds this user's folder of that name. Anyone may have put something there first.
pub fn private_folder(parent: &Path, name: &str) -> io::Result<PathBuf> {
    // SAFETY: geteuid takes nothing and cannot fail.
    let user = unsafe { libc::geteuid() };
    let path = parent.join(format!("{name}-{user}"));
    let _ = DirBuilder::new().mode(0o700).create(&path);
    let found = path.symlink_metadata()?;
    match found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0 {
        true => Ok(path),
        false => Err(io::ErrorKind::PermissionDenied.into()),
    }
}

pub fn free_bytes(file: &File) -> Option<u64> {
    // SAFETY: zeroes are a valid statvfs.
    let stats = unsafe {
        let mut stats: libc::statvfs = zeroed();
        (libc::fstatvfs(file.as_raw_fd(), &mut stats) == 0).then_some(stats)?
    };
    let bytes = u128::from(stats.f_bavail) * u128::from(stats.f_frsize);
    bytes.try_into().ok().filter(|_| stats.f_blocks > 0)
}

/// The most that one process held, among the command and the descendants that were waited for.
pub fn peak_memory_mib() -> Option<u64> {
    // SAFETY: zeroes are a valid rusage.
    let usage = unsafe {
        let mut usage: libc::rusage = zeroed();
        (libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage) == 0).then_some(usage)?
    };
    let shift = if cfg!(target_os = "macos") { 20 } else { 10 };
    u64::try_from(usage.ru_maxrss >> shift).ok()
}

pub fn describe(status: ExitStatus) -> String {
    match status.signal() {
        Some(signal) => {
            let name = signal_hook::low_level::signal_name(signal);
            format!("by signal {signal} ({})", name.unwrap_or("unnamed"))
        }
        None => format!("with status {}", status.code().unwrap_or_default()),
    }
}

/// As under `| head`, which is no failure.
pub fn lost_its_reader(status: ExitStatus) -> bool {
    status.signal() == Some(libc::SIGPIPE)
}

/// Dies of the command's signal, since a shell's loop stops for that and not for status 130.
pub fn exit_like(status: ExitStatus) -> ! {
    let signal = status.signal().unwrap_or_default();
    if signal != 0 {
        // SAFETY: zeroes are a valid limit. Our core dump must not overwrite the command's.
        unsafe { libc::setrlimit(libc::RLIMIT_CORE, &zeroed()) };
        signals::take_default_action(signal, || true);
    }
    std::process::exit(status.code().unwrap_or(128 + signal))
}
