//! Keeps a bounded sample of results as a replay corpus.

mod labels;

use std::collections::HashSet;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::RwLock;
use serde::Serialize;
use serde_json::value::RawValue;
use tempfile::NamedTempFile;
use weir_events::Seam;
use weir_gate::{Blocking, Call, ResultMeta};
use weir_hash::{Sha256, sha256};

pub(crate) use self::labels::Conversation;

const MAX_CASES: usize = 1000;
const MAX_BYTES: u64 = 256 * 1024 * 1024;
const MAX_BODY_BYTES: usize = 32 * 1024 * 1024;

/// The most cases of one tool within its budget, and again over it. One busy tool would otherwise
/// crowd out the rest, and its usual results the rare large one.
const MAX_PER_KIND: usize = 100;

/// A folder of cases. Its bounds hold across processes and restarts, since they are counted from its files.
#[derive(Debug)]
pub struct Capture {
    dir: PathBuf,
    /// The kinds of case that the folder is known to have enough of.
    full_kinds: RwLock<HashSet<String>>,
    is_closed: AtomicBool,
}

/// A result that may become a case.
pub(crate) struct Sample<'a> {
    pub(crate) call: &'a Call,
    pub(crate) meta: &'a ResultMeta,
    pub(crate) body: &'a [u8],
    pub(crate) is_over: bool,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Case<'a> {
    tool: &'a str,
    route: &'a str,
    seam: Seam,
    body_file: &'a str,
    content_type: Option<&'a str>,
    arguments: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    error: bool,
}

impl Capture {
    /// Makes the folder, for its owner alone, and fails if cases could not be written in it.
    pub fn open(dir: PathBuf) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(&dir)?;
        NamedTempFile::new_in(&dir)?;
        Ok(Self { dir, full_kinds: RwLock::default(), is_closed: AtomicBool::new(false) })
    }

    pub(crate) fn is_open(&self) -> bool {
        !self.is_closed.load(Ordering::Relaxed)
    }

    /// Whether there may be room for `sample`, as far as is known without reading the folder.
    pub(crate) fn wants(&self, sample: &Sample<'_>) -> bool {
        (1..=MAX_BODY_BYTES).contains(&sample.body.len())
            && self.is_open()
            && !self.full_kinds.read().contains(&sample.kind())
    }

    /// Keeps `sample`, if there is room and it is new. A failure ends the capture, and fails no call.
    pub(crate) fn keep(&self, _: Blocking, sample: &Sample<'_>) {
        if let Err(error) = self.write(sample) {
            tracing::error!(%error, "cannot write to the capture folder, so the capture ends");
            self.is_closed.store(true, Ordering::Relaxed);
        }
    }

    fn write(&self, sample: &Sample<'_>) -> io::Result<()> {
        let kind = sample.kind();
        let name = case_name(&kind, sample.body);
        let (case_file, body_file) = (format!("{name}.json"), format!("{name}.body"));
        if self.dir.join(&case_file).exists() {
            return Ok(());
        }
        let lock = File::open(&self.dir)?;
        lock.lock()?;
        let FolderSize { cases, of_kind, bytes } = self.size(&kind)?;
        if cases >= MAX_CASES {
            tracing::info!(cases, "the capture is complete");
            self.is_closed.store(true, Ordering::Relaxed);
        } else if of_kind >= MAX_PER_KIND || bytes + sample.body.len() as u64 > MAX_BYTES {
            let mut full_kinds = self.full_kinds.write();
            full_kinds.insert(kind);
            self.is_closed.fetch_or(full_kinds.len() >= MAX_CASES, Ordering::Relaxed);
        } else {
            // The body comes first, so that no case ever lacks its own.
            self.save(&body_file, sample.body)?;
            self.save(&case_file, &serde_json::to_vec_pretty(&sample.case(&body_file))?)?;
        }
        Ok(())
    }

    fn size(&self, kind: &str) -> io::Result<FolderSize> {
        let mut size = FolderSize::default();
        for entry in fs::read_dir(&self.dir)? {
            let entry = entry?;
            let name = entry.file_name().into_encoded_bytes();
            let is_case = name.ends_with(b".json");
            size.cases += usize::from(is_case);
            size.of_kind += usize::from(is_case && name.starts_with(kind.as_bytes()));
            size.bytes += entry.metadata().map_or(0, |metadata| metadata.len());
        }
        Ok(size)
    }

    fn save(&self, name: &str, contents: &[u8]) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(&self.dir)?;
        file.write_all(contents)?;
        Ok(file.persist(self.dir.join(name)).map(drop)?)
    }
}

#[derive(Default)]
struct FolderSize {
    cases: usize,
    of_kind: usize,
    bytes: u64,
}

impl Sample<'_> {
    fn kind(&self) -> String {
        kind(&self.call.route, &self.call.tool, self.is_over)
    }

    fn case<'a>(&'a self, body_file: &'a str) -> Case<'a> {
        Case {
            tool: &self.call.tool,
            route: &self.call.route,
            seam: self.call.seam,
            body_file,
            content_type: self.meta.media_type.as_deref(),
            arguments: self
                .call
                .arguments
                .as_deref()
                .and_then(|json| serde_json::from_str(json).ok()),
            error: self.meta.failed,
        }
    }
}

/// The start of the names of a case's files. A tool's name is the client's text, so little of it is used.
fn kind(route: &str, tool: &str, is_over: bool) -> String {
    let harmless = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let shown: String = tool.chars().take(48).map(harmless).collect();
    let hash = Sha256::new().chain_update(route).chain_update([0]).chain_update(tool).finalize();
    format!("{shown}-{}-{}-", hex::encode(&hash[..3]), if is_over { "over" } else { "fits" })
}

fn case_name(kind: &str, body: &[u8]) -> String {
    format!("{kind}{}", hex::encode(&sha256(body)[..8]))
}
