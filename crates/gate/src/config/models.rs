//! What is known of each model: its window, and what its tokens cost.

use std::sync::LazyLock;

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;
use weir_settings::SettingsFile;
use weir_wire::provider::Usage;

static SHIPPED: LazyLock<Vec<Model>> = LazyLock::new(|| {
    let file = SettingsFile::parse(include_bytes!("models.yaml"), "models.yaml");
    let shipped = file.and_then(|file| file.read::<Shipped>());
    shipped.expect("a test reads the shipped models").models
});

#[derive(Deserialize)]
struct Shipped {
    models: Vec<Model>,
}

/// One entry of the config's `models`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Model {
    #[serde(rename = "match")]
    pattern: Pattern,
    window: Option<std::num::NonZeroU64>,
    usd_per_mtok: Option<Prices>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct Pattern(GlobMatcher);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let glob = GlobBuilder::new(&text).case_insensitive(true).build();
        glob.map(|glob| Self(glob.compile_matcher())).map_err(|error| {
            format!("this is not a glob: {}; write one like `claude-*`", error.kind())
        })
    }
}

/// Cached input costs as other input does, unless it has a price of its own. A write for an hour
/// likewise costs as other writes do.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Prices {
    input: Price,
    cache_read: Option<Price>,
    cache_write: Option<Price>,
    cache_write_1h: Option<Price>,
    output: Price,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct Price(pub(super) f64);

impl TryFrom<f64> for Price {
    type Error = &'static str;

    fn try_from(usd: f64) -> Result<Self, Self::Error> {
        if usd.is_finite() && usd >= 0.0 {
            Ok(Self(usd))
        } else {
            Err("a price cannot be negative; write 0 or more")
        }
    }
}

/// The configured models, ahead of the shipped ones.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Models(Vec<Model>);

impl Models {
    /// The window of the model `name`. A window that the request asks for outranks only shipped data.
    pub(crate) fn window(&self, name: &str, requested: Option<u64>) -> Option<u64> {
        let among = |models| matching(models, name).find_map(|model| model.window).map(u64::from);
        among(&self.0).or(requested).or_else(|| among(&SHIPPED))
    }

    /// What `usage` of the model `name` costs in dollars, if the config has its prices.
    #[expect(clippy::cast_precision_loss, reason = "token counts are far below 2^53")]
    pub fn cost(&self, name: &str, usage: Usage) -> Option<f64> {
        let Prices { input, cache_read, cache_write, cache_write_1h, output } =
            matching(&self.0, name).find_map(|model| model.usd_per_mtok)?;
        let cache_write = cache_write.unwrap_or(input);
        let parts = [
            (usage.input, input),
            (usage.cache_read, cache_read.unwrap_or(input)),
            (usage.cache_write.saturating_sub(usage.cache_write_1h), cache_write),
            (usage.cache_write_1h, cache_write_1h.unwrap_or(cache_write)),
            (usage.output, output),
        ];
        Some(parts.iter().map(|&(tokens, Price(usd))| tokens as f64 * usd).sum::<f64>() / 1e6)
    }
}

fn matching<'a>(models: &'a [Model], name: &'a str) -> impl Iterator<Item = &'a Model> {
    models.iter().filter(move |model| spellings(name).any(|name| model.pattern.0.is_match(name)))
}

/// `name`, and what is left without each prefix. Gateways add a vendor, as in `openai/gpt-5.5`, and
/// Bedrock adds a region too, as in `us.openai.gpt-5.5`, perhaps at the end of an ARN.
fn spellings(name: &str) -> impl Iterator<Item = &str> {
    let shorter = std::iter::successors(name.rsplit('/').next(), |name| {
        let (prefix, rest) = name.split_once('.')?;
        (!prefix.contains(char::is_numeric)).then_some(rest)
    });
    // A region and a vendor are the most that Bedrock adds.
    std::iter::once(name).chain(shorter.take(3))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shipped_patterns_tell_neighbouring_models_apart() {
        for (name, window) in [
            ("global.anthropic.claude-opus-5-6", Some(1_000_000)),
            ("claude-sonnet-4-6", Some(1_000_000)),
            ("claude-sonnet-4-5-20250929", Some(200_000)),
            ("gpt-6.2-sol", Some(1_050_000)),
            ("gpt-5.4", Some(1_050_000)),
            ("gpt-5.4-mini", Some(400_000)),
            ("gpt-5.2-chat-latest", Some(128_000)),
            ("o1-mini", Some(128_000)),
            ("openai.gpt-oss-120b-1:0", Some(131_072)),
            ("arn:aws:bedrock:us-east-1:1:inference-profile/us.openai.gpt-5.4-mini", Some(400_000)),
            ("eu.amazon.nova-pro-v1:0", Some(300_000)),
            ("us.meta.llama3-3-70b-instruct-v1:0", Some(128_000)),
            ("meta.llama3-70b-instruct-v1:0", None),
            ("gemini-3.1-pro-preview", Some(1_048_576)),
            ("models/gemini-flash-lite-latest", Some(1_048_576)),
            ("gemini-helium", Some(1_048_576)),
            ("gemini-2.5-flash-image", Some(32_768)),
            ("gemini-2.5-flash-native-audio-latest", None),
            ("gemma-4-31b-it", Some(262_144)),
            ("gpt-4", Some(8192)),
            ("gpt-4-32k-0613", Some(32_768)),
            ("gpt-4-0125-preview", Some(128_000)),
            ("gpt-3.5-turbo-0125", Some(16_385)),
            ("gpt-3.5-turbo-instruct", None),
        ] {
            assert_eq!(Models::default().window(name, None), window, "{name}");
        }
    }

    #[test]
    fn each_field_comes_from_the_first_match_that_has_it() {
        let config = r#"[{"match": "claude-haiku-*", "usd_per_mtok": {"input": 2, "cache_read": 0.5, "output": 10}},
                         {"match": "gpt-4o*", "window": 1000}]"#;
        let models = Models(serde_json::from_str(config).unwrap());
        assert_eq!(models.window("anthropic/claude-haiku-4-5", None), Some(200_000));
        assert_eq!(models.window("gpt-4o-mini", Some(5)), Some(1000));
        assert_eq!(models.window("homemade", None), None);

        let usage = Usage {
            input: 1_000_000,
            cache_read: 2_000_000,
            cache_write: 500_000,
            cache_write_1h: 100_000,
            output: 100_000,
        };
        assert_eq!(models.cost("claude-haiku-4-5", usage), Some(5.0));
        assert_eq!(models.cost("gpt-4o", usage), None);
    }
}
