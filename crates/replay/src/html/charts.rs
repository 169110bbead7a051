//! Bars for each tool, as inline SVG.

use std::cmp::Reverse;

use maud::{Markup, html};

use crate::figures::{percent, size};
use crate::run::Run;
use crate::totals::Totals;

/// A chart shows only the largest tools. The table lists them all.
pub(super) const MAX_TOOLS: usize = 12;

/// A part of a bar: its CSS class, and its share of the width.
type Segment = (&'static str, f64);

#[expect(clippy::cast_precision_loss, reason = "it is drawn to a tenth of a percent")]
pub(super) fn bytes(run: &Run) -> Markup {
    let read = |totals: &Totals| totals.delivered_bytes + totals.continuation_bytes;
    let widest = run.tools.values().map(|totals| totals.requested_bytes.max(read(totals))).max();
    let share = |bytes: u64| bytes as f64 / widest.unwrap_or(0).max(1) as f64;
    html! {
        figure {
            (caption("Bytes that the model reads", &[("whole", "without Weir"), ("first", "first pages"), ("later", "continuations")]))
            @for (tool, totals) in largest(run) {
                .tool { (tool) }
                (bar(&[("whole", share(totals.requested_bytes))], &size(totals.requested_bytes.cast_signed())))
                (bar(&[("first", share(totals.delivered_bytes)), ("later", share(totals.continuation_bytes))], &size(read(totals).cast_signed())))
            }
        }
    }
}

pub(super) fn evidence(run: &Run) -> Markup {
    html! {
        figure {
            (caption("Where the evidence is", &[("first", "on the first page"), ("later", "reached by reading on"), ("lost", "not reached")]))
            @if run.totals.cases_with_expect == 0 { p.note { "No case has an " code { "expect" } "." } }
            @for (tool, totals) in largest(run) {
                @if let Some((first, reached)) = totals.first_page_recall.zip(totals.reached_recall) {
                    .tool { (tool) }
                    (bar(&[("first", first), ("later", reached - first), ("lost", 1.0 - reached)], &percent(first)))
                }
            }
        }
    }
}

fn largest(run: &Run) -> impl Iterator<Item = (&String, &Totals)> {
    let mut tools: Vec<_> = run.tools.iter().collect();
    tools.sort_by_key(|(_, totals)| Reverse(totals.requested_bytes));
    tools.into_iter().take(MAX_TOOLS)
}

pub(super) fn caption(title: &str, legend: &[(&str, &str)]) -> Markup {
    html! {
        figcaption {
            h2 { (title) }
            @for (class, meaning) in legend { span.key { i class=(class) {} (meaning) } }
        }
    }
}

fn bar(segments: &[Segment], label: &str) -> Markup {
    let starts =
        segments.iter().scan(0.0, |end, &(_, share)| Some(std::mem::replace(end, *end + share)));
    html! {
        .bar {
            svg role="img" aria-label=(label) {
                @for (&(class, share), start) in segments.iter().zip(starts) {
                    rect class=(class) x=(percent(start)) width=(percent(share)) height="100%" {}
                }
            }
            span { (label) }
        }
    }
}
