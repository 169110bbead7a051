//! Reads files, and replaces several of them together.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write as _};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Error;

/// The most symbolic links that are followed, as in Linux.
const MAX_LINKS: usize = 40;

/// A file's text, or `None` if there is no such file.
pub(crate) fn read(path: &Path) -> Result<Option<String>, Error> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.map_err(Error::io("read", path))?,
    };
    String::from_utf8(bytes).map(Some).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        Error::syntax(path, &String::from_utf8_lossy(valid), "the file is not UTF-8 text")
    })
}

/// A file's text before and after. `None` is no file.
#[derive(Debug)]
pub(crate) struct Write {
    pub(crate) path: PathBuf,
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
    /// The permissions to set. Otherwise a file keeps its own, and a new one follows the umask.
    pub(crate) mode: Option<u32>,
}

impl Write {
    pub(crate) fn is_needed(&self) -> bool {
        let has_mode = |mode| self.path.metadata().is_ok_and(|file| file.mode() & mode == mode);
        self.before != self.after || (self.after.is_some() && !self.mode.is_none_or(has_mode))
    }

    /// Writes the new text beside the file that it will replace.
    fn stage(&self, target: &Path) -> io::Result<Option<NamedTempFile>> {
        let Some(text) = &self.after else { return Ok(None) };
        let existing = target.metadata().ok();
        if existing.as_ref().is_some_and(|file| file.permissions().readonly()) {
            return Err(io::Error::other("the file is read-only"));
        }
        let folder = target.parent().unwrap_or(target);
        fs::create_dir_all(folder)?;
        let mode = self.mode.or(existing.as_ref().map(|file| file.mode() & 0o7777));
        let permissions = Permissions::from_mode(mode.unwrap_or(0o666));
        let mut staged =
            tempfile::Builder::new().permissions(permissions.clone()).tempfile_in(folder)?;
        if let Some(file) = existing {
            // Only root can give a file away, and only root needs to.
            fchown(staged.as_file(), Some(file.uid()), Some(file.gid())).ok();
        }
        if mode.is_some() {
            staged.as_file().set_permissions(permissions)?;
        }
        staged.write_all(text.as_bytes())?;
        staged.as_file().sync_all()?;
        Ok(Some(staged))
    }
}

/// Makes the writes in order. No file is replaced until every new text is on the disk.
pub(crate) fn commit(writes: &[Write]) -> Result<(), Error> {
    let mut staged = Vec::new();
    for write in writes {
        let target = link_target(&write.path);
        let file = write.stage(&target).map_err(Error::io("write", &write.path))?;
        staged.push((target, file));
    }
    for write in writes {
        if read(&write.path)? != write.before {
            let cause = "another program has just changed it; run the command again";
            return Err(Error::unusable(&write.path, cause));
        }
    }
    for (target, file) in staged {
        match file {
            Some(file) => file.persist(&target).map(drop).map_err(|failure| failure.error),
            None => fs::remove_file(&target),
        }
        .map_err(Error::io("replace", &target))?;
    }
    Ok(())
}

/// The file that `path` leads to, whether or not it exists.
fn link_target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), follow);
    chain.take(MAX_LINKS).last().unwrap_or_default()
}

/// The folders that writing `file` would make.
pub(crate) fn missing_folders(file: &Path) -> impl Iterator<Item = PathBuf> {
    file.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Path::to_owned)
}

/// Removes those of `folders` that are empty, innermost first.
pub(crate) fn remove_empty(folders: &[PathBuf]) {
    let mut folders = folders.to_vec();
    folders.sort();
    for folder in folders.iter().rev() {
        fs::remove_dir(folder).ok();
    }
}
