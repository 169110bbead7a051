//! An MCP server that is its own authorization server, and a user who logs in to it.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Json, Router};
use http::{HeaderMap, StatusCode};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Child;
use tokio::sync::watch;

use crate::support::{Client, Home, Reply, Run, Upstream, Weir, rpc, within};

pub(super) type Form = HashMap<String, String>;

/// What the servers say, and what they have seen. Every token and secret contains `hunter`.
#[derive(Default)]
pub(super) struct Servers {
    pub(super) resource: Value,
    pub(super) metadata: Value,
    /// The only access token that is taken.
    pub(super) access: Option<String>,
    /// The only refresh token that is taken.
    pub(super) refresh: Option<String>,
    pub(super) expires_in: Value,
    /// Replaces the token endpoint's answer.
    pub(super) token_answer: Option<(StatusCode, Value)>,
    /// Replaces the answer to a request with a good token.
    pub(super) mcp_answer: Option<(StatusCode, &'static str, String)>,
    pub(super) grants: Vec<Form>,
    /// While this is true, the token endpoint holds back the tokens that it has issued.
    pub(super) stalled: watch::Sender<bool>,
    pub(super) issued: watch::Sender<usize>,
    pub(super) refused: watch::Sender<usize>,
}

type Shared = State<Arc<Mutex<Servers>>>;

pub(super) struct Site {
    pub(super) home: Home,
    pub(super) upstream: Upstream,
    pub(super) servers: Arc<Mutex<Servers>>,
}

impl Site {
    /// The servers use TLS with a certificate that only the route's `ca_file` vouches for.
    pub(super) async fn start(oauth: Value) -> Self {
        let servers = Arc::<Mutex<Servers>>::default();
        let app = Router::new()
            .route("/about", get(async |State(it): Shared| Json(it.lock().resource.clone())))
            .route(
                "/tenant/.well-known/openid-configuration",
                get(async |State(it): Shared| Json(it.lock().metadata.clone())),
            )
            .route("/register", post(async || Json(json!({"client_id": "registered"}))))
            .route("/token", post(token))
            .route("/mcp", any(mcp))
            .with_state(Arc::clone(&servers));
        let (upstream, certificate) = Upstream::start_tls(app, "http/1.1").await;
        let url = &upstream.url;
        *servers.lock() = Servers {
            resource: json!({
                "resource": format!("{url}/mcp"),
                "authorization_servers": [format!("{url}/tenant")],
                "scopes_supported": ["read"],
            }),
            metadata: json!({
                "issuer": format!("{url}/tenant"),
                "authorization_endpoint": format!("{url}/authorize"),
                "token_endpoint": format!("{url}/token"),
                "registration_endpoint": format!("{url}/register"),
                "code_challenge_methods_supported": ["S256"],
            }),
            ..Servers::default()
        };
        let site = Self { home: Home::new(), upstream, servers };
        site.home.write("ca.pem", certificate);
        site.configure(rpc::with(json!({}), "oauth", oauth));
        site
    }

    /// Writes a config whose route has these keys too.
    pub(super) fn configure(&self, keys: Value) {
        let upstream = format!("{}/mcp", self.upstream.url);
        let mut route = json!({"name": "tools", "kind": "mcp", "prefix": "/tools", "upstream": upstream, "ca_file": "ca.pem"});
        let Value::Object(keys) = keys else { panic!("{keys} is not an object") };
        route.as_object_mut().unwrap().extend(keys);
        self.home.set_config(json!({"routes": [route]}));
    }

    pub(super) async fn serve(&self) -> Weir {
        self.home.serve("--config weir.json").await
    }

    pub(super) fn login_command(&self, flags: &str) -> tokio::process::Command {
        let mut command = self.home.command(&format!("login tools --config weir.json {flags}"));
        command.env("BROWSER", "true");
        command
    }

    pub(super) async fn begin_login(&self, flags: &str) -> Login {
        let mut child = self.login_command(flags).spawn().unwrap();
        let (mut stdout, mut url) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        within("the login's URL", stdout.read_line(&mut url)).await.unwrap();
        child.stdout = Some(stdout.into_inner());
        let (_, query) = url.trim().split_once('?').expect("the login printed a URL");
        Login { child, asked: serde_urlencoded::from_str(query).unwrap() }
    }

