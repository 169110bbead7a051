//! The paths that name a model: Google's `/models/NAME:VERB`, and Azure's `/deployments/NAME/`.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'@');

/// `path` with another `model`, if it names one.
pub(super) fn with_model(path: &str, model: &str) -> Option<String> {
    let model = utf8_percent_encode(model, ESCAPED).to_string();
    with_resource(path, &model).or_else(|| with_deployment(path, &model))
}

fn with_resource(path: &str, model: &str) -> Option<String> {
    let (before, named) = path.rsplit_once("/models/")?;
    let (_, verb) = named.rsplit_once(':').or_else(|| named.rsplit_once("%3A"))?;
    Some(format!("{before}/models/{model}:{verb}"))
}

fn with_deployment(path: &str, model: &str) -> Option<String> {
    let mut segments: Vec<_> = path.split('/').collect();
    let is_marker = |segment: &str| {
        percent_decode_str(segment).decode_utf8_lossy().eq_ignore_ascii_case("deployments")
    };
    let mut named = segments.iter_mut().filter(|segment| !segment.is_empty());
    named.find(|segment| is_marker(segment))?;
    *named.next()? = model;
    // The last segment is the API's own, and never a name.
    named.next()?;
    Some(segments.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_name_of_the_model_changes() {
        for (path, expected) in [
            ("/v1/models/big%3AcountTokens", Some("/v1/models/a%2Fb:countTokens")),
            ("/openai/deployments/big/responses", Some("/openai/deployments/a%2Fb/responses")),
            (
                "/%44eployments//big/chat/completions",
                Some("/%44eployments//a%2Fb/chat/completions"),
            ),
            ("/deployments/responses", None),
            ("/models/chat/completions", None),
        ] {
            assert_eq!(with_model(path, "a/b").as_deref(), expected, "{path}");
        }
    }
}
