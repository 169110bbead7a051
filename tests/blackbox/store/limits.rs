//! A provider's histories in a store that is too small for them.

use serde_json::json;

use crate::support::pages::token;
use crate::support::samples::prose;
use crate::support::{Home, MESSAGES, Provider, Weir, assert_contains, history, result_in};

/// The status of a read through the token of each result in `request`, or 0 where there is no token.
async fn reads(weir: &Weir, request: &str, count: usize) -> Vec<u16> {
    let mut statuses = Vec::new();
    for page in (0..count).map(|index| result_in(request, index)) {
        let read = || format!("/_weir/continue/{}?lines=1", token(&page));
        statuses.push(if page.contains("w1_") { weir.get(&read()).await.status } else { 0 });
    }
    statuses
}

#[tokio::test]
async fn a_history_that_outgrows_the_store_keeps_its_latest_results() {
    let (provider, text) = (Provider::start().await, prose(2000));
    let limits = json!({"limits": {"store_bytes": text.len() * 5 / 2}});
    let weir = provider.behind_config(&Home::new(), limits).await;
    let request = |turns| weir.call(MESSAGES).post(history("t", &[&*text].repeat(turns)));
    let mut sent = String::new();
    for turns in [1, 2, 3, 4, 5, 5] {
        sent = provider.receives(request(turns)).await;
    }
    assert_eq!(reads(&weir, &sent, 5).await, [410, 410, 410, 200, 200]);
    // Resending restored nothing that the next result would have evicted again.
    assert_eq!(weir.metric("weir_store_evicted_total", &[]).await, 3);

    provider.reads(weir.call(MESSAGES), "t", &prose(4500)).await;
    assert_eq!(provider.receives(request(5)).await, sent);
    assert_eq!(reads(&weir, &sent, 5).await, [410, 410, 410, 200, 200]);
}

#[tokio::test]
async fn of_new_results_that_do_not_all_fit_only_the_latest_get_tokens() {
    let (provider, text) = (Provider::start().await, prose(2000));
    let limits = json!({"limits": {"store_bytes": text.len() * 5 / 2}});
    let weir = provider.behind_config(&Home::new(), limits).await;
    let sent = provider.receives(weir.call(MESSAGES).post(history("t", &[&*text; 3]))).await;
    assert_eq!(reads(&weir, &sent, 3).await, [0, 200, 200]);
    assert_contains(&result_in(&sent, 0), "unavailable");
}

#[tokio::test]
async fn forms_stay_within_their_limit_and_an_active_conversation_keeps_its_own() {
    const LIMIT: u64 = 8000;
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind_config(&home, json!({"limits": {"forms_bytes": LIMIT}})).await;
    let active = || weir.call(MESSAGES).post(history("active", &[&prose(200)]));
    let first = provider.receives(active()).await;
    for lines in 201..240 {
        provider.reads(weir.call(MESSAGES), "passing", &prose(lines)).await;
        assert_eq!(provider.receives(active()).await, first);
    }
    let bytes = weir.metric("weir_forms_bytes", &[]).await;
    assert!((LIMIT / 2..=LIMIT).contains(&bytes), "{bytes}");
    assert!(weir.metric("weir_forms_evicted_total", &[]).await >= 30);
    // A result that had lost its form would have been decided again.
    assert_eq!(weir.stop().await.iter().filter(|receipt| receipt["tool"] == "active").count(), 1);
}
