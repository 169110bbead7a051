//! A case with its body read, ready to go through a pipeline.

use std::borrow::Cow;

use weir_cut::Content;
use weir_pipeline::{Call, ResultMeta, Seam};

use crate::corpus::Case;
use crate::evidence::{Expectation, NormalizedText, Spelling};
use crate::harness;

pub(crate) struct Trial<'a> {
    pub(crate) case: &'a Case,
    pub(crate) body: &'a [u8],
    /// The body in UTF-8, or the name of its kind if it is media.
    pub(crate) text: Cow<'a, str>,
    pub(crate) is_media: bool,
    pub(crate) already_cut: bool,
    pub(crate) spelling: Spelling,
    pub(crate) expect: &'a [Expectation],
    /// For each expectation, whether the whole result shows it.
    pub(crate) in_whole: Vec<bool>,
    pub(crate) call: Call,
}

impl<'a> Trial<'a> {
    pub(crate) fn new(case: &'a Case, body: &'a [u8], already_cut: bool) -> Self {
        let recorded = &case.recorded;
        let content = Content::sniff(body, case.charset().as_deref());
        let text = as_text(body, content);
        let expect = recorded.expect.as_deref().unwrap_or_default();
        let seam = recorded.seam.unwrap_or(Seam::Cli);
        let route = recorded.route.as_deref().unwrap_or("replay");
        let spelling = if expect.is_empty() { Spelling::Fixed } else { Spelling::of(&text) };
        Self {
            case,
            body,
            is_media: matches!(content, Content::Media(_)),
            already_cut,
            spelling,
            in_whole: shown(expect, &text, spelling),
            text,
            expect,
            call: Call { hints: case.hints(), ..Call::new(seam, route, &recorded.tool) },
        }
    }

    pub(crate) fn meta(&self) -> ResultMeta {
        ResultMeta {
            media_type: self.case.recorded.content_type.clone(),
            failed: self.case.recorded.error.unwrap_or(false),
            ..ResultMeta::new(harness::continue_via(self.call.seam))
        }
    }

    /// For each expectation, whether `text` shows it.
    pub(crate) fn shown_in(&self, text: &str) -> Vec<bool> {
        shown(self.expect, text, self.spelling)
    }
}

fn shown(expect: &[Expectation], text: &str, spelling: Spelling) -> Vec<bool> {
    if expect.is_empty() {
        return Vec::new();
    }
    let text = NormalizedText::of(text, spelling);
    expect.iter().map(|expectation| expectation.is_in(&text)).collect()
}

fn as_text(body: &[u8], content: Content) -> Cow<'_, str> {
    match content {
        Content::Utf8 => String::from_utf8_lossy(body),
        Content::Media(kind) => format!("({kind})").into(),
        Content::Encoded(charset) => {
            let mut text = Vec::new();
            charset.convert(body, &mut text).expect("writing to memory cannot fail");
            String::from_utf8_lossy(&text).into_owned().into()
        }
    }
}
