//! What a model is given, and what becomes of its answer.

use serde_json::{Value, json};

use super::model::{APIS, Model, extracting, prompt};
use crate::support::samples::{array, prose, prose_lines};
use crate::support::{Home, Upstream, assert_contains, assert_includes};

#[tokio::test]
async fn an_answer_is_a_page_with_the_lines_that_it_cites() {
    for (api, path) in APIS.into_iter().zip(["/v1/chat/completions", "/v1/messages"]) {
        let (home, model) = (extracting(json!({}), json!({})), Model::start(api).await);
        let weir = model.beside(&home, prose(200)).await;
        let first = weir
            .call("/")
            .header("weir-about", "the flood")
            .header("weir-session", "s")
            .send()
            .await;
        assert_contains(first.text(), "?ask=QUESTION");

        let ask = weir.call(&first.query("ask=Did+it+crest%3F"));
        let (request, reply) =
            model.script.exchange(ask, model.reply("It crested [7], twice [900].")).await;
        assert_eq!((request.target(), request.header("x-key")), (path, Some("dummy")));
        let request = request.json();
        assert_includes(&request, &json!({"model": "reader", "max_tokens": 500}));
        assert!(request.get("tools").is_none());
        let roles: Vec<_> =
            request["messages"].as_array().unwrap().iter().map(|it| &it["role"]).collect();
        assert_eq!(roles[usize::from(api == "chat")..], ["user", "assistant", "user"]);
        for part in ["Did it crest?", "the flood", &format!("\n[200] {}", prose_lines(200..=200))] {
            assert_contains(prompt(&request), part);
        }

        let lines: Vec<_> = reply.text().lines().collect();
        assert_eq!(
            lines[..4],
            [
                "[weir: A model's answer, which may be wrong. Check it against what it cites.]",
                "> It crested [7], twice.",
                "[weir: The cited lines, copied from the source:]",
                &format!("7: {}", prose_lines(7..=7).trim_end()),
            ]
        );
        assert_contains(
            lines[4],
            "saw all 200 lines, and used 1000 input and 20 output tokens. Citations dropped as unknown: 1.",
        );
        assert_eq!(weir.get(&reply.query("lines=7")).await.status, 200);

        let totals = json!({"input_tokens": 1000, "output_tokens": 20, "cost_usd": 0.2, "extraction": {"calls": 1, "tokens": 1020}});
        assert_includes(&weir.session("s").await, &totals);
        let counted = [
            weir.metric("weir_extractions_total", &[("tool", "tool"), ("outcome", "ok")]).await,
            weir.metric("weir_extraction_tokens_total", &[("model", "reader")]).await,
            weir.metric("weir_extraction_dropped_citations_total", &[]).await,
            weir.metric("weir_extraction_seconds_count", &[]).await,
        ];
        assert_eq!(counted, [1, 1020, 1, 1]);
        let cost: f64 = weir.metric_as("weir_cost_usd_total", &[("source", "extraction")]).await;
        assert!((cost - 0.2).abs() < 1e-9, "{cost}");

        let log = weir.stop_for_log().await;
        let stats: Value = home.run("stats --json --session s").await.success().parse().unwrap();
        assert_includes(
            &stats["extraction"],
            &json!({"calls": 1, "tokens": 1020, "cost_usd": 0.2}),
        );
        let bytes = |kind: &str| stats[format!("{kind}_bytes")].as_i64().unwrap();
        assert_eq!(
            bytes("net_saved"),
            bytes("requested") - bytes("delivered") - bytes("continuation") - 4 * 1020
        );
        let [receipt] = home.receipts("extraction").try_into().unwrap();
        assert_includes(
            &receipt,
            &json!({
                "outcome": "ok", "tool": "tool", "session": "s", "model": "reader", "saw": "all", "cost_usd": 0.2,
                "tokens": {"input": 1000, "output": 20}, "citations": 1, "dropped_citations": 1, "unprompted": false,
            }),
        );
        assert_includes(
            &home.receipts("continuation")[0],
            &json!({"query": ["ask"], "charged": true}),
        );
        let written = log + &home.read("state/receipts.jsonl");
        assert!(!written.contains("crest") && !written.contains("flood"), "{written}");
    }
}

#[tokio::test]
async fn of_a_large_result_the_model_sees_the_parts_that_match_and_the_page_says_so() {
    let (home, model) =
        (extracting(json!({"max_input_tokens": 2000}), json!({})), Model::start("chat").await);
    let weir = model.beside(&home, prose(9000) + "The ferry sank.\n" + &prose(9000)).await;
    let ask = weir.call(&weir.get("/").await.query("ask=What+became+of+the+ferry"));
    let (request, reply) = model.says(ask, "It sank [9001].").await;
    assert!(request.to_string().len() < 2000 * 4);
    assert_contains(reply.text(), "\n9001: The ferry sank.\n");
    assert_contains(reply.text(), "The model saw part of the result");
}