    pub(super) async fn log_in(&self) {
        self.begin_login("").await.answer("code=hunter-code").await.success();
    }

    pub(super) fn grant_types(&self) -> Vec<String> {
        self.servers.lock().grants.iter().map(|form| form["grant_type"].clone()).collect()
    }
}

/// A `weir login` that waits for the browser.
pub(super) struct Login {
    child: Child,
    /// The parameters of the URL that it printed.
    pub(super) asked: Form,
}

impl Login {
    pub(super) async fn visit(&self, target: &str) -> Reply {
        let callback: http::Uri = self.asked["redirect_uri"].parse().unwrap();
        let address = callback.authority().unwrap().as_str().parse().unwrap();
        Client::new(address).call(target).send().await
    }

    pub(super) async fn paste(&mut self, line: &str) {
        let stdin = self.child.stdin.as_mut().unwrap();
        stdin.write_all(format!("{line}\n").as_bytes()).await.unwrap();
    }

    /// Sends the browser back with the right `state` and this query.
    pub(super) async fn answer(self, query: &str) -> Run {
        let page = self.visit(&format!("/callback?state={}&{query}", self.asked["state"])).await;
        assert_eq!(page.status, 200);
        self.exited().await
    }

    pub(super) async fn exited(self) -> Run {
        let output = within("the login to end", self.child.wait_with_output()).await.unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|it| it.try_into().unwrap());
        let run = Run { code: output.status.code().unwrap(), stdout, stderr };
        assert!(!format!("{run:?}").contains("hunter"), "{run:?}");
        run
    }
}

/// Takes a client's secret only in the form, and rotates refresh tokens.
async fn token(State(servers): Shared, headers: HeaderMap, body: String) -> Response {
    let form: Form = serde_urlencoded::from_str(&body).unwrap();
    let refuse = |error: &str| {
        let answer = json!({"error": error, "error_description": format!("bad: {body}")});
        (StatusCode::BAD_REQUEST, Json(answer)).into_response()
    };
    let secret = form.get("client_secret");
    if headers.contains_key("authorization") || secret.is_some_and(|it| it != "hunter2") {
        return refuse("invalid_client");
    }
    let (answer, mut stalled) = {
        let mut servers = servers.lock();
        servers.grants.push(form.clone());
        if let Some((status, answer)) = servers.token_answer.clone() {
            return (status, Json(answer)).into_response();
        }
        if form.get("refresh_token").is_some_and(|it| Some(it) != servers.refresh.as_ref()) {
            return refuse("invalid_grant");
        }
        servers.issued.send_modify(|count| *count += 1);
        let count = *servers.issued.borrow();
        servers.access = Some(format!("hunter-access-{count}"));
        servers.refresh = Some(format!("hunter-refresh-{count}"));
        let Servers { access, refresh, expires_in, stalled, .. } = &*servers;
        let answer =
            json!({"access_token": access, "refresh_token": refresh, "expires_in": expires_in});
        (answer, stalled.subscribe())
    };
    stalled.wait_for(|stalled| !stalled).await.unwrap();
    Json(answer).into_response()
}

async fn mcp(State(servers): Shared, headers: HeaderMap, body: String) -> Response {
    let servers = servers.lock();
    let token = headers.get("authorization").and_then(|it| it.to_str().unwrap().get(7..));
    if token.is_none() || token != servers.access.as_deref() {
        servers.refused.send_modify(|count| *count += usize::from(token.is_some()));
        let host = headers["host"].to_str().unwrap();
        let challenge = format!(r#"Bearer resource_metadata="https://{host}/about""#);
        return (StatusCode::UNAUTHORIZED, [("www-authenticate", challenge)]).into_response();
    }
    if let Some((status, name, value)) = servers.mcp_answer.clone() {
        return (status, [(name, value)]).into_response();
    }
    let id = serde_json::from_str::<Value>(&body).unwrap()["id"].as_u64().unwrap();
    Json(rpc::response(id, rpc::said("done"))).into_response()
}
