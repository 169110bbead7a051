//! Takes a stream of cases through the pipeline in each mode. Memory does not grow with their number.

use weir_events::BYTES_PER_TOKEN;
use weir_gate::Models;
use weir_hash::Sha256;
use weir_pipeline::Blocking;
use weir_policy::{Mode, Policy};
use weir_wire::provider::Usage;

use crate::case_result::CaseResult;
use crate::context::{ContextTally, Request, Series};
use crate::corpus::{Case, Corpus};
use crate::curve::CurveTally;
use crate::drift::{Comparison, Drift};
use crate::error::ReplayError;
use crate::mode_run::{ModeRun, RunRows};
use crate::run::{CorpusIdentity, Run};
use crate::samples::Samples;
use crate::transcript::{Conversation, Turn};
use crate::trial::Trial;
use crate::unmatched::{RuleCoverage, UnmatchedRule};
use crate::verdict::{Verdict, Withheld};

/// A replay in progress. Add a corpus or conversations to it, and then finish it.
#[expect(missing_debug_implementations, reason = "it holds pipelines and payloads")]
pub struct Replayer<'a> {
    policy: &'a Policy,
    models: &'a Models,
    comparison: Option<Comparison>,
    off: ModeRun<'a>,
    observe: ModeRun<'a>,
    enforce: ModeRun<'a>,
    digest: Sha256,
    cases: usize,
    rules: RuleCoverage<'a>,
    withheld: Withheld,
    curve: CurveTally,
    context: ContextTally,
    samples: Samples,
}

/// The outcome of a replay under one policy, in each mode.
#[derive(Debug)]
pub struct Replay {
    pub(crate) off: Run,
    pub(crate) observe: Run,
    /// The run that a baseline is compared with.
    pub enforce: Run,
    pub verdict: Verdict,
    /// How that run differs from the baseline, if there is one.
    pub drift: Option<Vec<Drift>>,
    pub unmatched_rules: Vec<UnmatchedRule>,
    /// The rows of the three runs, in their order above.
    pub(crate) rows: [RunRows; 3],
    pub(crate) samples: Samples,
    pub(crate) series: Vec<Series>,
}

impl<'a> Replayer<'a> {
    /// `models` has the prices of the conversations' models.
    pub fn new(
        io: Blocking,
        policy: &'a Policy,
        models: &'a Models,
        comparison: Option<Comparison>,
    ) -> Result<Self, ReplayError> {
        Ok(Self {
            policy,
            models,
            comparison,
            off: ModeRun::new(io, policy, Mode::Off)?,
            observe: ModeRun::new(io, policy, Mode::Observe)?,
            enforce: ModeRun::new(io, policy, Mode::Enforce)?,
            digest: Sha256::new(),
            cases: 0,
            rules: RuleCoverage::new(policy),
            withheld: Withheld::default(),
            curve: CurveTally::default(),
            context: ContextTally::default(),
            samples: Samples::default(),
        })
    }

    /// Calls `progress` with the name of each case that is done.
    pub fn add_corpus(
        &mut self,
        corpus: &Corpus,
        mut progress: impl FnMut(&str),
    ) -> Result<(), ReplayError> {
        corpus.cases.iter().try_for_each(|case| {
            self.add_case(case, false)?;
            progress(&case.name);
            Ok(())
        })
    }

    pub fn add_conversation(&mut self, conversation: &Conversation) -> Result<(), ReplayError> {
        let request = |turn: &Turn| {
            let counted = turn.usage.map(Usage::all_input).filter(|&tokens| tokens > 0);
            let tokens = counted.unwrap_or(turn.input_bytes / BYTES_PER_TOKEN);
            Request::new(tokens, turn.follows_compaction)
        };
        let mut requests: Vec<_> = conversation.turns.iter().map(request).collect();
        for result in &conversation.results {
            let enforced = self.add_case(&result.case, result.is_cut_by_runtime)?;
            if let Some(request) = requests.get_mut(result.turn) {
                request.add_result(&enforced);
            }
        }
        let prices = (self.models, conversation.model.as_deref());
        self.context.add(&conversation.name, &requests, prices);
        Ok(())
    }

    /// Returns what became of the case in `enforce`.
    fn add_case(&mut self, case: &Case, already_cut: bool) -> Result<CaseResult, ReplayError> {
        let body = case.body()?;
        let trial = Trial::new(case, &body, already_cut);
        self.digest.update(case.digest(&body));
        self.cases += 1;
        self.rules.add(&trial.call);
        self.off.add(&trial)?;
        self.observe.add(&trial)?;
        let (enforced, page) = self.enforce.add(&trial)?;
        if !already_cut {
            if let Some(comparison) = &mut self.comparison {
                comparison.add(&enforced);
            }
            if page.is_some() {
                self.withheld.add(&trial, &enforced);
            }
            self.curve.add(self.policy, &trial, &enforced);
            self.samples.offer(&trial, &enforced, page.as_deref());
        }
        Ok(enforced)
    }

    pub fn finish(self) -> Result<Replay, ReplayError> {
        let digest = format!("sha256:{}", hex::encode(self.digest.finalize()));
        let corpus = CorpusIdentity { digest, cases: self.cases };
        let (off, off_rows) = self.off.finish(corpus.clone())?;
        let (observe, observe_rows) = self.observe.finish(corpus.clone())?;
        let (mut enforce, enforce_rows) = self.enforce.finish(corpus)?;
        let (context, series) = self.context.finish();
        let verdict = self.withheld.verdict(&enforce.totals, context.as_ref());
        (enforce.context, enforce.curve) = (context, Some(self.curve.finish()));
        Ok(Replay {
            drift: self.comparison.map(|comparison| comparison.finish(&enforce)),
            off,
            observe,
            enforce,
            verdict,
            unmatched_rules: self.rules.unmatched(),
            rows: [off_rows, observe_rows, enforce_rows],
            samples: self.samples,
            series,
        })
    }
}
