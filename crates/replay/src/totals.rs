//! The figures of a set of cases, added up one case at a time.

use serde::Serialize;
use weir_events::BYTES_PER_TOKEN;
use weir_pipeline::Decision;

use crate::case_result::CaseResult;
use crate::figures::{Mean, percent, rounded, size};

/// The estimated cost of asking for a page: the tokens that a model writes, and the time of the turn.
pub(crate) const TOKENS_PER_CALL: u64 = 50;
const SECONDS_PER_CALL: f64 = 2.0;
const TOKENS_READ_PER_SECOND: f64 = 10_000.0;

/// The figures of a set of cases. `docs/guide/replay.md` defines each field.
#[derive(Clone, Debug, Default, Serialize)]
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
    pub cut_with_expect: usize,
    pub cut_first_page_recall: Option<f64>,
}

/// The running sums behind [`Totals`].
#[derive(Debug, Default)]
pub(crate) struct Tally {
    sums: Totals,
    first_page: Mean,
    reached: Mean,
    cut_first_page: Mean,
    /// What an image costs a model has nothing to do with its bytes.
    media_saved_bytes: i64,
}

impl Tally {
    pub(crate) fn add(&mut self, case: &CaseResult) {
        let (sums, expected) = (&mut self.sums, case.evidence_on_page.len());
        sums.cases += 1;
        sums.evidence_expected += expected;
        sums.evidence_on_first_page += case.on_first_page();
        sums.evidence_reached += case.reached();
        sums.continuation_calls += case.continuation_calls;
        sums.continuation_failures += usize::from(case.continuation_failure.is_some());
        sums.requested_bytes += case.requested_bytes;
        sums.effective_bytes += case.effective_bytes;
        sums.delivered_bytes += case.delivered_bytes;
        sums.continuation_bytes += case.continuation_bytes;
        self.first_page.add(case.on_first_page(), expected);
        self.reached.add(case.reached(), expected);
        if case.decision == Decision::Cut {
            sums.cut += 1;
            self.cut_first_page.add(case.on_first_page(), expected);
        }
        if case.media {
            self.media_saved_bytes +=
                case.requested_bytes.cast_signed() - case.delivered_bytes.cast_signed();
        }
    }

    #[expect(clippy::cast_precision_loss, reason = "counts are far below 2^53")]
    pub(crate) fn totals(&self) -> Totals {
        let (sums, calls) = (self.sums.clone(), self.sums.continuation_calls);
        let gross = sums.requested_bytes.cast_signed() - sums.delivered_bytes.cast_signed();
        let net = gross - sums.continuation_bytes.cast_signed();
        let tokens = (net - self.media_saved_bytes) / BYTES_PER_TOKEN.cast_signed()
            - (calls * TOKENS_PER_CALL).cast_signed();
        Totals {
            cases_with_expect: self.first_page.count(),
            first_page_recall: self.first_page.value(),
            reached_recall: self.reached.value(),
            gross_saved_bytes: gross,
            net_saved_bytes: net,
            net_saved_tokens_estimated: tokens,
            added_seconds_estimated: rounded(
                calls as f64 * SECONDS_PER_CALL - tokens as f64 / TOKENS_READ_PER_SECOND,
            ),
            net_loss: net < 0 || tokens < 0,
            cut_with_expect: self.cut_first_page.count(),
            cut_first_page_recall: self.cut_first_page.value(),
            ..sums
        }
    }
}

/// How tokens and times are worked out, in a sentence.
pub(crate) fn estimates() -> String {
    format!(
        "Tokens and times are estimates: a token is {BYTES_PER_TOKEN} bytes of text, a continuation \
         costs {TOKENS_PER_CALL} more and a turn of {SECONDS_PER_CALL} s, and a model reads \
         {TOKENS_READ_PER_SECOND} tokens a second."
    )
}

impl Totals {
    /// The net saving, in a sentence.
    pub(crate) fn saving(&self) -> String {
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
    pub(crate) fn caveat(&self) -> Option<String> {
        let unlabelled = self.cases - self.cases_with_expect;
        (unlabelled > 0 && self.cut > 0).then(|| {
            format!("{unlabelled} of {} cases have no `expect`, so their reader stops at the first page and the saving is an upper bound.", self.cases)
        })
    }

    /// The figures formatted for a table, in the order of [`Self::HEADINGS`].
    pub fn cells(&self) -> [String; 10] {
        let share = |recall: Option<f64>| recall.map_or("-".to_owned(), percent);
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
