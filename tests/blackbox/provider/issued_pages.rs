//! Pages that were issued under a larger cap than the provider route's, and what only looks like them.

use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use crate::support::pages::{notice, token};
use crate::support::samples::{array, prose};
use crate::support::{CAP, Home, MESSAGES, Provider, within};

/// A home whose tool `wide` has four times the usual cap.
fn home() -> Home {
    let initial = json!({"bytes": 4 * CAP, "items": 200});
    Home::with_policy(json!({"rules": [{"tool": "wide", "initial": initial}]}))
}

/// The first two pages of `text` from the tool `wide`.
async fn pages(home: &Home, text: &str) -> [String; 2] {
    let first = home.pipe(text, "cut --policy policy.json --tool wide").await.success();
    let second = home.run(&format!("read {}", token(&first))).await.success();
    assert!(first.len().min(second.len()) > CAP + 1024);
    [first, second]
}

/// Sends each text as the result of a tool with the usual cap, and checks its receipt's reason.
async fn assert_reasons(home: &Home, cases: &[(String, &str)]) {
    let provider = Provider::start().await;
    let weir = provider.behind(home).await;
    for (text, reason) in cases {
        let read = provider.reads(weir.call(MESSAGES), "narrow", text).await;
        let is_held = if reason.starts_with("over") { read.len() <= CAP } else { read == *text };
        assert!(is_held, "{reason}: {text:.80}");
    }
    let receipts = weir.stop().await;
    let receipts = receipts.iter().filter(|receipt| receipt["seam"] == "provider");
    let reasons: Vec<_> = receipts.map(|receipt| receipt["reason"].as_str().unwrap()).collect();
    assert_eq!(reasons, cases.iter().map(|&(_, reason)| reason).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_token_lends_its_cap_only_to_its_own_page() {
    let home = home();
    let [first, second] = pages(&home, &prose(1000)).await;
    let short = home.run(&format!("read {} --lines 1", token(&first))).await.success();
    let reminder = format!("<system-reminder>{}</system-reminder>", prose(200));
    let cases = [
        (first.clone(), "issued_page"),
        (json!({"exit_code": 0, "output": second}).to_string(), "issued_page"),
        (short.clone(), "issued_page"),
        (prose(200) + token(&first), "over_bytes"),
        (prose(200) + notice(&first), "over_bytes"),
        (prose(200) + &short, "over_bytes"),
        (short + &reminder, "over_bytes"),
        (first.replacen("river", "rover", 1), "over_bytes"),
        (format!("It said {}", notice(&first)), "within_budget"),
    ];
    assert_reasons(&home, &cases).await;
}

#[tokio::test]
async fn a_page_of_json_is_known_after_a_client_has_serialised_it_again() {
    let home = home();
    let [first, second] = pages(&home, &array(1000)).await;
    let mut value: Value = second.parse().unwrap();
    value.sort_all_objects();
    assert_ne!(value.to_string(), second);
    let cases = [
        (first.replace(r#"","#, r#"", "#), "issued_page"),
        (json!({"result": value}).to_string(), "issued_page"),
        (json!({"result": value, "more": prose(200)}).to_string(), "over_bytes"),
    ];
    assert_reasons(&home, &cases).await;
}

#[tokio::test]
async fn a_page_that_the_store_has_no_fingerprint_of_is_a_result_like_any_other() {
    let home = home();
    let [first, _] = pages(&home, &prose(1000)).await;
    let database = rusqlite::Connection::open(home.path("state/store.db")).unwrap();
    database
        .execute("DELETE FROM bookmarks WHERE substr(key, 1, 6) = CAST('pages:' AS BLOB)", [])
        .unwrap();
    let later = home.run(&format!("read {} --lines 500-700", token(&first))).await.success();
    assert_reasons(&home, &[(first, "over_bytes"), (later, "issued_page")]).await;
}

#[tokio::test]
async fn a_page_may_follow_the_preview_that_weir_showed_of_its_command() {
    let home = home();
    home.write("start", prose(30));
    home.write("rest", prose(1000));
    let mut exec = home.command("exec --policy policy.json --tool wide -- cat start - rest");
    let mut child = exec.spawn().unwrap();
    let mut preview = vec![0; prose(30).len()];
    within("a preview", child.stdout.as_mut().unwrap().read_exact(&mut preview)).await.unwrap();
    let rest = within("the page", child.wait_with_output()).await.unwrap().stdout;

    let output = String::from_utf8([preview, rest].concat()).unwrap();
    assert_reasons(&home, &[(prose(30) + &output, "over_bytes"), (output, "issued_page")]).await;
}
