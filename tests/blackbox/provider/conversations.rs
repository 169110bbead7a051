//! A first form belongs to its conversation, and outlasts faults.

use std::fs;

use serde_json::{Value, json};

use crate::support::pages::token;
use crate::support::samples::prose;
use crate::support::{CAP, Home, MESSAGES, Provider, Weir, history, result_in};

const RANDOM_ID: &str = "toolu_01Vq7rKd3mXb";

/// A conversation that opens with `task`, and ends with a large result of the call `id`.
fn conversation(task: &str, id: &str) -> Value {
    json!({"system": "Be brief.", "messages": [
        {"role": "user", "content": task},
        {"role": "assistant", "content": [
            {"type": "thinking", "thinking": "A look will tell."},
            {"type": "tool_use", "id": id, "name": "t", "input": {"path": "notes", "all": true}},
        ]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": prose(200)}]},
    ]})
}

fn answered(mut conversation: Value) -> Value {
    let more = [
        json!({"role": "assistant", "content": "Done."}),
        json!({"role": "user", "content": "Next."}),
    ];
    conversation["messages"].as_array_mut().unwrap().extend(more);
    conversation
}

async fn form(provider: &Provider, weir: &Weir, conversation: &Value) -> String {
    let sent: Value =
        provider.receives(weir.call(MESSAGES).post(conversation)).await.parse().unwrap();
    sent["messages"][2]["content"][0]["content"].as_str().unwrap().to_owned()
}

fn sql(home: &Home, statements: &str) {
    rusqlite::Connection::open(home.path("state/store.db"))
        .unwrap()
        .execute_batch(statements)
        .unwrap();
}

/// Rewrites each form as format 1 had it: as text, and without an owner.
fn make_forms_old(home: &Home) {
    let database = rusqlite::Connection::open(home.path("state/store.db")).unwrap();
    let mut frames = database.prepare("SELECT compressed FROM forms WHERE form = ''").unwrap();
    let frames: Vec<Vec<u8>> = frames.query_map([], |row| row.get(0)).unwrap().flatten().collect();
    for frame in frames {
        let text = String::from_utf8(zstd::decode_all(&*frame).unwrap()).unwrap();
        let update = "UPDATE forms SET form = ?, compressed = NULL WHERE compressed = ?";
        database.execute(update, (text, frame)).unwrap();
    }
    sql(home, "UPDATE forms SET form = json_remove(form, '$.owner')");
}

#[tokio::test]
async fn another_conversation_with_the_same_call_gets_a_decision_of_its_own() {
    for id in ["call_0", RANDOM_ID] {
        let (home, provider) = (Home::new(), Provider::start().await);
        let weir = provider.behind(&home).await;
        let observer = home.serve("--config weir.json --mode observe").await;
        let [first, second, third] = ["One", "Two", "Three"].map(|task| conversation(task, id));
        let mut other_call = first.clone();
        other_call["messages"][1]["content"][1]["input"]["path"] = "diary".into();
        let mut other_tool = first.clone();
        other_tool["messages"][1]["content"][1]["name"] = "u".into();

        assert_eq!(form(&provider, &observer, &first).await, prose(200));
        let page = form(&provider, &weir, &second).await;
        assert!(page.len() <= CAP);
        for other in [third, other_call, other_tool] {
            assert_ne!(token(&form(&provider, &weir, &other).await), token(&page));
        }
        assert_eq!(form(&provider, &weir, &answered(first)).await, prose(200));
        assert_eq!(form(&provider, &observer, &answered(second)).await, page);
        observer.stop().await;
        assert_eq!(weir.stop().await.len(), 5);
    }
}

#[tokio::test]
async fn histories_that_the_provider_keeps_are_told_apart_by_their_ids() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind(&home).await;
    for previous in ["resp_a", "resp_b", "resp_a"] {
        let output = json!({"type": "function_call_output", "call_id": "c0", "output": prose(200)});
        let request = json!({"previous_response_id": previous, "input": [output]});
        provider.receives(weir.call("/v1/responses").post(request)).await;
    }
    let bodies = provider.bodies();
    let tokens: Vec<_> = bodies.iter().map(|body| token(str::from_utf8(body).unwrap())).collect();
    assert!(tokens[0] != tokens[1] && tokens[0] == tokens[2]);
}

#[tokio::test]
async fn what_clients_change_between_turns_keeps_the_form() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind(&home).await;
    let mut talk = conversation("One", "call_0");
    let page = form(&provider, &weir, &talk).await;

    let reminder =
        json!({"type": "text", "text": "<system-reminder>It is noon.</system-reminder>"});
    let marked = json!({"type": "text", "text": "One", "cache_control": {"type": "ephemeral"}});
    for (pointer, value) in [
        ("/system", json!("Be thorough.")),
        ("/messages/0/content", json!([reminder, marked])),
        ("/messages/1/content/0", json!({"type": "redacted_thinking"})),
    ] {
        *talk.pointer_mut(pointer).unwrap() = value;
        assert_eq!(form(&provider, &weir, &talk).await, page, "{pointer}");
    }
    assert_eq!(weir.stop().await.len(), 1);
}

