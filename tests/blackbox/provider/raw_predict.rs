//! Vertex AI's `:rawPredict`, where the path may not tell the dialect.

use serde_json::{Value, json};

use crate::support::samples::prose;
use crate::support::{CAP, Dialect, Home, Provider, usage};

const MISTRAL: &str = "/v1/projects/p/locations/l/publishers/mistralai/models/small";
const CUSTOM: &str = "/v1/projects/p/locations/l/endpoints/7";

#[tokio::test]
async fn a_body_is_budgeted_and_metered_in_its_own_dialect() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let chat = json!({"usage": {"prompt_tokens": 300, "completion_tokens": 50}});

    for (session, model, dialect, answer) in [
        ("a", MISTRAL, Dialect::Chat, &chat),
        ("b", CUSTOM, Dialect::Chat, &chat),
        ("c", CUSTOM, Dialect::Messages, &usage(350)),
    ] {
        let call = weir.call(&format!("{model}:rawPredict")).header("weir-session", session);
        let call = call.answered(answer).post(dialect.history("t", &[&prose(200)]));
        assert!(provider.receives(call).await.len() < CAP + 1024, "{session}");
        assert_eq!(weir.session(session).await["tokens"], 350, "{session}");
    }
    assert_eq!(weir.metric("weir_uninspected_total", &[]).await, 0);

    let other = r#"{"inputs":"hi","stream":true}"#;
    let call = weir.call(&format!("{CUSTOM}:rawPredict")).post(other);
    assert_eq!(provider.receives(call).await, other);
    assert_eq!(weir.metric("weir_uninspected_total", &[]).await, 1);
}

#[tokio::test]
async fn mistral_is_sent_only_the_members_that_it_knows() {
    let home = Home::with_policy(json!({"delegation": {"subagent_max_tokens": 20}}));
    let provider = Provider::start().await;
    let weir = provider.behind(&home).await;
    let arrives = async |model: &str| -> Value {
        let call = weir.call(&format!("{model}:streamRawPredict")).header("weir-agent", model);
        provider.receives(call.post(r#"{"messages":[],"stream":true}"#)).await.parse().unwrap()
    };

    assert_eq!(arrives(MISTRAL).await, json!({"messages": [], "stream": true, "max_tokens": 20}));
    assert_eq!(arrives(CUSTOM).await["stream_options"], json!({"include_usage": true}));
}
