use serde_json::{Value, json};

use super::*;

fn result(seam: &str, session: &str, reason: &str, delivered: u64) -> Value {
    json!({
        "event": "result", "time": "2026-01-02T00:00:00Z", "tool": "t", "applied": true,
        "seam": seam, "session": session, "reason": reason,
        "decision": if reason == "over_bytes" { "cut" } else { "pass" },
        "requested": {"bytes": 100}, "delivered": {"bytes": delivered},
        "continuation": {"result": format!("of {session}")},
    })
}

fn read(session: &str, outcome: &str, bytes: u64) -> Value {
    json!({
        "event": "continuation", "time": "2026-01-03T00:00:00Z", "tool": "t", "outcome": outcome,
        "delivered": {"bytes": bytes}, "continuation": {"result": format!("of {session}")},
    })
}

/// The results, cuts, reads and net saving of `receipts`, which must be the same in reverse.
fn totals(scope: &Scope, receipts: &[Value]) -> (u64, u64, u64, i128) {
    let add_up = |receipts: &mut dyn Iterator<Item = &Value>| {
        let mut tally = Tally::new(scope.clone());
        receipts.for_each(|receipt| tally.add_line(receipt.to_string().as_bytes()));
        let Totals { results, cut, continuation_calls, net_saved_bytes, .. } =
            tally.finish().totals;
        (results, cut, continuation_calls, net_saved_bytes)
    };
    let forwards = add_up(&mut receipts.iter());
    assert_eq!(forwards, add_up(&mut receipts.iter().rev()));
    forwards
}

#[test]
fn a_result_that_a_hook_and_a_provider_route_both_saw_counts_once() {
    let receipts = [
        result("hook", "a", "within_budget", 100),
        result("provider", "a", "within_budget", 100),
        result("hook", "a", "over_bytes", 10),
        result("provider", "a", "issued_page", 100),
        result("provider", "a", "over_bytes", 20),
        result("provider", "b", "within_budget", 100),
        result("provider", "b", "issued_page", 100),
    ];
    assert_eq!(totals(&Scope::default(), &receipts), (4, 2, 0, 170));
}

#[test]
fn a_read_counts_for_the_session_of_its_result_even_if_that_is_older_than_the_scope() {
    let receipts = [
        result("hook", "a", "over_bytes", 10),
        result("hook", "b", "over_bytes", 10),
        read("a", "ok", 95),
        read("a", "budget_spent", 0),
        read("b", "ok", 7),
    ];
    let mut scope = Scope { session: Some("a".to_owned()), since: None };
    assert_eq!(totals(&scope, &receipts), (1, 1, 1, -5));
    scope.since = "2026-01-03T00:00:00Z".parse().ok();
    assert_eq!(totals(&scope, &receipts), (0, 0, 1, -95));
}

#[test]
fn the_latest_cuts_are_the_newest_by_time() {
    let mut tally = Tally::default();
    for day in [3, 9, 1, 7, 5, 8, 2] {
        let mut cut = result("cli", "a", "over_bytes", day);
        cut["time"] = json!(format!("2026-01-0{day}T00:00:00Z"));
        tally.add_line(cut.to_string().as_bytes());
    }
    let days: Vec<_> = tally.finish().latest_cuts.iter().map(|cut| cut.delivered_bytes).collect();
    assert_eq!(days, [9, 8, 7, 5, 3]);
}
