//! The definitions that a client's tool search loads.

use serde_json::{Value, json};

use crate::support::pages::token;
use crate::support::samples::prose;
use crate::support::{CAP, Dialect, Home, Provider, assert_contains, assert_includes};

fn tool(number: usize, lines: usize) -> Value {
    json!({"type": "function", "name": format!("f{number}"), "description": prose(lines), "parameters": {}})
}

fn search(execution: &str, tools: &Value) -> Value {
    json!({"input": [{"type": "tool_search_output", "call_id": "a", "execution": execution, "tools": tools}]})
}

#[tokio::test]
async fn whole_definitions_are_loaded_up_to_the_cap_and_the_rest_are_stored() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let members: Vec<_> = (2..50).map(|number| tool(number, 15)).collect();
    let group =
        |tools| json!({"type": "namespace", "name": "crm", "description": "d", "tools": tools});
    let found = json!([tool(0, 200), tool(1, 15), group(&members[..])]);
    let turn = || weir.call(Dialect::Responses.path()).post(search("client", &found));
    let sent = provider.receives(turn()).await;
    assert_eq!(provider.receives(turn()).await, sent);

    let loaded = &sent.parse::<Value>().unwrap()["input"][0]["tools"];
    let [first, second, notice] = &loaded.as_array().unwrap()[..] else { panic!("{loaded}") };
    assert_eq!([first, second], [&tool(1, 15), &group(&members[..2])]);
    assert_contains(notice["description"].as_str().unwrap(), "found 50 tools, and 3 fit");
    let stored = weir.get(&format!("/_weir/continue/{}?search=f49", token(&sent))).await;
    assert_contains(stored.text(), "/2/tools/47");

    let size = loaded.to_string().len();
    assert!(size <= CAP);
    let expected = json!({"tool": "tool_search", "decision": "cut", "delivered": {"bytes": size}});
    assert_includes(&weir.stop().await[0], &expected);
}

#[tokio::test]
async fn a_small_search_is_counted_and_the_providers_own_is_left_alone() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let small = json!([tool(0, 5)]);
    for request in [search("client", &small), search("server", &json!([tool(0, 200)]))] {
        let sent = provider.receives(weir.call(Dialect::Responses.path()).post(&request)).await;
        assert_eq!(sent, request.to_string());
    }
    let counted = weir.metric("weir_requested_bytes_total", &[("tool", "tool_search")]).await;
    assert_eq!(counted, small.to_string().len() as u64);
}

#[tokio::test]
async fn a_search_and_an_ordinary_result_with_the_same_text_have_forms_of_their_own() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let found = tool(0, 200);
    let ordinary = json!({"type": "function_call_output", "call_id": "a", "output": found});
    for (request, is_search) in
        [(json!({"input": [ordinary]}), false), (search("client", &found), true)]
    {
        let sent = provider.receives(weir.call(Dialect::Responses.path()).post(request)).await;
        assert_eq!(sent.contains("weir_notice_"), is_search, "{sent}");
    }
}
