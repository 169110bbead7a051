//! Which sub-agents reach the provider, and when.

use serde_json::json;

use super::team::{asking, delegating, spending, watched};
use crate::support::{Dialect, Events, Peer, Provider, Script, assert_includes, event};

async fn answer(mut peer: Peer, output: u64) {
    peer.begin().await;
    peer.chunk(spending(output).to_string()).await;
    peer.finish().await;
}

#[tokio::test]
async fn disabled_delegation_refuses_only_sub_agents() {
    let provider = Provider::start().await;
    let weir = provider.behind(&delegating(json!({"enabled": false}))).await;

    for dialect in Dialect::ALL {
        let reply = weir.child_in(dialect, "a").post(dialect.history("t", &[])).send().await;
        assert_eq!(reply.refusal_in(dialect), "delegation_disabled");
    }
    let unnamed = weir.call("/v1/messages").header("weir-agent", "a").post(asking(9));
    assert_eq!(unnamed.send().await.refusal(), "delegation_disabled");
    assert_eq!(provider.bodies().len(), 0);
    assert_eq!(weir.metric("weir_refusals_total", &[("code", "delegation_disabled")]).await, 5);
    assert_eq!(weir.fill("s", 100).await.status, 200);
}

#[tokio::test]
async fn requests_wait_in_order_across_processes() {
    for (section, slots) in
        [(json!({"max_concurrent": 2}), 2), (json!({"strategy": "sequential"}), 1)]
    {
        let (home, provider) = (delegating(section), Script::listen().await);
        let mut weirs = [watched(&home, &provider.url).await, watched(&home, &provider.url).await];
        let (mut replies, mut peers) = (Vec::new(), Vec::new());
        for (at, agent) in ["z", "y", "x", "w"].into_iter().enumerate() {
            let weir = &mut weirs[at % 2];
            replies.push(tokio::spawn(weir.child(agent).post(asking(10 + at as u64)).send()));
            if at < slots {
                peers.push(provider.receive().await.1);
            } else {
                assert_eq!(weir.sees(agent, "queued").await["applied"], true);
            }
        }

        let main = weirs[0].turn("s").post(asking(99));
        assert_eq!(provider.exchange(main, spending(1)).await.0.json()["max_tokens"], 99);
        for at in slots..4 {
            answer(peers.remove(0), 1).await;
            let (request, peer) = provider.receive().await;
            assert_eq!(request.json()["max_tokens"], 10 + at);
            peers.push(peer);
        }
        for peer in peers {
            answer(peer, 1).await;
        }
        for reply in replies {
            assert_eq!(reply.await.unwrap().status, 200);
        }
        assert_eq!(weirs[1].team().await["tokens"], 4);
    }
}

#[tokio::test]
async fn a_hang_up_frees_the_slot_and_the_reservation() {
    let home = delegating(json!({"max_concurrent": 1, "total_delegation_budget": 100}));
    let provider = Script::listen().await;
    let mut weir = watched(&home, &provider.url).await;

    let early = tokio::spawn(weir.child("early").post(asking(60)).send());
    let (_, mut peer) = provider.receive().await;
    let queued = tokio::spawn(weir.child("queued").post(asking(30)).send());
    weir.sees("queued", "queued").await;
    queued.abort();
    weir.idle("queued").await;
    assert_eq!(weir.team().await["reserved"], 60);

    early.abort();
    assert!(peer.is_dropped().await);
    weir.idle("early").await;
    assert_includes(&weir.team().await, &json!({"reserved": 0, "tokens": 0}));

    let mut request = asking(100);
    request["stream"] = true.into();
    let (mut events, mut peer) = Events::open(&provider, weir.child("late").post(request)).await;
    let delta = json!({"type": "content_block_delta", "delta": {"type": "text_delta", "text": "x".repeat(40)}});
    peer.chunk(event(&delta)).await;
    assert_eq!(events.message().await, delta);
    drop(events);
    weir.idle("late").await;
    assert_includes(&weir.team().await, &json!({"reserved": 0, "tokens": 10}));
    for cut_off in ["early", "late"] {
        assert_eq!(weir.agent(cut_off).await["state"], "running");
    }

    let (next, _) = provider.exchange(weir.child("next").post(asking(100)), spending(1)).await;
    assert_eq!(next.json()["max_tokens"], 90);
}

