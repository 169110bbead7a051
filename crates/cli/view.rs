//! The flag that replaces the policy's views.

use weir_gate::GateConfig;
use weir_policy::ViewName;

#[derive(Clone, Copy, Debug, clap::Args)]
pub(crate) struct ViewArgs {
    /// What every first page shows, whatever the policy says: overview, auto, head, tail or evidence
    #[arg(long)]
    view: Option<ViewName>,
}

impl ViewArgs {
    pub(crate) fn apply(self, config: &mut GateConfig) {
        if let Some(view) = self.view {
            config.policy = config.policy.with_view(view);
        }
    }
}
