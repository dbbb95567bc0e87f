//! Catches every signal that can be caught, and writes it to a descriptor as one byte.
//!
//! signal-hook is not enough here: it refuses SIGSEGV and its like, and merges real-time signals.

use std::ffi::{c_int, c_void};
use std::mem::zeroed;
use std::os::fd::RawFd;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, Ordering};

use libc::{SIGINT, SIGQUIT, SIGTSTP, SIGTTIN, SIGTTOU, SIGWINCH};

/// Stands for a signal that concerns only this process. It still wakes whoever reads.
pub const NOTHING: u8 = 0;
/// Added to a signal from the terminal, which always goes to a whole process group.
pub const FROM_TERMINAL: u8 = 0x80;
pub const PAUSING: [c_int; 3] = [SIGTSTP, SIGTTIN, SIGTTOU];
const FAULTS: [c_int; 6] = [
    libc::SIGSEGV,
    libc::SIGBUS,
    libc::SIGILL,
    libc::SIGFPE,
    libc::SIGTRAP,
    libc::SIGSYS,
];

static OUTLET: AtomicI32 = AtomicI32::new(-1);
static IGNORED_SENDER: AtomicI32 = AtomicI32::new(-1);

/// How signals were treated before we caught them. The command must start in the same state.
#[derive(Clone)]
pub struct Inherited {
    mask: libc::sigset_t,
    /// Each signal that we catch, and whether it was ignored, as `nohup` does to SIGHUP.
    caught: Vec<(c_int, bool)>,
}

/// Leaves all signals blocked, until [`unblock_all`]. What `ignored_sender` sends is [`NOTHING`].
pub fn catch_all(outlet: RawFd, ignored_sender: libc::pid_t) -> Inherited {
    let mask = change_mask(libc::SIG_BLOCK, None);
    OUTLET.store(outlet, Ordering::SeqCst);
    IGNORED_SENDER.store(ignored_sender, Ordering::SeqCst);
    let caught = (1..c_int::from(FROM_TERMINAL)).filter_map(|signal| {
        // Rust ignores SIGPIPE before `main`, and gives children the default.
        let was_ignored = catch(signal)? == libc::SIG_IGN && signal != libc::SIGPIPE;
        Some((signal, was_ignored))
    });
    let caught = caught.collect();
    Inherited { mask, caught }
}

/// From here on, what is caught is dropped.
pub fn close_outlet() {
    OUTLET.store(-1, Ordering::SeqCst);
}

/// The earlier handler, if the system has this signal and lets it be caught.
fn catch(signal: c_int) -> Option<libc::sighandler_t> {
    // SAFETY: zeroes are a valid sigaction, and the handler makes only signal-safe calls.
    unsafe {
        let (mut action, mut old): (libc::sigaction, libc::sigaction) = (zeroed(), zeroed());
        action.sa_sigaction = write_to_outlet as *const () as libc::sighandler_t;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        libc::sigfillset(&mut action.sa_mask);
        (libc::sigaction(signal, &action, &mut old) == 0).then_some(old.sa_sigaction)
    }
}

extern "C" fn write_to_outlet(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    // SAFETY: the kernel passes a valid siginfo. Its sender is used only if a process sent it.
    let (code, sender) = unsafe { ((*info).si_code, (*info).si_pid()) };
    // The codes for `kill` are zero or negative on Linux, and may be above 0x10000 elsewhere.
    let is_from_the_kernel = (1..0x10000).contains(&code);
    let byte = match signal {
        _ if !is_from_the_kernel && sender == IGNORED_SENDER.load(Ordering::SeqCst) => NOTHING,
        _ if !is_from_the_kernel => signal as u8,
        libc::SIGCHLD | libc::SIGXCPU => NOTHING,
        SIGINT | SIGQUIT | SIGTSTP | SIGTTIN | SIGTTOU | SIGWINCH => signal as u8 | FROM_TERMINAL,
        // Our own crash. The instruction runs again, and this time ends us.
        _ if FAULTS.contains(&signal) => return set_handler(signal, libc::SIG_DFL),
        _ => signal as u8,
    };
    let outlet = OUTLET.load(Ordering::SeqCst);
    if outlet >= 0 {
        // SAFETY: the buffer is one byte long.
        unsafe { libc::write(outlet, (&raw const byte).cast(), 1) };
    }
}

impl Inherited {
    pub fn was_ignored(&self, signal: c_int) -> bool {
        self.caught.contains(&(signal, true))
    }

    pub fn restore(&self, signal: c_int) {
        let is_ignored = self.was_ignored(signal);
        set_handler(
            signal,
            [libc::SIG_DFL, libc::SIG_IGN][usize::from(is_ignored)],
        );
    }

    /// Safe between fork and exec.
    pub fn restore_all(&self) {
        for &(signal, _) in &self.caught {
            self.restore(signal);
        }
        // SAFETY: the mask is one that the system gave us.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.mask, null_mut()) };
    }
}

fn set_handler(signal: c_int, handler: libc::sighandler_t) {
    // SAFETY: the callers pass only SIG_DFL and SIG_IGN.
    unsafe { libc::signal(signal, handler) };
}

/// Changes this thread's mask for one signal, or for all, and returns the earlier mask.
fn change_mask(how: c_int, signal: Option<c_int>) -> libc::sigset_t {
    // SAFETY: the set is initialised before it is read.
    unsafe {
        let (mut set, mut old) = (zeroed(), zeroed());
        match signal {
            Some(signal) => {
                libc::sigemptyset(&mut set);
                libc::sigaddset(&mut set, signal)
            }
            None => libc::sigfillset(&mut set),
        };
        libc::pthread_sigmask(how, &set, &mut old);
        old
    }
}

pub fn unblock_all() {
    change_mask(libc::SIG_UNBLOCK, None);
}

/// Lets `signal` do to us what it does by default, if `is_still_wanted`. Returns that answer.
///
/// The signal is already pending when the question is asked. A SIGCONT that comes after the
/// answer therefore cancels a stop, and cannot leave us stopped while the command runs.
pub fn take_default_action(signal: c_int, is_still_wanted: impl FnOnce() -> bool) -> bool {
    change_mask(libc::SIG_BLOCK, Some(signal));
    set_handler(signal, libc::SIG_DFL);
    // SAFETY: no memory is passed.
    unsafe { libc::raise(signal) };
    let is_wanted = is_still_wanted();
    if !is_wanted {
        // Ignoring a signal discards the pending one.
        set_handler(signal, libc::SIG_IGN);
    }
    change_mask(libc::SIG_UNBLOCK, Some(signal));
    catch(signal);
    is_wanted
}

/// `target` is an unreaped child, which keeps its id from being reused, or minus its group.
pub fn send(target: libc::pid_t, signal: c_int) {
    // SAFETY: no memory is passed.
    unsafe { libc::kill(target, signal) };
}

/// Whether this child of ours is stopped now.
pub fn is_stopped(child: u32) -> bool {
    let flags = libc::WSTOPPED | libc::WNOHANG | libc::WNOWAIT;
    // SAFETY: zeroes are a valid siginfo, and its id stays zero if there is nothing to report.
    unsafe {
        let mut info: libc::siginfo_t = zeroed();
        libc::waitid(libc::P_PID, child, &mut info, flags) == 0 && info.si_pid() != 0
    }
}
