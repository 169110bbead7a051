//! Reads the lines that are new in a receipts' file and its rotations.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

const BUFFER_BYTES: usize = 128 * 1024;

/// Enough of a file's first receipt to include its random id.
const HEAD_BYTES: u64 = 80;

/// No receipt is this long, so a longer line is handed on in pieces.
const MAX_LINE_BYTES: u64 = 1024 * 1024;

#[derive(Debug)]
pub struct UnreadableFile<'a> {
    pub path: &'a Path,
    pub cause: io::Error,
}

/// Opens those of `paths` that exist, and keeps their order, which is the oldest first.
pub fn open_receipts(
    paths: &[PathBuf],
) -> Result<Vec<(&PathBuf, BufReader<File>)>, UnreadableFile<'_>> {
    let (mut files, mut inodes) = (Vec::new(), Vec::new());
    // In this order, a rotation in between shows a file twice, and hides none.
    for path in paths.iter().rev() {
        let opened = File::open(path).and_then(|file| Ok((file.metadata()?.ino(), file)));
        if opened.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound) {
            continue;
        }
        let (inode, file) = opened.map_err(|cause| UnreadableFile { path, cause })?;
        if !inodes.contains(&inode) {
            inodes.push(inode);
            files.insert(0, (path, BufReader::with_capacity(BUFFER_BYTES, file)));
        }
    }
    Ok(files)
}

/// The first bytes of a file. They identify it after a rotation, and an inode can be reused.
pub fn file_head(file: &mut impl Read) -> io::Result<String> {
    let mut head = Vec::new();
    file.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(String::from_utf8_lossy(&head).into_owned())
}

/// How far each file has been read, by its head.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Cursor(BTreeMap<String, u64>);

impl Cursor {
    /// Hands on new whole lines until they pass `budget` bytes, and says whether they did.
    pub(super) fn read(
        &mut self,
        files: &mut [impl BufRead + Seek],
        mut budget: u64,
        mut each: impl FnMut(&[u8]),
    ) -> io::Result<bool> {
        let heads = files.iter_mut().map(file_head).collect::<io::Result<Vec<_>>>()?;
        self.0.retain(|head, _| heads.contains(head));
        let mut line = Vec::new();
        for (file, head) in files.iter_mut().zip(heads).filter(|(_, head)| !head.is_empty()) {
            let offset = self.0.entry(head).or_default();
            file.seek(SeekFrom::Start(*offset))?;
            while budget > 0 {
                line.clear();
                let length = file.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? as u64;
                if !line.ends_with(b"\n") && length < MAX_LINE_BYTES {
                    break;
                }
                each(&line);
                *offset += length;
                budget = budget.saturating_sub(length);
            }
        }
        Ok(budget == 0)
    }
}
