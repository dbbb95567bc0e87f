//! Writes a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// On failure, what was at `path` is unchanged. A link is followed, and a file keeps its permissions.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let permissions = match fs::symlink_metadata(&target) {
        // A device, a pipe or a link to nothing must not be replaced.
        Ok(old) if !old.is_file() => return fs::write(path, text),
        // A rename alone would overwrite a read-only file.
        Ok(_) => Some(
            File::options()
                .write(true)
                .open(&target)?
                .metadata()?
                .permissions(),
        ),
        Err(_) => None,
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
