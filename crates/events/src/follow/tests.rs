use std::io;

use jiff::Timestamp;
use serde_json::json;
use weir_policy::{Mode, Policy};
use weir_session::{Action, SessionEvent};
use weir_wire::provider::Usage;

use super::cursor::Cursor;
use super::exposition::digest_of;
use super::totals::{MAX_POLICIES, Totals};
use crate::event::*;
use crate::receipt::{Receipt, ReceiptId, Scope};
use crate::sinks::{Metrics, Sink};
use crate::{Reason, ReloadError};

fn result(tool: &str) -> Event {
    let amount = |bytes| Some(Amount::new(bytes, Some(bytes / 10)));
    let change = Change {
        path: "/limit".to_owned(),
        from: u128::MAX,
        to: 1,
        dimension: weir_policy::Dimension::Items,
    };
    Event::Result(ResultEvent {
        seam: Seam::Mcp,
        route: "stdio".to_owned(),
        tool: tool.to_owned(),
        caller: None,
        session: None,
        agent: None,
        level: None,
        applied: true,
        uninspected: true,
        outcome: Outcome {
            requested: amount(900),
            cap: amount(300),
            effective: amount(200),
            delivered: amount(100),
            out_of_reach: true,
            ..Reason::OverBytes.into()
        },
        clamp: Some(Clamp { changes: vec![change], ..Clamp::default() }),
        cost_usd: Some(0.25),
        upstream_ms: 250.0,
        overhead_ms: 125.0,
    })
}

/// A turn whose provider reported on `models`.
fn usage(models: &[&str]) -> Event {
    let tokens = Usage { input: 1, cache_read: 2, cache_write: 3, cache_write_1h: 0, output: 4 };
    let part = |&name: &&str| ModelUsage { model: Some(name.into()), tokens, cost_usd: Some(0.5) };
    Event::Usage(UsageEvent {
        origin: TurnOrigin { route: "run".to_owned(), caller: None, session: None, agent: None },
        model: models.first().map(ToString::to_string),
        tokens,
        estimated: models.is_empty(),
        side_call: false,
        cost_usd: Some(0.5),
        by_model: models.iter().map(part).collect(),
    })
}

fn agent(action: Action) -> Event {
    let event = SessionEvent { agent: "child".to_owned(), action };
    Event::Agent(AgentEvent { caller: None, session: None, event, applied: true, child: None })
}

fn scope(number: usize) -> Scope {
    let digest = format!("sha256:{number:064x}");
    let policy = json!({"name": "p", "version": "1", "digest": digest});
    Scope::of(serde_json::from_value(policy).unwrap(), Mode::Enforce)
}

/// Adds one receipt to `totals`, which are then stored and loaded.
fn follow(totals: &mut Totals, receipt: &Receipt<'_>) {
    let mut batch = totals.batch(Timestamp::MIN);
    batch.count(&serde_json::to_vec(receipt).unwrap());
    totals.add(batch);
    *totals = serde_json::from_str(&serde_json::to_string(totals).unwrap()).unwrap();
}

fn receipt(scope: &Scope, event: Event) -> Receipt<'_> {
    Receipt::new(ReceiptId::random(), scope, true, event)
}

fn samples(text: &str) -> Vec<&str> {
    let mut samples: Vec<_> = text.lines().filter(|line| digest_of(line).is_some()).collect();
    samples.sort_unstable();
    samples
}

#[test]
fn every_kind_of_receipt_counts_as_its_event_does() {
    let page = Some(Amount::new(7, None));
    let events = [
        Event::Start,
        result("a \"tool\"\\\n{digest=\"x\"} 1\r"),
        result("plain"),
        result("plain"),
        Event::Continuation(ContinuationEvent { outcome: "expired", ..Default::default() }),
        Event::Continuation(ContinuationEvent {
            tool: Some("plain".to_owned()),
            outcome: "ok",
            delivered: page,
            ..Default::default()
        }),
        usage(&[]),
        usage(&["one"]),
        usage(&["one", "two"]),
        agent(Action::Started),
        agent(Action::Refused { code: "too_deep" }),
        Event::Outcome(OutcomeEvent {
            caller: None,
            session: "s".to_owned(),
            agent: None,
            success: true,
        }),
        Event::Policy(PolicyEvent::refused(
            ReloadError::Invalid,
            *Policy::embedded().digest(),
            None,
        )),
    ];
    let (scope, own, mut totals) = (scope(0), Metrics::new(), Totals::default());
    own.set_policy_info(&scope);
    for event in events {
        let receipt = receipt(&scope, event);
        own.record(&receipt);
        follow(&mut totals, &receipt);
    }
    let followed = totals.render("", None);
    assert_eq!(samples(&followed), samples(&own.encode()));
    assert!(!followed.contains("weir_store_up"));
}

#[test]
fn tools_are_bounded_across_batches() {
    let (scope, mut totals) = (scope(0), Totals::default());
    let read = |number| ContinuationEvent {
        tool: Some(format!("tool{number}")),
        outcome: "ok",
        ..Default::default()
    };
    (0..260).for_each(|it| follow(&mut totals, &receipt(&scope, Event::Continuation(read(it)))));
    let text = totals.render("", None);
    let series: Vec<_> = text.lines().filter(|it| it.starts_with("weir_continuations")).collect();
    assert_eq!(series.len(), 257);
    assert!(series[256].ends_with(r#"tool="other"} 4"#), "{}", series[256]);
}

#[test]
fn the_policy_that_has_been_unused_for_longest_loses_its_series() {
    let mut totals = Totals::default();
    for number in (0..MAX_POLICIES).chain([0, MAX_POLICIES]) {
        follow(&mut totals, &receipt(&scope(number), agent(Action::Started)));
    }
    let text = totals.render("", None);
    let is_kept = |number| text.contains(scope(number).labels()[0]);
    assert_eq!([0, 1, 2, MAX_POLICIES].map(is_kept), [true, false, true, true]);
}

#[test]
fn each_line_is_read_once_across_partial_writes_rotations_and_deletions() {
    let line = |name: &str| format!("{name:100}\n");
    let (older, newer) = (line("a") + &line("b") + &line("c"), line("d") + &line("e"));
    let mut cursor = Cursor::default();
    let mut read = |files: &[&str], budget| {
        let (mut files, mut names) =
            (files.iter().map(io::Cursor::new).collect::<Vec<_>>(), vec![]);
        let has_more = cursor.read(&mut files, budget, |line| names.push(line[0])).unwrap();
        (String::from_utf8(names).unwrap(), has_more)
    };
    assert_eq!(read(&[&older[..20]], 999), (String::new(), false));
    assert_eq!(read(&[&older[..150]], 999), ("a".to_owned(), false));
    assert_eq!(read(&[&older, &newer], 250), ("bcd".to_owned(), true));
    assert_eq!(read(&[&older, &newer, ""], 999), ("e".to_owned(), false));
    assert_eq!(read(&[&older, &line("f")], 999), ("f".to_owned(), false));
    assert_eq!(read(&[&("g".repeat(1024 * 1024) + &line("h"))], u64::MAX).0, "gh");
}
