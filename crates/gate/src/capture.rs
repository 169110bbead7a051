//! Keeps a bounded sample of results as a replay corpus.

use std::collections::HashSet;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::RwLock;
use serde::Serialize;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::admission::Call;
use crate::receipt::Seam;

const MOST_CASES: usize = 1000;
const MOST_BYTES: u64 = 256 * 1024 * 1024;
const LARGEST_BODY: usize = 32 * 1024 * 1024;
const LARGEST_ARGUMENTS: usize = 16 * 1024;

/// The most cases of one tool within its budget, and again over it. One busy tool would otherwise
/// crowd out the rest, and its usual results the rare large one.
const MOST_ALIKE: usize = 100;

/// A folder of cases. Its bounds hold across processes and restarts, since the folder is the count.
#[derive(Debug)]
pub struct Capture {
    dir: PathBuf,
    /// The kinds of case that the folder is known to have enough of.
    sated: RwLock<HashSet<String>>,
    is_closed: AtomicBool,
}

/// What a seam can add to a captured case.
#[derive(Debug, Default)]
pub struct Provenance {
    /// The type that the result declared.
    pub content_type: Option<String>,
    /// The call's arguments, as JSON.
    pub arguments: Option<String>,
}

/// A result that may become a case.
pub(crate) struct Sample<'a> {
    pub(crate) call: &'a Call,
    pub(crate) provenance: &'a Provenance,
    pub(crate) body: &'a [u8],
    pub(crate) is_over: bool,
    pub(crate) failed: bool,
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
        Ok(Self { dir, sated: RwLock::default(), is_closed: AtomicBool::new(false) })
    }

    pub(crate) fn is_open(&self) -> bool {
        !self.is_closed.load(Ordering::Relaxed)
    }

    /// Whether there may be room for `sample`. This does not wait.
    pub(crate) fn wants(&self, sample: &Sample<'_>) -> bool {
        (1..=LARGEST_BODY).contains(&sample.body.len())
            && self.is_open()
            && !self.sated.read().contains(&sample.kind())
    }

    /// Keeps `sample`, if there is room and it is new. A failure ends the capture, and no call.
    pub(crate) fn keep(&self, sample: &Sample<'_>) {
        if let Err(error) = self.write(sample) {
            tracing::error!(%error, "cannot write to the capture folder, so the capture ends");
            self.is_closed.store(true, Ordering::Relaxed);
        }
    }

    fn write(&self, sample: &Sample<'_>) -> io::Result<()> {
        let kind = sample.kind();
        let name = kind.clone() + &hex::encode(&Sha256::digest(sample.body)[..8]);
        let (case_file, body_file) = (format!("{name}.json"), format!("{name}.body"));
        if self.dir.join(&case_file).exists() {
            return Ok(());
        }
        let lock = File::open(&self.dir)?;
        lock.lock()?;
        let Census { cases, alike, bytes } = self.census(&kind)?;
        if cases >= MOST_CASES {
            tracing::info!(cases, "the capture is complete");
            self.is_closed.store(true, Ordering::Relaxed);
        } else if alike >= MOST_ALIKE || bytes + sample.body.len() as u64 > MOST_BYTES {
            let mut sated = self.sated.write();
            sated.insert(kind);
            self.is_closed.fetch_or(sated.len() >= MOST_CASES, Ordering::Relaxed);
        } else {
            // The body comes first, so that no case ever lacks its own.
            self.save(&body_file, sample.body)?;
            self.save(&case_file, &serde_json::to_vec_pretty(&sample.case(&body_file))?)?;
        }
        Ok(())
    }

    fn census(&self, kind: &str) -> io::Result<Census> {
        let mut census = Census::default();
        for entry in fs::read_dir(&self.dir)? {
            let entry = entry?;
            let name = entry.file_name().into_encoded_bytes();
            let is_case = name.ends_with(b".json");
            census.cases += usize::from(is_case);
            census.alike += usize::from(is_case && name.starts_with(kind.as_bytes()));
            census.bytes += entry.metadata().map_or(0, |metadata| metadata.len());
        }
        Ok(census)
    }

    fn save(&self, name: &str, contents: &[u8]) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(&self.dir)?;
        file.write_all(contents)?;
        Ok(file.persist(self.dir.join(name)).map(drop)?)
    }
}

#[derive(Default)]
struct Census {
    cases: usize,
    alike: usize,
    bytes: u64,
}

impl Sample<'_> {
    /// The start of its files' names. A tool's name is the client's text, so little of it is used.
    fn kind(&self) -> String {
        let Call { route, tool, .. } = self.call;
        let harmless = |own: char| if own.is_ascii_alphanumeric() { own } else { '_' };
        let shown: String = tool.chars().take(48).map(harmless).collect();
        let hash =
            Sha256::new().chain_update(route).chain_update([0]).chain_update(tool).finalize();
        format!(
            "{shown}-{}-{}-",
            hex::encode(&hash[..3]),
            if self.is_over { "over" } else { "fits" }
        )
    }

    fn case<'a>(&'a self, body_file: &'a str) -> Case<'a> {
        let Provenance { content_type, arguments } = self.provenance;
        let arguments = arguments.as_deref().filter(|json| json.len() <= LARGEST_ARGUMENTS);
        Case {
            tool: &self.call.tool,
            route: &self.call.route,
            seam: self.call.seam,
            body_file,
            content_type: content_type.as_deref(),
            arguments: arguments.and_then(|json| serde_json::from_str(json).ok()),
            error: self.failed,
        }
    }
}
