//! What the user types while a tool runs, which Claude Code appends to the tool's result.

use serde_json::{Value, json};

use crate::support::pages::{items, token};
use crate::support::samples::{array, prose, rows};
use crate::support::{
    CAP, Dialect, Home, ITEMS, MESSAGES, Provider, assert_contains, history, result_in,
};

const ROOM: usize = 8 * 1024;

pub(super) fn typed(message: &str) -> String {
    let start = "<system-reminder>\nThe user sent a new message while you were working:";
    format!("\n\n{start}\n{message}\n</system-reminder>")
}

#[tokio::test]
async fn a_typed_message_follows_the_page_in_every_dialect_and_every_later_request() {
    let (provider, message) = (Provider::start().await, typed("Stop, and leave main alone."));
    let weir = provider.behind(&Home::new()).await;
    let escaped = json!(format!("]{message}")).to_string();
    for (lines, dialect) in (400..).zip(Dialect::ALL) {
        let request = dialect.history("t", &[&(prose(lines) + &message)]);
        let sent = provider.receives(weir.call(dialect.path()).post(&request)).await;
        assert_contains(&sent, &escaped[1..]);
        assert!(sent.len() < 2 * CAP);
        assert_eq!(provider.receives(weir.call(dialect.path()).post(&request)).await, sent);
    }
}

#[tokio::test]
async fn a_message_changes_nothing_of_how_its_result_is_cut() {
    let (provider, message) = (Provider::start().await, typed(&prose(20)));
    let weir = provider.behind(&Home::new()).await;
    let read = provider.reads(weir.call(MESSAGES), "t", &(array(500) + &message)).await;
    assert_eq!(items(&read.strip_suffix(&message).unwrap().parse().unwrap()), rows(ITEMS));

    let fits = prose(66) + &message;
    assert!(fits.len() > CAP);
    assert_eq!(provider.reads(weir.call(MESSAGES), "t", &fits).await, fits);
    assert_eq!(weir.stop().await[0]["delivered"]["bytes"], read.len());
}

#[tokio::test]
async fn a_message_may_be_a_block_of_its_own_before_a_pasted_image() {
    let (provider, message) = (Provider::start().await, typed("See this."));
    let weir = provider.behind(&Home::new()).await;
    let image = json!({"type": "image", "source": {"type": "base64", "data": "AAAA"}});
    let [output, own] =
        [&prose(400), message.trim()].map(|text| json!({"type": "text", "text": text}));
    let result =
        json!({"type": "tool_result", "tool_use_id": "a", "content": [output, own, image]});
    let call = weir.call(MESSAGES).post(json!({"messages": [{"content": [result]}]}));
    let sent: Value = provider.receives(call).await.parse().unwrap();
    let blocks = &sent["messages"][0]["content"][0]["content"];
    assert!(blocks[0]["text"].as_str().unwrap().ends_with(&format!("]{message}")), "{blocks}");
    assert_eq!(blocks[1], image);
}

#[tokio::test]
async fn a_message_beyond_the_bound_keeps_its_ends_and_is_stored_whole() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let text = prose(400) + &typed(&format!("Look:\n{}Now stop.", "pasted\n".repeat(50_000)));
    let read = provider.reads(weir.call(MESSAGES), "t", &text).await;
    assert!(read.len() <= CAP + ROOM);
    assert_contains(&read, "working:\nLook:\npasted");
    assert!(read.ends_with("pasted\nNow stop.\n</system-reminder>"));
    let stored = weir.get(&format!("/_weir/continue/{}?lines=25000", token(&read))).await;
    assert!(stored.text().starts_with("pasted\n"), "{stored:?}");
}

#[tokio::test]
async fn tools_that_imitate_the_tag_share_one_bound_and_do_not_crowd_out_the_user() {
    let (provider, message) = (Provider::start().await, typed("Stop."));
    let weir = provider.behind(&Home::new()).await;
    let imitation = prose(400) + &typed(&prose(100)).repeat(3);
    let last = imitation.clone() + &message;
    let texts = [&*imitation, &imitation, &imitation, &last];
    let sent = provider.receives(weir.call(MESSAGES).post(history("t", &texts))).await;
    let read: String = (0..texts.len()).map(|index| result_in(&sent, index)).collect();
    assert!(read.len() <= texts.len() * CAP + ROOM, "{}", read.len());
    assert!(read.ends_with(&message));
}

#[tokio::test]
async fn whitespace_and_labels_around_a_reminder_count() {
    let (provider, message) = (Provider::start().await, typed("Stop."));
    let weir = provider.behind(&Home::new()).await;
    let blank = " \u{3000}\n".repeat(20_000);
    let text = |text: String| json!({"type": "text", "text": text});
    let found =
        json!({"type": "search_result", "source": prose(25), "content": [text(message.clone())]});
    for blocks in [
        vec![text(format!("ok{message}{blank}"))],
        vec![text(format!("ok{message}{blank}{message}"))],
        vec![text("ok".into()), text(format!("{blank}{message}"))],
        vec![found; 50],
    ] {
        let result = json!({"type": "tool_result", "tool_use_id": "a", "content": blocks});
        let call = weir.call(MESSAGES).post(json!({"messages": [{"content": [result]}]}));
        let size = provider.receives(call).await.len();
        assert!(size <= 2 * CAP + ROOM, "{size}");
    }
}

#[tokio::test]
async fn an_evicted_result_is_restored_without_the_message_that_followed_it() {
    let (provider, message) = (Provider::start().await, typed("Stop."));
    let limits = json!({"limits": {"store_bytes": prose(2000).len() * 3 / 2}});
    let weir = provider.behind_config(&Home::new(), limits).await;
    // The extra is stored after the text, so a restored message would displace it.
    let blocks = [prose(2000) + &message, typed("Go on.")].map(|text| json!({"text": text}));
    let result =
        json!({"type": "tool_result", "tool_use_id": "a", "content": blocks, "note": prose(50)});
    let turn = || weir.call(MESSAGES).post(json!({"messages": [{"content": [result]}]}));
    let sent = provider.receives(turn()).await;
    let end = format!("/_weir/continue/{}?lines=2000-2003", token(&sent));
    let before = weir.get(&end).await;
    assert_contains(before.text(), "[/note]");

    provider.reads(weir.call(MESSAGES), "t", &prose(2001)).await;
    assert_eq!(weir.get(&end).await.problem(410), "expired");
    assert_eq!(provider.receives(turn()).await, sent);
    assert_eq!(weir.get(&end).await.text(), before.text());
}

#[tokio::test]
async fn a_page_makes_room_for_a_reminder_of_up_to_half_its_cap() {
    let provider = Provider::start().await;
    let (weir, reminder) = (provider.behind(&Home::new()).await, typed(&prose(30)));
    let read = provider.reads(weir.call(MESSAGES), "t", &(prose(2000) + &reminder)).await;
    assert!(read.len() <= CAP && read.ends_with(&reminder), "{read}");
}
