//! Results as tools really send them: the bytes decide, and the media type is only a hint.

use axum::body::Body;
use http::{Response, StatusCode};
use serde_json::json;

use crate::support::pages::{content, items};
use crate::support::samples::{array, prose, rows};
use crate::support::{Home, ITEMS, Reply, Upstream, assert_contains};

async fn through_weir(status: StatusCode, label: Option<&'static str>, bytes: Vec<u8>) -> Reply {
    let answer = async move || {
        let mut response = Response::builder().status(status);
        if let Some(label) = label {
            response = response.header("content-type", label);
        }
        response.body(Body::from(bytes)).unwrap()
    };
    let tool = Upstream::start(axum::Router::new().fallback(answer)).await;
    Home::new().proxy(&tool.url).await.get("/").await
}

/// `text` in each encoding that tools use. `text` must hold nothing outside Latin-1.
fn spellings(text: &str) -> [Vec<u8>; 6] {
    let with_bom = format!("\u{feff}{text}");
    [
        text.into(),
        text.replace('\n', "\r\n").into(),
        with_bom.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.chars().map(|character| u8::try_from(character).unwrap()).collect(),
        with_bom.into(),
    ]
}

const LABELS: [Option<&str>; 6] = [
    None,
    Some("application/octet-stream"),
    Some("text/plain"),
    Some("application/json"),
    Some("image/png"),
    Some("text/html; charset=utf-8"),
];

fn failed_build() -> String {
    let noise = |from| (from..from + 400).map(|unit| format!("   Compiling unit-{unit} v1.0.0\n"));
    noise(0).chain(["error: could not compile `café`\n".to_owned()]).chain(noise(400)).collect()
}

#[tokio::test]
async fn json_is_cut_as_json_however_it_comes() {
    for (bytes, label) in spellings(&array(500)).into_iter().zip(LABELS) {
        let page = through_weir(StatusCode::OK, label, bytes).await;
        assert_eq!(items(&page.json()), rows(ITEMS), "{label:?}");
        assert_eq!(page.header("content-type"), "application/json");
    }
}

#[tokio::test]
async fn a_log_shows_its_error_however_it_comes() {
    let stray = [b"\xff \xc3\xa9\xc3\xa9\n", failed_build().as_bytes()].concat();
    let bodies = spellings(&failed_build()).into_iter().chain([stray]);
    for (bytes, label) in bodies.zip(LABELS.into_iter().cycle()) {
        let page = through_weir(StatusCode::OK, label, bytes).await;
        page.assert_page();
        assert_contains(page.text(), "error: could not compile `café`");
    }
}

#[tokio::test]
async fn a_log_inside_json_shows_its_error_and_keeps_the_small_fields() {
    let result = format!(r#"{{"exit_code":1,"stdout":{},"seconds":12}}"#, json!(failed_build()));
    let page = through_weir(StatusCode::OK, None, result.into()).await.json();
    assert_contains(page["stdout"].as_str().unwrap(), "error: could not compile `café`");
    assert_eq!((&page["exit_code"], &page["seconds"]), (&json!(1), &json!(12)));
}

#[tokio::test]
async fn only_a_failed_call_shows_the_end_of_prose() {
    let text = prose(500);
    let fine = through_weir(StatusCode::OK, None, text.clone().into()).await;
    assert!(text.starts_with(content(fine.text())));
    let failed = through_weir(StatusCode::BAD_GATEWAY, None, text.into()).await;
    assert_contains(failed.text(), "on day 500,");
}
