//! `--capture` keeps a bounded, private sample of results.

use serde_json::{Value, json};

use crate::support::codings::encode;
use crate::support::rpc::{call, response, said, with};
use crate::support::samples::{array, prose};
use crate::support::{
    Home, MESSAGES, Provider, Relay, Script, Upstream, assert_contains, assert_includes, history,
};

const MODES: [&str; 3] = ["off", "observe", "enforce"];

/// The one case must hold all of `prose(200)`, be private, and replay as a cut.
async fn assert_captured(home: &Home, expected: Value) {
    let [(case, body)] = home.cases().try_into().unwrap();
    assert_includes(&case, &expected);
    assert_eq!(body, prose(200).as_bytes());
    assert_eq!(home.permissions("corpus"), 0o700);
    for name in home.list("corpus") {
        assert_eq!(home.permissions(&format!("corpus/{name}")), 0o600);
    }
    let totals = json!({"cases": 1, "cut": 1, "requested_bytes": body.len()});
    assert_includes(&home.enforced().await["tools"][case["tool"].as_str().unwrap()], &totals);
}

#[tokio::test]
async fn the_filter_captures_in_every_mode() {
    for mode in MODES {
        let home = Home::new();
        let cut = format!("cut --policy policy.json --tool notes --capture corpus --mode {mode}");
        assert_eq!(home.pipe(&prose(200), &cut).await.success() == prose(200), mode != "enforce");
        assert_eq!(home.stores("day 150,"), mode == "enforce");
        assert_captured(&home, json!({"tool": "notes", "seam": "cli"})).await;
    }
}

#[tokio::test]
async fn an_http_route_captures_the_decoded_body_and_no_credential() {
    let fields =
        [("content-type", "text/plain"), ("content-encoding", "gzip"), ("set-cookie", "a=hidden")];
    let tool = Upstream::answering((fields, encode("gzip", prose(200)).await)).await;
    for mode in MODES {
        let home = Home::new();
        let weir = home.proxy(&format!("{} --capture corpus --mode {mode}", tool.url)).await;
        let call = weir.call("/hidden?limit=500&key=hidden");
        assert_eq!(call.header("authorization", "Bearer hidden").send().await.status, 200);
        weir.stop().await;
        let case =
            json!({"seam": "http", "content_type": "text/plain", "arguments": {"limit": 500}});
        assert_captured(&home, case).await;
        assert!(!home.cases()[0].0.to_string().contains("hidden"));
    }
}

#[tokio::test]
async fn both_mcp_transports_capture_arguments_and_failure() {
    let asked = call(1, "notes", json!({"topic": "rivers"}));
    let failed = with(said(&prose(200)), "isError", true);
    let case =
        json!({"tool": "notes", "seam": "mcp", "arguments": {"topic": "rivers"}, "error": true});
    for mode in MODES {
        let (home, flags) = (Home::new(), format!("--capture corpus --mode {mode}"));
        let mut relay = Relay::with_flags(&home, &flags).await;
        relay.ask(asked.clone(), failed.clone()).await;
        relay.stop().await;
        assert_captured(&home, case.clone()).await;

        let (home, server) = (Home::new(), Script::listen().await);
        let weir = home.proxy_mcp(&format!("{} {flags}", server.url)).await;
        server.exchange(weir.call("/").post(&asked), response(1, failed.clone())).await;
        weir.stop().await;
        assert_captured(&home, case.clone()).await;
    }
}

#[tokio::test]
async fn a_provider_route_captures_a_resent_result_once() {
    let provider = Provider::start().await;
    for mode in MODES {
        let (home, url) = (Home::new(), &provider.upstream.url);
        let weir =
            home.proxy(&format!("{url} --kind provider --capture corpus --mode {mode}")).await;
        for _ in 0..2 {
            provider.receives(weir.call(MESSAGES).post(history("notes", &[&prose(200)]))).await;
        }
        weir.stop().await;
        assert_captured(&home, json!({"tool": "notes", "seam": "provider"})).await;
    }
}

#[tokio::test]
async fn a_result_in_another_charset_replays_as_the_same_text() {
    let latin: Vec<u8> = prose(200).chars().map(|it| u8::try_from(it).unwrap()).collect();
    let tool =
        Upstream::answering(([("content-type", "text/plain; charset=iso-8859-1")], latin)).await;
    for mode in MODES {
        let home = Home::new();
        let weir = home.proxy(&format!("{} --capture corpus --mode {mode}", tool.url)).await;
        weir.get("/").await;
        weir.stop().await;
        home.enforced().await;
        assert_contains(&home.read("report/report.html"), "café on day 1,");
    }
}

