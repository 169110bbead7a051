//! What a token is bound to.

use serde_json::json;

use crate::support::pages::joined;
use crate::support::samples::prose;
use crate::support::{Home, Upstream};

#[tokio::test]
async fn changing_any_character_of_a_token_voids_it() {
    let tool = Upstream::answering(prose(200)).await;
    let weir = Home::new().proxy(&tool.url).await;
    let first = weir.get("/").await;
    let token = first.header("weir-token");

    let altered = (0..token.len()).map(|at| {
        let other = if &token[at..=at] == "A" { "B" } else { "A" };
        format!("{}{other}{}", &token[..at], &token[at + 1..])
    });
    let misshapen =
        [&token[..token.len() - 1], &format!("{token}A"), "w1_", "%ff"].map(String::from);
    for token in altered.chain(misshapen) {
        let reply = weir.get(&format!("/_weir/continue/{token}")).await;
        assert_eq!(reply.problem(404), "invalid_token", "{token}");
    }
    assert_eq!(weir.get(first.header("weir-next")).await.status, 200);
}

#[tokio::test]
async fn a_token_signed_with_another_secret_is_invalid() {
    let tool = Upstream::answering(prose(200)).await;
    let (issuer, stranger) =
        (Home::new().proxy(&tool.url).await, Home::new().proxy(&tool.url).await);

    let first = issuer.get("/").await;
    assert_eq!(stranger.get(first.header("weir-next")).await.problem(404), "invalid_token");
}

#[tokio::test]
async fn a_token_is_void_under_another_policy() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(200)).await);
    let weir = home.proxy(&tool.url).await;
    let first = weir.get("/").await;
    weir.stop().await;

    home.set_policy(json!({"version": "1.2.4"}));
    let weir = home.proxy(&tool.url).await;
    assert_eq!(weir.get(first.header("weir-next")).await.problem(409), "policy_changed");
}

#[tokio::test]
async fn a_token_survives_a_restart() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(200)).await);
    let weir = home.proxy(&tool.url).await;
    let first = weir.get("/").await;
    weir.stop().await;

    assert_eq!(joined(&home.proxy(&tool.url).await.pages_from(first).await), prose(200));
    assert_eq!(tool.seen().len(), 1);
}

#[tokio::test]
async fn a_token_survives_a_crash_and_a_change_of_mode() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(200)).await);
    let first = home.proxy(&tool.url).await.get("/").await;

    let weir =
        home.serve(&format!("--policy policy.json --mode off --upstream {}", tool.url)).await;
    assert_eq!(joined(&weir.pages_from(first).await), prose(200));
}

#[tokio::test]
async fn processes_that_start_together_in_one_directory_honour_each_others_tokens() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(200)).await);
    let (one, two) = tokio::join!(home.proxy(&tool.url), home.proxy(&tool.url));

    assert_eq!(joined(&two.pages_from(one.get("/").await).await), prose(200));
    assert_eq!(joined(&one.pages_from(two.get("/").await).await), prose(200));
    one.stop().await;
    assert_eq!(two.stop().await.len(), 2);
}
