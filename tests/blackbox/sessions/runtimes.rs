//! Sessions, sub-agents and side calls, as each runtime marks them.

use serde_json::{Value, json};

use crate::support::{Dialect, Home, MESSAGES, Provider, Weir, assert_includes, history, usage};

async fn turn(weir: &Weir, fields: &[(&str, &str)], tokens: u64) -> String {
    let call = weir.call(MESSAGES).headers(fields).answered(usage(tokens));
    call.post(history("t", &[])).send().await.header("weir-level").to_owned()
}

/// The headers of the session `root`, of its sub-agent `child`, and of `child`'s own `grandchild`.
async fn assert_family(generations: [&[(&str, &str)]; 3]) {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    for (fields, (tokens, level)) in
        generations.into_iter().zip([(450, "warning"), (100, "ok"), (700, "high")])
    {
        assert_eq!(turn(&weir, fields, tokens).await, level);
        let seen = provider.upstream.seen().pop().unwrap().headers;
        assert!(fields.iter().all(|(name, value)| seen[*name] == value));
    }

    let sessions = weir.get("/_weir/sessions").await.json();
    let [session] = &sessions.as_array().unwrap()[..] else { panic!("{sessions:#}") };
    assert_includes(session, &json!({"id": "root", "tokens": 450, "requests": 3}));
    let agents = session["agents"].as_array().unwrap().iter();
    let agents: Value = agents.map(|it| json!([it["id"], it["parent"], it["tokens"]])).collect();
    assert_eq!(agents, json!([["child", "main", 100], ["grandchild", "child", 700]]));
}

#[tokio::test]
async fn claude_code() {
    let (session, agent) = (("x-claude-code-session-id", "root"), "x-claude-code-agent-id");
    let parent = ("x-claude-code-parent-agent-id", "child");
    assert_family([
        &[session],
        &[session, (agent, "child")],
        &[session, (agent, "grandchild"), parent],
    ])
    .await;
}

#[tokio::test]
async fn codex() {
    let (session, parent) = (("session-id", "root"), "x-codex-parent-thread-id");
    let spawn = ("x-openai-subagent", "collab_spawn");
    assert_family([
        &[("session-id", "a-cache-key"), ("thread-id", "root")],
        &[session, spawn, ("thread-id", "child"), (parent, "root")],
        &[session, spawn, ("thread-id", "grandchild"), (parent, "child")],
    ])
    .await;
}

#[tokio::test]
async fn older_codex() {
    let (session, parent) = (("session_id", "root"), "x-codex-parent-thread-id");
    assert_family([
        &[session, ("thread_id", "root")],
        &[session, ("thread_id", "child"), (parent, "root")],
        &[session, ("thread_id", "grandchild"), (parent, "child")],
    ])
    .await;
}

#[tokio::test]
async fn open_code() {
    let (own, parent) = ("x-opencode-session-id", "x-opencode-parent-session-id");
    assert_family([
        &[(own, "root")],
        &[(own, "child"), (parent, "root")],
        &[(own, "grandchild"), (parent, "child")],
    ])
    .await;
}

#[tokio::test]
async fn a_session_may_be_named_in_the_path_or_the_body() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let user = json!({"session_id": "claude"}).to_string();

    for (id, path, request) in [
        ("path", "/_weir/s/path/v1/messages", json!({})),
        ("claude", MESSAGES, json!({"metadata": {"user_id": user}})),
        ("codex", Dialect::Responses.path(), json!({"client_metadata": {"session_id": "codex"}})),
    ] {
        weir.call(path).answered(usage(50)).post(request).send().await;
        assert_eq!(weir.session(id).await["tokens"], 50);
    }
    assert_eq!(provider.upstream.seen()[0].target, MESSAGES);
    assert_eq!(weir.call(MESSAGES).post("{}").send().await.find_header("weir-level"), None);
}

#[tokio::test]
async fn a_side_call_moves_no_level_and_a_compaction_lowers_it() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    weir.fill("s", 700).await;

    for mark in [
        ("x-claude-code-request-class", "auxiliary"),
        ("x-claude-code-request-class", "compaction"),
        ("x-openai-subagent", "compact"),
        ("x-codex-turn-metadata", r#"{"request_kind":"memory"}"#),
    ] {
        assert_eq!(turn(&weir, &[("weir-session", "s"), mark], 20).await, "high", "{mark:?}");
    }
    weir.turn("s").answered(usage(20)).post(json!({"model": "small", "messages": []})).send().await;
    assert_includes(
        &weir.session("s").await,
        &json!({"tokens": 700, "requests": 6, "output_tokens": 60}),
    );

    assert_eq!(weir.fill("s", 150).await.header("weir-level"), "ok");
}

#[tokio::test]
async fn a_runtimes_opening_call_without_tools_moves_no_level_and_an_sdks_does() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;

    for (session, (client, level)) in [
        ("claude-cli/2.1.358 (external, cli)", "unknown"),
        ("opencode/1.19.5 ai-sdk/provider-utils/4.0.46 runtime/bun/1.4.4", "unknown"),
        ("GeminiCLI-tui/0.72.0/gemini-3.1-pro-preview (linux; x64; terminal)", "unknown"),
        ("Anthropic/Python 2.25.0", "high"),
    ]
    .into_iter()
    .enumerate()
    {
        let call = weir.turn(&session.to_string()).header("user-agent", client);
        let reply = call.answered(usage(700)).post(json!({"model": "small"})).send().await;
        assert_eq!(reply.header("weir-level"), level, "{client}");
    }
}

#[tokio::test]
async fn the_thread_that_makes_codexs_title_moves_no_level() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    for (source, level) in [("thread_title", "unknown"), ("user", "high")] {
        let metadata = json!({"request_kind": "turn", "thread_source": source}).to_string();
        let fields = [("thread-id", source), ("x-codex-turn-metadata", &metadata)];
        assert_eq!(turn(&weir, &fields, 700).await, level);
    }
}
