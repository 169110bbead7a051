//! `report.html`: one page that needs no network and runs no script. `maud` escapes every value.

mod cases;
mod charts;
mod context;
mod curve;
mod plot;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::drift::Drift;
use crate::figures::{percent, size, tokens};
use crate::replay::Replay;
use crate::run::Run;
use crate::totals::Totals;
use crate::verdict::{Verdict, VerdictKind};

const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub(crate) fn report(replay: &Replay) -> String {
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
                (summary(run, &replay.verdict))
                @if let Some(drift) = &replay.drift { (drift_section(drift)) }
                @for rule in &replay.unmatched_rules { p.note { (rule) } }
                @if let Some(curve) = &run.curve { (curve::section(curve)) }
                @if !replay.series.is_empty() { (context::section(&replay.series)) }
                .charts { (charts::bytes(run)) (charts::evidence(run)) }
                h2 { "By tool, in enforce" }
                (table("tool", run.tools.iter().map(|(tool, totals)| (tool.as_str(), totals))))
                h2 { "By mode" }
                (table("mode", [&replay.off, &replay.observe, run].map(|run| (run.mode.as_str(), &run.totals))))
                p.note {
                    "“First page” and “reached” are the share of each case's expected evidence, averaged over cases. "
                    "A scripted reader searches by the hints, if a case has any, and then pages on. " (run.estimates)
                }
                (cases::section(&replay.samples.0, run.totals.cases))
                p.note { "Policy " code { (run.policy.digest) } br; "Corpus " code { (run.corpus.digest) } }
            }
        }
    };
    page.into_string()
}

fn summary(run: &Run, verdict: &Verdict) -> Markup {
    let totals = &run.totals;
    let mut figures = vec![
        (format!("{} of {}", totals.cut, totals.cases), "results cut"),
        (
            totals.cut_first_page_recall.map_or("-".to_owned(), percent),
            "of their evidence on the first page",
        ),
        (size(totals.net_saved_bytes), "saved, after continuations"),
        (
            format!("{} of {}", totals.continuation_failures, totals.continuation_calls),
            "continuations failed",
        ),
    ];
    if let Some(context) = &run.context {
        let [without, with] =
            [context.without_policy, context.with_policy].map(|load| tokens(load.peak_tokens));
        figures.push((format!("{without} → {with}"), "tokens of peak context"));
    }
    let tone = match verdict.kind {
        VerdictKind::WorthEnforcing => "go",
        VerdictKind::LosesEvidence | VerdictKind::NetLoss => "stop",
        VerdictKind::NothingCut | VerdictKind::TooFewLabels | VerdictKind::NeedsReading => "unsure",
    };
    html! {
        h1 { "Weir replay: " (run.policy.name) " " (run.policy.version) }
        section.verdict.(tone) {
            h2 { (verdict.headline) }
            @for reason in verdict.reasons.iter().chain(&run.already_cut_note()) { p { (reason) } }
        }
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
