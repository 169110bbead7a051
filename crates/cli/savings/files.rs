//! Opens the receipts' file and its rotations.

use std::fs::File;
use std::io::{BufReader, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use anyhow::Context;

use crate::files::display_path;

const BUFFER_BYTES: usize = 128 * 1024;

/// Opens those of `paths` that exist, and keeps their order, which is the oldest first.
pub(crate) fn open_all(paths: &[PathBuf]) -> anyhow::Result<Vec<(&PathBuf, BufReader<File>)>> {
    let (mut files, mut inodes) = (Vec::new(), Vec::new());
    // In this order, a rotation in between shows a file twice, and hides none.
    for path in paths.iter().rev() {
        let opened = File::open(path).and_then(|file| Ok((file.metadata()?.ino(), file)));
        if opened.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            continue;
        }
        let (inode, file) =
            opened.with_context(|| format!("cannot read {}", display_path(path)))?;
        if !inodes.contains(&inode) {
            inodes.push(inode);
            files.insert(0, (path, BufReader::with_capacity(BUFFER_BYTES, file)));
        }
    }
    Ok(files)
}
