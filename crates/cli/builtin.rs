//! The policies in the binary, which `builtin:NAME` names.

use anyhow::anyhow;
use weir_policy::Policy;
use weir_runtimes::Runtime;
use weir_settings::printable;

use crate::exit::Failure;

const POLICIES: [(&str, &str); 6] = [
    ("agent", include_str!("../../config/agent.yaml")),
    ("coding-agent", include_str!("../../config/coding-agent.yaml")),
    ("claude", include_str!("../../config/runtimes/claude.yaml")),
    ("codex", include_str!("../../config/runtimes/codex.yaml")),
    ("opencode", include_str!("../../config/runtimes/opencode.yaml")),
    ("gemini", include_str!("../../config/runtimes/gemini.yaml")),
];

/// The name of the policy for a runtime's tools, or for any other agent's, where none is named.
pub(crate) fn default_for(runtime: Option<Runtime>) -> &'static str {
    runtime.map_or("agent", Runtime::name)
}

pub(crate) fn policy(name: &str) -> Result<Policy, Failure> {
    Ok(Policy::parse(source(name)?.as_bytes(), name)?)
}

/// The policy as it is written, with its comments.
pub(crate) fn source(name: &str) -> Result<&'static str, Failure> {
    let found = POLICIES.into_iter().find(|&(known, _)| known == name);
    found.map(|(_, source)| source).ok_or_else(|| {
        let (name, known) = (printable(name), POLICIES.map(|(known, _)| known).join("`, `"));
        Failure::usage(anyhow!("no built-in policy is named `{name}`; the names are `{known}`"))
    })
}