#[tokio::test]
async fn results_without_ids_keep_their_forms_when_a_client_edits_what_came_before() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let pages = async |task: &str, thought: &str, old: &str| {
        let call = json!({"functionCall": {"name": "t"}});
        let reply = |text| json!({"functionResponse": {"name": "t", "response": {"output": text}}});
        let request = json!({"contents": [
            {"role": "user", "parts": [{"text": task}]},
            {"role": "model", "parts": [{"text": thought, "thought": true}, call, call, call]},
            {"role": "user", "parts": [reply(old), reply(&prose(200)), reply(&prose(200))]},
        ]});
        let call = weir.call("/v1beta/models/m:generateContent").post(request);
        let sent: Value = provider.receives(call).await.parse().unwrap();
        [1, 2].map(|index| token(&sent["contents"][2]["parts"][index].to_string()).to_owned())
    };
    let first = pages("One", "Look.", "old").await;
    assert_ne!(first[0], first[1]);
    assert_eq!(pages("One", "", "[cleared]").await, first);
    assert_ne!(pages("Two", "Look.", "old").await[0], first[0]);
}

#[tokio::test]
async fn a_cache_mark_may_leave_a_block_of_an_unknown_type() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let mut tokens = Vec::new();
    for mark in [json!({"type": "ephemeral"}), Value::Null, json!({"type": prose(200)})] {
        let mut talk = conversation("One", "call_0");
        let block = json!({"type": "tabs", "titles": prose(200), "cache_control": mark});
        talk["messages"][2]["content"][0]["content"] = json!([block]);
        let sent = provider.receives(weir.call(MESSAGES).post(talk)).await;
        tokens.push(token(&sent.parse::<Value>().unwrap().to_string()).to_owned());
    }
    assert!(tokens[0] == tokens[1] && tokens[0] != tokens[2]);
}

#[tokio::test]
async fn a_compacted_history_keeps_a_form_only_if_the_calls_id_is_random() {
    for (id, is_kept) in [(RANDOM_ID, true), ("call_0", false)] {
        let provider = Provider::start().await;
        let weir = provider.behind(&Home::new()).await;
        let page = form(&provider, &weir, &conversation("One", id)).await;
        let compacted = answered(conversation("A summary.", id));
        assert_eq!(form(&provider, &weir, &compacted).await == page, is_kept, "{id}");
    }
}

#[tokio::test]
async fn a_form_without_an_owner_stays_with_the_histories_that_hold_it() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind(&home).await;
    let [first, second, third] = ["One", "Two", "Three"].map(|task| conversation(task, "call_0"));
    let page = form(&provider, &weir, &first).await;
    make_forms_old(&home);

    for holder in [answered(first.clone()), first, answered(second)] {
        assert_eq!(form(&provider, &weir, &holder).await, page);
    }
    let own = form(&provider, &weir, &third).await;
    assert_ne!(token(&own), token(&page));
    assert_eq!(form(&provider, &weir, &answered(third)).await, own);
}

#[tokio::test]
async fn a_form_from_before_extras_counted_holds_once_the_model_has_answered() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind(&home).await;
    let cited = |task, citation: String| {
        let mut talk = conversation(task, "call_0");
        let block = json!({"type": "text", "text": "hi", "citations": [citation]});
        talk["messages"][2]["content"][0]["content"] = json!([block]);
        talk
    };
    let is_whole = async |talk: Value| {
        provider.receives(weir.call(MESSAGES).post(&talk)).await.parse::<Value>().unwrap() == talk
    };
    // Whatever its citations, this result had one key and went unchanged.
    assert!(is_whole(cited("One", String::new())).await);
    assert!(!is_whole(answered(cited("Two", prose(201)))).await);
    make_forms_old(&home);
    assert!(is_whole(answered(cited("One", prose(200)))).await);
    assert!(!is_whole(cited("Three", prose(200))).await);
}

#[tokio::test]
async fn a_result_that_cannot_be_stored_is_refused_until_it_can() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind(&home).await;
    provider.reads(weir.call(MESSAGES), "t", &prose(201)).await;
    sql(
        &home,
        "CREATE TRIGGER full BEFORE INSERT ON results BEGIN SELECT RAISE(FAIL, 'full'); END",
    );
    let reply = weir.call(MESSAGES).post(history("t", &[&prose(200)])).send().await;
    assert_eq!((reply.status, reply.header("weir-refusal")), (503, "store_unavailable"));

    sql(&home, "DROP TRIGGER full");
    let page = provider.reads(weir.call(MESSAGES), "t", &prose(200)).await;
    assert_eq!(weir.get(&format!("/_weir/continue/{}", token(&page))).await.status, 200);
}

#[tokio::test]
async fn a_result_that_the_store_can_never_hold_gets_a_page_without_a_token() {
    let provider = Provider::start().await;
    let weir =
        provider.behind_config(&Home::new(), json!({"limits": {"store_bytes": 50_000}})).await;
    let page = provider.reads(weir.call(MESSAGES), "t", &prose(2000)).await;
    assert!(page.len() <= CAP && page.contains("unavailable"), "{page}");
}

#[tokio::test]
async fn after_a_rollback_recent_pages_outlast_an_outage() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let (weir, text) = (provider.behind(&home).await, prose(200));
    let page = provider.reads(weir.call(MESSAGES), "t", &text).await;
    let observer = home.serve("--config weir.json --mode observe").await;
    assert_eq!(provider.reads(observer.call(MESSAGES), "t", &text).await, page);

    sql(&home, "DROP TABLE forms");
    let sent = provider.receives(observer.call(MESSAGES).post(history("t", &[&text, &text]))).await;
    assert_eq!([0, 1].map(|index| result_in(&sent, index)), [page, text]);
}

#[tokio::test]
async fn a_form_is_never_stored_before_its_receipt_is_written() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind(&home).await;
    for turn in 1..=10 {
        provider.reads(weir.call(MESSAGES), "t", &prose(turn * 20)).await;
        let receipts = fs::read_to_string(home.path("state/receipts.jsonl")).unwrap();
        assert_eq!(receipts.matches(r#""event":"result""#).count(), turn);
    }
}
