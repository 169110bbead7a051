//! `weir login`, and what it refuses.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::site::Site;
use crate::support::{Run, assert_contains};

#[tokio::test]
async fn a_login_names_its_resource_and_is_stored_privately() {
    let site = Site::start(json!({})).await;
    site.servers.lock().metadata["scopes_supported"] = json!(["offline_access", "admin"]);
    let login = site.begin_login("--scope write").await;
    let resource = format!("{}/mcp", site.upstream.url);
    let asked = ["resource", "scope", "client_id"].map(|name| &*login.asked[name]);
    assert_eq!(asked, [&resource, "offline_access read write", "registered"]);

    for stray in ["/favicon.ico", "/callback?code=a", "/callback?code=a&state=other"] {
        assert_eq!(login.visit(stray).await.status, 400);
    }
    assert_contains(&login.answer("code=hunter-code").await.success(), "Logged in to tools");
    let [grant] = site.servers.lock().grants.clone().try_into().unwrap();
    assert_eq!([&grant["code"], &grant["resource"]], ["hunter-code", &resource]);

    let folder = site.home.path("state/oauth");
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    let files = fs::read_dir(&folder).unwrap().map(|entry| mode(entry.unwrap().path()));
    assert_eq!((files.collect::<Vec<_>>(), mode(folder)), (vec![0o600; 2], 0o700));
}

#[tokio::test]
async fn a_user_with_a_browser_elsewhere_pastes_its_last_url() {
    let site = Site::start(json!({"client_id": "mine", "client_secret": "hunter2"})).await;
    let mut login = site.begin_login("").await;
    let url = format!("{}?code=a&state={}", login.asked["redirect_uri"], login.asked["state"]);
    login.paste(&url[..url.len() - 1]).await;
    login.paste(&format!(" {url}#_ ")).await;
    let run = login.exited().await;
    assert_contains(&run.stderr, "Paste all of it");
    run.success();
    assert_eq!(site.servers.lock().grants[0]["client_id"], "mine");
    assert!(site.home.stores("hunter-refresh-1") && !site.home.stores("hunter2"));
}

#[tokio::test]
async fn metadata_that_fails_a_check_stops_the_login() {
    let cases = [
        ("resource", json!("https://127.0.0.1:1/mcp"), "not the route's upstream"),
        ("authorization_servers", json!([]), "publishes no metadata"),
        ("issuer", json!("https://127.0.0.1:1/\u{1b}[2J"), "names another issuer"),
        ("code_challenge_methods_supported", json!(["plain"]), "PKCE"),
        ("authorization_endpoint", json!("file:///login"), "not an https URL"),
        ("authorization_endpoint", json!(null), "offers no login"),
        ("token_endpoint", json!("ftp://127.0.0.1:1/token"), "not an https URL"),
        ("registration_endpoint", json!(null), "set `oauth.client_id`"),
    ];
    for (key, value, cause) in cases {
        let site = Site::start(json!({})).await;
        site.servers.lock().resource[key] = value.clone();
        site.servers.lock().metadata[key] = value;
        let error = Run::of(&mut site.login_command(""), "").await.failure(1);
        assert!(error.contains(cause) && !error.contains('\u{1b}'), "{error}");
    }
}

#[tokio::test]
async fn a_login_that_fails_keeps_the_one_before() {
    let site = Site::start(json!({})).await;
    site.log_in().await;
    for (query, cause) in [
        ("error=access_denied&error_description=No+way", "access_denied (No way)"),
        ("code=a&iss=https://127.0.0.1:1", "`iss`"),
        ("", "no `code`"),
    ] {
        assert_contains(&site.begin_login("").await.answer(query).await.failure(1), cause);
    }
    assert_contains(&site.begin_login("--timeout 1ms").await.exited().await.failure(1), "in time");
    site.servers.lock().metadata["authorization_response_iss_parameter_supported"] = true.into();
    assert_contains(&site.begin_login("").await.answer("code=a").await.failure(1), "`iss`");
    assert_eq!(site.grant_types(), ["authorization_code"]);
    assert!(site.home.stores("hunter-refresh-1"));

    let query = format!("code=a&iss={}/tenant", site.upstream.url);
    site.begin_login("").await.answer(&query).await.success();
}

#[tokio::test]
async fn a_mistake_in_the_command_is_named() {
    let site = Site::start(json!({})).await;
    let fails = async |flags: &str, code, cause| {
        assert_contains(&Run::of(&mut site.login_command(flags), "").await.failure(code), cause);
    };
    fails("--timeout soon", 2, "such as 90s").await;
    fails("--state-dir ca.pem", 1, "cannot use ca.pem").await;
    fails(&format!("--port {}", site.upstream.address.port()), 1, "cannot listen on port").await;
    site.configure(json!({}));
    fails("", 2, "has no `oauth`").await;
    site.configure(json!({"name": "other"}));
    fails("", 2, "no route is named `tools`; there is `other`").await;
}
