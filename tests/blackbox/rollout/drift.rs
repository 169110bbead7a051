//! `weir replay --baseline` names each way in which a run differs.

use serde_json::{Value, json};

use crate::support::samples::prose;
use crate::support::{Home, assert_contains};

async fn baseline(policy: Value, expect: &str) -> Home {
    let home = Home::with_policy(policy);
    home.add_case("river", json!({"tool": "notes", "expect": [expect]}), prose(600));
    home.enforced().await;
    home
}

/// Replays under `policy` and returns the kinds of drift, which every output must name.
async fn drift(home: &Home, policy: Value) -> Vec<String> {
    home.set_policy(policy);
    let run = home.replay("--out next --baseline report --json").await;
    let found = run.stdout.parse::<Value>().unwrap()["drift"].take();
    let kind = |drift: &Value| drift["kind"].as_str().unwrap().to_owned();
    let mut kinds: Vec<_> = found.as_array().unwrap().iter().map(kind).collect();
    assert_eq!(run.code, if kinds.is_empty() { 0 } else { 3 });
    for kind in &kinds {
        assert_contains(&run.stderr, kind);
        assert_contains(&home.read("next/report.html"), kind);
    }
    kinds.sort();
    kinds
}

#[tokio::test]
async fn the_same_run_has_none_and_another_digest_or_corpus_is_drift() {
    let home = baseline(json!({}), "day 1,").await;
    assert!(drift(&home, json!({})).await.is_empty());
    assert_eq!(drift(&home, json!({"version": "1.2.4"})).await, ["policy_digest"]);
    home.write("corpus/river.body", prose(600).replace("day 599", "DAY 599"));
    assert_eq!(drift(&home, json!({})).await, ["corpus"]);
}

#[tokio::test]
async fn an_exemption_drifts_when_it_is_new_or_wider() {
    let exempt = |tool, expires, calls| {
        json!({"exemptions": [
            {"tool": tool, "reason": "whole", "owner": "platform", "expires": expires, "calls": calls},
        ]})
    };
    let home = baseline(exempt("patch", "2990-01-01", 5), "day 1,").await;
    for wider in [
        exempt("diff", "2990-01-01", 5),
        exempt("patch", "2990-01-02", 5),
        exempt("patch", "2990-01-01", 6),
    ] {
        assert_eq!(drift(&home, wider).await, ["new_exemption", "policy_digest"]);
    }
    assert_eq!(drift(&home, exempt("patch", "2989-01-01", 4)).await, ["policy_digest"]);
}

#[tokio::test]
async fn a_smaller_allowance_fails_continuations_and_loses_evidence() {
    let home = baseline(json!({}), "day 600,").await;
    assert_eq!(
        drift(&home, json!({"default": {"continuation": {"pages": 5}}})).await,
        ["continuation_failures", "lost_evidence", "policy_digest"]
    );
}

#[tokio::test]
async fn evidence_that_leaves_the_first_page_is_lost() {
    let home = baseline(json!({}), "day 1,").await;
    let tail = json!({"rules": [{"tool": "notes", "view": "tail"}]});
    assert_eq!(drift(&home, tail).await, ["lost_evidence", "policy_digest"]);
}

#[tokio::test]
async fn only_a_material_shift_in_what_is_withheld_is_drift() {
    let home = baseline(json!({}), "day 1,").await;
    let cap = |bytes| json!({"default": {"initial": {"bytes": bytes}}});
    assert_eq!(drift(&home, cap("6KiB")).await, ["policy_digest"]);
    assert_eq!(drift(&home, cap("8KiB")).await, ["policy_digest", "withheld_shift"]);
}

#[tokio::test]
async fn a_halved_cap_takes_more_continuation_calls_and_a_doubled_one_does_not() {
    let home = baseline(json!({}), "day 590,").await;
    let cap = |bytes| json!({"default": {"initial": {"bytes": bytes}}});
    assert_eq!(drift(&home, cap("2KiB")).await, ["continuation_calls", "policy_digest"]);
    let calls =
        |dir| home.json(&format!("{dir}/enforce.json"))["totals"]["continuation_calls"].take();
    let named =
        format!("notes took {} continuation calls, and takes {}", calls("report"), calls("next"));
    assert_contains(&home.read("next/report.html"), &named);
    assert_eq!(drift(&home, cap("8KiB")).await, ["policy_digest", "withheld_shift"]);
}

#[tokio::test]
async fn the_calls_of_new_cases_are_not_counted_against_the_baseline() {
    let home = baseline(json!({}), "day 590,").await;
    home.add_case("lake", json!({"tool": "notes", "expect": ["day 590,"]}), prose(600));
    assert_eq!(drift(&home, json!({})).await, ["corpus", "withheld_shift"]);
}

#[tokio::test]
async fn allowed_drift_is_named_and_only_the_rest_fails() {
    let home = baseline(json!({}), "day 590,").await;
    home.set_policy(json!({"default": {"initial": {"bytes": "2KiB"}}}));
    let gate = "--out next --baseline report --allow-drift policy_digest";
    let run = home.replay(gate).await;
    assert_eq!(run.code, 3);
    assert!(run.stderr.ends_with("drift from the baseline: continuation_calls\n"), "{run:?}");
    assert_contains(&run.stdout, "drift: policy_digest (allowed): ");
    assert_contains(&run.stdout, "drift: continuation_calls: ");

    for more in [" --allow-drift continuation_calls", ",continuation_calls"] {
        let shown: Value =
            home.replay(&format!("{gate}{more} --json")).await.success().parse().unwrap();
        let allowed: Value =
            shown["drift"].as_array().unwrap().iter().map(|it| it["allowed"].clone()).collect();
        assert_eq!(allowed, json!([true, true]));
    }
}

#[tokio::test]
async fn an_unknown_kind_or_a_later_format_is_refused_before_anything_is_written() {
    let home = baseline(json!({}), "day 1,").await;
    let unknown = home.replay("--out next --baseline report --allow-drift digest").await.failure(2);
    for part in ["'digest'", "policy_digest, corpus, new_exemption, continuation_calls"] {
        assert_contains(&unknown, part);
    }
    assert_contains(&home.replay("--out next --allow-drift corpus").await.failure(2), "--baseline");

    let mut later = home.json("report/enforce.json");
    later["v"] = 99.into();
    home.write("report/enforce.json", later.to_string());
    let refused = home.replay("--out next --baseline report").await.failure(2);
    assert_contains(&refused, "a later release wrote it");
    assert!(!home.path("next").exists());
}

/// An earlier release wrote `report-1` for these two cases.
#[tokio::test]
async fn a_report_of_an_earlier_release_is_still_a_baseline() {
    let home = Home::new();
    for name in ["lake", "river"] {
        let case =
            json!({"tool": "notes", "expect": ["day 290,"], "arguments": {"query": "harbour"}});
        home.add_case(name, case, prose(300));
    }
    std::fs::create_dir(home.path("report")).unwrap();
    home.write("report/enforce.json", include_str!("../saved/report-1/enforce.json"));
    assert_eq!(drift(&home, json!({})).await, [""; 0]);
    let halved = json!({"default": {"initial": {"bytes": "2KiB"}}});
    assert_eq!(
        drift(&home, halved).await,
        ["continuation_calls", "policy_digest", "withheld_shift"]
    );
    assert_contains(&home.run("policy suggest --report report").await.failure(2), "has no curve");
}
