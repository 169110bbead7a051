//! A temporary file with the output that a running command has no room to show.

use std::io::Write;

use tempfile::NamedTempFile;
use weir_settings::display_path;

/// The most bytes that [`Overflow::notice`] has, with the line ends and the gap's mark around it.
pub(super) const NOTICE_BYTES: usize = 320;

/// A result gets its token when it is complete, so until then a file is the only way to the rest.
/// Dropping this deletes the file. It stays if Weir is killed, which is when it matters most.
#[derive(Debug)]
pub(super) struct Overflow {
    file: Option<NamedTempFile>,
    room: usize,
}

impl Overflow {
    /// A private file that takes `limit` bytes at most. If none can be made, the notice says so.
    pub(super) fn create(limit: usize) -> Self {
        let file = tempfile::Builder::new().prefix("weir-").suffix(".log").tempfile();
        Self { file: file.ok(), room: limit }
    }

    pub(super) fn write(&mut self, bytes: &[u8]) {
        let bytes = &bytes[..bytes.len().min(self.room)];
        let written = self.file.as_mut().map(|file| file.write_all(bytes));
        self.room = if let Some(Ok(())) = written { self.room - bytes.len() } else { 0 };
    }

    /// Leaves the file in place when this is dropped.
    pub(super) fn keep(&mut self) {
        self.file.iter_mut().for_each(|file| file.disable_cleanup(true));
    }

    /// A line that says `what` is not shown, and then names the file after `lead`.
    pub(super) fn notice(&self, what: &str, lead: &str) -> String {
        let path = self.file.as_ref().map(|file| display_path(file.path()));
        let with_path = path.map(|path| format!("[weir: {what} {lead} {path}]\n"));
        with_path
            .filter(|notice| notice.len() + 16 <= NOTICE_BYTES)
            .unwrap_or_else(|| format!("[weir: {what}]\n"))
    }
}
