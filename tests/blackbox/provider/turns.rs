//! `turn.bytes` holds all new results of one request together.

use serde_json::{Value, json};

use crate::support::pages::{joined, token};
use crate::support::samples::prose;
use crate::support::{Home, Provider, Weir, assert_contains, assert_includes};

const TURN: usize = 32 * 1024;

async fn serve(provider: &Provider, mode: &str) -> Weir {
    let exemption = json!({"tool": "patch", "reason": "r", "owner": "o", "expires": "2999-01-01"});
    let policy = json!({"mode": mode, "turn": {"bytes": TURN}, "exemptions": [exemption]});
    provider.behind(&Home::with_policy(policy)).await
}

/// What the model reads of `turns`, each of which has a parallel call of `tool` for each text.
async fn send(provider: &Provider, weir: &Weir, tool: &str, turns: &[&[String]]) -> Vec<String> {
    let mut messages = Vec::new();
    for (turn, texts) in turns.iter().enumerate() {
        let id = |index| format!("c{turn}_{index}");
        let call = |index| json!({"id": id(index), "function": {"name": tool}});
        let calls: Value = (0..texts.len()).map(call).collect();
        messages.push(json!({"role": "assistant", "tool_calls": calls}));
        let result =
            |(index, text)| json!({"role": "tool", "tool_call_id": id(index), "content": text});
        messages.extend(texts.iter().enumerate().map(result));
    }
    let call = weir.call("/v1/chat/completions").post(json!({"messages": messages}));
    let sent: Value = provider.receives(call).await.parse().unwrap();
    let messages = sent["messages"].as_array().unwrap().iter();
    messages.filter_map(|message| Some(message["content"].as_str()?.to_owned())).collect()
}

#[tokio::test]
async fn large_results_share_what_small_ones_leave_and_each_turn_has_its_own_budget() {
    let provider = Provider::start().await;
    let weir = serve(&provider, "enforce").await;
    let first = [vec![prose(66); 16], vec![prose(2); 4]].concat();
    let seen = send(&provider, &weir, "t", &[&first]).await;
    assert!((TURN * 3 / 4..=TURN).contains(&seen.concat().len()));
    assert!(seen[..16].iter().all(|page| page.starts_with(&prose(20)) && page.contains("w1_")));
    assert_eq!(seen[16..], first[16..]);

    let second = vec![prose(66); 8];
    assert_eq!(send(&provider, &weir, "t", &[&first, &second]).await, [seen, second].concat());
    assert_includes(&weir.stop().await[0], &json!({"decision": "cut", "reason": "over_turn"}));
}

#[tokio::test]
async fn hundreds_of_results_each_keep_a_token_that_reads_the_whole() {
    let provider = Provider::start().await;
    for (count, said) in
        [(100, "too large together. Next page: weir read w1_"), (500, "[weir: w1_")]
    {
        let weir = serve(&provider, "enforce").await;
        let seen = send(&provider, &weir, "bash", &[&vec![prose(66); count]]).await;
        assert!(seen.concat().len() <= TURN);
        assert_contains(&seen[count - 1], said);
        let first = weir.get(&format!("/_weir/continue/{}", token(&seen[count - 1]))).await;
        assert_eq!(joined(&weir.pages_from(first).await), prose(66));
    }
}

#[tokio::test]
async fn the_notices_of_results_with_too_many_items_count() {
    let provider = Provider::start().await;
    let weir = serve(&provider, "enforce").await;
    let lists = vec![json!(vec![0; 201]).to_string(); 80];
    assert!(lists.concat().len() <= TURN);
    let seen = send(&provider, &weir, "t", &[&lists]).await;
    assert!(seen.concat().len() <= TURN && seen.iter().all(|page| page.contains("w1_")));
}

#[tokio::test]
async fn pages_that_were_issued_under_a_larger_cap_count_at_their_size() {
    let rule = json!({"tool": "wide", "initial": {"bytes": TURN / 2, "items": 200}});
    let home = Home::with_policy(json!({"turn": {"bytes": TURN}, "rules": [rule]}));
    let page = home.pipe(&prose(1000), "cut --policy policy.json --tool wide").await.success();
    let provider = Provider::start().await;
    let weir = provider.behind(&home).await;
    let pages = vec![page; 4];
    assert!(send(&provider, &weir, "t", &[&pages]).await.concat().len() <= TURN);
    assert_eq!(send(&provider, &weir, "u", &[&pages[..2]]).await, pages[..2]);
}

#[tokio::test]
async fn observe_and_an_exemption_leave_a_turn_whole() {
    let (provider, texts) = (Provider::start().await, vec![prose(66); 16]);
    for (mode, tool, decision) in [("observe", "t", "cut"), ("enforce", "patch", "exempt")] {
        let weir = serve(&provider, mode).await;
        assert_eq!(send(&provider, &weir, tool, &[&texts]).await, texts);
        assert_eq!(weir.stop().await[0]["decision"], decision);
    }
}
