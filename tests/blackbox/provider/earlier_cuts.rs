//! Results that a hook, `weir read` or the runtime itself has cut before a provider route sees them.

use serde_json::{Value, json};

use crate::support::pages::{notice, token};
use crate::support::samples::prose;
use crate::support::{CAP, Home, MESSAGES, Provider, Weir, assert_contains, history, result_in};

/// What Claude Code's hook gives in place of `output`, if anything.
async fn through_hook(home: &Home, output: &str) -> Option<String> {
    let event = json!({
        "hook_event_name": "PostToolUse",
        "session_id": "s",
        "tool_name": "Grep",
        "tool_input": {"pattern": "river"},
        "tool_response": {"mode": "content", "content": output},
    });
    let answer = home.pipe(&event.to_string(), "hook claude --policy policy.json").await.success();
    let answer: Value = serde_json::from_str(&answer).ok()?;
    Some(answer["hookSpecificOutput"]["updatedToolOutput"]["content"].as_str()?.to_owned())
}

/// What a model that has a shell reads of that shell's `output`.
async fn through_route(provider: &Provider, weir: &Weir, output: &str) -> String {
    let request = history("bash", &[output]).replacen(r#"{"name":"t"}"#, r#"{"name":"bash"}"#, 1);
    result_in(&provider.receives(weir.call(MESSAGES).post(request)).await, 0)
}

#[tokio::test]
async fn a_page_is_neither_cut_nor_counted_again_however_a_runtime_wraps_it() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let page = through_hook(&home, &prose(400)).await.unwrap();
    let short = home.run(&format!("read {} --lines 1-2", token(&page))).await.success();
    assert_eq!(through_hook(&home, &short).await, None);

    let weir = provider.behind(&home).await;
    let results = [
        format!("Exit code 1\n{page}"),
        format!("<untrusted_context>\nOutput: {page}\nExit Code: 1\n</untrusted_context>"),
        format!("{page}\n\n<system-reminder>\n{}</system-reminder>", prose(60)),
        json!({"exit_code": 1, "output": "\n".repeat(1200) + &page}).to_string(),
        short,
    ];
    for result in &results {
        assert_eq!(&provider.reads(weir.call(MESSAGES), "Bash", result).await, result);
    }
    weir.stop().await;

    let receipts = home.receipts("result");
    let reasons: Vec<_> = receipts.iter().map(|it| it["reason"].as_str().unwrap()).collect();
    assert_eq!(reasons, [&["over_bytes"][..], &["issued_page"; 6]].concat());
}

#[tokio::test]
async fn the_notice_tells_of_a_runtimes_cut_and_keeps_its_file_under_any_cap_and_view() {
    let provider = Provider::start().await;
    for view in ["overview", "auto", "head", "tail", "evidence"] {
        for (cap, folders) in [(1024, 2), (1536, 19), (1536, 40), (CAP, 100)] {
            let file = format!("/home/a user/{}out.txt", "folder/".repeat(folders));
            let mark = format!("...output truncated...\n\nFull output saved to: {file}\n\n");
            let text = mark + &prose(400);
            let home =
                Home::with_policy(json!({"default": {"view": view, "initial": {"bytes": cap}}}));
            let weir = provider.behind(&home).await;
            let first = through_route(&provider, &weir, &text).await;
            assert!(first.len() <= cap, "{view}: {}", first.len());
            let (_, said) = first.rsplit_once('\n').unwrap();
            assert_contains(said, &format!("Full output: `{file}`."));
            assert!(said.len() <= 400 || file.len() > 160, "{said}");

            let second = home.run(&format!("read {}", token(&first))).await.success();
            for said in [said, notice(second.trim_end())] {
                assert_contains(said, "OpenCode had already cut this output");
                assert!(!said.contains("intact"), "{said}");
            }
        }
    }
}

#[tokio::test]
async fn a_result_that_only_speaks_of_truncation_is_intact() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let text = format!("It prints ... [12 characters truncated] ... there.\n{}", prose(400));
    let page = through_route(&provider, &weir, &text).await;
    assert_contains(notice(&page), "The source is stored intact");
}
