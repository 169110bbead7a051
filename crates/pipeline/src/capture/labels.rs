//! Fills in the hints and the labels of a provider route's cases, as their conversation goes on.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;

use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use weir_cut::Hints;
use weir_gate::Blocking;
use weir_wire::provider::{LABEL_TURNS, MAX_LABELS, Request, ToolResult, Transcript};

use super::{Capture, case_name, kind};

/// A case's members, as they are written.
type Members = BTreeMap<String, Box<RawValue>>;

/// The conversation in one request.
pub(crate) struct Conversation<'c, 'a> {
    pub(crate) route: &'c str,
    pub(crate) request: Request<'a>,
    pub(crate) transcript: &'c Transcript<'a>,
    pub(crate) results: &'c [ToolResult<'a>],
    /// For each result, whether no earlier request had it.
    pub(crate) is_new: &'c [bool],
}

impl Capture {
    /// Updates the case of each result that is new, or that the latest turn may have used. A full
    /// capture still does this, and a failure fails no call.
    pub(crate) fn label(&self, _: Blocking, conversation: &Conversation<'_, '_>) {
        let &Conversation { route, request, transcript, results, is_new } = conversation;
        let turns = transcript.turns();
        let labels = LazyCell::new(|| request.labels(&turns, results));
        for (index, result) in results.iter().enumerate() {
            let is_recent = turns.offsets().len() <= turns.first_to_read(result) + LABEL_TURNS;
            if (is_new[index] || is_recent)
                && let Some(file) = self.case_file(route, result)
                && let Err(error) = self.update(&file, &transcript.hints(result), &labels[index])
            {
                tracing::warn!(%error, file, "cannot label a captured case");
            }
        }
    }

    /// A case's name depends on the view and the cap that its result had, so each is tried.
    fn case_file(&self, route: &str, result: &ToolResult<'_>) -> Option<String> {
        let tool = result.tool.as_deref()?;
        let names = [false, true].into_iter().flat_map(|as_text| {
            let body = result.document(as_text);
            [true, false].map(|is_over| case_name(&kind(route, tool, is_over), body.as_bytes()))
        });
        names.map(|name| name + ".json").find(|file| self.dir.join(file).exists())
    }

    /// Only adds to a case, so that what a person wrote stays. The same result may occur in several
    /// conversations, and its case keeps to the hints that it first had.
    fn update(&self, file: &str, hints: &Hints, labels: &[String]) -> io::Result<()> {
        let lock = File::open(&self.dir)?;
        lock.lock()?;
        let mut case: Members = serde_json::from_slice(&fs::read(self.dir.join(file))?)?;
        let mut is_changed = false;
        for (key, hint) in [("task", &hints.task), ("thought", &hints.thought)] {
            match case.get(key) {
                Some(known) if serde_json::from_str::<Value>(known.get())? != **hint => {
                    return Ok(());
                }
                None if !hint.is_empty() => {
                    case.insert(key.to_owned(), to_raw_value(hint)?);
                    is_changed = true;
                }
                _ => {}
            }
        }
        let known = case.get("expect").map_or("null", |list| list.get());
        let mut expect = serde_json::from_str::<Option<Vec<Value>>>(known)?.unwrap_or_default();
        let before = expect.len();
        for label in labels {
            if expect.len() < MAX_LABELS && expect.iter().all(|known| known != label) {
                expect.push(label.as_str().into());
            }
        }
        if expect.len() > before {
            case.insert("expect".to_owned(), to_raw_value(&expect)?);
            is_changed = true;
        }
        if is_changed { self.save(file, &serde_json::to_vec_pretty(&case)?) } else { Ok(()) }
    }
}
