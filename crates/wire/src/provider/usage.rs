//! What a turn used, in the same terms for every dialect.

/// Tokens, each counted once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Input that no cache held or took.
    pub input: u64,
    /// Input read from a cache.
    pub cache_read: u64,
    /// Input written to a cache.
    pub cache_write: u64,
    /// Output, reasoning included.
    pub output: u64,
}

impl Usage {
    /// All input, cached or not.
    pub fn all_input(self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            cache_read: self.cache_read.saturating_add(other.cache_read),
            cache_write: self.cache_write.saturating_add(other.cache_write),
            output: self.output.saturating_add(other.output),
        }
    }

    /// How much of the model's window the turn fills.
    pub(super) fn context(self) -> u64 {
        self.all_input().saturating_add(self.output)
    }
}

/// What a response has shown so far.
#[derive(Clone, Debug, Default)]
pub struct TurnReport {
    /// What the provider reported, if it did.
    pub usage: Option<Usage>,
    /// How much of the window that says the turn fills. A turn that failed says nothing.
    pub context: Option<u64>,
    /// That report is the final one.
    pub is_final: bool,
    /// The model reached the end of its turn.
    pub is_finished: bool,
    /// The bytes of output seen, from which missing usage can be estimated.
    pub output_bytes: u64,
    /// The model that answered.
    pub model: Option<String>,
    /// The id of a response that runs in the background, and so can be fetched many times.
    pub background: Option<String>,
    /// The id and the tool of each call. Only the dialects with server-side state give these.
    pub calls: Vec<(String, String)>,
    /// The model called a tool, so its agent has more to do.
    pub calls_tools: bool,
}
