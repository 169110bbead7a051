//! Reads a request's body as a conversation, through the dialect that a provider route would use.

use std::cmp::Reverse;

use weir_json::{Document, Span};
use weir_wire::RuntimeCut;
use weir_wire::provider::{DIALECTS, Request, ToolResult, Turns};

use super::history::Body;
use super::{Conversation, RecordedResult, Turn};
use crate::corpus::Case;

impl Conversation {
    /// None if the model takes no turn in `body`, and no tool has a result.
    pub(super) fn read(name: String, body: &Body) -> Option<Self> {
        let document = Document::parse(body.json.as_bytes())?;
        let (request, results) = read_in_best_dialect(document.root())?;
        let transcript = request.transcript(&results);
        let turns = transcript.turns();
        let labelled = results.iter().zip(request.labels(&turns, &results));
        let for_model = labelled.filter(|(result, _)| result.for_script != Some(true));
        let record = |(number, (result, labels)): (usize, (&ToolResult<'_>, Vec<String>))| {
            let (name, text) = (format!("{name} result {number}"), result.document(false));
            RecordedResult {
                turn: turns.first_to_read(result),
                is_cut_by_runtime: RuntimeCut::find(text.as_bytes()).is_some(),
                case: Case::of_result(name, result, text, transcript.hints(result), &labels),
            }
        };
        let results: Vec<_> = (1..).zip(for_model).map(record).collect();
        let model = body.model.clone().or_else(|| request.model().map(Into::into));
        let turns = measure(&turns, body);
        (!turns.is_empty() || !results.is_empty()).then_some(Self { name, model, turns, results })
    }

    /// Whether this is a later request of the `earlier` conversation, and so has all of it.
    pub(super) fn continues(&self, earlier: &Self) -> bool {
        let mut pairs = self.results.iter().zip(&earlier.results);
        self.turns.len() > earlier.turns.len()
            && (1..=self.results.len()).contains(&earlier.results.len())
            && pairs.all(|(own, other)| own.case.is_same_result(&other.case))
    }
}

/// A transcript does not name its API, so its dialect is the one that makes the most of it.
fn read_in_best_dialect(root: Span<'_>) -> Option<(Request<'_>, Vec<ToolResult<'_>>)> {
    let requests = DIALECTS.iter().filter_map(|&dialect| Request::new(dialect, root));
    requests.map(|request| (request, request.results())).min_by_key(|(request, results)| {
        let named = results.iter().filter(|result| result.tool.is_some()).count();
        let turns = results.is_empty().then(|| request.transcript(&[]).turns().offsets().len());
        Reverse((results.len(), named, turns))
    })
}

fn measure(turns: &Turns, body: &Body) -> Vec<Turn> {
    let mut previous = 0;
    let turn = |offset: usize| {
        let compactions = &body.compactions[..body.compactions.partition_point(|&at| at <= offset)];
        let start = compactions.last().copied().unwrap_or(0);
        let follows_compaction = start > std::mem::replace(&mut previous, offset);
        Turn { input_bytes: (offset - start) as u64, usage: None, follows_compaction }
    };
    let mut measured: Vec<_> = turns.offsets().map(turn).collect();
    for &(offset, usage) in &body.usages {
        if let Some(turn) = measured[..turns.count_before(offset)].last_mut() {
            turn.usage.get_or_insert(usage);
        }
    }
    measured
}
