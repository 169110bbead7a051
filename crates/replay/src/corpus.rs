//! A folder of recorded results.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use flate2::read::MultiGzDecoder;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use weir_hash::{Sha256, sha256};
use weir_pipeline::{Hints, Seam};
use weir_wire::Arguments;
use weir_wire::provider::ToolResult;

use crate::error::ReplayError;
use crate::evidence::Expectation;

/// The largest body that is read. This matches the default limit on a result.
pub(crate) const MAX_BODY_BYTES: u64 = 1 << 30;

/// Cases that are known to be well formed and to have their bodies, in order of name.
#[derive(Debug)]
pub struct Corpus {
    pub(crate) cases: Vec<Case>,
}

#[derive(Debug)]
pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) recorded: CaseFile,
    path: PathBuf,
    /// The body of a transcript's case, which has no files.
    text: Option<String>,
}

/// The contents of a case's `NAME.json`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `tool` and `body_file`")]
pub(crate) struct CaseFile {
    pub(crate) tool: String,
    pub(crate) route: Option<String>,
    pub(crate) seam: Option<Seam>,
    // The digest covers the contents of the body and the arguments, not how these two fields are written.
    #[serde(skip_serializing)]
    body_file: PathBuf,
    #[serde(skip_serializing)]
    arguments: Option<Box<RawValue>>,
    // A case without hints keeps the digest that it has in older baselines.
    #[serde(skip_serializing_if = "Option::is_none")]
    task: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thought: Option<String>,
    pub(crate) content_type: Option<String>,
    pub(crate) error: Option<bool>,
    pub(crate) expect: Option<Vec<Expectation>>,
}

impl Corpus {
    /// Reads every `NAME.json` in `dir`, apart from those that are the body of another case.
    pub fn load(dir: &Path) -> Result<Self, ReplayError> {
        let listed = fs::read_dir(dir).and_then(|entries| {
            entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()
        });
        let mut paths = listed.map_err(|error| ReplayError::input(dir, error))?;
        paths.retain(|path| is_case_name(path) && !path.is_dir());
        paths.sort();
        let read: Vec<_> = paths.iter().map(|path| Case::read(path)).collect();
        let bodies: HashSet<_> = read.iter().flatten().map(Case::body_path).collect();
        let is_case = |path: &PathBuf, case: &Result<_, _>| case.is_ok() || !bodies.contains(path);
        let cases = paths.iter().zip(read).filter(|(path, case)| is_case(path, case));
        let cases = cases.map(|(_, case)| case?.validated()).collect::<Result<Vec<_>, _>>()?;
        if cases.is_empty() {
            let cause = "this holds no NAME.json case; `--capture DIR` makes a corpus";
            return Err(ReplayError::input(dir, cause));
        }
        Ok(Self { cases })
    }

    pub fn size(&self) -> usize {
        self.cases.len()
    }
}

/// Archivers and editors leave hidden files with the same ending.
fn is_case_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
        && !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".")
}

impl Case {
    /// The case of a `result` in a conversation, whose body is `text`.
    pub(crate) fn of_result(
        name: String,
        result: &ToolResult<'_>,
        text: String,
        hints: Hints,
        labels: &[String],
    ) -> Self {
        let Hints { arguments, task, thought, .. } = hints;
        let expect: Vec<_> = labels.iter().map(|label| Expectation::of(label)).collect();
        let recorded = CaseFile {
            tool: result.tool.clone().unwrap_or_else(|| "unknown".to_owned()),
            route: None,
            seam: Some(Seam::Provider),
            body_file: PathBuf::new(),
            // A script, or arguments that were too long for a hint, are no JSON.
            arguments: serde_json::from_str(&arguments).or_else(|_| to_raw_value(&arguments)).ok(),
            task: Some(task),
            thought: Some(thought),
            content_type: None,
            error: Some(result.failed),
            expect: (!expect.is_empty()).then_some(expect),
        };
        Self { name, recorded, path: PathBuf::new(), text: Some(text) }
    }

    /// Whether two cases of transcripts have the same request, call and result.
    pub(crate) fn is_same_result(&self, other: &Self) -> bool {
        self.text == other.text
            && self.recorded.task == other.recorded.task
            && self.arguments().json == other.arguments().json
    }

    fn read(path: &Path) -> Result<Self, ReplayError> {
        let json = fs::read(path).map_err(|error| ReplayError::input(path, error))?;
        let recorded =
            serde_json::from_slice(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&json))
                .map_err(|error| {
                    ReplayError::input(path, format_args!("this is not a case: {error}"))
                })?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, recorded, path: path.to_owned(), text: None })
    }

    fn validated(self) -> Result<Self, ReplayError> {
        let is_within = |step| matches!(step, Component::Normal(_) | Component::CurDir);
        let fault = if self.recorded.tool.trim().is_empty() {
            "`tool` is empty"
        } else if !self.recorded.body_file.components().all(is_within) {
            "`body_file` leads out of the corpus; name a file beside the case"
        } else {
            self.open_body().map_err(|error| self.bad_body(&error))?;
            return Ok(self);
        };
        Err(ReplayError::input(&self.path, fault))
    }

    pub(crate) fn body(&self) -> Result<Vec<u8>, ReplayError> {
        if let Some(text) = &self.text {
            return Ok(text.as_bytes().to_vec());
        }
        let mut body = Vec::new();
        let read =
            self.open_body().and_then(|file| file.take(MAX_BODY_BYTES + 1).read_to_end(&mut body));
        if read.map_err(|error| self.bad_body(&error))? as u64 > MAX_BODY_BYTES {
            return Err(self.bad_body(&io::Error::other("it is over 1 GiB")));
        }
        Ok(body)
    }

    pub(crate) fn arguments(&self) -> Arguments {
        Arguments {
            json: self.recorded.arguments.as_ref().map(|json| json.get().to_owned()),
            query: None,
        }
    }

    pub(crate) fn hints(&self) -> Hints {
        Hints {
            arguments: self.arguments().json.unwrap_or_default(),
            thought: self.recorded.thought.clone().unwrap_or_default(),
            task: self.recorded.task.clone().unwrap_or_default(),
            ..Hints::default()
        }
    }

    pub(crate) fn charset(&self) -> Option<String> {
        weir_wire::charset(self.recorded.content_type.as_deref()?).map(str::to_owned)
    }

    /// A hash of everything that a replay of this case depends on.
    pub(crate) fn digest(&self, body: &[u8]) -> [u8; 32] {
        let metadata = serde_json::to_vec(&(&self.name, &self.recorded, self.arguments().sha256()));
        let metadata = metadata.expect("a case has only string keys");
        Sha256::new().chain_update(sha256(metadata)).chain_update(body).finalize()
    }

    fn body_path(&self) -> PathBuf {
        self.path.parent().unwrap_or(Path::new("")).join(&self.recorded.body_file)
    }

    fn open_body(&self) -> io::Result<Box<dyn Read>> {
        let path = self.body_path();
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        let file = File::open(&path)?;
        let is_gzip =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
        Ok(if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
    }

    fn bad_body(&self, error: &io::Error) -> ReplayError {
        let cause = format!("cannot read its body {}: {error}", self.recorded.body_file.display());
        ReplayError::input(&self.path, cause)
    }
}
