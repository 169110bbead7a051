//! The context of the largest conversations, turn by turn.

use maud::{Markup, html};

use super::charts::caption;
use super::plot::Plot;
use crate::context::Series;
use crate::figures::{ratio, tokens};

pub(super) fn section(conversations: &[Series]) -> Markup {
    html! {
        figure {
            (caption("Context over turns, in tokens", &[("whole", "without the policy"), ("first", "with it")]))
            .charts {
                @for series in conversations { div { .tool { (series.name) } (plot(series)) } }
            }
        }
    }
}

fn plot(series: &Series) -> Markup {
    let peak = series.tokens.iter().flatten().copied().max().unwrap_or(0);
    // The four steps of the axis are round numbers.
    let top = peak.max(1).next_multiple_of(4 * 10_u64.pow((peak / 8).max(1).ilog10()));
    let last = series.tokens.len().saturating_sub(1) as u64;
    let line = |side: usize| {
        let turns = (0..).zip(&series.tokens);
        turns.map(|(turn, tokens)| (ratio(turn, last), ratio(tokens[side], top))).collect()
    };
    let mut turns = vec![0, last / 2, last];
    turns.dedup();
    let plot = Plot {
        label: "Context over turns",
        x: turns.iter().map(|&turn| (ratio(turn, last), format!("turn {}", turn + 1))).collect(),
        y: (0..=4).map(|step| (ratio(step, 4), tokens(top / 4 * step))).collect(),
        lines: vec![("whole", line(0)), ("first", line(1))],
    };
    plot.render()
}
