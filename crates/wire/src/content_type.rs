//! The value of a `Content-Type` header.

/// The label of the encoding that `content_type` declares.
pub fn charset(content_type: &str) -> Option<&str> {
    let mut parameters =
        content_type.split(';').filter_map(|parameter| parameter.trim().split_once('='));
    parameters
        .find(|(name, _)| name.eq_ignore_ascii_case("charset"))
        .map(|(_, label)| label.trim_matches('"'))
}
