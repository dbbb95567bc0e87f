//! A second child, which only reports the signals that it gets.
//!
//! A signal does not say whether it was sent to one process or to many. The listener stands beside
//! the command, in the same process group and cgroup: what reached it has reached the command too.

use std::env;
use std::ffi::OsString;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, parent_id};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::signals;

const NAME: &str = "signal-listener";
/// Sent to the listener, which sends it back after all the signals that it has had.
const ECHO: u8 = u8::MAX;
const TIME_TO_ANSWER: Duration = Duration::from_secs(5);

pub struct Listener {
    process: Child,
    pub socket: UnixStream,
}

impl Listener {
    /// Its command line has the command's words and not our name, so that `pkill -f` picks it
    /// when it picks the command.
    pub fn start(words: &[OsString]) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        socket.set_read_timeout(Some(TIME_TO_ANSWER))?;
        let process = Command::new(env::current_exe()?)
            .arg0(NAME)
            .args(["run", "--listen", "--"])
            .args(words)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { process, socket })
    }

    /// Every signal that it has had since the last call, however busy the machine is.
    pub fn signals(&self) -> io::Result<Vec<u8>> {
        if signals::is_stopped(self.process.id()) {
            signals::send(self.process.id().cast_signed(), libc::SIGCONT);
        }
        let mut reported = Vec::new();
        ask(&self.socket, |byte| reported.push(byte))?;
        Ok(reported)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if self.process.kill().is_ok() {
            let _ = self.process.wait();
        }
    }
}

/// Does not allocate, and so is safe between fork and exec.
pub fn ask(mut socket: &UnixStream, mut each_signal: impl FnMut(u8)) -> io::Result<()> {
    socket.write_all(&[ECHO])?;
    loop {
        let mut byte = [0];
        socket.read_exact(&mut byte)?;
        match byte[0] {
            ECHO => return Ok(()),
            signal => each_signal(signal),
        }
    }
}

/// The listener's own side. It ends when its parent does.
pub fn listen() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    let _ = std::fs::write("/proc/self/comm", NAME);
    let mut socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    signals::catch_all(socket.as_raw_fd(), parent_id().cast_signed());
    signals::unblock_all();
    loop {
        // The handlers of pending signals run before the read returns, so the echo comes last.
        match socket.read_exact(&mut [0]) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            read => read.and_then(|()| socket.write_all(&[ECHO]))?,
        }
    }
}
