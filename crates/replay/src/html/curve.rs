//! Evidence and bytes against the cap.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::charts::{MAX_TOOLS, caption};
use super::plot::Plot;
use crate::curve::{Curve, CurvePoint};
use crate::figures::{percent, ratio};

pub(super) fn section(curve: &Curve) -> Markup {
    let mut tools: Vec<_> = curve.tools.iter().collect();
    tools.retain(|(_, points)| points.iter().any(|point| point.cut > 0));
    tools.sort_by_key(|(_, points)| Reverse(points.first().map(|point| point.requested_bytes)));
    tools.truncate(MAX_TOOLS);
    let legend = [("first", "evidence on the first page"), ("whole", "bytes delivered")];
    html! {
        figure {
            (caption("Evidence against the cap", &legend))
            (plot(&curve.all))
            p.note {
                "Choose the cap past which the evidence stops rising. "
                "Each cell has the evidence, and then the bytes, if that cap replaced those of the policy."
            }
            .scroll { table.curve {
                thead { tr { th { "tool" } th { "labelled" } @for point in &curve.all { th { (cap(point)) } } } }
                tbody {
                    (row("(all)", &curve.all))
                    @if curve.tools.len() > 1 { @for (tool, points) in tools { (row(tool, points)) } }
                }
            } }
        }
    }
}

fn plot(points: &[CurvePoint]) -> Markup {
    let last = points.len().saturating_sub(1) as u64;
    let placed = || (0..).map(|index| ratio(index, last)).zip(points);
    let evidence = placed().filter_map(|(x, point)| Some((x, point.first_page_recall?)));
    let plot = Plot {
        label: "Evidence and bytes against the cap",
        x: placed().map(|(x, point)| (x, cap(point))).collect(),
        y: (0..=4).map(|step| (ratio(step, 4), format!("{}%", step * 25))).collect(),
        lines: vec![
            ("whole", placed().map(|(x, point)| (x, delivered(point).min(1.0))).collect()),
            ("first", evidence.collect()),
        ],
    };
    plot.render()
}

fn row(tool: &str, points: &[CurvePoint]) -> Markup {
    html! {
        tr {
            th { (tool) }
            td { (points.first().map_or(0, |point| point.cases_with_expect)) }
            @for point in points {
                td { (point.first_page_recall.map_or("-".to_owned(), percent)) span.note { (percent(delivered(point))) } }
            }
        }
    }
}

fn delivered(point: &CurvePoint) -> f64 {
    ratio(point.delivered_bytes, point.requested_bytes)
}

fn cap(point: &CurvePoint) -> String {
    format!("{} KiB", point.cap_bytes / 1024)
}
