//! MCP tasks, whose results come later than the reply to their call.

use serde_json::{Value, json};

use crate::support::pages::{content, token};
use crate::support::rpc::{call, modern, notification, page, request, response, said, with};
use crate::support::samples::prose;
use crate::support::{Home, Relay, Script, assert_contains, assert_includes};

async fn relay() -> Relay {
    Relay::start(&Home::with_policy(json!({"rules": [{"tool": "build", "view": "tail"}]}))).await
}

#[track_caller]
fn assert_tail(result: &Value) {
    assert!(content(page(result)).ends_with("day 200, and then it fell.\n"), "{result}");
}

#[tokio::test]
async fn a_tasks_result_has_the_rule_of_the_tool_that_began_it() {
    let mut relay = relay().await;
    let begin = request(1, "tools/call", json!({"name": "build", "task": {"ttl": 60_000}}));
    let task = json!({"task": {"taskId": "t-1", "status": "working"}});
    assert_eq!(relay.ask(begin, task.clone()).await, task);
    let about = |method| request(2, method, json!({"taskId": "t-1"}));
    let status = json!({"taskId": "t-1", "status": "completed"});
    assert_eq!(relay.ask(about("tasks/get"), status.clone()).await, status);

    let related = json!({"io.modelcontextprotocol/related-task": {"taskId": "t-1"}});
    let result = with(said(&prose(200)), "_meta", related.clone());
    let cut = relay.ask(about("tasks/result"), result).await;
    assert_tail(&cut);
    assert_includes(&cut["_meta"], &related);
    let [interim, receipt] = relay.stop().await.try_into().unwrap();
    assert_includes(&interim, &json!({"tool": "build", "reason": "interim"}));
    assert_includes(&receipt, &json!({"tool": "build", "decision": "cut"}));
}

#[tokio::test]
async fn a_stateless_tasks_result_is_cut_wherever_it_appears() {
    let mut relay = relay().await;
    let task = json!({"resultType": "task", "taskId": "t-1", "status": "working"});
    assert_eq!(relay.ask(modern(call(1, "build", json!({}))), task.clone()).await, task);

    let status = json!({"resultType": "complete", "taskId": "t-1", "status": "completed"});
    let done = with(status.clone(), "result", said(&prose(200)));
    for id in [2, 3] {
        let get = modern(request(id, "tasks/get", json!({"taskId": "t-1"})));
        let got = relay.ask(get, done.clone()).await;
        assert_includes(&got, &status);
        assert_tail(&got["result"]);
    }
    relay.server.send(notification("notifications/tasks", done)).await;
    assert_tail(&relay.client.message().await["params"]["result"]);
}

#[tokio::test]
async fn a_task_that_weir_never_saw_begin_has_the_default_budget() {
    let mut relay = relay().await;
    let about = |method| request(1, method, json!({"taskId": "older"}));
    let cut = relay.ask(about("tasks/result"), said(&prose(200))).await;
    assert_eq!(relay.read_on(page(&cut)).await, prose(200));

    let error = json!({"code": -32603, "message": prose(200)});
    let failed = json!({"taskId": "older", "status": "failed", "error": error});
    let got = relay.ask(modern(about("tasks/get")), failed).await;
    assert_contains(got["error"]["message"].as_str().unwrap(), "[weir:");
}

#[tokio::test]
async fn a_request_for_input_passes_whole_and_the_last_round_is_cut() {
    let mut relay = relay().await;
    let ask = json!({"method": "elicitation/create", "params": {"message": prose(200)}});
    let round = json!({
        "resultType": "input_required", "inputRequests": {"a": ask}, "requestState": prose(200),
    });
    assert_eq!(relay.ask(modern(call(1, "build", json!({}))), round.clone()).await, round);

    let mut retry = modern(call(2, "build", json!({})));
    retry["params"]["requestState"] = prose(200).into();
    let (seen, cut) =
        relay.exchange(&retry, with(said(&prose(200)), "resultType", "complete")).await;
    assert_eq!(seen, retry);
    assert_eq!(cut["resultType"], "complete");
    assert_tail(&cut);
}

#[tokio::test]
async fn a_finished_task_has_one_charge_and_one_allowance_however_often_it_is_fetched() {
    let done = json!({"taskId": "t-1", "status": "completed", "result": said(&prose(200))});
    for (method, answer, at, is_known) in [
        ("tasks/get", done.clone(), "/result/result", true),
        ("tasks/get", done, "/result/result", false),
        ("tasks/result", said(&prose(200)), "/result", true),
    ] {
        let (home, server) = (Home::with_allowance(json!({"pages": 1})), Script::listen().await);
        let routes = json!([{"name": "m", "kind": "mcp", "upstream": server.url}]);
        let costs = json!([{"tool": "*", "usd": 0.5}]);
        let weir = home.serve_config(json!({"routes": routes, "tool_costs": costs})).await;
        let ask = async |request: Value, result: &Value| {
            let post = weir.call("/m").post(request);
            server.exchange(post, response(1, result.clone())).await.1.json()
        };
        let begin = async || {
            let task = json!({"task": {"taskId": "t-1", "status": "working"}});
            ask(call(1, "build", json!({})), &task).await;
        };
        let fetch = async || {
            let reply = ask(request(1, method, json!({"taskId": "t-1"})), &answer).await;
            token(page(reply.pointer(at).unwrap())).to_owned()
        };
        if is_known {
            begin().await;
        }
        for (line, status) in [(1, 200), (2, 403), (3, 403)] {
            let read = format!("/_weir/continue/{}?lines={line}", fetch().await);
            assert_eq!(weir.get(&read).await.status, status, "{method}");
        }
        assert_eq!(weir.metric("weir_store_bytes", &[]).await, prose(200).len() as u64);

        // A new call is a new task, even under the same id.
        begin().await;
        let read = format!("/_weir/continue/{}?lines=4", fetch().await);
        assert_eq!(weir.get(&read).await.status, 200);
        let receipts = weir.stop().await;
        let cuts = receipts.iter().filter(|receipt| receipt["decision"] == "cut");
        let costs: Vec<_> = cuts.map(|receipt| receipt["cost_usd"].as_f64()).collect();
        assert_eq!(costs, [Some(0.5), None, None, Some(0.5)], "{method}");
    }
}
