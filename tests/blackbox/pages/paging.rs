//! A result is held to the cap, and its pages join to the original.

use serde_json::{Value, json};

use crate::support::pages::{content, items, joined, notice};
use crate::support::samples::{array, log, prose, prose_lines, rows};
use crate::support::{Home, ITEMS, Reply, Script, Upstream, assert_contains, assert_includes};

async fn all_pages(home: Home, result: &str) -> Vec<Reply> {
    let tool =
        Upstream::answering(([("content-type", "application/json")], result.to_owned())).await;
    let weir = home.proxy(&tool.url).await;
    let first = weir.get("/").await;
    assert_eq!((first.status, first.decision()), (200, "cut"));
    let pages = weir.pages_from(first).await;
    assert_eq!(tool.seen().len(), 1, "paging must not call the tool again");
    pages
}

fn viewing(view: &str) -> Home {
    Home::with_policy(json!({"rules": [{"tool": "*", "view": view}]}))
}

#[tokio::test]
async fn a_log_pages_back_byte_for_byte() {
    let log = log(1000);
    let pages = all_pages(viewing("head"), &log).await;

    assert_eq!(joined(&pages), log);
    assert!(pages.iter().all(|page| content(page.text()).ends_with('\n')));
    let notice = notice(pages[0].text());
    assert_contains(notice, &format!("of {} bytes", log.len()));
    assert_contains(notice, pages[0].header("weir-next"));
}

#[tokio::test]
async fn a_tail_is_a_suffix_and_paging_then_starts_from_the_top() {
    let log = log(300);
    let pages = all_pages(viewing("tail"), &log).await;

    let tail = content(pages[0].text());
    assert!(tail.len() > 3000 && log.ends_with(tail), "{tail}");
    assert_eq!(joined(&pages[1..]), log);
}

#[tokio::test]
async fn one_long_line_is_split_between_characters() {
    let line = format!("a{}", "🦀".repeat(3000));
    assert_eq!(joined(&all_pages(Home::new(), &line).await), line);
}

#[tokio::test]
async fn a_json_document_keeps_its_shape_and_gives_every_item_once() {
    let document = json!({"count": 95, "results": rows(95), "took": "3ms"});
    let pages = all_pages(Home::new(), &format!("{document:#}")).await;

    let token = pages[0].header("weir-token");
    let cut = json!([{"path": "/results", "shown": ITEMS, "total": 95}]);
    let notice = json!({"shown": ITEMS, "total": 95, "more": true, "token": token, "cut": cut});
    let first = json!({"count": 95, "results": rows(ITEMS), "took": "3ms", "_weir": notice});
    assert_includes(&pages[0].json(), &first);

    let rest: Vec<_> = pages[1..].iter().flat_map(|page| items(&page.json())).collect();
    assert_eq!(rest, rows(95)[ITEMS..]);
    assert_eq!(pages.len(), 10);
    assert_eq!(pages[9].json()[5]["_weir"]["more"], false);
    assert!(pages.iter().all(|page| page.header("content-type").starts_with("application/json")));
}

#[tokio::test]
async fn json_lines_page_as_items() {
    let lines: Vec<_> = rows(25).iter().map(Value::to_string).collect();
    let pages = all_pages(Home::new(), &lines.join("\n")).await;

    let as_array =
        |page: &Reply| page.text().lines().map(|l| l.parse::<Value>().unwrap()).collect();
    assert_eq!(pages.iter().flat_map(|page| items(&as_array(page))).collect::<Vec<_>>(), rows(25));
}

#[tokio::test]
async fn numbers_keep_their_spelling() {
    let row = r#"{"z":18446744073709551617,"a":0.10,"e":1e400}"#;
    let pages = all_pages(Home::new(), &format!("[{}]", [row; 30].join(", "))).await;

    let counts: Vec<_> = pages.iter().map(|page| page.text().matches(row).count()).collect();
    assert_eq!(counts, [ITEMS; 3]);
}

#[tokio::test]
async fn the_byte_cap_holds_when_the_item_cap_would() {
    let document = json!(vec![json!({"note": "n".repeat(20_000)}); 3]);
    let pages = all_pages(Home::new(), &document.to_string()).await;

    assert_eq!(pages.iter().flat_map(|page| items(&page.json())).count(), 3);
}

#[tokio::test]
async fn malformed_and_too_deep_json_are_budgeted_as_text() {
    let malformed = array(500).replace(']', ",");
    let deep = "[".repeat(10_000) + &"]".repeat(10_000);
    for source in [malformed, deep] {
        let pages = all_pages(viewing("auto"), &source).await;
        assert_eq!(joined(&pages), source);
        assert!(pages[0].header("content-type").starts_with("text/plain"));
    }
}

#[tokio::test]
async fn text_in_another_encoding_pages_back_as_utf8() {
    let utf16: Vec<u8> = prose(200).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let tool =
        Upstream::answering(([("content-type", "text/plain; charset=utf-16le")], utf16)).await;
    let weir = Home::new().proxy(&tool.url).await;

    let pages = weir.pages_from(weir.get("/").await).await;
    assert_eq!(joined(&pages), prose(200));
    assert_eq!(pages[0].header("content-type"), "text/plain; charset=utf-8");
}

#[tokio::test]
async fn lines_reads_an_inclusive_range() {
    let tool = Upstream::answering(prose(1000)).await;
    let weir = Home::new().proxy(&tool.url).await;
    let first = weir.get("/").await;

    for (query, range) in [("500-502", 500..=502), ("1-1", 1..=1), ("990-5000", 990..=1000)] {
        let page = weir.get(&first.query(&format!("lines={query}"))).await;
        assert_eq!(content(page.text()), prose_lines(range));
        assert_eq!(page.find_header("weir-next"), None);
    }

    let long = weir.pages_from(weir.get(&first.query("lines=200-500")).await).await;
    assert_eq!(joined(&long), prose_lines(200..=500));
}

#[tokio::test]
async fn a_query_that_cannot_be_answered_is_a_bad_query() {
    let tool = Upstream::answering(prose(1000)).await;
    let weir = Home::new().proxy(&tool.url).await;
    let first = weir.get("/").await;

    for query in ["lines=0-3", "lines=9-2", "lines=some", "lines=1001-1002", "colour=red"] {
        assert_eq!(weir.get(&first.query(query)).await.problem(400), "bad_query", "{query}");
    }
}

#[tokio::test]
async fn how_a_result_is_chunked_changes_nothing() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy(&tool.url).await;

    for source in [prose(100), array(30), prose(3)] {
        let mut outcomes = Vec::new();
        for size in [usize::MAX, 4096, 37, 1] {
            let reply = tokio::spawn(weir.call("/").send());
            let mut peer = tool.accept().await;
            peer.begin().await;
            for chunk in source.as_bytes().chunks(size) {
                peer.chunk(chunk).await;
            }
            peer.finish().await;

            let reply = reply.await.unwrap();
            let token = reply.find_header("weir-token").unwrap_or("w1_");
            outcomes.push((reply.decision().to_owned(), reply.text().replace(token, "")));
        }
        outcomes.dedup();
        assert_eq!(outcomes.len(), 1, "{outcomes:#?}");
    }
}
