//! Where each seam finds its hints, and that it keeps them to itself.

use serde_json::{Value, json};

use super::{assert_shows, haystack, home, line};
use crate::support::rpc::{call, modern, page, request, response, said, with};
use crate::support::{
    Dialect, MESSAGES, Provider, Relay, Upstream, Weir, assert_contains, result_in,
};

/// A request whose task, thought and arguments name the lines 700, 1100 and 1500.
fn conversation(dialect: Dialect, task: &str) -> Value {
    let (thought, arguments, text) = (line(1100), json!({"q": line(1500)}), haystack());
    let user = json!({"role": "user", "content": task});
    match dialect {
        Dialect::Messages => json!({"messages": [user,
            {"role": "assistant", "content": [
                {"type": "text", "text": thought},
                {"type": "tool_use", "id": "c", "name": "t", "input": arguments}]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": text}]},
        ]}),
        Dialect::Chat => json!({"messages": [user,
            {"role": "assistant", "content": thought, "tool_calls": [
                {"id": "c", "function": {"name": "t", "arguments": arguments.to_string()}}]},
            {"role": "tool", "tool_call_id": "c", "content": text},
        ]}),
        Dialect::Responses => json!({"input": [user,
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": thought}]},
            {"type": "function_call", "call_id": "c", "name": "t", "arguments": arguments.to_string()},
            {"type": "function_call_output", "call_id": "c", "output": text},
        ]}),
        Dialect::Gemini => json!({"contents": [
            {"role": "user", "parts": [{"text": task}]},
            {"role": "model", "parts": [{"text": thought}, {"functionCall": {"name": "t", "args": arguments}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "t", "response": {"output": text}}}]},
        ]}),
    }
}

#[tokio::test]
async fn every_dialect_aims_with_the_task_the_thought_and_the_arguments() {
    let task = format!("{}<system-reminder>{}</system-reminder>", line(700), line(1900));
    for (dialect, pointer) in [
        (Dialect::Messages, "/messages/2/content/0/content"),
        (Dialect::Chat, "/messages/2/content"),
        (Dialect::Responses, "/input/3/output"),
        (Dialect::Gemini, "/contents/2/parts/0/functionResponse/response/output"),
    ] {
        let provider = Provider::start().await;
        let weir = provider.behind(&home()).await;
        let call = weir.call(dialect.path()).post(conversation(dialect, &task));
        let sent: Value = provider.receives(call).await.parse().unwrap();
        assert_shows(sent.pointer(pointer).unwrap().as_str().unwrap(), &[700, 1100, 1500]);
    }
}

#[tokio::test]
async fn a_first_form_stands_when_its_hints_change() {
    let provider = Provider::start().await;
    let weir = provider.behind(&home()).await;
    let history = Dialect::Messages.history("t", &[&haystack()]);
    let send = async |about| {
        let call = weir.call(MESSAGES).header("weir-about", &line(about)).post(&history);
        result_in(&provider.receives(call).await, 0)
    };
    let first = send(700).await;
    assert_shows(&first, &[700]);
    assert_eq!(send(1900).await, first);
}

#[tokio::test]
async fn http_aims_with_the_path_the_query_and_the_header() {
    let tool = Upstream::answering(haystack()).await;
    let weir = home().proxy(&tool.url).await;
    let encoded = |number| line(number).replace(' ', "%20");
    let target = format!("/{}?q={}", encoded(700), line(1100).replace(' ', "+"));
    let aimed = weir.call(&target).header("weir-about", &encoded(1500)).send().await;
    assert_shows(aimed.text(), &[700, 1100, 1500]);
    assert!(!tool.only_request().headers.contains_key("weir-about"));
    assert_shows(weir.get("/").await.text(), &[]);
}

