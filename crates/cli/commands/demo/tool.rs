//! A sample tool whose answers are far too large for an agent.

use std::fmt::Write;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use axum::routing::get;
use axum::{Json, Router};
use serde::Serialize;
use tokio::net::TcpListener;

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
pub(super) async fn start() -> io::Result<SocketAddr> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let address = listener.local_addr()?;
    let routes = Router::new()
        .route("/issues", get(async || Json(search())))
        .route("/build.log", get(async || build_log()));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(address)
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
