//! Writes a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// On failure, the file at `path` is unchanged. A link is followed, and a file keeps its permissions.
/// A device, a pipe or an open stream such as `/dev/stdout` is added to instead.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    let Some(target) = file_behind(path) else {
        let mut stream = open_stream(path)?;
        stream.write_all(text.as_bytes())?;
        return stream.flush();
    };
    // A rename alone would overwrite a read-only file.
    let permissions = match File::options().write(true).open(&target) {
        Ok(old) => Some(old.metadata()?.permissions()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let folder = target.parent().unwrap_or(Path::new("."));
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(permissions) = permissions {
        // Some file systems have none to set.
        let _ = draft.as_file().set_permissions(permissions);
    }
    draft.as_file_mut().write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    draft.persist(&target)?;
    Ok(())
}

/// Where the links from `path` end, if a plain file is there or nothing is.
pub fn file_behind(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        // The file behind a descriptor may be the job's own log.
        if path.starts_with("/proc") || path.starts_with("/dev/fd") {
            return None;
        }
        match fs::read_link(&path) {
            Ok(next) => path = path.parent()?.join(next),
            Err(_) => return (path.is_file() || !path.exists()).then_some(path),
        }
    }
    None
}

fn open_stream(path: &Path) -> io::Result<Box<dyn Write>> {
    // Opened anew, a standard stream has its own position, and later output overwrites the text.
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let identity = |path: &Path| fs::metadata(path).map(|file| (file.dev(), file.ino()));
        let wanted = Some(identity(path)?);
        if identity(Path::new("/dev/stdout")).ok() == wanted {
            return Ok(Box::new(io::stdout()));
        }
        if identity(Path::new("/dev/stderr")).ok() == wanted {
            return Ok(Box::new(io::stderr()));
        }
    }
    Ok(Box::new(File::options().append(true).open(path)?))
}
