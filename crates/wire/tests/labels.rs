//! The labels that a conversation gives its tool results.

use serde_json::{Value, json};
use weir_json::Document;
use weir_wire::provider::{Endpoint, MAX_LABELS, Request};

/// A turn that says `text` and runs `command`, and then the command's `output`.
fn step(text: &str, command: &str, output: &str) -> [Value; 2] {
    let function = json!({"name": "sh", "arguments": json!({"command": command}).to_string()});
    [
        json!({"role": "assistant", "content": text, "tool_calls": [{"id": "c", "function": function}]}),
        json!({"role": "tool", "tool_call_id": "c", "content": output}),
    ]
}

fn labels(steps: &[[Value; 2]]) -> Vec<Vec<String>> {
    let task = json!({"role": "user", "content": "Mend from_task."});
    let messages: Vec<_> = [&task].into_iter().chain(steps.iter().flatten()).collect();
    let body = json!({"messages": messages, "tools": [{"name": "from_tools"}]}).to_string();
    let endpoint = Endpoint::of("POST", "", "/chat/completions").expect("a dialect claims it");
    let document = Document::parse(body.as_bytes()).expect("the body is JSON");
    let request = Request::new(endpoint.dialect, document.root()).expect("the body is an object");
    let results = request.results();
    request.labels(&request.transcript(&results).turns(), &results)
}

#[test]
fn lines_and_rare_words_are_taken_from_what_the_model_says_and_calls() {
    let output =
        "  7\tlet name = \"a b\";\nsee src/lib.rs:40, getUser and 36145. Nothing 原因はerr_42です";
    let said = "Nothing but getUser, #36145 and never_seen. エラーerr_42";
    let found =
        labels(&[step("", "ls", output), step(said, "let name = \"a b\";\nvi src/lib.rs", "")]);
    assert_eq!(found[0], ["getUser", "36145", "err_42", "let name = \"a b\";", "src/lib.rs"]);
    assert!(found[1].is_empty());
}

#[test]
fn what_the_model_could_have_had_from_elsewhere_is_no_label() {
    let all = "from_task from_tools from_call from_earlier from_later only_here";
    let found = labels(&[
        step("", "ls", "from_earlier"),
        step("", "grep from_call", &all.replace(' ', ", ")),
        step("", "ls", "from_later"),
        step(all, "ls", "only_here"),
    ]);
    assert_eq!(found, [vec![], vec!["only_here"], vec![], vec![]]);
}

#[test]
fn a_part_of_a_longer_word_is_neither_a_label_nor_a_rival() {
    let steps =
        [step("", "a", "361450 x2001"), step("", "b", "36145"), step("36145, 2001", "c", "")];
    assert_eq!(labels(&steps), [vec![], vec!["36145"], vec![]]);
}

#[test]
fn only_the_next_five_turns_count() {
    let mut steps = vec![step("", "ls", "use_1 use_2 use_3 use_4 use_5 use_6")];
    steps.extend((1..=6).map(|turn| step(&format!("use_{turn}"), "ls", "")));
    assert_eq!(labels(&steps)[0], ["use_1", "use_2", "use_3", "use_4", "use_5"]);
}

#[test]
fn a_copied_file_gives_its_first_labels() {
    let ids: Vec<_> = (1000..1100).map(|id| id.to_string()).collect();
    let steps = [step("", "cat", &ids.join("\n")), step("", &ids.join("\n"), "")];
    assert_eq!(labels(&steps)[0], ids[..MAX_LABELS]);
}
