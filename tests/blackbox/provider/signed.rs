//! Requests that are signed with AWS's Signature Version 4.

use http::StatusCode;
use serde_json::json;

use super::bedrock::{CONVERSE, converse};
use crate::support::samples::prose;
use crate::support::{CAP, Call, Home, MESSAGES, Provider, Upstream, history, result_in};

fn signed(call: Call) -> Call {
    let signature =
        "AWS4-HMAC-SHA256 Credential=k, SignedHeaders=accept-encoding;host, Signature=0";
    call.header("authorization", signature).header("accept-encoding", "gzip")
}

#[tokio::test]
async fn enforce_refuses_a_signed_turn_on_bedrock_and_names_the_ways_round() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;

    let presigned = weir.call("/model/m/invoke?X-Amz-Date=1&X-Amz-Signature=0");
    for call in [signed(weir.call(CONVERSE)), presigned] {
        let reply = call.post(converse("short")).send().await;
        assert_eq!((reply.status, reply.header("weir-refusal")), (400, "signed_request"));
        assert_eq!(reply.json()["__type"], "ValidationException");
        let message = reply.json()["message"].to_string();
        assert!(message.contains("API key") && message.contains("gateway"));
        assert!(!message.contains(char::is_numeric));
    }
    assert_eq!(provider.bodies().len(), 0);

    // Weir would change nothing in these.
    for path in ["/model/titan/invoke", "/guardrail/g/version/1/apply"] {
        assert_eq!(provider.receives(signed(weir.call(path)).post("{}")).await, "{}");
    }
}

#[tokio::test]
async fn off_and_observe_pass_all_that_a_signature_covers() {
    for mode in ["off", "observe"] {
        let provider = Provider::start().await;
        let weir = provider.behind(&Home::with_policy(json!({"mode": mode}))).await;
        let (path, body) = ("/model/arn%3Aa%2Fb/converse", converse(&prose(2000)).to_string());
        assert_eq!(provider.receives(signed(weir.call(path)).post(&body)).await, body);
        let seen = provider.upstream.only_request();
        assert_eq!(seen.target, path);
        assert_eq!(seen.headers["accept-encoding"], "gzip");
    }
}

#[tokio::test]
async fn a_routes_own_key_replaces_the_signature() {
    let provider = Provider::start().await;
    let route = json!({
        "name": "model", "kind": "provider", "upstream": provider.upstream.url,
        "headers": {"authorization": "Bearer key"},
    });
    let weir = provider.behind_config(&Home::new(), json!({"routes": [route]})).await;
    let sent = provider.receives(signed(weir.call(CONVERSE)).post(converse(&prose(2000)))).await;
    assert!(sent.len() < 2 * CAP);
    assert_eq!(provider.upstream.only_request().headers["authorization"], "Bearer key");
}

#[tokio::test]
async fn another_api_is_refused_only_if_the_upstream_rejects_the_signature() {
    let request = history("t", &[&prose(2000)]);
    let gateway = Provider::start().await;
    let weir = gateway.behind(&Home::new()).await;
    let sent = gateway.receives(signed(weir.call(MESSAGES)).post(request)).await;
    assert!(result_in(&sent, 0).len() <= CAP);

    for (mode, cause, status, refusal) in [
        ("enforce", "InvalidSignatureException", 400, Some("signed_request")),
        ("enforce", "AccessDeniedException", 403, None),
        ("observe", "InvalidSignatureException", 403, None),
    ] {
        let aws = Upstream::answering((StatusCode::FORBIDDEN, [("x-amzn-errortype", cause)])).await;
        let home = Home::with_policy(json!({"mode": mode}));
        let weir = home.proxy(&format!("{} --kind provider", aws.url)).await;
        let reply = signed(weir.call(MESSAGES)).post(history("t", &[])).send().await;
        assert_eq!((reply.status, reply.find_header("weir-refusal")), (status, refusal));
        assert_eq!(weir.call(MESSAGES).post(history("t", &[])).send().await.status, 403);
    }
}
