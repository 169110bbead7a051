//! Calls to tools and to models, as the seams describe them.

use weir_cut::Hints;
use weir_events::{BYTES_PER_TOKEN, Clamp, Seam};
use weir_policy::Tool;
use weir_session::{AgentRef, Level};
use weir_store::SessionKey;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub seam: Seam,
    pub route: String,
    pub tool: String,
    /// The arguments as JSON, if the seam sees them and they are short. They reach no receipt.
    pub arguments: Option<String>,
    /// What the seam knows of why the call was made. It reaches no receipt and no log.
    pub hints: Hints,
    /// The client's name, where callers are told apart.
    pub caller: Option<String>,
    pub session: Option<String>,
    /// The sub-agent that made the call. `None` is the main agent.
    pub agent: Option<String>,
    /// The caller wants everything, so no argument may be lowered.
    pub exhaustive: bool,
}

impl Call {
    const MAX_ARGUMENT_BYTES: usize = 16 * 1024;

    /// An anonymous call in no session.
    pub fn new(seam: Seam, route: &str, tool: &str) -> Self {
        Self {
            seam,
            route: route.to_owned(),
            tool: tool[..tool.floor_char_boundary(1024)].to_owned(),
            arguments: None,
            hints: Hints::default(),
            caller: None,
            session: None,
            agent: None,
            exhaustive: false,
        }
    }

    pub fn set_arguments(&mut self, json: Option<&str>) {
        self.arguments = json.filter(|json| json.len() <= Self::MAX_ARGUMENT_BYTES).map(Into::into);
    }

    /// Whether `next` may be a later round of this call. Hints grant nothing, so they may differ.
    pub fn is_continued_by(&self, next: &Self) -> bool {
        *self == Self { hints: self.hints.clone(), ..next.clone() }
    }

    pub fn session_key(&self) -> Option<SessionKey> {
        SessionKey::of(self.caller.as_deref(), self.session.as_deref())
    }

    /// A model knows a tool by the name that its runtime gave it, which may have a prefix.
    pub fn tool(&self) -> Tool<'_> {
        if matches!(self.seam, Seam::Provider | Seam::Hook) {
            Tool::Prefixed(&self.tool)
        } else {
            Tool::Named(&self.tool)
        }
    }
}

/// A call, and what was decided about it before its tool ran. An admission holds for every round of
/// the call and for its task's result, because a server may refuse a round whose arguments differ
/// from the first's.
#[derive(Clone, Debug)]
pub struct Admission {
    pub call: Call,
    pub exempt: bool,
    /// The agent's level, if the policy scales caps by it.
    pub level: Option<Level>,
    pub clamp: Option<Clamp>,
}

/// A request to a model, as far as it is known before the answer.
#[derive(Clone, Debug, Default)]
pub struct ModelCall {
    pub route: String,
    pub caller: Option<String>,
    pub session: Option<String>,
    pub agent: AgentRef,
    pub model: Option<String>,
    /// The context window that the request asks for.
    pub window: Option<u64>,
    pub request_bytes: u64,
    /// The request asks for a response that is fetched later.
    pub runs_in_background: bool,
}

impl ModelCall {
    pub fn estimated_input_tokens(&self) -> u64 {
        self.request_bytes.div_ceil(BYTES_PER_TOKEN)
    }

    pub fn session_key(&self) -> Option<SessionKey> {
        SessionKey::of(self.caller.as_deref(), self.session.as_deref())
    }
}
