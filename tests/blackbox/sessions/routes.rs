//! `/_weir/sessions`, and how long a session lasts.

use serde_json::json;

use crate::support::pages::token;
use crate::support::samples::prose;
use crate::support::{Home, Provider, usage};

#[tokio::test]
async fn a_ledger_is_replaced_whole_or_not_at_all() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let path = "/_weir/sessions/s/ledger";
    let put = |body: String| weir.call(path).method("PUT").body(body).send();
    assert_eq!(weir.get(path).await.problem(404), "unknown_session");

    put(json!({"state": "old"}).to_string()).await;
    let stored = put(json!({"decisions": ["a", "b"]}).to_string()).await.json();
    assert_eq!((&stored["state"], &stored["decisions"]), (&json!(null), &json!(["a", "b"])));
    let large = json!({"state": prose(2000)}).to_string();
    for bad in ["", "{", "[]", r#"["a"]"#, r#"{"stat": "a"}"#, r#"{"state": 1}"#, &large] {
        assert_eq!(put(bad.to_owned()).await.problem(422), "bad_ledger");
    }
    weir.fill("s", 100).await;
    assert_eq!(weir.get(path).await.json(), stored);

    let reply = weir.call(path).method("DELETE").send().await;
    assert_eq!((reply.status, reply.header("allow")), (405, "GET, PUT"));
    assert_eq!(
        weir.get(&format!("/_weir/sessions/{}", "s".repeat(257))).await.problem(400),
        "bad_session"
    );
}

#[tokio::test]
async fn callers_share_neither_sessions_nor_forms() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let key = |caller| format!("the-key-that-{caller}-holds");
    let callers = ["ann", "bob"].map(|name| {
        home.write(name, key(name));
        json!({"name": name, "key_file": name})
    });
    let weir = provider.behind_config(&home, json!({"callers": callers})).await;
    let get = |caller, path| weir.call(path).header("weir-key", &key(caller)).send();
    let reads = async |caller, tokens| {
        let call = weir.turn("s").header("weir-key", &key(caller)).answered(usage(tokens));
        provider.reads(call, "t", &prose(200)).await
    };

    let anns = reads("ann", 900).await;
    weir.get("/_weir/sessions/s").await.problem(401);
    assert_eq!(get("bob", "/_weir/sessions").await.json(), json!([]));
    assert_eq!(get("bob", "/_weir/sessions/s/ledger").await.problem(404), "unknown_session");
    assert_ne!(token(&reads("bob", 100).await), token(&anns));
    for (caller, tokens) in [("ann", 900), ("bob", 100)] {
        assert_eq!(get(caller, "/_weir/sessions/s").await.json()["tokens"], tokens);
    }
}

#[tokio::test]
async fn an_idle_session_expires() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind_config(&home, json!({"limits": {"session_ttl": "1ms"}})).await;
    assert_eq!(weir.fill("s", 900).await.header("weir-level"), "critical");
    // A restart takes longer than the session's TTL.
    weir.stop().await;

    let weir = provider.behind(&home).await;
    assert_eq!(weir.get("/_weir/sessions/s").await.problem(404), "unknown_session");
    assert_eq!(weir.metric("weir_sessions", &[]).await, 0);
}

#[tokio::test]
async fn a_new_session_pushes_out_the_idlest() {
    let provider = Provider::start().await;
    let weir = provider.behind_config(&Home::new(), json!({"limits": {"sessions": 2}})).await;
    for id in ["busy", "idle", "busy", "busy", "new"] {
        weir.fill(id, 100).await;
    }

    assert_eq!(weir.get("/_weir/sessions/idle").await.problem(404), "unknown_session");
    assert_eq!(weir.session("busy").await["requests"], 3);
    assert_eq!(weir.session("new").await["requests"], 1);
}
