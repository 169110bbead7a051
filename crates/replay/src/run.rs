//! What a replay found in one mode, in the form of that mode's JSON file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use weir_events::{BYTES_PER_TOKEN, PolicyIdentity};
use weir_gate::today;
use weir_pipeline::Decision;
use weir_policy::{Mode, Policy};

use crate::curve::Curve;

pub(crate) const FORMAT: u32 = 1;

/// The estimated cost of asking for a page: the tokens that a model writes, and the time of the turn.
const TOKENS_PER_CALL: u64 = 50;
const SECONDS_PER_CALL: f64 = 2.0;
const TOKENS_READ_PER_SECOND: f64 = 10_000.0;

/// One mode's report.
#[derive(Debug, Serialize, Deserialize)]
pub struct Run {
    v: u32,
    weir: String,
    pub(crate) mode: Mode,
    pub policy: PolicyIdentity,
    pub corpus: CorpusIdentity,
    pub(crate) exemptions: Vec<Exempted>,
    /// How tokens and times were worked out.
    pub estimates: String,
    pub totals: Totals,
    pub tools: BTreeMap<String, Totals>,
    /// Only `enforce` has one, and a report from an earlier release has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub curve: Option<Curve>,
    pub(crate) cases: Vec<CaseResult>,
    receipts: Vec<Value>,
}

/// Identifies a corpus, so that a run can be compared with its baseline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CorpusIdentity {
    /// The digest of the cases and their decoded bodies.
    pub digest: String,
    pub cases: usize,
}

/// A live exemption of the policy.
#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Exempted {
    pub(crate) tool: String,
    pub(crate) route: Option<String>,
    pub(crate) session: Option<String>,
    pub(crate) calls: Option<u64>,
    pub(crate) owner: String,
    pub(crate) expires: String,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct CaseResult {
    pub(crate) name: String,
    pub(crate) tool: String,
    pub(crate) decision: Decision,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) media: bool,
    pub(crate) requested_bytes: u64,
    pub(crate) effective_bytes: u64,
    pub(crate) delivered_bytes: u64,
    pub(crate) continuation_calls: u64,
    pub(crate) continuation_bytes: u64,
    pub(crate) continuation_failure: Option<String>,
    /// For each entry of `expect`, the page that showed it. The first page is 1.
    pub(crate) evidence_on_page: Vec<Option<u64>>,
}

/// The figures of a set of cases. `docs/guide/replay.md` defines each field.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    pub cases: usize,
    pub cut: usize,
    pub cases_with_expect: usize,
    pub evidence_expected: usize,
    pub evidence_on_first_page: usize,
    pub evidence_reached: usize,
    pub first_page_recall: Option<f64>,
    pub reached_recall: Option<f64>,
    pub continuation_calls: u64,
    pub continuation_failures: usize,
    pub requested_bytes: u64,
    pub effective_bytes: u64,
    pub delivered_bytes: u64,
    pub continuation_bytes: u64,
    pub gross_saved_bytes: i64,
    pub net_saved_bytes: i64,
    pub net_saved_tokens_estimated: i64,
    pub added_seconds_estimated: f64,
    pub net_loss: bool,
}

impl Run {
    pub(crate) fn new(
        mode: Mode,
        policy: &Policy,
        corpus: CorpusIdentity,
        cases: Vec<CaseResult>,
        receipts: Vec<Value>,
    ) -> Self {
        let mut by_tool = BTreeMap::<_, Vec<_>>::new();
        for case in &cases {
            by_tool.entry(case.tool.clone()).or_default().push(case);
        }
        let exemptions = policy.active_exemptions(today()).map(|exemption| Exempted {
            tool: exemption.scope().0.to_owned(),
            route: exemption.scope().1.map(str::to_owned),
            session: exemption.session.clone(),
            calls: exemption.calls,
            owner: exemption.owner.clone(),
            expires: exemption.expires.to_string(),
        });
        Self {
            v: FORMAT,
            weir: env!("CARGO_PKG_VERSION").to_owned(),
            mode,
            policy: policy.into(),
            corpus,
            exemptions: exemptions.collect(),
            estimates: format!(
                "Tokens and times are estimates: a token is {BYTES_PER_TOKEN} bytes of text, a continuation \
                 costs {TOKENS_PER_CALL} more and a turn of {SECONDS_PER_CALL} s, and a model reads \
                 {TOKENS_READ_PER_SECOND} tokens a second."
            ),
            totals: Totals::of(&cases.iter().collect::<Vec<_>>()),
            tools: by_tool.into_iter().map(|(tool, cases)| (tool, Totals::of(&cases))).collect(),
            curve: None,
            cases,
            receipts,
        }
    }
}

pub(crate) fn file_name(mode: Mode) -> String {
    format!("{mode}.json")
}

impl CaseResult {
    pub(crate) fn on_first_page(&self) -> usize {
        self.evidence_on_page.iter().filter(|&&page| page == Some(1)).count()
    }

    pub(crate) fn reached(&self) -> usize {
        self.evidence_on_page.iter().flatten().count()
    }
}

