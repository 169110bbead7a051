//! Which upstream a request reaches, and which tool it counts as.

use serde_json::{Value, json};

use crate::support::samples::prose;
use crate::support::{Home, Upstream, Weir};

#[tokio::test]
async fn the_longest_prefix_wins_and_the_rest_goes_upstream() {
    let (api, logs) = (Upstream::answering("api").await, Upstream::answering("logs").await);
    let routes = json!([
        {"name": "api", "prefix": "/ci", "upstream": api.url},
        {"name": "logs", "prefix": "/ci/logs", "upstream": format!("{}/v2", logs.url)},
    ]);
    let weir = Home::new().serve_config(json!({"routes": routes})).await;

    for (path, tool, target) in [
        ("/ci", &api, "/"),
        ("/ci/jobs/?q=a%20b&q=..", &api, "/jobs/?q=a%20b&q=.."),
        ("/ci/projects/team%2Fapp", &api, "/projects/team%2Fapp"),
        ("/ci/logsearch", &api, "/logsearch"),
        ("/ci/logs/7", &logs, "/v2/7"),
    ] {
        assert_eq!(weir.get(path).await.status, 200, "{path}");
        assert_eq!(tool.seen().pop().unwrap().target, target);
    }
    for path in ["/", "/cider", "/_weir/unknown"] {
        weir.get(path).await.problem(404);
    }
    assert_eq!((api.seen().len(), logs.seen().len()), (4, 1));
}

#[tokio::test]
async fn a_path_cannot_climb_out_of_the_upstreams_base() {
    let tool = Upstream::answering("ok").await;
    let weir = Home::new().proxy(&format!("{}/public", tool.url)).await;

    for path in ["/../private", "/%2e%2e/private", "/a/.%2E/../private"] {
        assert_eq!(weir.get(path).await.status, 200, "{path}");
        assert_eq!(tool.seen().pop().unwrap().target, "/public/private", "{path}");
    }
}

async fn with_tools(home: &Home, tool: &Upstream) -> Weir {
    let tools = json!([
        {"name": "list_issues", "method": "GET", "path": "/repos/*/issues"},
        {"name": "get_patch", "path": "/patches/**"},
    ]);
    let route = json!({"name": "forge", "prefix": "/forge", "upstream": tool.url, "tools": tools});
    home.serve_config(json!({"routes": [route]})).await
}

#[tokio::test]
async fn a_tool_is_named_by_its_method_and_normalised_path() {
    let tool = Upstream::answering("ok").await;
    let weir = with_tools(&Home::new(), &tool).await;
    let cases = [
        ("GET", "/forge/repos/a/issues?page=2", "list_issues"),
        ("GET", "/forge/repos/a/issues/", "list_issues"),
        ("GET", "/forge//repos//a/./issues", "list_issues"),
        ("GET", "/forge/repos/a/%69ssues", "list_issues"),
        ("GET", "/forge/patches/../repos/a/issues", "list_issues"),
        ("GET", "/forge/patches/%2e%2e/repos/a/issues", "list_issues"),
        ("POST", "/forge/repos/a/issues", "forge"),
        ("GET", "/forge/repos/a/b/issues", "forge"),
        ("PUT", "/forge/patches/7/raw", "get_patch"),
    ];

    let mut ids = Vec::new();
    for (method, path, _) in cases {
        ids.push(Value::from(weir.call(path).method(method).send().await.header("weir-receipt")));
    }
    let receipts = weir.stop().await;
    for ((method, path, name), id) in cases.into_iter().zip(ids) {
        let receipt = receipts.iter().find(|receipt| receipt["id"] == id).unwrap();
        assert_eq!(receipt["tool"], name, "{method} {path}");
    }
}

#[tokio::test]
async fn a_caller_cannot_borrow_another_tools_exemption() {
    let exemption =
        json!({"tool": "get_patch", "reason": "whole", "owner": "tests", "expires": "2999-01-01"});
    let tool = Upstream::answering(prose(500)).await;
    let weir = with_tools(&Home::with_policy(json!({"exemptions": [exemption]})), &tool).await;

    assert_eq!(weir.get("/forge/patches/7").await.decision(), "exempt");
    for path in ["/forge/patches/../logs", "/forge/patches/%2E%2E/logs", "/forge/logs?/patches/7"] {
        let reply = weir.call(path).header("weir-tool", "get_patch").send().await;
        assert_eq!(reply.decision(), "cut", "{path}");
    }
    // Upstreams disagree on what these paths mean, so no reading of them is safe.
    for path in ["/forge/patches/..%2flogs", "/forge/logs/..%2fpatches", "/forge/logs/..;/patches"]
    {
        assert_eq!(weir.get(path).await.problem(400), "ambiguous_path", "{path}");
    }
}
