//! One mode's pipeline, and the figures of the cases that have gone through it.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use weir_pipeline::{Blocking, Decision};
use weir_policy::{Mode, Policy};

use crate::case_result::CaseResult;
use crate::error::ReplayError;
use crate::harness::Harness;
use crate::reader::ReadLog;
use crate::rows::{RowWriter, Rows};
use crate::run::{CorpusIdentity, Run};
use crate::totals::Tally;
use crate::trial::Trial;

pub(crate) struct ModeRun<'a> {
    mode: Mode,
    policy: &'a Policy,
    harness: Harness,
    all: Tally,
    tools: BTreeMap<String, Tally>,
    already_cut: Option<Tally>,
    cases: RowWriter<CaseResult>,
    receipts: RowWriter<Value>,
}

/// The lists that end a mode's JSON file.
#[derive(Debug, Serialize)]
pub(crate) struct RunRows {
    cases: Rows<CaseResult>,
    receipts: Rows<Value>,
}

impl<'a> ModeRun<'a> {
    pub(crate) fn new(io: Blocking, policy: &'a Policy, mode: Mode) -> Result<Self, ReplayError> {
        Ok(Self {
            mode,
            policy,
            harness: Harness::new(io, policy, mode)?,
            all: Tally::default(),
            tools: BTreeMap::new(),
            already_cut: None,
            cases: RowWriter::new()?,
            receipts: RowWriter::new()?,
        })
    }

    /// Returns what became of the case, and the page that took the result's place, if one did.
    pub(crate) fn add(
        &mut self,
        trial: &Trial<'_>,
    ) -> Result<(CaseResult, Option<String>), ReplayError> {
        let Trial { case, call, body, .. } = trial;
        self.harness.make_room(trial.text.len() as u64);
        let verdict = self.harness.call(call.clone(), case.arguments(), trial.meta(), |_| body);
        let (log, page) = match &verdict.reply {
            None => (ReadLog::of_one_page(&trial.in_whole), None),
            Some(reply) => {
                let page = match &reply.token {
                    Some(token) => reply.page.body.replace(token, "w1_…"),
                    None if verdict.decision == Decision::Deny => reply.page.body.clone(),
                    None => return Err(ReplayError::scratch("a result could not be stored")),
                };
                let cap = self.policy.terms(&call.route, &*call.tool).initial.bytes;
                (ReadLog::of_pages(&self.harness, trial, reply, cap)?, Some(page))
            }
        };
        let receipts = self.harness.take_receipts()?;
        let bytes = |stage: &str| {
            receipts.first().and_then(|receipt| receipt[stage]["bytes"].as_u64()).unwrap_or(0)
        };
        let result = CaseResult {
            name: case.name.clone(),
            tool: call.tool.clone(),
            decision: verdict.decision,
            media: trial.is_media,
            already_cut: trial.already_cut,
            requested_bytes: bytes("requested"),
            effective_bytes: bytes("effective"),
            delivered_bytes: bytes("delivered"),
            continuation_calls: log.calls,
            queries: log.queries,
            continuation_bytes: log.bytes,
            continuation_failure: log.refusal.map(str::to_owned),
            evidence_on_page: log.seen_on,
        };
        for mut receipt in receipts {
            receipt["case"] = case.name.as_str().into();
            self.receipts.push(&receipt)?;
        }
        self.cases.push(&result)?;
        if result.already_cut {
            self.already_cut.get_or_insert_default().add(&result);
        } else {
            self.all.add(&result);
            self.tools.entry(result.tool.clone()).or_default().add(&result);
        }
        Ok((result, page))
    }

    pub(crate) fn finish(self, corpus: CorpusIdentity) -> Result<(Run, RunRows), ReplayError> {
        let mut run = Run::new(self.mode, self.policy, corpus);
        run.totals = self.all.totals();
        run.tools = self.tools.into_iter().map(|(tool, tally)| (tool, tally.totals())).collect();
        run.already_cut = self.already_cut.as_ref().map(Tally::totals);
        Ok((run, RunRows { cases: self.cases.finish()?, receipts: self.receipts.finish()? }))
    }
}
