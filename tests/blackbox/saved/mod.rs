//! A state directory that an earlier release wrote still opens whole.
//!
//! `format-1` is never rewritten: a new format gets a folder of its own. Under its `policy.yaml`, the
//! release cut `prose(60)` and `array(40)` and served one more page of each, sent `prose(60)` to a
//! provider, kept a ledger and a reported task in the session `s`, and took one of the two exempt calls
//! of the session `audit`. `answers.json` has what it said.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::pages::{content, items, token};
use crate::support::samples::{prose, prose_lines, rows};
use crate::support::{Home, MESSAGES, Provider, Reply, Upstream, Weir, assert_includes};

/// Makes every result, session and form as young as it was when the copy was saved.
const BRING_FORWARD: &str = "
    CREATE TEMP TABLE shift AS SELECT unixepoch() * 1000 - max(read_at) AS millis FROM results;
    UPDATE results SET read_at = read_at + millis, expires_at = expires_at + millis FROM shift;
    UPDATE sessions SET expires_at = expires_at + millis FROM shift;
    UPDATE forms SET used_at = used_at + millis FROM shift;";

/// A home whose state directory is a copy of the saved one, and the contents of `answers.json`.
fn restored() -> (Home, Value) {
    let saved = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/blackbox/saved/format-1");
    let home = Home::new();
    for folder in ["", "results"] {
        let copy = home.path("state").join(folder);
        fs::create_dir(&copy).unwrap();
        for entry in fs::read_dir(saved.join(folder)).unwrap().map(Result::unwrap) {
            if entry.path().is_file() {
                fs::write(copy.join(entry.file_name()), fs::read(entry.path()).unwrap()).unwrap();
            }
        }
    }
    let database = rusqlite::Connection::open(home.path("state/store.db")).unwrap();
    database.execute_batch(BRING_FORWARD).unwrap();
    let answers = home.read("state/answers.json").parse().unwrap();
    (home, answers)
}

async fn serve(home: &Home, tool: &Upstream) -> Weir {
    home.serve(&format!("--policy state/policy.yaml --upstream {}", tool.url)).await
}

async fn read(weir: &Weir, token: &Value, query: &str) -> Reply {
    weir.get(&format!("/_weir/continue/{}?{query}", token.as_str().unwrap())).await
}

#[tokio::test]
async fn its_tokens_read_on_from_where_they_were() {
    let ((home, answers), tool) = (restored(), Upstream::answering("unreached").await);
    let weir = serve(&home, &tool).await;
    let (text, json) = (&answers["text"], &answers["json"]);

    assert_eq!(content(read(&weir, &text["first"], "").await.text()), text["second_page"]);
    assert!(read(&weir, &text["second"], "").await.text().starts_with(&prose_lines(21..=25)));
    let last = read(&weir, &text["first"], "lines=60").await;
    assert_eq!(content(last.text()), prose_lines(60..=60));
    assert_eq!(items(&read(&weir, &json["first"], "").await.json()), rows(40)[10..20]);
    assert_eq!(items(&read(&weir, &json["second"], "").await.json()), rows(40)[20..30]);
    assert_eq!(weir.metric("weir_store_bytes", &[]).await, 8123);
}

#[tokio::test]
async fn the_release_can_use_it_until_it_is_migrated() {
    let ((home, _), provider) = (restored(), Provider::start().await);
    let weir = provider.behind(&home).await;
    let sent = provider.reads(weir.call(MESSAGES), "t", &prose(200)).await;

    // The release inserts four values, and reads a form only as text.
    let release = rusqlite::Connection::open(home.path("state/store.db")).unwrap();
    let number = |sql| release.query_row(sql, [], |row| row.get::<_, u32>(0)).unwrap();
    release.execute("INSERT INTO forms VALUES (zeroblob(32), 'a', NULL, 1 << 50)", []).unwrap();
    assert_eq!(number("PRAGMA user_version"), 1);
    assert_eq!(number("SELECT count(*) FROM forms WHERE form != ''"), 3);
    let text = u64::from(number("SELECT sum(octet_length(form)) FROM forms"));
    assert_eq!(weir.metric("weir_forms_bytes", &[]).await, text + 3 * 512);
    assert!(home.run("doctor").await.stdout.contains("run `weir store migrate`"));

    home.run("store migrate").await.success();
    assert_eq!(provider.reads(weir.call(MESSAGES), "t", &prose(200)).await, sent);
    provider.reads(weir.call(MESSAGES), "t", &prose(201)).await;
    let frame = u64::from(number("SELECT length(compressed) FROM forms WHERE form = ''"));
    assert_eq!(weir.metric("weir_forms_bytes", &[]).await, text + frame + 4 * 512);
}

#[tokio::test]
async fn migrate_says_what_it_did_and_loses_nothing() {
    let (home, _) = restored();
    let first = home.run("store migrate").await.success();
    assert!(first.contains("from format 1 to format 2"), "{first}");
    let again = home.run("store migrate").await.success();
    assert!(again.contains("already has format 2"), "{again}");
    let stats: Value = home.run("store stats --json").await.success().parse().unwrap();
    let expected = json!({"results": {"count": 3, "bytes": 8123}, "forms": {"count": 1}});
    assert_includes(&stats, &expected);
}

#[tokio::test]
async fn what_was_spent_stays_spent() {
    let ((home, answers), tool) = (restored(), Upstream::answering(prose(60)).await);
    let weir = serve(&home, &tool).await;
    let first = &answers["text"]["first"];

    // The release spent one of the five pages, and a repeat of that page is free.
    assert_eq!(read(&weir, first, "").await.status, 200);
    for line in 1..=4 {
        assert_eq!(read(&weir, first, &format!("lines={line}")).await.status, 200);
    }
    assert_eq!(read(&weir, first, "lines=5").await.problem(403), "budget_spent");
    for decision in ["exempt", "cut"] {
        assert_eq!(weir.get("/_weir/s/audit/").await.decision(), decision);
    }
}

#[tokio::test]
async fn its_first_form_is_sent_under_any_policy() {
    let ((home, answers), provider) = (restored(), Provider::start().await);
    // Under the home's own policy this result would fit.
    let weir = provider.behind(&home).await;

    let form = provider.reads(weir.call(MESSAGES), "t", &prose(60)).await;
    assert_eq!(form, answers["form"]);
    let last = home.run(&format!("read {} --lines 60", token(&form))).await.success();
    assert_eq!(content(last.trim_end()), prose_lines(60..=60));
}

#[tokio::test]
async fn its_session_goes_on() {
    let ((home, answers), tool) = (restored(), Upstream::answering("unreached").await);
    let weir = serve(&home, &tool).await;

    assert_includes(&weir.session("s").await, &json!({"tokens": 500, "requests": 1}));
    assert_includes(&weir.session("s/ledger").await, &answers["ledger"]);
    let task = json!({
        "state": "reported",
        "task": {"goal": "Find it"},
        "report": {"result": "Found", "evidence": ["src/lib.rs:3"]},
    });
    assert_includes(&weir.session("s/tasks/scout").await, &task);
    let verdict = json!({"parent_key": answers["parent_key"], "checks": ["read"], "passed": true});
    let verified = weir.call("/_weir/sessions/s/tasks/scout/verify").post(verdict).send().await;
    assert_eq!(verified.json()["state"], "verified");
}
