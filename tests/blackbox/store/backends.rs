//! A store that Weir must refuse, and a shared one that is down.

use serde_json::json;
use tokio::net::TcpSocket;

use crate::support::pages::notice;
use crate::support::samples::prose;
use crate::support::{CAP, Home, MESSAGES, Provider, Run, Upstream, assert_contains, history};

const PASSWORD: &str = "dummy-password";

/// The URL of a port that refuses connections for as long as its socket is kept.
fn server_that_is_down() -> (String, TcpSocket) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    (format!("redis://:{PASSWORD}@{}", socket.local_addr().unwrap()), socket)
}

fn with_secret() -> Home {
    let home = Home::new();
    home.write("secret", "a-dummy-secret-that-all-the-replicas-share");
    home
}

#[tokio::test]
async fn a_bad_url_is_refused_without_its_password() {
    let (home, tool) = (with_secret(), Upstream::answering("unreached").await);
    let routes = json!([{"name": "tool", "upstream": tool.url}]);
    let (down, _port) = server_that_is_down();
    let direct = format!("--upstream {} --secret-file secret", tool.url);

    for url in [down.replace("redis:", "http:"), format!("{down}x"), format!("{down}/#insecure")] {
        home.set_config(json!({"routes": routes, "store": url, "secret_file": "secret"}));
        let mut from_environment = home.serve_command(&direct);
        from_environment.env("WEIR_STORE", &url);
        for mut command in [
            home.serve_command(&format!("{direct} --store {url}")),
            from_environment,
            home.serve_command("--config weir.json"),
        ] {
            let complaint = Run::of(&mut command, "").await.failure(2);
            assert_contains(&complaint, "redis://");
            assert!(!complaint.contains(PASSWORD), "{complaint}");
        }
    }
    let help = Run::of(home.command("serve --help").env("WEIR_STORE", down), "").await.success();
    assert!(!help.contains(PASSWORD));
}

#[tokio::test]
async fn a_shared_store_needs_a_secret() {
    let (home, tool) = (Home::new(), Upstream::answering("unreached").await);
    let (url, _port) = server_that_is_down();

    for mut command in [
        home.serve_command(&format!("--upstream {} --store {url}", tool.url)),
        home.command(&format!("cut --store {url}")),
    ] {
        assert_contains(&Run::of(&mut command, "").await.failure(2), "secret_file");
    }
}

#[tokio::test]
async fn with_its_server_down_weir_starts_and_the_cap_holds() {
    let (home, tool) = (with_secret(), Upstream::answering(prose(200)).await);
    let signed = format!("{} --secret-file secret", tool.url);
    let earlier = home.proxy(&signed).await.get("/").await;
    let (url, _port) = server_that_is_down();
    let weir = home.proxy(&format!("{signed} --store {url}")).await;

    let reply = weir.get("/").await;
    assert!(reply.body.len() <= CAP && reply.find_header("weir-token").is_none());
    assert_contains(notice(reply.text()), "unavailable");
    assert_eq!(weir.get(earlier.header("weir-next")).await.problem(503), "store_unavailable");
    assert_eq!(weir.ops.call("/healthz").send().await.status, 200);
    let ready = weir.ops.call("/readyz").send().await;
    assert_eq!(ready.status, 503);
    assert_eq!(weir.metric("weir_results_total", &[("decision", "cut")]).await, 1);

    let log = weir.stop_for_log().await;
    assert!(!(log + ready.text()).contains(PASSWORD) && !home.stores(PASSWORD));
}

#[tokio::test]
async fn with_its_server_down_only_enforce_refuses_a_turn() {
    let (home, provider) = (with_secret(), Provider::start().await);
    let (url, _port) = server_that_is_down();
    let request = history("t", &[&prose(200)]);

    for (mode, status) in [("enforce", 503), ("observe", 200), ("off", 200)] {
        let config = json!({"store": url, "secret_file": "secret", "mode": mode});
        let weir = provider.behind_config(&home, config).await;
        assert_eq!(weir.call(MESSAGES).post(&request).send().await.status, status, "{mode}");
    }
    assert_eq!(provider.bodies(), [request.clone(), request]);
}

#[tokio::test]
async fn a_newer_format_stops_start_up_and_is_left_as_it_is() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(200)).await);
    let weir = home.proxy(&tool.url).await;
    let first = weir.get("/").await;
    weir.stop().await;
    let database = rusqlite::Connection::open(home.path("state/store.db")).unwrap();
    database.pragma_update(None, "user_version", 99).unwrap();

    let mut serve = home.serve_command(&format!("--upstream {}", tool.url));
    assert_contains(&Run::of(&mut serve, "").await.failure(2), "format 99");
    let read = format!("read {}", first.header("weir-token"));
    assert_ne!(home.run(&read).await.code, 0);
    let format = database.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0));
    assert_eq!(format, Ok(99));
}
