//! Which rule applies to a result at the provider seam.

use serde_json::json;

use crate::support::samples::prose;
use crate::support::{CAP, Dialect, Home, MESSAGES, Provider, assert_contains, assert_includes};

fn roomy_for(tool: &str) -> Home {
    Home::with_policy(json!({"rules": [{"tool": tool, "initial": {"bytes": "64KiB"}}]}))
}

#[tokio::test]
async fn a_rule_matches_with_or_without_the_runtimes_prefix() {
    let provider = Provider::start().await;
    let weir = provider.behind(&roomy_for("read_file")).await;

    let tools = [("read_file", true), ("mcp__files__read_file", true), ("unread_file", false)];
    let cases = Dialect::ALL.into_iter().flat_map(|dialect| tools.map(|tool| (dialect, tool)));
    for (lines, (dialect, (tool, matches))) in (200..).zip(cases) {
        let request = dialect.history(tool, &[&prose(lines)]);
        let sent = provider.receives(weir.call(dialect.path()).post(&request)).await;
        assert_eq!(sent == request, matches, "{dialect:?} {tool}");
    }
}

#[tokio::test]
async fn with_state_at_the_provider_the_tool_is_learnt_from_the_reply() {
    let provider = Provider::start().await;
    let weir = provider.behind(&roomy_for("read_file")).await;
    let call = || weir.call(Dialect::Responses.path());
    let item = |id| json!({"type": "function_call", "call_id": id, "name": "read_file"});
    call()
        .answered(json!({"id": "r", "output": [item("plain")]}))
        .post(json!({"input": "go"}))
        .send()
        .await;
    let events = json!([{"type": "response.output_item.done", "item": item("streamed")}, {"type": "response.completed"}]);
    call()
        .header("x-events", &events.to_string())
        .post(json!({"input": "go", "stream": true}))
        .send()
        .await;

    for id in ["plain", "streamed", "unheard"] {
        let output = json!({"type": "function_call_output", "call_id": id, "output": prose(200)});
        provider
            .receives(call().post(json!({"previous_response_id": "r", "input": [output]})))
            .await;
    }
    let receipts = weir.stop().await;
    for (at, (tool, decision)) in
        [("read_file", "pass"), ("read_file", "pass"), ("unknown", "cut")].iter().enumerate()
    {
        assert_includes(
            &receipts[at],
            &json!({"seam": "provider", "tool": tool, "decision": decision}),
        );
    }
}

#[tokio::test]
async fn the_default_policy_leaves_a_source_file_alone() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = home.serve(&format!("--upstream {} --kind provider", provider.upstream.url)).await;
    let source = "    let total = rows.iter().map(Row::size).sum::<usize>();  \n".repeat(1000);

    assert_eq!(provider.reads(weir.call(MESSAGES), "Read", &source).await, source);
    let page = provider.reads(weir.call(MESSAGES), "WebFetch", &prose(1000)).await;
    assert!((CAP..=24 * 1024).contains(&page.len()));
    home.write("shipped.yaml", include_str!("../../../config/coding-agent.yaml"));
    let digest = weir.stop().await[0]["policy"]["digest"].clone();
    assert_contains(
        &home.run("policy digest shipped.yaml").await.success(),
        digest.as_str().unwrap(),
    );
}
