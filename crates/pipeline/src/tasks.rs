//! Runs an orchestrator's commands. Reports and listings are results like any other.

use weir_cut::ContinueVia;
use weir_events::Seam;
use weir_gate::{Blocking, Call, Orchestrator, ResultMeta, SessionError, TaskCommand};

use crate::pipeline::Pipeline;

impl Pipeline {
    /// Runs `command`, which arrived at `seam`, and gives the answer as JSON.
    pub fn blocking_task_command(
        &self,
        io: Blocking,
        (seam, continue_via): (Seam, ContinueVia),
        from: &Orchestrator,
        command: &TaskCommand,
        body: &[u8],
    ) -> Result<String, SessionError> {
        self.gate().tasks(io).run(from, command, body, |report| {
            let (caller, session) = (from.session.caller.clone(), Some(from.session.id.clone()));
            let call = Call { caller, session, ..Call::new(seam, "weir", "report") };
            self.blocking_cap(io, call, report, continue_via)
        })
    }

    /// Takes a text that Weir made through every phase, and returns it or its first page.
    pub fn blocking_cap(&self, io: Blocking, call: Call, text: String, via: ContinueVia) -> String {
        let guard = self.blocking_admit(io, call);
        let buffer = guard.buffer_with(text.clone());
        let verdict = guard.blocking_finish(io, buffer, ResultMeta::new(via));
        verdict.reply.map_or(text, |reply| reply.page.body)
    }
}
