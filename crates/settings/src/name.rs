//! Names that are safe to show in a terminal, a header or a label.

use schemars::JsonSchema;

use crate::printable::printable;

/// One line of visible text.
#[derive(Clone, Debug, serde::Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, extend("minLength" = 1))]
pub struct Name(pub String);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.trim().is_empty() {
            Err("this text is empty; fill it in".into())
        } else if printable(&text) != text {
            Err(format!("`{text}` has a control or invisible character; remove it"))
        } else if text.trim() != text {
            Err(format!("`{text}` starts or ends with a space; remove it"))
        } else {
            Ok(Self(text))
        }
    }
}
