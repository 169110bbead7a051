//! A sample tool whose answers are far too large for an agent.

use std::fmt::Write;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::Json;
use axum::response::IntoResponse;
use futures_util::future::BoxFuture;
use http::StatusCode;
use serde::Serialize;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use weir_transport::listener::{Handler, Listener, ListenerLimits};
use weir_transport::{Request, Response};

const AREAS: [&str; 5] = ["parser", "cache", "scheduler", "storage", "network"];

#[derive(Serialize)]
struct Search {
    total_count: usize,
    issues: Vec<Issue>,
}

#[derive(Serialize)]
struct Issue {
    number: usize,
    state: &'static str,
    title: String,
}

/// Serves `/issues` and `/build.log` on a free loopback port.
pub(super) fn start() -> io::Result<SocketAddr> {
    let listener = Listener::bind((Ipv4Addr::LOCALHOST, 0).into())?;
    let (address, limits) = (listener.address(), ListenerLimits::LOCAL);
    tokio::spawn(listener.serve(
        Arc::new(Tool),
        limits,
        CancellationToken::new(),
        TaskTracker::new(),
    ));
    Ok(address)
}

struct Tool;

impl Handler for Tool {
    fn handle(&self, request: Request) -> BoxFuture<'static, Response> {
        Box::pin(std::future::ready(match request.uri().path() {
            "/issues" => Json(search()).into_response(),
            "/build.log" => build_log().into_response(),
            _ => StatusCode::NOT_FOUND.into_response(),
        }))
    }

    fn overloaded(&self) -> Response {
        StatusCode::SERVICE_UNAVAILABLE.into_response()
    }
}

fn search() -> Search {
    const FAULTS: [&str; 4] = ["leaks memory", "times out", "drops writes", "hangs on exit"];
    let issue = |number: usize| Issue {
        number,
        state: if number.is_multiple_of(3) { "closed" } else { "open" },
        title: format!("The {} {}", AREAS[number % AREAS.len()], FAULTS[number % FAULTS.len()]),
    };
    let issues: Vec<_> = (1..=500).map(issue).collect();
    Search { total_count: issues.len(), issues }
}

fn build_log() -> String {
    let mut log = String::from("running 4001 tests\n");
    for number in 1..=4000 {
        let _ = writeln!(log, "test {}::case_{number} ... ok", AREAS[number % AREAS.len()]);
        if number == 1700 {
            log.push_str(
                "test cache::evicts_the_oldest ... FAILED\n\
                 thread 'cache::evicts_the_oldest' panicked at src/cache.rs:88:9:\n\
                 assertion `left == right` failed\n  left: 3\n right: 2\n",
            );
        }
    }
    log + "test result: FAILED. 4000 passed; 1 failed\n"
}
