//! Carries the command's output to where it would have gone, and a copy to the journal.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::journal::Journal;
use super::os;

const CHUNK_BYTES: usize = 1 << 16;
/// No pipe holds more, so whatever comes beyond it is from a process that outlived the command.
const MAX_LEFTOVER_BYTES: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Relays {
    threads: Vec<JoinHandle<Option<io::Error>>>,
    /// Each pseudo-terminal, and the terminal whose size it follows.
    terminals: Vec<(File, File)>,
    has_ended: Arc<AtomicBool>,
}

impl Relays {
    /// A stream whose relay cannot be set up goes straight to its destination, unread.
    pub fn attach(command: &mut Command, journal: &Journal) -> Self {
        let mut relays = Self::default();
        let Ok((stdout, stderr)) = os::own_output() else {
            return relays;
        };
        // One channel for both keeps their order.
        let is_shared = os::is_same_file(&stdout, &stderr);
        if let Ok(inlet) = relays.start(stdout, journal) {
            if is_shared && let Ok(twin) = inlet.try_clone() {
                command.stderr(twin);
            }
            command.stdout(inlet);
        }
        if !is_shared && let Ok(inlet) = relays.start(stderr, journal) {
            command.stderr(inlet);
        }
        relays
    }

    /// Returns the end that the command writes to.
    fn start(&mut self, destination: File, journal: &Journal) -> io::Result<File> {
        let (source, inlet) = match os::terminal_like(&destination) {
            Some((source, inlet)) => {
                let pair = (source.try_clone()?, destination.try_clone()?);
                self.terminals.push(pair);
                (source, inlet)
            }
            None => os::pipe()?,
        };
        let relay = Relay {
            source,
            destination,
            journal: journal.clone(),
            stream: self.threads.len(),
            failure: None,
        };
        let has_ended = self.has_ended.clone();
        let thread = thread::Builder::new().spawn(move || relay.carry(&has_ended))?;
        self.threads.push(thread);
        Ok(inlet)
    }

    /// Returns whether any size changed.
    pub fn resize(&self) -> bool {
        let mut has_changed = false;
        for (pseudo, real) in &self.terminals {
            has_changed |= os::copy_size(real, pseudo);
        }
        has_changed
    }

    /// Waits for the last of the output, and returns the error if some was lost.
    pub fn finish(self) -> Option<io::Error> {
        self.has_ended.store(true, Ordering::SeqCst);
        let failures = self.threads.into_iter().map(JoinHandle::join);
        failures.flatten().flatten().last()
    }
}

struct Relay {
    source: File,
    destination: File,
    journal: Journal,
    /// Its number in the journal.
    stream: usize,
    failure: Option<io::Error>,
}

impl Relay {
    fn carry(mut self, has_ended: &AtomicBool) -> Option<io::Error> {
        let mut buffer = vec![0; CHUNK_BYTES];
        let mut leftover = 0;
        let has_writers_left = loop {
            let is_late = has_ended.load(Ordering::SeqCst);
            let is_readable = os::is_readable_within(&self.source, PATIENCE);
            if is_late && (!is_readable || leftover > MAX_LEFTOVER_BYTES) {
                break true;
            }
            if !is_readable {
                continue;
            }
            let bytes = match self.source.read(&mut buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                // A pseudo-terminal ends with an error.
                Ok(0) | Err(_) => break false,
                Ok(count) => &buffer[..count],
            };
            leftover += if is_late { bytes.len() } else { 0 };
            self.journal.append(self.stream, bytes);
            match deliver(&mut self.destination, bytes) {
                // Closing our end tells the command, as the reader's leaving would have.
                Err(error) if error.kind() == ErrorKind::BrokenPipe => break false,
                Err(error) => self.failure = Some(error),
                Ok(()) => {}
            }
        };
        if has_writers_left {
            hand_over(self.source, self.destination);
        }
        self.failure
    }
}

/// `write_all`, for a destination that another program may have made non-blocking.
fn deliver(destination: &mut File, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match destination.write(bytes) {
            Ok(0) => return Err(ErrorKind::WriteZero.into()),
            Ok(count) => bytes = &bytes[count..],
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) if error.kind() == ErrorKind::WouldBlock => {
                thread::sleep(Duration::from_millis(2));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// A process that the command left in the background would die of a closed pipe once we are gone.
fn hand_over(source: File, destination: File) {
    if let Some(mut copier) = os::copier() {
        copier.stdin(source).stdout(destination);
        let _ = copier.stderr(Stdio::null()).spawn();
    }
}
