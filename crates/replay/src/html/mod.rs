//! `report.html`: one page that needs no network and runs no script. `maud` escapes every value.

mod cases;
mod charts;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::drift::Drift;
use crate::replay::Replay;
use crate::run::{Run, Totals, size};

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub(crate) fn report(replay: &Replay, drift: Option<&[Drift]>) -> String {
    let run = &replay.enforce;
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_SECURITY_POLICY);
                title { "Weir replay: " (run.policy.name) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                (summary(run))
                @if let Some(drift) = drift { (drift_section(drift)) }
                @for rule in &replay.unmatched_rules { p.note { (rule) } }
                .charts { (charts::bytes(run)) (charts::evidence(run)) }
                h2 { "By tool, in enforce" }
                (table("tool", run.tools.iter().map(|(tool, totals)| (tool.as_str(), totals))))
                h2 { "By mode" }
                (table("mode", [&replay.off, &replay.observe, run].map(|run| (run.mode.as_str(), &run.totals))))
                p.note {
                    "“First page” and “reached” are the share of each case's expected evidence, averaged over cases. "
                    "The reader only pages on, and never searches. " (run.estimates)
                }
                (cases::section(replay))
            }
        }
    };
    page.into_string()
}

fn summary(run: &Run) -> Markup {
    let totals = &run.totals;
    let [_, _, first_page, reached, ..] = totals.cells();
    let figures = [
        (format!("{} of {}", totals.cut, totals.cases), "results cut"),
        (size(totals.net_saved_bytes), "saved, after continuations"),
        (first_page, "of the evidence on the first page"),
        (reached, "of the evidence reached"),
        (
            format!("{} of {}", totals.continuation_failures, totals.continuation_calls),
            "continuations failed",
        ),
    ];
    html! {
        h1 { "Weir replay: " (run.policy.name) " " (run.policy.version) }
        p.note { "Policy " code { (run.policy.digest) } br; "Corpus " code { (run.corpus.digest) } }
        p.verdict.bad[totals.net_loss] { (totals.verdict()) }
        @if let Some(caveat) = totals.caveat() { p.note { (caveat) } }
        .figures { @for (figure, meaning) in figures { div { b { (figure) } (meaning) } } }
    }
}

fn drift_section(drift: &[Drift]) -> Markup {
    html! {
        h2 { "Against the baseline" }
        @if drift.is_empty() { p { "No drift." } }
        ul {
            @for Drift { kind, detail, allowed } in drift {
                li { code.bad[!allowed] { (kind) } @if *allowed { " (allowed)" } " " (detail) }
            }
        }
    }
}

fn table<'a>(subject: &str, rows: impl IntoIterator<Item = (&'a str, &'a Totals)>) -> Markup {
    html! {
        .scroll { table {
            thead { tr { th { (subject) } @for heading in Totals::HEADINGS { th { (heading) } } } }
            tbody {
                @for (name, totals) in rows {
                    tr.bad[totals.net_loss] {
                        th { (name) @if totals.net_loss { " (a net loss)" } }
                        @for cell in totals.cells() { td { (cell) } }
                    }
                }
            }
        } }
    }
}