#[tokio::test]
async fn no_hint_is_recorded_but_the_task_in_a_captured_case() {
    let (home, provider) = (home(), Provider::start().await);
    let tool = Upstream::answering(haystack()).await;
    home.set_config(json!({"routes": [
        {"name": "tool", "prefix": "/tool", "upstream": tool.url},
        {"name": "model", "kind": "provider", "upstream": provider.upstream.url},
    ]}));
    let mut serve = home.serve_command("--config weir.json --capture corpus");
    let weir = Weir::start(&home, serve.env("WEIR_LOG", "trace")).await;

    let call = weir.call("/tool/hidden?key=hidden&limit=5").header("weir-about", "hidden");
    assert_eq!(call.send().await.decision(), "cut");
    let call = weir.call(MESSAGES).header("weir-about", "hidden header");
    let sent = provider.receives(call.post(conversation(Dialect::Messages, "hidden"))).await;
    assert_contains(&sent, "[weir:");

    let metrics = weir.ops.call("/metrics").send().await;
    let log = weir.stop_for_log().await;
    let mut cases = home.cases().into_iter().map(|(case, _)| case).collect::<Value>();
    assert_eq!(cases[0]["task"].take(), "hidden");
    assert_eq!((home.cases().len(), home.receipts("result").len()), (2, 2));
    assert!(!home.stores("hidden"));
    for record in [metrics.text(), &log, &cases.to_string()] {
        assert!(!record.contains("hidden"), "{record}");
    }
}

#[tokio::test]
async fn mcp_aims_with_the_arguments_of_a_call_a_task_and_an_earlier_round() {
    let mut relay = Relay::start(&home()).await;
    let asking = |number| call(1, "t", json!({"q": line(number)}));
    assert_shows(page(&relay.ask(asking(700), said(&haystack())).await), &[700]);

    relay.ask(asking(1100), json!({"task": {"taskId": "t-1", "status": "working"}})).await;
    let fetch = request(2, "tasks/result", json!({"taskId": "t-1"}));
    assert_shows(page(&relay.ask(fetch, said(&haystack())).await), &[1100]);

    let round = json!({"resultType": "input_required", "requestState": "s"});
    relay.ask(modern(asking(1500)), round).await;
    let retry = modern(request(3, "tools/call", json!({"name": "t", "requestState": "s"})));
    let last = with(said(&haystack()), "resultType", "complete");
    assert_shows(page(&relay.ask(retry, last).await), &[1500]);
}

#[tokio::test]
async fn an_mcp_route_aims_with_the_header_too() {
    let reply = response(1, said(&haystack())).to_string();
    let server = Upstream::answering(([("content-type", "application/json")], reply)).await;
    let weir = home().proxy_mcp(&server.url).await;
    let asked = call(1, "t", json!({"q": line(700)}));
    let reply = weir.call("/").header("weir-about", &line(1900)).post(asked).send().await;
    assert_shows(page(&reply.json()["result"]), &[700, 1900]);
}

#[tokio::test]
async fn the_filter_aims_with_its_flag_and_the_files_name() {
    let (home, name) = (home(), line(700).replace(' ', ","));
    home.write(&name, haystack());
    let about = line(1500).replace(' ', ",");
    let aimed = home.run(&format!("cut --policy policy.json --about {about} {name}")).await;
    assert_eq!(aimed.stderr, "");
    assert_shows(&aimed.success(), &[700, 1500]);

    let unaimed = home.run(&format!("cut --about {about} {name}")).await;
    assert_contains(&unaimed.stderr, "add --view overview");
    assert_shows(&unaimed.success(), &[]);
}

#[tokio::test]
async fn a_replay_aims_with_each_cases_hints() {
    let home = home();
    std::fs::create_dir(home.path("corpus")).unwrap();
    home.write("corpus/body.txt", haystack());
    let case = json!({
        "tool": "t", "body_file": "body.txt",
        "task": line(700), "thought": line(1100), "arguments": {"q": line(1500)},
    });
    home.write("corpus/case.json", case.to_string());
    home.run("replay corpus --policy policy.json --out report").await.success();
    assert_shows(&home.read("report/report.html"), &[700, 1100, 1500]);
}
