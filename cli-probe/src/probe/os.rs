//! Everything that differs between Unix and Windows.

pub use platform::*;

pub struct Space {
    pub total_bytes: u64,
    pub free_bytes: u64,
}

#[cfg(unix)]
mod platform {
    use std::ffi::{CStr, CString, c_void};
    use std::mem::MaybeUninit;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::path::{Path, PathBuf};
    use std::process::{Child, Command, ExitStatus};
    use std::sync::Arc;
    use std::sync::atomic::AtomicBool;

    use super::Space;

    pub const CUDA_LIBRARY: &str = "libcuda.so.1";
    pub const NVML_LIBRARY: &str = "libnvidia-ml.so.1";

    /// Gives the child a process group, so that its own children die with it, and no core dump.
    pub fn isolate(command: &mut Command) {
        command.process_group(0);
        let no_core = libc::rlimit {
            rlim_cur: 0,
            rlim_max: 0,
        };
        // SAFETY: these are plain system calls, which are safe between fork and exec.
        unsafe {
            command.pre_exec(move || {
                libc::setrlimit(libc::RLIMIT_CORE, &no_core);
                // Should the probe itself be killed, its child must not stay on the GPU.
                #[cfg(target_os = "linux")]
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                Ok(())
            });
        }
    }

    /// Kills an isolated child that has not been waited for, and all that it started.
    pub fn kill_tree(child: &mut Child) {
        if let Ok(group) = libc::pid_t::try_from(child.id()) {
            // SAFETY: no memory is passed; the unreaped child keeps its id from being reused.
            unsafe { libc::kill(-group, libc::SIGKILL) };
        }
    }

    /// By the OOM killer, a scheduler or a person, as opposed to a crash.
    pub fn was_killed(status: ExitStatus) -> bool {
        use libc::{SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
        let from_outside = [SIGHUP, SIGINT, SIGKILL, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU];
        status.signal().is_some_and(|it| from_outside.contains(&it))
    }

    /// Raises `flag` on Ctrl-C, which the terminal does not send to isolated children.
    pub fn flag_interruptions(flag: &Arc<AtomicBool>) {
        for signal in [libc::SIGINT, libc::SIGTERM] {
            // Without the handler the signal still ends the probe, only less tidily.
            let _ = signal_hook::flag::register(signal, Arc::clone(flag));
        }
    }

    /// The file of the loaded library that holds `symbol`.
    pub fn library_of(symbol: *const c_void) -> Option<PathBuf> {
        let mut info = MaybeUninit::<libc::Dl_info>::uninit();
        // SAFETY: dladdr fills `info` when it succeeds, and the name lives as long as the library.
        let name = unsafe {
            let found = libc::dladdr(symbol, info.as_mut_ptr()) != 0;
            let name = found.then(|| info.assume_init().dli_fname)?;
            (!name.is_null()).then(|| CStr::from_ptr(name))?
        };
        let path = Path::new(std::ffi::OsStr::from_bytes(name.to_bytes()));
        Some(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
    }

    pub fn space(path: &Path) -> Option<Space> {
        let path = CString::new(path.as_os_str().as_bytes()).ok()?;
        let mut stats = MaybeUninit::<libc::statvfs>::uninit();
        // SAFETY: statvfs fills `stats` when it succeeds.
        let stats = unsafe {
            (libc::statvfs(path.as_ptr(), stats.as_mut_ptr()) == 0).then(|| stats.assume_init())?
        };
        // The fields' widths differ between platforms.
        let bytes = |blocks| u64::try_from(u128::from(blocks) * u128::from(stats.f_frsize)).ok();
        Some(Space {
            total_bytes: bytes(stats.f_blocks)?,
            free_bytes: bytes(stats.f_bavail)?,
        })
    }

    /// Asks without opening: opening a GPU's node starts the GPU, and can hang.
    pub fn may_read_and_write(path: &Path) -> bool {
        CString::new(path.as_os_str().as_bytes()).is_ok_and(|path| {
            // SAFETY: the path is a C string.
            unsafe { libc::access(path.as_ptr(), libc::R_OK | libc::W_OK) == 0 }
        })
    }

    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    pub fn glibc() -> Option<String> {
        // SAFETY: the function returns a static C string.
        let version = unsafe { CStr::from_ptr(libc::gnu_get_libc_version()) };
        Some(version.to_string_lossy().into_owned())
    }

    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    pub fn glibc() -> Option<String> {
        None
    }

    pub fn host_name() -> Option<String> {
        let mut name = [0u8; 256];
        // SAFETY: the length passed is the buffer's, less one byte that stays zero.
        unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
        let name = CStr::from_bytes_until_nul(&name).ok()?;
        Some(name.to_string_lossy().into_owned())
    }

    /// From `/etc/passwd` alone: `getpwuid` may ask a directory server.
    pub fn user_name() -> Option<String> {
        // SAFETY: getuid takes nothing and cannot fail.
        let uid = unsafe { libc::getuid() }.to_string();
        let users = std::fs::read_to_string("/etc/passwd").ok()?;
        let entry = users
            .lines()
            .find(|line| line.split(':').nth(2) == Some(&uid))?;
        entry.split(':').next().map(str::to_owned)
    }
}

#[cfg(windows)]
mod platform {
    use std::ffi::c_void;
    use std::path::{Path, PathBuf};
    use std::process::{Child, Command, ExitStatus};
    use std::sync::Arc;
    use std::sync::atomic::AtomicBool;

    use super::Space;

    pub const CUDA_LIBRARY: &str = "nvcuda.dll";
    pub const NVML_LIBRARY: &str = "nvml.dll";

    pub fn isolate(_: &mut Command) {}

    pub fn kill_tree(child: &mut Child) {
        let _ = child.kill();
    }

    pub fn was_killed(_: ExitStatus) -> bool {
        false
    }

    /// The console sends Ctrl-C to the children itself.
    pub fn flag_interruptions(_: &Arc<AtomicBool>) {}

    pub fn library_of(_: *const c_void) -> Option<PathBuf> {
        None
    }

    pub fn space(_: &Path) -> Option<Space> {
        None
    }

    pub fn may_read_and_write(_: &Path) -> bool {
        true
    }

    pub fn glibc() -> Option<String> {
        None
    }

    pub fn host_name() -> Option<String> {
        std::env::var("COMPUTERNAME").ok()
    }

    pub fn user_name() -> Option<String> {
        std::env::var("USERNAME").ok()
    }
}
