//! A result's continuation budget cannot be overspent.

use serde_json::json;
use tokio::task::JoinSet;

use crate::support::pages::items;
use crate::support::samples::{array, prose};
use crate::support::{CAP, Home, Reply, Upstream, Weir};

/// The pages after `first` that the allowance covers.
async fn page_until_spent(weir: &Weir, first: &Reply) -> Vec<Reply> {
    let mut pages = Vec::new();
    loop {
        let reply = weir.get(pages.last().unwrap_or(first).header("weir-next")).await;
        if reply.status != 200 {
            assert_eq!(reply.problem(403), "budget_spent");
            return pages;
        }
        pages.push(reply);
    }
}

/// The pages that 32 readers get, when they ask two processes for different lines all at once.
async fn race(home: Home) -> Vec<Reply> {
    let tool = Upstream::answering(prose(4000)).await;
    let replicas = [home.proxy(&tool.url).await, home.proxy(&tool.url).await];
    let first = replicas[0].get("/").await;

    let readers = (1..=32).map(|reader| {
        let query = first.query(&format!("lines={reader}00-{reader}99"));
        replicas[reader % 2].call(&query).send()
    });
    let replies = readers.collect::<JoinSet<_>>().join_all().await;
    let (pages, refusals): (Vec<_>, _) = replies.into_iter().partition(|reply| reply.status == 200);
    for refusal in refusals {
        assert_eq!(refusal.problem(403), "budget_spent");
    }
    pages
}

fn bytes(pages: &[Reply]) -> usize {
    pages.iter().map(|page| page.body.len()).sum()
}

#[tokio::test]
async fn parallel_readers_get_exactly_the_pages_allowed() {
    assert_eq!(race(Home::with_allowance(json!({"pages": 10}))).await.len(), 10);
}

#[tokio::test]
async fn parallel_readers_cannot_overspend_the_bytes_allowed() {
    let spent = bytes(&race(Home::with_allowance(json!({"bytes": 30_000}))).await);
    assert!((30_000 - CAP..=30_000).contains(&spent), "{spent}");
}

#[tokio::test]
async fn the_last_fifth_of_the_pages_is_kept_for_queries() {
    let tool = Upstream::answering(prose(2000)).await;
    let weir = Home::with_allowance(json!({"pages": 10})).proxy(&tool.url).await;
    let first = weir.get("/").await;

    assert_eq!(page_until_spent(&weir, &first).await.len(), 8);
    for (query, status) in [("lines=1-1", 200), ("lines=2-2", 200), ("lines=3-3", 403)] {
        assert_eq!(weir.get(&first.query(query)).await.status, status, "{query}");
    }
}

#[tokio::test]
async fn the_last_fifth_of_the_bytes_is_kept_for_queries() {
    let tool = Upstream::answering(prose(2000)).await;
    let weir = Home::with_allowance(json!({"bytes": 50_000})).proxy(&tool.url).await;
    let first = weir.get("/").await;

    let spent = bytes(&page_until_spent(&weir, &first).await);
    assert!((40_000 - CAP..=40_000).contains(&spent), "{spent}");
    assert_eq!(weir.get(&first.query("lines=1900-2000")).await.status, 200);
}

#[tokio::test]
async fn items_are_an_allowance_too() {
    let tool = Upstream::answering(array(500)).await;
    let weir = Home::with_allowance(json!({"items": 50})).proxy(&tool.url).await;

    let pages = page_until_spent(&weir, &weir.get("/").await).await;
    assert_eq!(pages.iter().flat_map(|page| items(&page.json())).count(), 40);
}

#[tokio::test]
async fn a_repeat_is_the_same_page_and_free_twice() {
    let tool = Upstream::answering(prose(2000)).await;
    let weir = Home::with_allowance(json!({"pages": 5})).proxy(&tool.url).await;
    let first = weir.get("/").await;
    let next = first.header("weir-next");
    let page = weir.get(next).await;

    // Plain paging may spend four pages, and has spent one. So two free repeats and three paid
    // ones succeed.
    for repeat in 1..=5 {
        assert_eq!(weir.get(next).await.body, page.body, "repeat {repeat}");
    }
    assert_eq!(weir.get(next).await.problem(403), "budget_spent");
}

#[tokio::test]
async fn equal_results_have_separate_allowances_which_a_restart_does_not_refill() {
    let home = Home::with_allowance(json!({"pages": 5}));
    let tool = Upstream::answering(prose(2000)).await;
    let weir = home.proxy(&tool.url).await;
    let (one, two) = (weir.get("/").await, weir.get("/").await);
    let pages = page_until_spent(&weir, &one).await;
    weir.stop().await;

    let weir = home.proxy(&tool.url).await;
    assert_eq!(page_until_spent(&weir, &pages[3]).await.len(), 0);
    assert_eq!(page_until_spent(&weir, &two).await.len(), 4);
}

#[tokio::test]
async fn a_bad_query_costs_nothing() {
    let tool = Upstream::answering(prose(2000)).await;
    let weir = Home::with_allowance(json!({"pages": 1})).proxy(&tool.url).await;
    let first = weir.get("/").await;

    assert_eq!(weir.get(&first.query("lines=0-0")).await.problem(400), "bad_query");
    assert_eq!(weir.get(&first.query("lines=1-1")).await.status, 200);
}
