//! `ask` from the command line and over MCP, where the environment names the model.

use serde_json::json;

use super::model::{APIS, Model, extracting, response};
use crate::support::pages::token;
use crate::support::rpc::{call, page, request, said, tool};
use crate::support::samples::prose;
use crate::support::{Home, Relay, Run, assert_contains};

#[tokio::test]
async fn weir_read_asks_under_the_policy_that_cut_the_result() {
    for (api, header, value) in
        [(APIS[0], "authorization", "Bearer dummy"), (APIS[1], "x-api-key", "dummy")]
    {
        let (home, model) = (extracting(json!({}), json!({})), Model::start(api).await);
        let first = home.pipe(&prose(200), "cut --policy policy.json").await.success();
        let ask = |question: &str| {
            let mut command = home.command(&format!("read {} --ask {question}", token(&first)));
            command.env("WEIR_EXTRACTOR_URL", &model.script.url).env("WEIR_EXTRACTOR_API", api);
            command.env("WEIR_EXTRACTOR_KEY", "dummy\n");
            command
        };
        let mut command = ask("Why");
        let (run, ()) = tokio::join!(Run::of(&mut command, ""), async {
            let (request, mut peer) = model.script.receive().await;
            assert_eq!(request.header(header), Some(value));
            peer.send(response("200 OK", &model.reply("Rain [2].").to_string())).await;
        });
        assert_contains(&run.success(), "\n2: The river rose past the café on day 2,");

        let error = Run::of(ask("When").env("WEIR_EXTRACTOR_API", "gemini"), "").await.failure(2);
        assert_contains(&error, "check WEIR_EXTRACTOR_API");
        home.run("mode observe --local --reason testing --policy policy.json").await.success();
        assert_contains(
            &Run::of(&mut ask("When"), "").await.failure(1),
            "only in the mode enforce",
        );
    }
}

#[tokio::test]
async fn read_more_takes_a_question_only_where_one_can_be_answered() {
    let model = Model::start("chat").await;
    let env = [("WEIR_EXTRACTOR_URL", &*model.script.url)];
    let (plain, home) = (Home::new(), extracting(json!({}), json!({})));
    for (home, is_offered) in [(&plain, false), (&home, true)] {
        let mut relay = Relay::with_env(home, &env).await;
        let list =
            relay.ask(request(1, "tools/list", json!({})), json!({"tools": [tool("t")]})).await;
        assert_eq!(list["tools"][1]["inputSchema"]["properties"].get("ask").is_some(), is_offered);

        let first = relay.call("t", said(&prose(200))).await;
        assert_eq!(page(&first).contains("ask=QUESTION"), is_offered);
        if is_offered {
            let arguments = json!({"token": token(page(&first)), "ask": "Why?"});
            relay.client.send(call(7, "read_more", arguments)).await;
            model.answer("Rain [3].").await;
            assert_contains(page(&relay.client.message().await["result"]), "> Rain [3].\n");
        }
    }
}

#[tokio::test]
async fn policy_explain_says_whether_the_model_may_read_a_tools_results() {
    let home = extracting(json!({}), json!({}));
    for (tool, said) in [("public", "the model reader may read"), ("private", "a rule keeps")] {
        assert_contains(
            &home.run(&format!("policy explain policy.json {tool}")).await.success(),
            said,
        );
    }
}
