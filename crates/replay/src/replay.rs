//! Takes every case through the pipeline in each mode.

use std::borrow::Cow;

use serde_json::Value;
use sha2::{Digest, Sha256};
use weir_cut::Content;
use weir_pipeline::{Blocking, Call, Decision, ResultMeta, Seam};
use weir_policy::{Mode, Policy};

use crate::corpus::{Case, Corpus};
use crate::error::ReplayError;
use crate::evidence::{Expectation, NormalizedText, Spelling};
use crate::harness::{self, Harness};
use crate::reader::ReadLog;
use crate::run::{CaseResult, CorpusIdentity, Run};
use crate::unmatched::{RuleCoverage, UnmatchedRule};

/// The most that the report shows of a result that passed whole, and of a line of any result.
const MAX_PAGE_BYTES: usize = 32 * 1024;
const MAX_LINE_BYTES: usize = 400;

/// The outcome of replaying a corpus under one policy, in each mode.
#[derive(Debug)]
pub struct Replay {
    pub(crate) off: Run,
    pub(crate) observe: Run,
    /// The run that a baseline is compared with.
    pub enforce: Run,
    pub unmatched_rules: Vec<UnmatchedRule>,
    /// One entry for each case of `enforce`, in the same order.
    pub(crate) payloads: Vec<CasePayloads>,
}

/// The payloads that `report.html` shows and the JSON files leave out.
#[derive(Debug)]
pub(crate) struct CasePayloads {
    pub(crate) first_page: String,
    pub(crate) missed: Vec<Missed>,
}

/// Evidence that is not on the first page.
#[derive(Debug)]
pub(crate) struct Missed {
    pub(crate) expectation: Expectation,
    pub(crate) on_page: Option<u64>,
    /// The first line of the result that holds the evidence, with its line number.
    pub(crate) line: Option<(usize, String)>,
}

/// One mode's pipeline, and its results and receipts so far.
struct ModeRun {
    mode: Mode,
    harness: Harness,
    cases: Vec<CaseResult>,
    receipts: Vec<Value>,
}

/// Replays `corpus`, and calls `progress` with the name of each case that is done.
pub fn replay(
    io: Blocking,
    corpus: &Corpus,
    policy: &Policy,
    mut progress: impl FnMut(&str),
) -> Result<Replay, ReplayError> {
    let mode_run = |mode| {
        Harness::new(io, policy, mode).map(|harness| ModeRun {
            mode,
            harness,
            cases: Vec::new(),
            receipts: Vec::new(),
        })
    };
    let [mut off, mut observe, mut enforce] =
        [mode_run(Mode::Off)?, mode_run(Mode::Observe)?, mode_run(Mode::Enforce)?];
    let (mut digest, mut payloads) = (Sha256::new(), Vec::new());
    let mut rules = RuleCoverage::new(policy);
    for case in &corpus.cases {
        rules.add(&call_of(case));
        let body = case.body()?;
        let text = as_text(&body, case.charset().as_deref());
        digest.update(case.digest(&body));
        off.run_case(case, &body, &text)?;
        observe.run_case(case, &body, &text)?;
        payloads.push(enforce.run_case(case, &body, &text)?);
        progress(&case.name);
    }
    let corpus = CorpusIdentity {
        digest: format!("sha256:{}", hex::encode(digest.finalize())),
        cases: corpus.size(),
    };
    let [off, observe, enforce] = [off, observe, enforce].map(|mode_run| {
        Run::new(mode_run.mode, policy, corpus.clone(), mode_run.cases, mode_run.receipts)
    });
    Ok(Replay { off, observe, enforce, unmatched_rules: rules.unmatched(), payloads })
}

fn call_of(case: &Case) -> Call {
    let recorded = &case.recorded;
    let route = recorded.route.as_deref().unwrap_or("replay");
    Call::new(recorded.seam.unwrap_or(Seam::Cli), route, &recorded.tool)
}

impl ModeRun {
    fn run_case(
        &mut self,
        case: &Case,
        body: &[u8],
        text: &str,
    ) -> Result<CasePayloads, ReplayError> {
        let recorded = &case.recorded;
        let call = Call { hints: case.hints(), ..call_of(case) };
        let (seam, expect) = (call.seam, recorded.expect.as_deref().unwrap_or_default());
        let meta = ResultMeta {
            media_type: recorded.content_type.clone(),
            failed: recorded.error.unwrap_or(false),
            ..ResultMeta::new(harness::continue_via(seam))
        };
        let verdict = self.harness.call(call, case.arguments(), meta, |_| body);
        let spelling = if expect.is_empty() { Spelling::Fixed } else { Spelling::of(text) };
        let (log, first_page) = match &verdict.reply {
            None => (ReadLog::of_whole(text, spelling, expect), truncated(text, MAX_PAGE_BYTES)),
            Some(reply) => {
                let page = match &reply.token {
                    Some(token) => reply.page.body.replace(token, "w1_…"),
                    None if verdict.decision == Decision::Deny => reply.page.body.clone(),
                    None => return Err(ReplayError::scratch("a result could not be stored")),
                };
                (ReadLog::of_pages(&self.harness, seam, reply, spelling, expect)?, page)
            }
        };
        let mut receipts = self.harness.take_receipts()?;
        for receipt in &mut receipts {
            receipt["case"] = case.name.as_str().into();
        }
        let bytes = |stage: &str| {
            receipts.first().and_then(|receipt| receipt[stage]["bytes"].as_u64()).unwrap_or(0)
        };
        let missed = expect.iter().zip(&log.seen_on).filter(|&(_, &page)| page != Some(1));
        let missed = missed
            .map(|(expectation, &on_page)| Missed {
                line: locate(expectation, text, spelling),
                expectation: expectation.clone(),
                on_page,
            })
            .collect();
        self.cases.push(CaseResult {
            name: case.name.clone(),
            tool: recorded.tool.clone(),
            decision: verdict.decision,
            media: matches!(Content::sniff(body, case.charset().as_deref()), Content::Media(_)),
            requested_bytes: bytes("requested"),
            effective_bytes: bytes("effective"),
            delivered_bytes: bytes("delivered"),
            continuation_calls: log.calls,
            continuation_bytes: log.bytes,
            continuation_failure: log.refusal.map(str::to_owned),
            evidence_on_page: log.seen_on,
        });
        self.receipts.append(&mut receipts);
        Ok(CasePayloads { first_page, missed })
    }
}

fn as_text<'a>(body: &'a [u8], charset: Option<&str>) -> Cow<'a, str> {
    match Content::sniff(body, charset) {
        Content::Utf8 => String::from_utf8_lossy(body),
        Content::Media(kind) => format!("({kind})").into(),
        Content::Encoded(charset) => {
            let mut text = Vec::new();
            charset.convert(body, &mut text).expect("writing to memory cannot fail");
            String::from_utf8_lossy(&text).into_owned().into()
        }
    }
}

fn locate(expectation: &Expectation, text: &str, spelling: Spelling) -> Option<(usize, String)> {
    let lines = text.lines().map(|line| NormalizedText::of(line, spelling));
    let (number, line) = (1..).zip(lines).find(|(_, line)| expectation.is_in(line))?;
    Some((number, truncated(&line.into_text(), MAX_LINE_BYTES)))
}

fn truncated(text: &str, max_bytes: usize) -> String {
    let mark = if text.len() > max_bytes { "…" } else { "" };
    [&text[..text.floor_char_boundary(max_bytes)], mark].concat()
}