#[tokio::test]
async fn usual_results_do_not_crowd_out_a_large_one_even_across_a_restart() {
    let app = axum::Router::new().fallback(async |uri: http::Uri| match uri.path() {
        "/large" => array(500),
        path => path.to_owned(),
    });
    let (home, tool) = (Home::new(), Upstream::start(app).await);
    for numbers in [0..60, 50..120] {
        let weir = home.proxy(&format!("{} --capture corpus", tool.url)).await;
        for number in numbers {
            assert_eq!(weir.get(&format!("/{number}")).await.status, 200);
        }
        weir.get("/large").await;
        weir.stop().await;
    }
    let bodies: Vec<_> = home.cases().into_iter().map(|(_, body)| body).collect();
    assert_eq!(bodies.len(), 101);
    for kept in [&array(500), "/0", "/99"] {
        assert!(bodies.contains(&kept.into()), "{kept}");
    }
}

#[tokio::test]
async fn a_folder_that_is_full_of_cases_or_of_bytes_takes_no_more() {
    let (many, large) = (Home::new(), Home::new());
    (0..1000).for_each(|n| many.add_case(&n.to_string(), json!({"tool": "t"}), "a"));
    large.add_case("large", json!({"tool": "t"}), "");
    std::fs::File::create(large.path("corpus/large.body")).unwrap().set_len(256 << 20).unwrap();
    for home in [many, large] {
        let before = home.list("corpus");
        assert_eq!(home.pipe("new", "cut --capture corpus").await.success(), "new");
        assert_eq!(home.list("corpus"), before);
    }
}

#[tokio::test]
async fn a_tools_name_cannot_lead_out_of_the_folder() {
    let home = Home::new();
    home.pipe("text", "cut --capture corpus --tool ../../x").await.success();
    assert_eq!(home.cases()[0].0["tool"], "../../x");
    assert_eq!(home.list(""), ["corpus", "policy.json", "state"]);
}

#[tokio::test]
async fn a_bad_folder_stops_start_up_and_a_lost_one_stops_no_call() {
    let (home, tool) = (Home::new(), Upstream::answering("ok").await);
    assert_contains(&home.run("cut --capture policy.json").await.failure(2), "policy.json");

    let mut weir = home.proxy(&format!("{} --capture corpus", tool.url)).await;
    std::fs::remove_dir(home.path("corpus")).unwrap();
    assert_eq!(weir.get("/").await.text(), "ok");
    weir.logged("cannot write to the capture").await;
    assert_eq!(weir.get("/").await.text(), "ok");
}

#[tokio::test]
async fn a_provider_route_labels_a_case_as_later_turns_arrive_and_keeps_what_a_person_wrote() {
    let provider = Provider::start().await;
    let text = |role: &str, text: &str| json!({"role": role, "content": text});
    let call = json!([{"type": "text", "text": "I will look."}, {"type": "tool_use", "id": "a", "name": "notes"}]);
    let result = json!([{"type": "tool_result", "tool_use_id": "a", "content": prose(200) + " k_4711 k_4712 k_4713"}]);
    let turns =
        [json!({"role": "assistant", "content": call}), json!({"role": "user", "content": result})];
    let request = |task: &str, answers: &[&str]| {
        let later = answers.iter().flat_map(|it| [text("assistant", it), text("user", "Go on.")]);
        let messages: Vec<_> =
            [text("user", task)].into_iter().chain(turns.clone()).chain(later).collect();
        json!({"model": "small", "tools": [{"name": "notes"}], "messages": messages})
    };
    for mode in MODES {
        let (home, url) = (Home::new(), &provider.upstream.url);
        let weir =
            home.proxy(&format!("{url} --kind provider --capture corpus --mode {mode}")).await;
        let case_after = async |task, answers| {
            provider.receives(weir.call(MESSAGES).post(request(task, answers))).await;
            let [(case, _)] = home.cases().try_into().unwrap();
            case
        };
        let case = case_after("Find keys.", &[]).await;
        assert_includes(&case, &json!({"task": "Find keys.", "thought": "I will look."}));
        assert_eq!(case.get("expect"), None);
        let case = case_after("Find keys.", &["One is k_4711."]).await;
        assert_eq!(case["expect"], json!(["k_4711"]));

        let file =
            format!("corpus/{}", case["body_file"].as_str().unwrap().replace(".body", ".json"));
        home.write(&file, with(case, "expect", json!(["k_4711", ["day 9,"]])).to_string());
        let case = case_after("Find keys.", &["One is k_4711.", "Also k_4712."]).await;
        assert_eq!(case["expect"], json!(["k_4711", ["day 9,"], "k_4712"]));
        assert_eq!(case_after("Another task.", &["See k_4713."]).await, case);
        assert_eq!(home.permissions(&file), 0o600);
        assert_eq!(home.enforced().await["totals"]["evidence_expected"], 3);
    }
}
