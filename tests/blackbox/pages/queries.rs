//! Queries over HTTP and from `weir read`, and what they cost.

use serde_json::json;

use crate::support::pages::{items, token};
use crate::support::samples::{array, rows};
use crate::support::{Home, Upstream, assert_contains, assert_includes};

#[tokio::test]
async fn every_way_of_asking_gives_the_same_answer() {
    let (home, tool) = (Home::new(), Upstream::answering(array(500)).await);
    let weir = home.proxy(&tool.url).await;
    let first = weir.get("/").await;
    let token = first.header("weir-token");

    for (query, flags, start) in [
        (
            "search=49%5B89%5D&fields=id",
            "--search 49[89] --fields id",
            r#"[{"id":498},{"id":499},{"_weir""#,
        ),
        ("items=7-7", "--items 7-7", r#"[{"id":7,"title":"Row 7"},{"_weir""#),
        ("select=/9/title", "--select /9/title", "Row 9\n[weir:"),
        ("count_by=id&items=3-4", "--count-by id --items 3-4", r#"{"3":1,"4":1,"_weir""#),
    ] {
        let over_http = weir.get(&first.query(query)).await.text().to_owned();
        let local = home.run(&format!("read {token} {flags}")).await.success();
        let remote = home
            .run(&format!("read {token} {flags} --url http://{}", weir.client.address))
            .await
            .success();
        for answer in [over_http, local, remote] {
            assert!(answer.starts_with(start), "{query}: {answer}");
        }
    }
}

#[tokio::test]
async fn an_answer_is_paged_by_its_own_tokens() {
    let tool = Upstream::answering(array(500)).await;
    let weir = Home::new().proxy(&tool.url).await;
    let first = weir.get("/").await;
    let pages = weir.pages_from(weir.get(&first.query("search=5$")).await).await;
    let found: Vec<_> = pages.iter().flat_map(|page| items(&page.json())).collect();
    assert_eq!(found, rows(500).into_iter().skip(5).step_by(10).collect::<Vec<_>>());
    assert_eq!(pages.len(), 5);
}

#[tokio::test]
async fn a_bad_query_costs_nothing_and_a_good_one_is_charged() {
    let tool = Upstream::answering(array(500)).await;
    let home = Home::with_allowance(json!({"pages": 1}));
    let weir = home.proxy(&tool.url).await;
    let first = weir.get("/").await;

    for query in ["items=9-1", "fields=secretive", "grep=x", "items=1-2&items=3-4"] {
        let refusal = weir.get(&first.query(query)).await;
        assert_eq!(refusal.problem(400), "bad_query");
        assert_contains(refusal.text(), "this would work: ");
    }
    assert_contains(weir.get(&first.query("search=secretive")).await.text(), "No match");
    assert_eq!(weir.get(&first.query("search=Row")).await.problem(403), "budget_spent");

    weir.stop().await;
    let receipts = home.receipts("continuation");
    assert_includes(&receipts[4], &json!({"outcome": "ok", "query": ["search"], "charged": true}));
    assert!(!json!(receipts).to_string().contains("secretive"));
}

#[tokio::test]
async fn a_refused_read_exits_1_with_its_code() {
    let home = Home::new();
    let page = home.pipe(&array(500), "cut").await.success();
    let refusal = home.run(&format!("read {} --count-by nope", token(&page))).await.failure(1);
    assert_contains(&refusal, "bad_query");
    assert_contains(&refusal, "count_by=id");
}

#[tokio::test]
async fn a_link_to_the_tools_next_page_is_warned_of() {
    let tool = Upstream::answering(([("link", r#"</?page=2>; rel="next""#)], array(100))).await;
    let weir = Home::new().proxy(&tool.url).await;
    assert_contains(weir.get("/").await.text(), "Read the other 90 first");
}
