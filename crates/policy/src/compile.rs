//! Turns a raw policy into a [`Policy`], with the checks that span several values.

use std::path::Path;

use weir_settings::{Diagnostic, Place, SettingsFile};

use crate::policy::Rule;
use crate::selector::Selector;
use crate::terms::PartialTerms;
use crate::{Contract, Digest, Exemption, Policy, raw};

impl Policy {
    /// Reads a policy from YAML or JSON. Diagnostics call the file `origin`.
    pub fn parse(source: &[u8], origin: &str) -> Result<Self, Diagnostic> {
        policy(&SettingsFile::parse(source, origin)?)
    }

    /// The policy that applies when none is given.
    pub fn embedded() -> Self {
        Self::parse(include_bytes!("embedded.yaml"), "embedded.yaml")
            .expect("the embedded policy is valid")
    }

    /// The name in `builtin:NAME`, which may stand wherever the path of a policy does.
    pub fn builtin_name(path: &Path) -> Option<&str> {
        path.to_str()?.strip_prefix("builtin:")
    }

    /// The JSON Schema of the format.
    pub fn schema() -> serde_json::Value {
        schemars::schema_for!(raw::Policy).to_value()
    }
}

fn policy(settings: &SettingsFile) -> Result<Policy, Diagnostic> {
    let root = settings.root();
    let raw: raw::Policy = settings.read()?;
    let exemptions = raw.exemptions.into_iter().flatten().zip(root.key("exemptions").items());
    let contracts = raw.contracts.into_iter().flatten().zip(root.key("contracts").items());
    let digest = Digest::of(settings.data());
    Ok(Policy {
        name: raw.name.0,
        version: raw.version.0,
        mode: raw.mode,
        digest,
        base_digest: digest,
        defaults: PartialTerms {
            ceiling: raw.ceiling.and_then(|limit| limit.bytes).map(|cap| cap.0),
            media: raw.media.and_then(|limit| limit.bytes).map(|cap| cap.0),
            ..default_budget(raw.default, raw.default_budget, root)?
        },
        rules: raw.rules.into_iter().flatten().map(rule).collect(),
        exemptions: exemptions
            .map(|(raw, place)| exemption(raw, place))
            .collect::<Result<_, _>>()?,
        contracts: contracts.map(|(raw, place)| contract(raw, place)).collect::<Result<_, _>>()?,
        turn_bytes: raw.turn.map(|turn| turn.bytes.0),
        context: raw.context.map(|raw| raw.compile(root.key("context"))).transpose()?,
        delegation: raw.delegation,
        calls: raw.calls,
        breaker: raw.breaker,
        extraction: raw.extraction.map(Into::into),
        overrides: Vec::new(),
        asks_for_micro_context: raw.on_unshapable_response.is_some(),
    })
}

fn default_budget(
    default: Option<raw::Budget>,
    shorthand: Option<raw::Initial>,
    root: Place<'_>,
) -> Result<PartialTerms, Diagnostic> {
    if default.is_none() && shorthand.is_none() {
        let message = "the policy has no default budget; add `default: {initial: {bytes: 16KiB}}`";
        return Err(root.key("default").error(message));
    }
    let default = default.unwrap_or_default();
    if default.initial.is_some() && shorthand.is_some() {
        let message = "`default_budget` is another spelling of `default.initial`; keep only one";
        return Err(root.key("default_budget").error(message));
    }
    let terms = budget(default.initial.or(shorthand), default.continuation);
    Ok(PartialTerms { view: default.view, ..terms })
}

fn budget(initial: Option<raw::Initial>, continuation: Option<raw::Continuation>) -> PartialTerms {
    let (initial, continuation) = (initial.unwrap_or_default(), continuation.unwrap_or_default());
    PartialTerms {
        initial_bytes: initial.bytes.map(|cap| cap.0),
        initial_items: initial.items.map(|count| count.0),
        continuation_bytes: continuation.bytes.map(|size| size.0),
        continuation_items: continuation.items.map(|count| count.0),
        continuation_pages: continuation.pages.map(|count| count.0),
        ..PartialTerms::default()
    }
}

fn rule(raw: raw::Rule) -> Rule {
    Rule {
        selector: Selector::new(raw.tool, raw.route),
        terms: PartialTerms { view: raw.view, ..budget(raw.initial, raw.continuation) },
        items_at: raw.items_at.map(|pointer| pointer.0),
        forbids_extraction: raw.extraction == Some(false),
    }
}

fn contract(raw: raw::Contract, place: Place<'_>) -> Result<Contract, Diagnostic> {
    let error = |key, message: &str| Err(place.key(key).error(message));
    let selector = Selector::new(raw.tool, raw.route);
    let (argument, maximum) = (raw.argument.0, raw.maximum.0);
    let minimum = raw.minimum.map_or(0, |minimum| minimum.0);
    if selector.is_glob() {
        return error("tool", "a contract is for one tool; write its exact name");
    }
    if argument.is_empty() {
        return error("argument", "this points at all the arguments; name one, as in `/limit`");
    }
    if maximum < minimum {
        let message = format!("the maximum is below the minimum; write at least {minimum}");
        return error("maximum", &message);
    }
    let safe_to_reduce = raw.safe_to_reduce.unwrap_or(false);
    Ok(Contract { selector, safe_to_reduce, argument, dimension: raw.dimension, maximum })
}

fn exemption(raw: raw::Exemption, place: Place<'_>) -> Result<Exemption, Diagnostic> {
    let reason = raw.reason.trim();
    if reason.is_empty() {
        let message = "the reason is empty; say why results must stay whole";
        return Err(place.key("reason").error(message));
    }
    Ok(Exemption {
        selector: Selector::new(raw.tool, raw.route),
        reason: reason.to_owned(),
        owner: raw.owner.0,
        expires: raw.expires.0,
        session: raw.session.map(|name| name.0),
        calls: raw.calls.map(|count| count.0),
    })
}
