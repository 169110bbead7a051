//! Adds up the requests of a conversation, and prices them.

use serde::Serialize;
use weir_gate::Models;
use weir_wire::provider::Usage;

/// What a model is sent.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Load {
    pub requests: u64,
    pub input_tokens: u64,
    pub peak_tokens: u64,
    pub usd_cached: Option<f64>,
    pub usd_uncached: Option<f64>,
}

/// Counts one conversation's requests as a cache that never expires would bill them.
#[derive(Default)]
pub(super) struct LoadCounter {
    load: Load,
    cached: u64,
    usage: Usage,
}

/// The config's models, and the name of a conversation's model if it is known.
pub(crate) type Prices<'a> = (&'a Models, Option<&'a str>);

impl LoadCounter {
    /// After a compaction, the cache holds nothing of the next request.
    pub(super) fn forget(&mut self) {
        self.cached = 0;
    }

    pub(super) fn add_output(&mut self, tokens: u64) {
        self.usage.output += tokens;
    }

    pub(super) fn send(&mut self, tokens: u64) {
        let cached = self.cached.min(tokens);
        self.usage.cache_read += cached;
        self.usage.cache_write += tokens - cached;
        self.cached = tokens;
        self.load.add(Load {
            requests: 1,
            input_tokens: tokens,
            peak_tokens: tokens,
            ..Load::default()
        });
    }

    pub(super) fn priced(self, (models, model): Prices<'_>) -> Load {
        let (input, output) = (self.load.input_tokens, self.usage.output);
        let cost = |usage| models.cost(model?, usage);
        let usd_uncached = cost(Usage { input, output, ..Usage::default() });
        Load { usd_cached: cost(self.usage), usd_uncached, ..self.load }
    }
}

impl Load {
    pub(super) fn add(&mut self, other: Self) {
        let sum = |a: Option<f64>, b| a.into_iter().chain(b).reduce(|a, b| a + b);
        self.requests += other.requests;
        self.input_tokens += other.input_tokens;
        self.peak_tokens = self.peak_tokens.max(other.peak_tokens);
        self.usd_cached = sum(self.usd_cached, other.usd_cached);
        self.usd_uncached = sum(self.usd_uncached, other.usd_uncached);
    }
}
