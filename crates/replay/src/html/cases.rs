//! Each case's first page, next to the evidence that it missed.

use maud::{Markup, html};

use crate::case_result::CaseResult;
use crate::figures::size;
use crate::samples::{Missed, Sample};

/// Only the first few cases that missed something start open.
const MAX_OPEN: usize = 3;

pub(super) fn section(samples: &[Sample], cases: usize) -> Markup {
    html! {
        h2 { "Cases" }
        @if samples.len() < cases {
            p.note { "These " (samples.len()) " of " (cases) " missed the most, or are the largest. " code { "enforce.json" } " has the figures of all." }
        }
        @for (index, sample) in samples.iter().enumerate() { (details(sample, index < MAX_OPEN)) }
    }
}

fn details(Sample { case, first_page, missed }: &Sample, may_open: bool) -> Markup {
    let expected = case.evidence_on_page.len();
    html! {
        details open[may_open && !missed.is_empty()] {
            summary {
                b { (case.name) }
                span.note {
                    (case.tool) " · " (case.decision.as_str()) " · "
                    (size(case.requested_bytes.cast_signed())) " → " (size(case.delivered_bytes.cast_signed()))
                    @if expected > 0 { " · " (case.on_first_page()) " of " (expected) " on the first page" }
                }
            }
            .pair {
                div { h3 { "First page" } pre { (visible(first_page)) } }
                div {
                    h3 { "What it missed" }
                    @if expected == 0 {
                        p.note { "This case has no " code { "expect" } "." }
                    } @else if missed.is_empty() {
                        p { "Nothing." }
                    }
                    @for missed in missed { (miss(case, missed)) }
                }
            }
        }
    }
}

fn miss(case: &CaseResult, Missed { expectation, on_page, line }: &Missed) -> Markup {
    html! {
        .miss {
            @for (index, wording) in expectation.wordings().iter().enumerate() {
                @if index > 0 { " or " }
                code { (wording) }
            }
            @match (on_page, &case.continuation_failure) {
                (Some(page), _) => p {
                    "Reached on page " (page)
                    @if let Some(query) = case.query_of(*page) { ", by the query " code { (query) } }
                    "."
                },
                (None, Some(code)) => p.bad {
                    "Not reached: continuation " (case.continuation_calls) " was refused with " code { (code) } "."
                },
                (None, None) if line.is_some() => p.bad { "In the result, but paging does not reach it." },
                (None, None) => p.bad { "Not on any page." },
            }
            @if let Some((number, text)) = line { pre { "line " (number) ": " (text) } }
        }
    }
}

/// A browser drops a control character or draws a box, so the report shows its Unicode picture.
fn visible(text: &str) -> String {
    let picture = |c: char| match c {
        '\t' | '\n' | '\r' | ' '.. => c,
        _ => char::from_u32(0x2400 + u32::from(c)).unwrap_or(c),
    };
    text.chars().map(picture).collect()
}