impl Totals {
    #[expect(clippy::cast_precision_loss, reason = "counts are far below 2^53")]
    fn of(cases: &[&CaseResult]) -> Self {
        let sum = |of: fn(&CaseResult) -> u64| cases.iter().copied().map(of).sum::<u64>();
        let count = |of: fn(&CaseResult) -> usize| cases.iter().copied().map(of).sum::<usize>();
        let labelled: Vec<_> =
            cases.iter().filter(|case| !case.evidence_on_page.is_empty()).collect();
        // Each case weighs the same, however many entries it expects.
        let recall = |found: fn(&CaseResult) -> usize| {
            let shares =
                labelled.iter().map(|case| found(case) as f64 / case.evidence_on_page.len() as f64);
            (!labelled.is_empty()).then(|| rounded(shares.sum::<f64>() / labelled.len() as f64))
        };
        let (requested, delivered) =
            (sum(|case| case.requested_bytes), sum(|case| case.delivered_bytes));
        let (calls, continuation_bytes) =
            (sum(|case| case.continuation_calls), sum(|case| case.continuation_bytes));
        let gross = requested.cast_signed() - delivered.cast_signed();
        let net = gross - continuation_bytes.cast_signed();
        // What an image costs a model has nothing to do with its bytes.
        let media_saved: i64 = cases
            .iter()
            .filter(|case| case.media)
            .map(|case| case.requested_bytes.cast_signed() - case.delivered_bytes.cast_signed())
            .sum();
        let tokens = (net - media_saved) / BYTES_PER_TOKEN.cast_signed()
            - (calls * TOKENS_PER_CALL).cast_signed();
        Self {
            cases: cases.len(),
            cut: count(|case| (case.decision == Decision::Cut).into()),
            cases_with_expect: labelled.len(),
            evidence_expected: count(|case| case.evidence_on_page.len()),
            evidence_on_first_page: count(CaseResult::on_first_page),
            evidence_reached: count(CaseResult::reached),
            first_page_recall: recall(CaseResult::on_first_page),
            reached_recall: recall(CaseResult::reached),
            continuation_calls: calls,
            continuation_failures: count(|case| case.continuation_failure.is_some().into()),
            requested_bytes: requested,
            effective_bytes: sum(|case| case.effective_bytes),
            delivered_bytes: delivered,
            continuation_bytes,
            gross_saved_bytes: gross,
            net_saved_bytes: net,
            net_saved_tokens_estimated: tokens,
            added_seconds_estimated: rounded(
                calls as f64 * SECONDS_PER_CALL - tokens as f64 / TOKENS_READ_PER_SECOND,
            ),
            net_loss: net < 0 || tokens < 0,
        }
    }

    /// The conclusion, in a sentence.
    pub fn verdict(&self) -> String {
        let (bytes, tokens) = (self.net_saved_bytes, self.net_saved_tokens_estimated);
        if self.net_loss {
            format!(
                "The net is a loss: with its continuations, enforcing costs an estimated {} tokens more than it saves.",
                -tokens
            )
        } else {
            format!(
                "After continuations, enforcing saves {bytes} bytes, an estimated {tokens} tokens."
            )
        }
    }

    /// A warning that the saving may be overstated, if some cases have no `expect`.
    pub fn caveat(&self) -> Option<String> {
        let unlabelled = self.cases - self.cases_with_expect;
        (unlabelled > 0 && self.cut > 0).then(|| {
            format!("{unlabelled} of {} cases have no `expect`, so their reader stops at the first page and the saving is an upper bound.", self.cases)
        })
    }

    /// The figures formatted for a table, in the order of [`Self::HEADINGS`].
    pub fn cells(&self) -> [String; 10] {
        let share = |recall: Option<f64>| {
            recall.map_or("-".to_owned(), |share| format!("{:.1}%", share * 100.0))
        };
        [
            self.cases.to_string(),
            self.cut.to_string(),
            share(self.first_page_recall),
            share(self.reached_recall),
            self.continuation_calls.to_string(),
            self.continuation_failures.to_string(),
            size(self.gross_saved_bytes),
            size(self.net_saved_bytes),
            self.net_saved_tokens_estimated.to_string(),
            format!("{:+.1} s", self.added_seconds_estimated),
        ]
    }

    /// The column headings for [`Self::cells`].
    pub const HEADINGS: [&str; 10] = [
        "cases",
        "cut",
        "first page",
        "reached",
        "calls",
        "failed",
        "gross saved",
        "net saved",
        "est. tokens",
        "est. time",
    ];
}

#[expect(clippy::cast_precision_loss, reason = "one decimal is shown")]
pub(crate) fn size(bytes: i64) -> String {
    match bytes.unsigned_abs() {
        ..1024 => format!("{bytes} B"),
        1024..0x10_0000 => format!("{:.1} KiB", bytes as f64 / 1024.0),
        _ => format!("{:.1} MiB", bytes as f64 / 1024.0 / 1024.0),
    }
}

fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}
