//! What a policy does to whole conversations, in which every request resends what came before it.

mod load;

use serde::Serialize;
use weir_events::BYTES_PER_TOKEN;

pub use self::load::Load;
use self::load::{LoadCounter, Prices};
use crate::case_result::CaseResult;
use crate::figures::{percent, ratio, rounded, tokens};
use crate::totals::TOKENS_PER_CALL;

/// The report charts only the conversations with the highest peaks.
const MAX_SERIES: usize = 4;

/// One recorded request to a model, and the results that are new in it. Sizes are in tokens.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Request {
    input: u64,
    /// The runtime compacted the context before this request, so no earlier result is in it.
    follows_compaction: bool,
    results: u64,
    /// What the model gets of those results under the policy: at once, and by its `calls`.
    first_pages: u64,
    continuations: u64,
    calls: u64,
}

/// The figures of all conversations. `docs/guide/replay.md` defines each field.
#[derive(Clone, Debug, Default, Serialize)]
pub struct ContextTotals {
    pub conversations: usize,
    pub priced_conversations: usize,
    pub tool_result_tokens: u64,
    pub tool_result_share: f64,
    pub without_policy: Load,
    pub with_policy: Load,
    pub net_saved_tokens: i64,
    pub net_saved_usd_cached: Option<f64>,
    pub net_saved_usd_uncached: Option<f64>,
}

/// One conversation's context at each turn, without the policy and with it.
#[derive(Debug)]
pub(crate) struct Series {
    pub(crate) name: String,
    pub(crate) tokens: Vec<[u64; 2]>,
    peak: u64,
}

/// The running sums behind [`ContextTotals`].
#[derive(Debug, Default)]
pub(crate) struct ContextTally {
    sums: ContextTotals,
    series: Vec<Series>,
}

impl Request {
    pub(crate) fn new(input: u64, follows_compaction: bool) -> Self {
        Self { input, follows_compaction, ..Self::default() }
    }

    pub(crate) fn add_result(&mut self, case: &CaseResult) {
        if case.media {
            return;
        }
        let whole = case.requested_bytes / BYTES_PER_TOKEN;
        self.results += whole;
        if case.already_cut {
            self.first_pages += whole;
        } else {
            self.first_pages += case.delivered_bytes / BYTES_PER_TOKEN;
            self.calls += case.continuation_calls;
            self.continuations += case.continuation_bytes / BYTES_PER_TOKEN
                + case.continuation_calls * TOKENS_PER_CALL;
        }
    }
}

impl ContextTally {
    pub(crate) fn add(&mut self, name: &str, requests: &[Request], prices: Prices<'_>) {
        if requests.is_empty() {
            return;
        }
        let (mut without, mut with) = (LoadCounter::default(), LoadCounter::default());
        // The results that are in the context, as they were recorded and as the policy leaves them.
        let (mut results, mut pages) = (0, 0);
        let mut series = Vec::with_capacity(requests.len());
        for request in requests {
            if request.follows_compaction {
                (results, pages) = (0, 0);
                without.forget();
                with.forget();
            }
            results += request.results;
            pages += request.first_pages;
            // An estimate of the results may exceed the input that the provider counted. The pages
            // then shrink in the same proportion, so that no more is saved than was sent.
            let counted = results.min(request.input);
            let scaled = |tokens: u64| match results {
                0 => tokens,
                _ => tokens.saturating_mul(counted) / results,
            };
            let start = request.input - counted + scaled(pages);
            let read_on = scaled(request.continuations);
            without.send(request.input);
            // Each continuation is one more request, which resends the whole context.
            for call in 0..=request.calls {
                with.send(start + read_on * call / request.calls.max(1));
            }
            with.add_output(request.calls * TOKENS_PER_CALL);
            pages += request.continuations;
            self.sums.tool_result_tokens += counted;
            series.push([request.input, start + read_on]);
        }
        let [without, with] = [without, with].map(|counter| counter.priced(prices));
        self.sums.conversations += 1;
        self.sums.priced_conversations += usize::from(without.usd_cached.is_some());
        self.sums.without_policy.add(without);
        self.sums.with_policy.add(with);

        let peak = without.peak_tokens;
        let place = self.series.partition_point(|kept| kept.peak >= peak);
        self.series.insert(place, Series { name: name.to_owned(), tokens: series, peak });
        self.series.truncate(MAX_SERIES);
    }

    /// A corpus has no conversations, and so no totals.
    pub(crate) fn finish(self) -> (Option<ContextTotals>, Vec<Series>) {
        let (without, with) = (self.sums.without_policy, self.sums.with_policy);
        let saved = |usd: fn(Load) -> Option<f64>| Some(usd(without)? - usd(with)?);
        let totals = ContextTotals {
            tool_result_share: rounded(ratio(self.sums.tool_result_tokens, without.input_tokens)),
            net_saved_tokens: without.input_tokens.cast_signed() - with.input_tokens.cast_signed(),
            net_saved_usd_cached: saved(|load| load.usd_cached),
            net_saved_usd_uncached: saved(|load| load.usd_uncached),
            ..self.sums
        };
        ((totals.conversations > 0).then_some(totals), self.series)
    }
}

impl ContextTotals {
    /// Agents' requests are mostly cached, so that price decides where every conversation has one.
    pub(crate) fn is_loss(&self) -> bool {
        let usd = self.net_saved_usd_cached;
        let usd = usd.filter(|_| self.priced_conversations == self.conversations);
        usd.map_or(self.net_saved_tokens < 0, |usd| usd < 0.0)
    }

    /// The figures, in sentences.
    pub(crate) fn sentences(&self) -> Vec<String> {
        let Self { conversations, priced_conversations, without_policy, with_policy, .. } = self;
        let change = |of: fn(&Load) -> u64| {
            format!("from {} to {}", tokens(of(without_policy)), tokens(of(with_policy)))
        };
        let cost = |usd: fn(&Load) -> Option<f64>| {
            Some(format!("from ${:.2} to ${:.2}", usd(without_policy)?, usd(with_policy)?))
        };
        let input = format!(
            "Over whole conversations, the policy takes all input {} tokens, and the peak context {}. \
             Tool results were {} of all input.",
            change(|load| load.input_tokens),
            change(|load| load.peak_tokens),
            percent(self.tool_result_share),
        );
        let price = match cost(|load| load.usd_cached).zip(cost(|load| load.usd_uncached)) {
            Some((cached, uncached)) => format!(
                "The cost of that input goes {cached} with a cache, and {uncached} without one. \
                 The config has prices for {priced_conversations} of {conversations} conversations."
            ),
            None => "For the cost, give --config a file whose `models` have prices.".to_owned(),
        };
        vec![input, price]
    }
}
