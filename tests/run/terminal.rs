//! On a terminal, which the test plays.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};

use crate::place::{Place, send, text};

struct Terminal {
    master: File,
    child: Child,
    shown: Vec<u8>,
}

impl Terminal {
    fn running(place: &Place, script: &str) -> Self {
        Self::of(place.run(&["--no-probe"], &["sh", "-c", script]))
    }

    fn of(mut command: Command) -> Self {
        let mut options = File::options();
        let master = options.read(true).write(true).open("/dev/ptmx").unwrap();
        resize(&master, 91);
        let flags = libc::O_RDWR | libc::O_NOCTTY | libc::O_CLOEXEC;
        // SAFETY: the descriptor is checked, and the hook makes only plain system calls.
        let slave = unsafe {
            libc::unlockpt(master.as_raw_fd());
            let slave = libc::ioctl(master.as_raw_fd(), libc::TIOCGPTPEER, flags);
            assert!(slave >= 0);
            command.pre_exec(|| {
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY, 0);
                for signal in [libc::SIGINT, libc::SIGTSTP, libc::SIGTTIN] {
                    libc::signal(signal, libc::SIG_DFL);
                }
                Ok(())
            });
            File::from_raw_fd(slave)
        };
        command.stdin(slave.try_clone().unwrap());
        command.stdout(slave.try_clone().unwrap()).stderr(slave);
        let (child, shown) = (command.spawn().unwrap(), Vec::new());
        Self {
            master,
            child,
            shown,
        }
    }

    fn press(&mut self, keys: &str) {
        self.master.write_all(keys.as_bytes()).unwrap();
    }

    fn expect(&mut self, wanted: &str) {
        while !text(&self.shown).contains(wanted) {
            let mut buffer = [0; 4096];
            let count = self.master.read(&mut buffer).unwrap_or(0);
            assert!(count > 0, "no {wanted:?} in {:?}", text(&self.shown));
            self.shown.extend(&buffer[..count]);
        }
    }
}

fn resize(master: &File, columns: u16) {
    let size = libc::winsize {
        ws_row: 30,
        ws_col: columns,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    // SAFETY: the request takes a winsize.
    unsafe { libc::ioctl(master.as_raw_fd(), libc::TIOCSWINSZ, &size) };
}

#[test]
fn the_command_sees_a_terminal_and_its_bytes_arrive_unchanged() {
    let place = Place::new();
    let script = r"[ -t 0 ] && [ -t 1 ] && [ -t 2 ] && printf '\033[32m1%%\r2%%\033[0m\n' >&2; stty size <&1";
    let mut terminal = Terminal::running(&place, script);
    terminal.expect("30 91\r\n");
    assert_eq!(text(&terminal.shown), "\x1b[32m1%\r2%\x1b[0m\r\n30 91\r\n");
    assert!(terminal.child.wait().unwrap().success());
}

#[test]
fn keys_and_a_new_size_reach_the_command() {
    let place = Place::new();
    let script = "echo ready; read word </dev/tty; echo got $word; for n in $(seq 200); do \
                  [ \"$(stty size <&2)\" = '30 120' ] && echo wider && break; sleep 0.05; done";
    let mut terminal = Terminal::running(&place, script);
    terminal.expect("ready");
    terminal.master.write_all(b"secret\n").unwrap();
    terminal.expect("got secret");
    resize(&terminal.master, 120);
    terminal.expect("wider");
    assert!(terminal.child.wait().unwrap().success());
}

#[test]
fn each_key_sends_its_signal_once() {
    let place = Place::new();
    let mut terminal = Terminal::running(&place, &format!("exec {}", place.signal_printer()));
    terminal.expect("ready");
    for (key, line) in [("\x03", "<02>"), ("\x1c", "<03>"), ("\x1a", "<20>")] {
        terminal.press(key);
        terminal.expect(line);
    }
    // This one goes through the wrapper, and so comes after any second copy of the others.
    send(&terminal.child, libc::SIGRTMIN());
    terminal.expect(&format!("<{}>", libc::SIGRTMIN()));
    assert_eq!(text(&terminal.shown).matches('<').count(), 4);
    terminal.press("\x04");
    assert!(terminal.child.wait().unwrap().success());
}

#[test]
fn a_shell_suspends_and_resumes_the_job() {
    let place = Place::new();
    let mut bash = place.program("bash");
    bash.args(["--norc", "--noediting", "-i", "-b"]);
    bash.envs([("HISTFILE", "/dev/null"), ("LC_ALL", "C")]);
    let mut terminal = Terminal::of(bash);
    place.write("job", "echo ready; read word; echo got $word; exit 7");
    terminal.press("$GPUTRIAGE run --no-probe -- sh job\n");
    terminal.expect("ready");
    // In the background the job reads from the terminal, which stops it again.
    for keys in ["\x1a", "bg\n"] {
        terminal.shown.clear();
        terminal.press(keys);
        terminal.expect("Stopped");
    }
    terminal.press("fg; exit\nwords\n");
    terminal.expect("got words");
    terminal.expect("ended with status 7");
    assert_eq!(terminal.child.wait().unwrap().code(), Some(7));
}

#[test]
fn ctrl_c_ends_both_by_the_signal() {
    let place = Place::new();
    let mut terminal = Terminal::running(&place, "echo ready; read never");
    terminal.expect("ready");
    terminal.master.write_all(b"\x03").unwrap();
    terminal.expect("by signal 2 (SIGINT)");
    assert_eq!(terminal.child.wait().unwrap().signal(), Some(libc::SIGINT));
}
