//! What the notices of an `http` route say about their host and their encoding.

use serde_json::json;

use crate::support::pages::notice;
use crate::support::samples::prose;
use crate::support::{Home, Upstream, assert_contains};

#[tokio::test]
async fn every_page_has_the_public_url() {
    let tool = Upstream::answering(prose(400)).await;
    let routes = json!([{"name": "tool", "upstream": tool.url}]);
    let config = json!({"routes": routes, "public_url": "https://weir.test/base/"});
    let weir = Home::new().serve_config(config).await;
    let pages = weir.pages_from(weir.get("/").await).await;
    assert!(pages.len() > 2);
    for page in pages {
        assert_contains(notice(page.text()), "GET https://weir.test/base/_weir/continue/w1_");
    }
}

#[tokio::test]
async fn every_page_of_a_guessed_encoding_says_so() {
    let tool = Upstream::answering(b"caf\xe9 ferm\xe9\n".repeat(1000)).await;
    let weir = Home::new().proxy(&tool.url).await;
    for page in weir.pages_from(weir.get("/").await).await {
        assert_contains(notice(page.text()), "Weir assumed the encoding windows-1252.");
        assert!(!page.text().contains("intact"));
    }
}