#[tokio::test]
async fn a_table_of_numbers_is_counted_at_a_token_for_each_byte() {
    let (home, model) =
        (extracting(json!({"max_input_tokens": 5000}), json!({})), Model::start("chat").await);
    let weir = model.beside(&home, "0.8444,0.7580,0.4206\n".repeat(9000)).await;
    let (request, _) = model.says(weir.call(&weir.get("/").await.query("ask=Why")), "So.").await;
    assert!((4000..5000).contains(&prompt(&request).len()), "{}", prompt(&request).len());
}

#[tokio::test]
async fn a_credential_in_the_call_does_not_reach_the_model() {
    let (home, model) = (extracting(json!({}), json!({})), Model::start("chat").await);
    let weir = model.beside(&home, prose(200)).await;
    let first = weir.get("/?api_key=hunter2&topic=flood").await;
    let (request, _) = model.says(weir.call(&first.query("ask=Why")), "Rain [1].").await;
    assert_contains(prompt(&request), "?api_key=…&topic=flood");
}

#[tokio::test]
async fn items_are_cited_by_their_index() {
    let (home, model) = (extracting(json!({}), json!({})), Model::start("chat").await);
    let weir = model.beside(&home, array(400)).await;
    let (_, reply) =
        model.says(weir.call(&weir.get("/").await.query("ask=Which")), "These [0, 399].").await;
    assert_contains(reply.text(), "\n0: {\"id\":0,\"title\":\"Row 0\"}\n399: {\"id\":399,");
    assert_contains(reply.text(), "saw all 400 items");
}

#[tokio::test]
async fn a_question_goes_to_the_model_once_whichever_replica_is_asked_and_calls_run_out() {
    let (home, model) = (extracting(json!({"calls": 2}), json!({})), Model::start("chat").await);
    let weir = model.beside(&home, prose(200)).await;
    let other = home.serve("--config weir.json").await;
    let first = weir.get("/").await;
    let question = first.query("ask=Why");
    let (one, two, _) =
        tokio::join!(weir.get(&question), other.get(&question), model.answer("Rain [1]."));
    assert_eq!((one.status, one.text()), (200, two.text()));

    let next = weir.get(first.header("weir-next")).await;
    assert_eq!(other.get(&next.query("ask=+Why")).await.text(), one.text());
    assert_contains(
        model.says(weir.call(&first.query("ask=When")), "No idea.").await.1.text(),
        "It is unsupported",
    );
    assert_eq!(other.get(&first.query("ask=Where")).await.problem(403), "budget_spent");
    assert_eq!(weir.get(&question).await.text(), one.text());
    assert_eq!(weir.get(&first.query("search=river")).await.status, 200);
}

#[tokio::test]
async fn a_spent_allowance_calls_no_model() {
    let policy = json!({"default": {"continuation": {"pages": 1}}});
    let (home, model) = (extracting(json!({}), policy), Model::start("chat").await);
    let weir = model.beside(&home, prose(200)).await;
    let first = weir.get("/").await;
    model.says(weir.call(&first.query("ask=Why")), "Rain [1].").await;
    assert_eq!(weir.get(&first.query("ask=When")).await.problem(403), "budget_spent");
    weir.stop().await;
    assert_eq!(home.receipts("extraction").len(), 1);
}

#[tokio::test]
async fn ask_is_not_offered_without_leave_a_model_and_enforce() {
    let (model, plain, home) =
        (Model::start("chat").await, Home::new(), extracting(json!({}), json!({})));
    let (unasking, weir) =
        (model.beside(&plain, prose(200)).await, model.beside(&home, prose(200)).await);
    let tool = Upstream::answering(prose(200)).await;
    let modelless = home.proxy(&tool.url).await;
    for (weir, path, cause) in [
        (&unasking, "/", "the policy does not allow it"),
        (&weir, "/private", "the policy does not allow it"),
        (&modelless, "/", "no extractor is set up"),
    ] {
        let first = weir.get(path).await;
        assert!(!first.text().contains("ask"), "{}", first.text());
        let reply = weir.get(&first.query("ask=Why")).await;
        assert_eq!(reply.problem(400), "bad_query");
        assert_contains(reply.text(), cause);
    }

    let first = weir.get("/").await;
    for query in ["ask=+", "ask=Why&search=x", "ask=Why&select=/a"] {
        assert_eq!(weir.get(&first.query(query)).await.problem(400), "bad_query");
    }
    weir.set_mode("observe").await;
    assert_contains(weir.get(&first.query("ask=Why")).await.text(), "only in the mode enforce");
    weir.stop().await;
    assert!(home.receipts("extraction").is_empty());
}
