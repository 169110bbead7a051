//! How a notice tells the model to continue, and pages that come back as tool results.

use serde_json::{Value, json};

use crate::support::pages::{content, notice, token};
use crate::support::samples::prose;
use crate::support::{CAP, Dialect, Home, MESSAGES, Provider, assert_contains, history, result_in};

#[tokio::test]
async fn a_reading_tool_is_named_as_the_agent_knows_it() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let tool = json!({"name": "mcp__weir__read_more"});
    let tools = [
        json!({"function": tool}),
        tool.clone(),
        tool.clone(),
        json!({"functionDeclarations": [tool]}),
    ];

    for (lines, (dialect, tool)) in (200..).zip(Dialect::ALL.into_iter().zip(tools)) {
        let request = dialect.history("t", &[&prose(lines)]).replacen(
            r#"{"name":"t"}"#,
            &tool.to_string(),
            1,
        );
        let sent = provider.receives(weir.call(dialect.path()).post(request)).await;
        assert_contains(&sent, "call mcp__weir__read_more with token=w1_");
    }
}

#[tokio::test]
async fn otherwise_the_route_says_how_to_go_on() {
    let (provider, public) = (Provider::start().await, "http://127.0.0.1:8410");
    for (way, url, expected) in [
        ("cli", None, "weir read TOKEN"),
        ("cli", Some(public), "weir read TOKEN --url http://127.0.0.1:8410"),
        ("url", Some(public), "GET http://127.0.0.1:8410/_weir/continue/TOKEN"),
        ("none", None, "ask the tool for less"),
    ] {
        let route = json!({"name": "m", "kind": "provider", "upstream": provider.upstream.url, "continue_with": way});
        let config = json!({"routes": [route], "public_url": url});
        let weir = provider.behind_config(&Home::new(), config).await;
        let page = provider.reads(weir.call(MESSAGES), "t", &prose(200)).await;

        let said = notice(&page).replace(token(&page), "TOKEN");
        assert_contains(&said, expected);
        assert!(!said.contains("read_more"), "{said}");
        assert_eq!(
            (said.contains("weir read"), said.contains(public)),
            (way == "cli", url.is_some())
        );
    }
}

#[tokio::test]
async fn a_page_sent_back_is_not_cut_again_unless_it_is_far_over_its_cap() {
    let (home, provider, text) = (Home::new(), Provider::start().await, prose(400));
    let weir = provider.behind(&home).await;
    let reads =
        async |text: &str| provider.reads(weir.call(MESSAGES), "mcp__weir__read_more", text).await;
    let first = reads(&text).await;
    let second = home.run(&format!("read {}", token(&first))).await.success();
    assert!(text.starts_with(&[content(&first), content(second.trim_end())].concat()));

    let wrapped = format!("{}Output:\n{second}", prose(12));
    assert!(wrapped.len() > CAP);
    assert_eq!(reads(&wrapped).await, wrapped);

    let foreign =
        wrapped.replace(token(&second), &format!("w1_{}", "A".repeat(token(&second).len() - 3)));
    for too_much in [prose(40) + &second, foreign] {
        assert!(reads(&too_much).await.len() <= CAP);
    }
}

#[tokio::test]
async fn every_page_names_the_models_own_tool_however_that_tool_reads() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind(&home).await;
    let request =
        history("t", &[&prose(400)]).replacen(r#"{"name":"t"}"#, r#"{"name":"my_read_more"}"#, 1);
    let first = result_in(&provider.receives(weir.call(MESSAGES).post(request)).await, 0);

    let second = weir.get(&format!("/_weir/continue/{}", token(&first))).await;
    let third = home.run(&format!("read {}", token(second.text()))).await.success();
    for page in [&first, second.text(), third.trim_end()] {
        assert_contains(notice(page), "call my_read_more with token=w1_");
    }
}

#[tokio::test]
async fn every_page_has_the_host_that_the_first_had() {
    let provider = Provider::start().await;
    let route = json!({"name": "m", "kind": "provider", "upstream": provider.upstream.url, "continue_with": "url"});
    let weir = provider.behind_config(&Home::new(), json!({"routes": [route]})).await;
    let first = provider.reads(weir.call(MESSAGES), "t", &prose(400)).await;

    let second = weir.get(&format!("/_weir/continue/{}", token(&first))).await;
    for page in [&first, second.text()] {
        assert_contains(
            notice(page),
            &format!("GET http://{}/_weir/continue/", weir.client.address),
        );
    }
}

/// A request that offers `tools`, and has a long result of the tool `called`.
fn offering(tools: &Value, called: &str, lines: usize) -> String {
    history(called, &[&prose(lines)]).replacen(r#"[{"name":"t"}]"#, &tools.to_string(), 1)
}

#[tokio::test]
async fn by_default_only_a_model_with_a_shell_is_told_to_run_a_command() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let cases = [
        (json!([{"name": "orders"}, {"name": "Bash"}]), "orders", true),
        (json!([{"name": "orders"}]), "orders", false),
        (json!([{"name": "orders"}]), "Bash", false),
        (json!([]), "Bash", true),
        (json!([]), "orders", false),
    ];
    for (lines, (tools, called, has_shell)) in (200..).zip(cases) {
        let call = weir.call(MESSAGES).post(offering(&tools, called, lines));
        let page = result_in(&provider.receives(call).await, 0);
        let says =
            ["weir read", "do not rerun", "ask the tool for less"].map(|it| page.contains(it));
        assert_eq!(says, [has_shell, has_shell, !has_shell], "{tools} {called}");
    }
    assert_eq!(weir.metric("weir_out_of_reach_total", &[]).await, 3);
    assert_eq!(weir.stop_for_log().await.matches("cannot read on").count(), 1);
}

#[tokio::test]
async fn a_dead_end_is_counted_in_observe_and_a_chosen_one_gets_no_warning() {
    let provider = Provider::start().await;
    for (mode, way, warnings) in [("observe", "auto", 1), ("enforce", "none", 0)] {
        let route = json!({"name": "m", "kind": "provider", "upstream": provider.upstream.url, "continue_with": way});
        let home = Home::with_policy(json!({"mode": mode}));
        let weir = provider.behind_config(&home, json!({"routes": [route]})).await;
        for lines in [2, 200, 200] {
            provider.reads(weir.call(MESSAGES), "t", &prose(lines)).await;
        }
        assert_eq!(weir.metric("weir_out_of_reach_total", &[("tool", "t")]).await, 1);
        assert_eq!(weir.stop_for_log().await.matches("cannot read on").count(), warnings);
    }
}

#[tokio::test]
async fn a_first_form_outlasts_a_change_of_tools() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let mut pages = Vec::new();
    for tools in [json!([{"name": "t"}]), json!([{"name": "bash"}, {"name": "read_more"}])] {
        let call = weir.call(MESSAGES).post(offering(&tools, "t", 200));
        pages.push(result_in(&provider.receives(call).await, 0));
    }
    assert_eq!(pages[0], pages[1]);
}
