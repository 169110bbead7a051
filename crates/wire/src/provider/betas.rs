//! Anthropic's betas, which a request names in a header or, on Bedrock, in its body.

/// The context window that any of `betas` gives a model.
pub fn window(mut betas: impl Iterator<Item = impl AsRef<str>>) -> Option<u64> {
    betas.any(|beta| beta.as_ref().starts_with("context-1m")).then_some(1_000_000)
}
