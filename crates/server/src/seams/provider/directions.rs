//! How a notice tells a model to read on.

use std::collections::BTreeSet;
use std::sync::Once;

use weir_pipeline::ContinueVia;
use weir_wire::provider::Request;

use crate::app::App;
use crate::config::ContinueWith;
use crate::headers;
use crate::seams::Routed;

/// The way on that a route gives an agent without `read_more`.
pub(super) struct Directions {
    via: ContinueVia,
    /// The operator has chosen no way, so `via` holds only for a request that offers a shell.
    is_automatic: bool,
}

impl Directions {
    /// This must not depend on the process, or two replicas would word the same page differently.
    pub(super) fn new(routed: &Routed<'_>, request: &crate::Request) -> Self {
        let App { public_url, shares_store, .. } = routed.app;
        let url = || public_url.clone().unwrap_or_else(|| headers::origin(request));
        let chosen = routed.upstream.route.continue_with;
        let via = match chosen {
            // A shared store is not in the state directory, where `weir read` would look.
            ContinueWith::Auto | ContinueWith::Cli if public_url.is_some() || *shares_store => {
                ContinueVia::Command(shlex::try_join(["--url", &url()]).unwrap_or_default())
            }
            ContinueWith::Auto | ContinueWith::Cli => ContinueVia::Command(String::new()),
            ContinueWith::Url => ContinueVia::Http(url()),
            ContinueWith::None => ContinueVia::Nowhere,
        };
        Self { via, is_automatic: chosen == ContinueWith::Auto }
    }

    /// `called` names the tools whose results the request holds.
    pub(super) fn for_request(
        &self,
        request: Request<'_>,
        called: &BTreeSet<String>,
    ) -> ContinueVia {
        if let Some(tool) = request.read_more_tool() {
            ContinueVia::Tool(tool)
        } else if self.is_automatic && !request.offers_shell(called.iter().map(String::as_str)) {
            ContinueVia::Nowhere
        } else {
            self.via.clone()
        }
    }

    /// Tells the operator, once, that a model was left with no way on, unless that was their choice.
    pub(super) fn warn_of_dead_end(&self, route: &str) {
        static WARNED: Once = Once::new();
        if self.is_automatic {
            WARNED.call_once(|| {
                tracing::warn!(
                    route,
                    "a model cannot read on from a cut result, because its request offers neither \
                     read_more nor a shell; attach /_weir/mcp to the agent, or set the route's \
                     continue_with (weir_out_of_reach_total counts these results)"
                );
            });
        }
    }
}
