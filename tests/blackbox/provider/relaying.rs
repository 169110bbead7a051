//! Encodings, sizes, errors and credentials on the way to a provider and back.

use serde_json::json;

use crate::support::codings::encode;
use crate::support::samples::prose;
use crate::support::{CAP, Dialect, Home, MESSAGES, Provider, Script, Weir, history, result_in};

#[tokio::test]
async fn a_compressed_request_is_budgeted_like_a_plain_one() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let last_head = || provider.upstream.seen().pop().unwrap().headers;

    for (lines, coding) in (200..).zip(["zstd", "gzip"]) {
        let call = || weir.call(MESSAGES).method("POST").header("content-encoding", coding);
        let large = history("t", &[&prose(lines)]);
        let sent = provider.receives(call().body(encode(coding, &large).await)).await;
        assert!(result_in(&sent, 0).len() <= CAP);
        assert_eq!(last_head().get("content-encoding"), None);
        assert_eq!(last_head()["content-length"], sent.len().to_string());
        assert_eq!(provider.receives(weir.call(MESSAGES).post(large)).await, sent);

        let small = encode(coding, history("t", &["small"])).await;
        call().body(small.clone()).send().await;
        assert_eq!(provider.bodies().pop().unwrap(), small);
        assert_eq!(last_head()["content-encoding"], coding);
    }
}

#[tokio::test]
async fn requests_of_many_megabytes_are_accepted() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;

    assert!(provider.reads(weir.call(MESSAGES), "t", &prose(55_000)).await.len() <= CAP);
    let request = format!(r#"{{"system":"{}","messages":[]}}"#, "a".repeat(30 << 20));
    assert!(provider.receives(weir.call(MESSAGES).post(&request)).await == request, "it changed");
}

#[tokio::test]
async fn other_paths_pass_uninspected() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let (request, answer) = (history("t", &[&prose(200)]), json!({"data": "a".repeat(2 * CAP)}));

    assert_eq!(provider.receives(weir.call("/v1/embeddings").post(&request)).await, request);
    assert_eq!(weir.call("/v1/models").answered(&answer).send().await.json(), answer);
    assert_eq!(weir.call(MESSAGES).answered(&answer).post("{}").send().await.json(), answer);
    assert_eq!(weir.metric("weir_uninspected_total", &[]).await, 2);
}

async fn scripted(home: &Home) -> (Script, Weir) {
    let provider = Script::listen().await;
    let weir = home.proxy(&format!("{} --kind provider", provider.url)).await;
    (provider, weir)
}

#[tokio::test]
async fn a_providers_errors_pass_unchanged_and_unmetered() {
    let home = Home::new();
    let (provider, weir) = scripted(&home).await;
    let error = format!(r#"{{ "error": {{"message": "{}"}} }}"#, "too long ".repeat(1000));

    for status in [400, 429, 529] {
        let head = format!("{status} No\r\ncontent-type: application/json\r\nretry-after: 7");
        let call = weir.call(Dialect::Chat.path()).post(json!({"stream": true}));
        let (_, reply) = provider.exchange_as(call, &head, &error).await;
        assert_eq!(
            (reply.status, reply.text(), reply.header("retry-after")),
            (status, &*error, "7")
        );
        assert_eq!(reply.find_header("weir-refusal"), None);
    }
    weir.stop().await;
    assert_eq!(home.receipts("usage").len(), 0);
}

#[tokio::test]
async fn keys_reach_the_provider_and_nothing_else() {
    const KEY: &str = "sk-dummy-not-a-real-key";
    let (home, provider) = (Home::new(), Script::listen().await);
    let mut command = home.serve_command(&format!(
        "--policy policy.json --upstream {} --kind provider",
        provider.url
    ));
    let weir = Weir::start(&home, command.env("RUST_LOG", "trace").env("WEIR_LOG", "trace")).await;
    let fields = [
        ("authorization", KEY),
        ("x-api-key", KEY),
        ("x-goog-api-key", KEY),
        ("weir-session", "s"),
    ];
    let call = |path: &str| weir.call(&format!("{path}?key={KEY}")).headers(&fields);
    let (path, request) = (Dialect::Gemini.path(), Dialect::Gemini.history("t", &[&prose(200)]));

    let (seen, _) = provider.exchange(call(path).post(&request), "{}").await;
    assert_eq!(
        (seen.target(), seen.header("x-api-key")),
        (&*format!("{path}?key={KEY}"), Some(KEY))
    );
    let mut said = Vec::new();
    for path in [path, "/v1/files"] {
        let (reply, ()) = tokio::join!(call(path).post(&request).send(), async {
            drop(provider.receive().await);
        });
        assert_eq!(reply.status, 502);
        said.push(format!("{reply:?}"));
    }
    said.push(format!("{:?}", call(path).post("{").send().await));
    said.push(weir.ops.call("/metrics").send().await.text().to_owned());
    said.push(weir.stop_for_log().await);

    assert!(said.iter().all(|text| !text.contains(KEY)), "{said:#?}");
    assert_eq!(home.receipts("result").len(), 1);
    assert!(!home.stores(KEY));
}
