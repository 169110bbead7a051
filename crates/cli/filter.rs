//! The seam of `weir exec` and `weir hook`, which get a tool's output before its runtime cuts it.

use std::io::{self, Read};

use weir_cut::Hints;
use weir_pipeline::{
    Blocking, Call, CallGuard, ContinueVia, Pipeline, ResultBuffer, ResultMeta, SESSION_OF_AGENT,
    Seam, Verdict,
};
use weir_runtimes::Runtime;

use crate::builtin;
use crate::exit::Failure;
use crate::settings::CommonArgs;

/// The topic of the notes that hold each session's latest request.
const REQUEST: &str = "request";

/// The pipeline, as one runtime's tools or `weir exec` use it.
#[derive(Debug)]
pub(crate) struct Filter {
    pipeline: Pipeline,
    io: Blocking,
    route: &'static str,
    read_arguments: String,
}

/// A call to one of a runtime's tools.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ToolCall<'a> {
    pub(crate) tool: &'a str,
    /// A command line, or the arguments as JSON. They only aim the overview.
    pub(crate) arguments: &'a str,
    pub(crate) session: Option<&'a str>,
}

impl Filter {
    /// The filter of `runtime`, or of `weir exec` if there is none.
    pub(crate) fn open(
        io: Blocking,
        common: &CommonArgs,
        runtime: Option<Runtime>,
    ) -> Result<Self, Failure> {
        let route = runtime.map_or("exec", Runtime::name);
        let default_policy = Some(builtin::default_for(runtime));
        let common = CommonArgs { default_policy, ..common.clone() };
        let settings = common.settings(format!("{route} {}", common.policy_location()))?;
        let pipeline = Pipeline::new(settings, None, io);
        Ok(Self { pipeline, io, route, read_arguments: common.read_arguments() })
    }

    /// Keeps what the user asked for, to aim the overviews of the session's later results.
    pub(crate) fn note_request(&self, session: &str, request: &str) {
        let request = &request[..request.floor_char_boundary(Hints::MAX_BYTES)];
        self.pipeline.gate().notes(self.io).put(None, REQUEST, session, request);
    }

    pub(crate) fn admit(&self, call: ToolCall<'_>) -> OpenCall<'_> {
        let session = call.session.map(str::to_owned);
        let admitted = self.identify(call);
        let mut guard = self.pipeline.blocking_admit(self.io, admitted);
        guard.hint_arguments(call.arguments);
        OpenCall { filter: self, buffer: guard.buffer(), guard, session }
    }

    /// The call, under the session and the agent that a provider route would give it.
    fn identify(&self, ToolCall { tool, session, .. }: ToolCall<'_>) -> Call {
        let runtime = Runtime::from_name(self.route);
        let named = runtime.and(std::env::var("WEIR_SESSION").ok()).filter(|id| !id.is_empty());
        let root = session
            .filter(|_| runtime == Some(Runtime::OpenCode))
            .and_then(|id| self.pipeline.gate().notes(self.io).get(None, SESSION_OF_AGENT, id));
        let own = session.map(str::to_owned);
        let agent = own.clone().filter(|_| root.is_some());
        Call { session: named.or(root).or(own), agent, ..Call::new(Seam::Hook, self.route, tool) }
    }

    /// The page that replaces `output`, or `None` if the output may go on as it is.
    pub(crate) fn page(&self, call: ToolCall<'_>, output: &[u8], failed: bool) -> Option<String> {
        let mut call = self.admit(call);
        call.write(output);
        call.finish(failed, 0).reply.map(|reply| reply.page.body)
    }
}

/// A call whose output is still arriving.
#[derive(Debug)]
pub(crate) struct OpenCall<'a> {
    filter: &'a Filter,
    guard: CallGuard,
    buffer: ResultBuffer,
    session: Option<String>,
}

impl OpenCall<'_> {
    /// The most bytes that the agent may be shown, or `None` if the mode cuts nothing.
    pub(crate) fn cap(&self) -> Option<usize> {
        let cap = usize::try_from(self.guard.largest_text()).unwrap_or(usize::MAX);
        self.guard.behavior().alters_traffic.then_some(cap)
    }

    /// The size of the largest output that Weir stores.
    pub(crate) fn largest_size(&self) -> usize {
        usize::try_from(self.filter.pipeline.gate().config().result_bytes).unwrap_or(usize::MAX)
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) {
        self.buffer.blocking_write(self.filter.io, bytes);
    }

    pub(crate) fn read_from(&mut self, reader: impl Read) -> io::Result<()> {
        self.buffer.read_from(self.filter.io, reader)
    }

    /// Decides on the output, of which the agent has been `shown` some bytes already.
    pub(crate) fn finish(self, failed: bool, shown: u64) -> Verdict {
        let Self { filter, guard, buffer, session } = self;
        let continue_via = ContinueVia::Command(filter.read_arguments.clone());
        let meta = ResultMeta { failed, shown, ..ResultMeta::new(continue_via) };
        guard.blocking_finish_with(filter.io, buffer, meta, || {
            let notes = filter.pipeline.gate().notes(filter.io);
            let request = session.and_then(|session| notes.get(None, REQUEST, &session));
            Hints { task: request.unwrap_or_default(), ..Hints::default() }
        })
    }
}
