//! Picks out the receipts of commands, and keeps what they add up to.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use weir_policy::Mode;

use super::exposition::{Exposition, digest_of};
use crate::event::Seam;
use crate::receipt::{PolicyIdentity, Scope};
use crate::sinks::{Facts, LabelValues, Metrics};

/// How many policies keep their series. The one that has been unused for longest loses them.
pub(super) const MAX_POLICIES: usize = 32;

/// How every receipt starts. A string cannot hold this, because its quotes would be escaped.
const RECEIPT_START: &str = r#"{"v":1,"event":"#;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Totals {
    /// The series, in Prometheus's text format.
    series: String,
    labels: LabelValues,
    policies: Policies,
}

/// Each policy with the mode of its latest receipt. The one used last comes last.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Policies(Vec<(PolicyIdentity, Mode)>);

/// Counts that have yet to be added to the totals.
pub(super) struct Batch {
    since: Timestamp,
    metrics: Metrics,
    policies: Policies,
    is_empty: bool,
}

#[derive(Deserialize)]
struct Envelope {
    time: Timestamp,
    policy: PolicyIdentity,
    mode: Mode,
    #[serde(default)]
    from_command: bool,
    seam: Option<Seam>,
}

impl Totals {
    /// A batch that leaves out the receipts from before `since`.
    pub(super) fn batch(&self, since: Timestamp) -> Batch {
        let metrics = Metrics::with_labels(&self.labels);
        Batch { since, metrics, policies: self.policies.clone(), is_empty: true }
    }

    pub(super) fn add(&mut self, batch: Batch) {
        if batch.is_empty {
            return;
        }
        let digests: Vec<_> = batch.policies.0.iter().map(|it| it.0.digest.to_string()).collect();
        // A series with no digest, such as `weir_store_up`, describes a process and not its receipts.
        let is_kept =
            |series: &str| digest_of(series).is_some_and(|own| digests.iter().any(|it| it == own));
        let (counted, mut sum) = (batch.metrics.encode(), Exposition::default());
        sum.add(&self.series, is_kept);
        sum.add(&counted, is_kept);
        let series = sum.to_string();
        *self = Self { series, labels: batch.metrics.labels(), policies: batch.policies };
    }

    /// The totals, added to a server's `own` metrics. The server says which mode its policy is in.
    pub(super) fn render(&self, own: &str, server: Option<&Scope>) -> String {
        let info = Metrics::new();
        for (policy, mode) in &self.policies.0 {
            if server.is_none_or(|server| server.policy.digest != policy.digest) {
                info.set_policy_info(&Scope::of(policy.clone(), *mode));
            }
        }
        let (info, mut sum) = (info.encode(), Exposition::default());
        sum.add(&self.series, |_| true);
        sum.add(&info, |series| digest_of(series).is_some());
        sum.add(own, |_| true);
        sum.to_string()
    }
}

impl Batch {
    /// Counts the line if it is a command's receipt.
    pub(super) fn count(&mut self, line: &[u8]) {
        let line = String::from_utf8_lossy(line);
        // A writer that was killed may have left half a line for this receipt to run into.
        let Some(receipt) = line.rfind(RECEIPT_START).map(|start| &line[start..]) else { return };
        let Ok(envelope) = serde_json::from_str::<Envelope>(receipt) else { return };
        if envelope.is_from_command()
            && envelope.time >= self.since
            && let Ok(facts) = serde_json::from_str::<Facts<'_>>(receipt)
            && !matches!(facts, Facts::Uncounted)
        {
            self.policies.touch(&envelope.policy, envelope.mode);
            self.metrics.count(&Scope::of(envelope.policy, envelope.mode), &facts);
            self.is_empty = false;
        }
    }
}

impl Envelope {
    /// An earlier Weir did not write `from_command`, but no server has a hook's or a filter's seam.
    fn is_from_command(&self) -> bool {
        self.from_command || matches!(self.seam, Some(Seam::Hook | Seam::Cli))
    }
}

impl Policies {
    fn touch(&mut self, policy: &PolicyIdentity, mode: Mode) {
        self.0.retain(|(known, _)| known.digest != policy.digest);
        self.0.push((policy.clone(), mode));
        if self.0.len() > MAX_POLICIES {
            self.0.remove(0);
        }
    }
}
