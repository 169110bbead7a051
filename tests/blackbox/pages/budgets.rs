//! Which budget a result gets: caps, rules, exemptions, the ceiling and media.

use axum::Router;
use axum::routing::get;
use serde_json::{Value, json};

use crate::support::pages::{items, notice};
use crate::support::samples::{array, prose, rows};
use crate::support::{CAP, Home, ITEMS, Reply, Upstream, Weir, assert_includes};

/// Serves the tool once for each name, on a route of that name at `/NAME`.
async fn named(home: &Home, tool: &Upstream, names: &[&str]) -> Weir {
    let route = |name| json!({"name": name, "prefix": format!("/{name}"), "upstream": tool.url});
    home.serve_config(json!({"routes": names.iter().map(route).collect::<Value>()})).await
}

fn exemption(tool: &str, expires: &str) -> Value {
    json!({"tool": tool, "reason": "needed whole", "owner": "tests", "expires": expires})
}

#[tokio::test]
async fn what_fits_is_untouched_and_one_more_is_cut() {
    let spaced = format!("{:#}\n\n", json!(rows(ITEMS)));
    let cases = [
        (String::new(), "pass"),
        ("x".repeat(CAP), "pass"),
        ("x".repeat(CAP + 1), "cut"),
        (spaced, "pass"),
        (array(ITEMS + 1), "cut"),
    ];
    let echo = Upstream::start(Router::new().fallback(async |body: String| body)).await;
    let weir = Home::new().proxy(&echo.url).await;

    for (result, decision) in cases {
        let reply = weir.call("/").method("POST").body(result.clone()).send().await;
        assert_eq!(reply.decision(), decision, "{} bytes", result.len());
        assert_eq!(reply.text() == result, decision == "pass");
        assert_eq!(reply.headers.contains_key("weir-token"), decision == "cut");
        assert!(reply.body.len() <= CAP);
    }
}

#[tokio::test]
async fn with_no_policy_the_embedded_one_applies() {
    let app = Router::new().route("/json", get(array(500))).route("/text", get(prose(1000)));
    let tool = Upstream::start(app).await;
    let weir = Home::new().serve(&format!("--upstream {}", tool.url)).await;

    assert_eq!(items(&weir.get("/json").await.json()), rows(100));
    let size = weir.get("/text").await.body.len();
    assert!((15 * 1024..=16 * 1024).contains(&size), "{size}");
}

#[tokio::test]
async fn an_exact_rule_beats_a_glob_which_beats_the_default() {
    let home = Home::with_policy(json!({"rules": [
        {"tool": "search_*", "initial": {"items": 3}},
        {"tool": "search_code", "initial": {"items": 5}},
        {"tool": "list", "route": "elsewhere", "initial": {"items": 1}},
    ]}));
    let tool = Upstream::answering(array(50)).await;
    let weir = named(&home, &tool, &["search_docs", "search_code", "list"]).await;

    for (path, count) in [("/search_docs", 3), ("/search_code", 5), ("/list", ITEMS)] {
        let first = weir.get(path).await;
        assert_eq!(items(&first.json()), rows(count), "{path}");
        let second = weir.get(first.header("weir-next")).await;
        assert_eq!(items(&second.json()), rows(2 * count)[count..], "{path}");
    }
}

#[tokio::test]
async fn items_at_names_the_main_part() {
    let home = Home::with_policy(json!({"rules": [{"tool": "*", "items_at": "/hits"}]}));
    let result = json!({"hits": (0..15).collect::<Value>(), "related": rows(8)});
    let tool = Upstream::answering(result.to_string()).await;
    let page = home.proxy(&tool.url).await.get("/").await.json();

    assert_includes(&page, &json!({"hits": (0..ITEMS).collect::<Value>(), "related": rows(8)}));
}

#[tokio::test]
async fn an_explicit_view_lifts_the_item_cap() {
    let home = Home::with_policy(json!({"rules": [{"tool": "*", "view": "head"}]}));
    let tool = Upstream::answering(array(50)).await;
    let reply = home.proxy(&tool.url).await.get("/").await;

    assert_eq!((reply.decision(), reply.text()), ("pass", &*array(50)));
}

#[tokio::test]
async fn an_exemption_holds_until_it_lapses() {
    let exemptions = [exemption("live", "2999-01-01"), exemption("lapsed", "2001-01-01")];
    let home = Home::with_policy(json!({"exemptions": exemptions}));
    let tool = Upstream::answering(prose(1000)).await;
    let weir = named(&home, &tool, &["live", "lapsed"]).await;

    let live = weir.get("/live").await;
    assert_eq!((live.decision(), live.text()), ("exempt", &*prose(1000)));
    let lapsed = weir.get("/lapsed").await;
    assert_eq!(lapsed.decision(), "cut");
    lapsed.assert_page();
    assert_eq!(weir.metric("weir_exemptions_active", &[]).await, 1);
}

#[tokio::test]
async fn an_exempt_result_over_the_ceiling_does_not_arrive_at_all() {
    let exemptions = [exemption("*", "2999-01-01")];
    let home = Home::with_policy(json!({"exemptions": exemptions, "ceiling": {"bytes": 10_000}}));
    let app =
        Router::new().route("/at", get("x".repeat(10_000))).route("/over", get("x".repeat(10_001)));
    let tool = Upstream::start(app).await;
    let weir = home.proxy(&tool.url).await;

    let at = weir.get("/at").await;
    assert_eq!((at.decision(), at.body.len()), ("exempt", 10_000));
    let over = weir.get("/over").await;
    assert_eq!(over.decision(), "deny");
    assert_eq!(notice(over.text()), over.text().trim_start());
}

#[tokio::test]
async fn media_passes_whole_or_gives_way_to_a_notice() {
    let png = |size| [b"\x89PNG\r\n\x1a\n".as_slice(), &vec![0xab; size]].concat();
    let app = Router::new().route("/small", get(png(20_000))).route("/large", get(png(40_000)));
    let tool = Upstream::start(app).await;
    let weir = Home::with_policy(json!({"media": {"bytes": 30_000}})).proxy(&tool.url).await;

    let small = weir.get("/small").await;
    assert_eq!((small.decision(), &*small.body), ("pass", &*png(20_000)));
    let large = weir.get("/large").await;
    assert_eq!(large.decision(), "deny");
    assert_eq!(notice(large.text()), large.text().trim_start());
    assert!(large.header("content-type").starts_with("text/plain"));
}

#[tokio::test]
async fn a_declared_type_does_not_lift_the_cap() {
    let tool = Upstream::answering(([("content-type", "image/png")], prose(1000))).await;
    let reply = Home::new().proxy(&tool.url).await.get("/").await;

    assert_eq!(reply.decision(), "cut");
    reply.assert_page();
}

#[tokio::test]
async fn a_route_can_keep_the_notice_out_of_json() {
    let tool = Upstream::answering(json!({"rows": rows(25)}).to_string()).await;
    let route = json!({"name": "typed", "upstream": tool.url, "notice": "header"});
    let weir = Home::new().serve_config(json!({"routes": [route]})).await;

    let pages = weir.pages_from(weir.get("/").await).await;
    let rows = rows(25);
    let expected = [json!({"rows": rows[..10]}), json!(rows[10..20]), json!(rows[20..])];
    assert_eq!(pages.iter().map(Reply::json).collect::<Vec<_>>(), expected);
}
