//! A result keeps the form in which it was first sent.

use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::support::pages::{content, joined, token};
use crate::support::samples::{prose, prose_lines};
use crate::support::{CAP, Call, Dialect, Home, MESSAGES, Provider, Weir, history, result_in};

/// One growing conversation in each dialect.
struct Conversations<'a> {
    provider: &'a Provider,
    texts: Vec<String>,
    sent: [String; 4],
}

impl Conversations<'_> {
    /// Adds a large result, checks that no earlier byte changed, and gives the size of its form.
    async fn grow(&mut self, weir: &Weir) -> usize {
        self.texts.push(prose_lines(self.texts.len()..=200));
        let texts: Vec<_> = self.texts.iter().map(String::as_str).collect();
        for (dialect, before) in Dialect::ALL.into_iter().zip(&mut self.sent) {
            let call = weir.call(dialect.path()).header("weir-session", "s");
            let sent = self.provider.receives(call.post(dialect.history("t", &texts))).await;
            assert!(
                sent.starts_with(before.trim_end_matches("]}")),
                "{dialect:?}, turn {}",
                texts.len()
            );
            *before = sent;
        }
        result_in(&self.sent[2], texts.len() - 1).len()
    }
}

async fn in_mode(home: &Home, mode: &str) -> Weir {
    home.serve(&format!("--config weir.json --mode {mode}")).await
}

#[tokio::test]
async fn each_history_is_a_prefix_of_the_next_whatever_happens_between() {
    let (home, provider) =
        (Home::with_policy(json!({"context": {"reserve_percent": 10}})), Provider::start().await);
    let mut talk =
        Conversations { provider: &provider, texts: Vec::new(), sent: Default::default() };
    let near =
        |size: usize, cap: usize| assert!(size <= cap && size > cap * 3 / 4, "{size} for {cap}");

    let weir = provider.behind(&home).await;
    near(talk.grow(&weir).await, CAP);
    weir.stop().await;
    let (weir, second) = (provider.behind(&home).await, provider.behind(&home).await);
    near(talk.grow(&weir).await, CAP);
    near(talk.grow(&second).await, CAP);
    second.stop().await;

    for mode in ["observe", "off"] {
        assert!(talk.grow(&in_mode(&home, mode).await).await > 2 * CAP);
    }
    for (tokens, cap) in [(100, CAP), (700, CAP / 2), (900, CAP / 4), (100, CAP)] {
        weir.fill("s", tokens).await;
        near(talk.grow(&weir).await, cap);
    }

    weir.stop().await;
    home.set_policy(json!({"default": {"initial": {"bytes": 2 * CAP}}}));
    near(talk.grow(&provider.behind(&home).await).await, 2 * CAP);
}

#[tokio::test]
async fn a_fork_and_a_moved_cache_mark_keep_the_form() {
    let (home, provider) =
        (Home::with_policy(json!({"context": {"reserve_percent": 10}})), Provider::start().await);
    let weir = provider.behind(&home).await;
    let page = provider.reads(weir.turn("parent"), "t", &prose(200)).await;
    weir.fill("fork", 900).await;
    assert_eq!(provider.reads(weir.turn("fork"), "t", &prose(200)).await, page);

    let marked = |text: &str| {
        let block = json!({"type": "text", "text": text, "cache_control": {"type": "ephemeral"}});
        json!({"messages": [{"content": [{"type": "tool_result", "tool_use_id": "c0", "content": [block]}]}]})
    };
    let sent = provider.receives(weir.turn("fork").post(marked(&prose(200)))).await;
    assert_eq!(sent.parse::<Value>().unwrap(), marked(&page));
    assert_eq!(weir.stop().await.len(), 1);
}

#[tokio::test]
async fn the_same_secret_and_policy_give_the_same_cut() {
    let (provider, mut pages) = (Provider::start().await, Vec::new());
    for secret in ["a", "a", "b"] {
        let home = Home::new();
        home.write("secret", secret.repeat(64));
        let weir = provider.behind_config(&home, json!({"secret_file": "secret"})).await;
        pages.push(provider.reads(weir.call(MESSAGES), "t", &prose(200)).await);
    }
    assert_eq!(pages[0], pages[1]);
    assert_ne!(token(&pages[0]), token(&pages[2]));
}

#[tokio::test]
async fn a_resent_result_restores_its_evicted_original() {
    let (provider, text) = (Provider::start().await, prose(2000));
    let limits = json!({"limits": {"store_bytes": text.len() * 3 / 2}});
    let weir = provider.behind_config(&Home::new(), limits).await;
    let page = provider.reads(weir.call(MESSAGES), "t", &text).await;
    let next = format!("/_weir/continue/{}", token(&page));
    provider.reads(weir.call(MESSAGES), "t", &prose(2001)).await;
    assert_eq!(weir.get(&next).await.problem(410), "expired");

    assert_eq!(provider.reads(weir.call(MESSAGES), "t", &text).await, page);
    let rest = weir.pages_from(weir.get(&next).await).await;
    assert_eq!(content(&page).to_owned() + &joined(&rest), text);
}

#[tokio::test]
async fn a_result_is_counted_once_however_many_requests_race_to_send_it() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let (one, two) = (provider.behind(&home).await, provider.behind(&home).await);
    let request = history("t", &[&prose(2000), "small"]);
    let calls = [&one, &two].repeat(6).into_iter().map(|weir| weir.call(MESSAGES).post(&request));
    calls.map(Call::send).collect::<JoinSet<_>>().join_all().await;

    let bodies = provider.bodies();
    assert_eq!(bodies, vec![bodies[0].clone(); 12]);
    let counted =
        one.metric("weir_results_total", &[]).await + two.metric("weir_results_total", &[]).await;
    assert_eq!(counted, 2);
    one.stop().await;
    let mut decisions: Vec<_> =
        two.stop().await.iter().map(|it| it["decision"].to_string()).collect();
    decisions.sort();
    assert_eq!(decisions, [r#""cut""#, r#""pass""#]);
}

#[tokio::test]
async fn without_its_forms_only_enforce_refuses() {
    let (provider, request) = (Provider::start().await, history("t", &[&prose(200)]));
    let unwritable =
        "CREATE TRIGGER full BEFORE INSERT ON forms BEGIN SELECT RAISE(FAIL, 'full'); END";
    for damage in ["DROP TABLE forms", unwritable] {
        let home = Home::new();
        let weir = provider.behind(&home).await;
        let observer = in_mode(&home, "observe").await;
        provider.reads(weir.call(MESSAGES), "t", "small").await;
        rusqlite::Connection::open(home.path("state/store.db"))
            .unwrap()
            .execute_batch(damage)
            .unwrap();

        let reply = weir.call(MESSAGES).post(&request).send().await;
        assert_eq!((reply.status, reply.header("weir-refusal")), (503, "store_unavailable"));
        assert_eq!(reply.json()["error"]["type"], "api_error");
        assert_eq!(provider.receives(observer.call(MESSAGES).post(&request)).await, request);
    }
}