#[tokio::test]
async fn a_providers_error_costs_nothing() {
    let home = delegating(json!({"max_concurrent": 1, "subagent_max_tokens": 50}));
    let provider = Script::listen().await;
    let weir = watched(&home, &provider.url).await;

    for _ in 0..2 {
        let call = weir.child("a").post(asking(80));
        let (request, reply) = provider.exchange_as(call, "529 Overloaded", "{}").await;
        assert_eq!((&request.json()["max_tokens"], reply.status), (&json!(50), 529));
    }
}

#[tokio::test]
async fn a_timeout_spares_the_request_in_flight_and_the_queue() {
    let home = delegating(json!({"max_concurrent": 1, "types": {"code": {"timeout": 0.2}}}));
    let provider = Script::listen().await;
    let mut weir = watched(&home, &provider.url).await;

    let slow = weir.child("slow").header("weir-agent-type", "code").post(asking(9));
    let slow = tokio::spawn(slow.send());
    let (_, peer) = provider.receive().await;
    assert_eq!(weir.sees("slow", "completed").await["outcome"], "timed_out");
    let next = tokio::spawn(weir.child("next").post(asking(9)).send());
    weir.sees("next", "queued").await;
    assert_includes(&weir.agent("next").await, &json!({"queued": true, "seconds": 0.0}));

    answer(peer, 5).await;
    assert_eq!(slow.await.unwrap().json(), spending(5));
    answer(provider.receive().await.1, 1).await;
    assert_eq!(next.await.unwrap().status, 200);
    assert_eq!(weir.spend("slow", 1).await.refusal(), "timed_out");
    assert_includes(&weir.agent("slow").await, &json!({"tokens": 5, "seconds": 0.2}));
}

#[tokio::test]
async fn a_long_queue_drains_in_order_around_its_hang_ups() {
    let (home, provider) = (delegating(json!({"max_concurrent": 1})), Script::listen().await);
    let mut weir = watched(&home, &provider.url).await;
    let mut replies = Vec::new();
    for number in 1..=40 {
        let agent = number.to_string();
        replies.push(tokio::spawn(weir.child(&agent).post(asking(number)).send()));
        weir.sees(&agent, if number == 1 { "started" } else { "queued" }).await;
    }
    for number in (2..=40).step_by(2) {
        replies[number - 1].abort();
        weir.idle(&number.to_string()).await;
    }

    for (reply, number) in replies.into_iter().zip(1..).step_by(2) {
        let (request, peer) = provider.receive().await;
        assert_eq!(request.json()["max_tokens"], number);
        answer(peer, 1).await;
        assert_eq!(reply.await.unwrap().status, 200);
    }
    assert_eq!(weir.team().await["tokens"], 20);
}

#[tokio::test]
async fn a_shutdown_settles_the_turns_that_outlast_the_drain() {
    let home = delegating(json!({"max_concurrent": 9, "total_delegation_budget": 1000}));
    let provider = Script::listen().await;
    let config = json!({
        "limits": {"drain_timeout": "50ms"},
        "routes": [{"name": "model", "prefix": "/", "kind": "provider", "upstream": provider.url}],
    });
    let weir = home.serve_config(config.clone()).await;
    let delta = json!({"type": "content_block_delta", "delta": {"type": "text_delta", "text": "x".repeat(40)}});
    let mut streams = Vec::new();
    for number in 0..8 {
        let call = weir.child(&number.to_string()).post(asking(50));
        let (mut events, mut peer) = Events::open(&provider, call).await;
        peer.chunk(event(&delta)).await;
        assert_eq!(events.message().await, delta);
        streams.push((events, peer));
    }
    let headless = tokio::spawn(weir.child("headless").post(asking(50)).open());
    let _peer = provider.receive().await;
    weir.stop().await;
    assert!(headless.await.unwrap().is_err());

    let receipts = home.receipts("usage");
    assert_eq!(receipts.len(), 9);
    for receipt in receipts {
        let output = if receipt["agent"] == "headless" { 0 } else { 10 };
        assert_includes(&receipt, &json!({"estimated": true, "tokens": {"output": output}}));
    }
    let weir = home.serve_config(config).await;
    let team = weir.team().await;
    assert_includes(&team, &json!({"reserved": 0, "tokens": 80}));
    assert!(team["agents"].as_array().unwrap().iter().all(|agent| agent["live"] == false));
    assert_eq!(weir.session("s").await["requests"], 9);
}
