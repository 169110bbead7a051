//! Results that a script at the provider's reads, and no model.

use serde_json::{Value, json};

use crate::support::samples::{array, prose};
use crate::support::{CAP, Dialect, Home, MESSAGES, Provider, assert_includes};

fn messages(caller: &str, text: &str) -> Value {
    let caller = json!({"type": caller, "tool_id": "srvtoolu_1"});
    let call = json!({"type": "tool_use", "id": "a", "name": "t", "caller": caller});
    let result = json!({"type": "tool_result", "tool_use_id": "a", "content": text});
    json!({"messages": [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]})
}

fn program() -> Value {
    json!({"type": "program", "caller_id": "p"})
}

#[tokio::test]
async fn a_script_gets_every_row_and_a_model_gets_a_page_of_the_same_result() {
    let (provider, rows) = (Provider::start().await, array(1000));
    let weir = provider.behind(&Home::new()).await;
    let direct = provider.receives(weir.call(MESSAGES).post(messages("direct", &rows))).await;
    assert!(direct.len() < 2 * CAP);

    let function =
        json!({"type": "function_call", "call_id": "b", "name": "t", "caller": program()});
    let output = json!({"type": "function_call_output", "call_id": "b", "output": rows});
    let shell = json!({"type": "shell_call", "call_id": "c", "caller": program()});
    let printed =
        json!({"type": "shell_call_output", "call_id": "c", "output": [{"stdout": rows}]});
    let alone = json!({"type": "custom_tool_call_output", "call_id": "d", "output": rows, "caller": program()});
    let requests = [
        (Dialect::Messages, messages("code_execution_20260120", &rows)),
        (Dialect::Messages, messages("code_execution_20250825", &prose(400))),
        (Dialect::Responses, json!({"input": [function, output]})),
        (Dialect::Responses, json!({"input": [shell, printed]})),
        (Dialect::Responses, json!({"input": [alone]})),
    ];
    for (dialect, request) in requests.iter().chain(&requests) {
        let sent = provider.receives(weir.call(dialect.path()).post(request)).await;
        assert!(sent.parse::<Value>().unwrap() == *request, "{sent:.300}");
    }

    let receipts = weir.stop().await;
    let results: Vec<_> = receipts.iter().filter(|it| it["event"] == "result").collect();
    assert_eq!(results.len(), 1 + requests.len());
    for receipt in &results[1..] {
        assert_includes(receipt, &json!({"decision": "pass", "reason": "for_script"}));
    }
    assert_eq!(results[1]["delivered"]["bytes"], rows.len());
}

#[tokio::test]
async fn a_scripts_call_is_remembered_when_the_provider_keeps_the_history() {
    let (provider, rows) = (Provider::start().await, array(1000));
    let weir = provider.behind(&Home::new()).await;
    let responses = || weir.call(Dialect::Responses.path());
    let calls = json!({"output": [
        {"type": "function_call", "call_id": "scripted", "name": "t", "caller": program()},
        {"type": "function_call", "call_id": "direct", "name": "t"},
    ]});
    provider.receives(responses().answered(calls).post(json!({"input": "Go."}))).await;

    let outputs = ["scripted", "direct"].map(
        |id| json!({"type": "function_call_output", "call_id": id, "name": "t", "output": rows}),
    );
    let request = json!({"previous_response_id": "r", "input": outputs});
    let sent: Value = provider.receives(responses().post(request)).await.parse().unwrap();
    assert_eq!(sent["input"][0]["output"], rows);
    assert!(sent["input"][1]["output"].as_str().unwrap().len() <= CAP);
}

#[tokio::test]
async fn a_scripts_result_takes_nothing_from_its_turn() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::with_policy(json!({"turn": {"bytes": CAP}}))).await;
    let request = json!({"input": [
        {"type": "function_call_output", "call_id": "a", "output": prose(400), "caller": program()},
        {"type": "function_call_output", "call_id": "b", "output": prose(66)},
    ]});
    let sent = provider.receives(weir.call(Dialect::Responses.path()).post(&request)).await;
    assert_eq!(sent, request.to_string());
}
