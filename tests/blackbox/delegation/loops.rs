//! The breaker and the budget of calls.

use http::StatusCode;
use serde_json::{Value, json};

use super::team::task;
use crate::support::rpc::{call, page, response, said, with};
use crate::support::samples::prose;
use crate::support::{Home, Reply, Upstream, Weir, assert_contains};

async fn get(weir: &Weir, path: &str) -> Reply {
    weir.call(path).header("weir-session", "s").send().await
}

async fn mcp_server(result: Value) -> Upstream {
    Upstream::answering(([("content-type", "application/json")], response(1, result).to_string()))
        .await
}

async fn run(weir: &Weir, tool: &str, n: u64) -> Value {
    let post = weir.call("/").header("weir-session", "s").post(call(1, tool, json!({"n": n})));
    post.send().await.json()["result"].clone()
}

#[tokio::test]
async fn the_breaker_stops_one_agents_repeats_until_it_does_something_else() {
    let (home, tool) =
        (Home::with_policy(json!({"breaker": {"repeats": 3}})), Upstream::answering("same").await);
    let weir = home.proxy(&tool.url).await;
    for _ in 0..3 {
        assert_eq!(get(&weir, "/a").await.text(), "same");
    }
    weir.stop().await;

    let weir = home.proxy(&tool.url).await;
    assert_eq!(get(&weir, "/a").await.problem(409), "breaker_open");
    assert_eq!(tool.seen().len(), 3);
    let other = weir.call("/a").headers(&[("weir-session", "s"), ("weir-agent", "b")]);
    assert_eq!((other.send().await.status, weir.get("/a").await.status), (200, 200));
    for path in ["/a?page=2", "/a"] {
        assert_eq!(get(&weir, path).await.text(), "same");
    }
    assert_eq!(weir.metric("weir_refusals_total", &[("code", "breaker_open")]).await, 1);
}

#[tokio::test]
async fn errors_open_the_breaker_sooner_except_for_tools_that_poll() {
    let home = Home::with_policy(json!({"breaker": {"except": ["poll*"]}}));
    let weir = home.proxy(&Upstream::answering((StatusCode::NOT_FOUND, "no")).await.url).await;
    for status in [404, 404, 409] {
        assert_eq!(get(&weir, "/a").await.status, status);
    }

    let weir = home.proxy_mcp(&mcp_server(with(said("no"), "isError", true)).await.url).await;
    for tool in ["poll_job", "poll_job", "poll_job", "build", "build"] {
        assert_eq!(page(&run(&weir, tool, 0).await), "no");
    }
    let refused = run(&weir, "build", 0).await;
    assert_eq!(refused["isError"], true);
    assert_contains(page(&refused), "breaker_open");
    assert_eq!(page(&run(&weir, "build", 1).await), "no");
}

#[tokio::test]
async fn the_reserve_leaves_continuations_and_starts_no_child() {
    let home = Home::with_policy(json!({"calls": {"budget": 4, "reserve_percent": 50}}));
    let weir = home.proxy(&Upstream::answering(prose(200)).await.url).await;
    weir.plan(&[task("a", 1, &[])]).await;
    let first = get(&weir, "/a").await;
    assert_eq!(get(&weir, "/b").await.status, 200);

    assert_eq!(get(&weir, "/c").await.problem(409), "reserve");
    assert_eq!(weir.start_task("a").await.problem(409), "reserve");
    assert_eq!(get(&weir, first.header("weir-next")).await.status, 200);
    assert_eq!(weir.team().await["calls"], 2);
}

#[tokio::test]
async fn only_verifying_tools_spend_the_reserve_and_nothing_more() {
    let calls = json!({"budget": 2, "reserve_percent": 50, "verify_tools": ["test*"]});
    let (home, server) =
        (Home::with_policy(json!({"calls": calls})), mcp_server(said("ran")).await);
    let weir = home.proxy_mcp(&server.url).await;

    for (tool, told) in
        [("edit", "ran"), ("edit", "reserve"), ("tests", "ran"), ("tests", "call_budget_spent")]
    {
        let result = run(&weir, tool, 0).await;
        assert_contains(page(&result), told);
        assert_eq!(result["isError"] == true, told != "ran");
    }
    assert_eq!(server.seen().len(), 2);
}

#[tokio::test]
async fn the_breaker_closes_after_its_cooldown() {
    let (home, tool) = (Home::new(), Upstream::answering("same").await);
    // Starting Weir again takes longer than the shorter cooldown.
    for (cooldown, status) in [(60.0, 200), (60.0, 409), (0.001, 200)] {
        home.set_policy(json!({"breaker": {"repeats": 1, "cooldown": cooldown}}));
        let weir = home.proxy(&tool.url).await;
        assert_eq!(get(&weir, "/a").await.status, status);
        weir.stop().await;
    }
}
