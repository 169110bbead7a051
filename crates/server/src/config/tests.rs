use std::time::Duration;

use http::Method;
use weir_policy::Policy;

use super::*;

const ROUTE: &str = "routes: [{name: a, upstream: 'http://127.0.0.1:3000'}]";
const SECRET: &str = "hunter2";

/// Loads `source` from a directory that also has a few files to refer to.
fn load(source: &str) -> Result<Config, ConfigError> {
    let dir = tempfile::tempdir().unwrap();
    let files = [
        ("weir.yaml", source),
        ("ci.key", "\u{feff}hunter2\r\n"),
        ("github.auth", "Bearer hunter2\n"),
        ("two-lines", "hunter2\nhunter2\n"),
        ("empty", "\n"),
    ];
    for (name, content) in files {
        fs::write(dir.path().join(name), content).unwrap();
    }
    Config::load(&dir.path().join("weir.yaml"))
}

/// A config whose one route has `line` as the file's fourth line.
fn route_with(line: &str) -> String {
    format!("routes:\n- name: a\n  upstream: https://example.com\n  {line}\n")
}

#[track_caller]
fn assert_refused(source: &str, place: &str, cause: &str) {
    let error = load(source).unwrap_err();
    let text = error.to_string();
    assert!(text.contains(&format!("weir.yaml:{place}\n")) && text.contains(cause), "{text}");
    assert!(!format!("{text} {error:?}").contains(SECRET), "{text}");
}

#[test]
fn defaults_are_the_same_with_and_without_a_file() {
    let loaded =
        load("routes: [{name: default, upstream: 'http://127.0.0.1:3000'}]\nlimits:\ncallers:\n")
            .unwrap();
    let single = Config::single("http://127.0.0.1:3000", Kind::Http).unwrap();
    let loaded = Config { files: Vec::new(), ..loaded };
    assert_eq!(format!("{loaded:?}"), format!("{single:?}"));
    assert_eq!(
        [single.listen, single.ops_listen].map(|a| a.to_string()),
        ["127.0.0.1:8410", "127.0.0.1:9410"]
    );
    assert_eq!(single.routes[0].prefix, "");
}

#[test]
fn values_are_normalised() {
    let config = load(
        "listen: localhost:1
mode: Observe
receipts: '-'
allowed_hosts: [Weir.Local:8410]
allowed_origins: ['HTTPS://App.Example.com:443/', 'http://localhost:8080']
limits: {result_bytes: 1.5 mib, result_ttl: 7d, connect_timeout: 500ms, idle_timeout: 90}
routes:
  - {name: root, prefix: /, upstream: 'HTTP://[::1]:80/base', http2: true}
  - {name: deep, prefix: /a/b/, upstream: 'https://h', notice: header, follow_hosts: ['*.CDN.net', 'h:1']}
  - {name: shallow, kind: HTTP, prefix: /a, upstream: 'https://h'}",
    )
    .unwrap();
    assert_eq!(config.listen.to_string(), "127.0.0.1:1");
    assert_eq!((config.mode, config.receipts), (Some(Mode::Observe), Some("-".into())));
    assert_eq!(config.allowed_hosts, ["weir.local:8410"]);
    assert_eq!(config.allowed_origins, ["https://app.example.com", "http://localhost:8080"]);
    let limits = Limits {
        result_bytes: 1_572_864,
        result_ttl: Duration::from_hours(168),
        connect_timeout: Duration::from_millis(500),
        idle_timeout: Duration::from_secs(90),
        ..Limits::default()
    };
    assert_eq!(config.limits, limits);

    let [deep, shallow, root] = &config.routes[..] else { panic!("{:?}", config.routes) };
    assert_eq!([&deep.prefix, &shallow.prefix, &root.prefix], ["/a/b", "/a", ""]);
    assert_eq!(deep.follow_hosts, ["*.cdn.net", "h:1"]);
    assert_eq!((deep.notice, shallow.notice), (NoticeLocation::Header, NoticeLocation::Body));
    assert_eq!((root.upstream.to_string().as_str(), root.http2), ("http://[::1]:80/base", true));
}

#[test]
fn a_duration_is_seconds_or_has_a_unit_of_at_most_days() {
    let source = |text| format!("limits: {{result_ttl: '{text}'}}\n{ROUTE}");
    let cases = [
        ("90", 90_000),
        ("1500MS", 1500),
        (" 30 s ", 30_000),
        ("007s", 7000),
        ("0000000000000000000000007s", 7000),
        ("5M", 300_000),
        ("5\u{a0}Min", 300_000),
        ("2  h", 7_200_000),
        ("1h 30m", 5_400_000),
        ("1D", 86_400_000),
        ("3650d", 315_360_000_000),
        ("87600h", 315_360_000_000),
        ("5256000m", 315_360_000_000),
        ("315360000000ms", 315_360_000_000),
    ];
    for (text, millis) in cases {
        assert_eq!(load(&source(text)).unwrap().limits.result_ttl.as_millis(), millis, "{text}");
    }
    for text in ["", "s", "-5", "-5s", "5s ago", "1w", "1mo", "1y", "P1D"] {
        assert_refused(&source(text), "1:22", "not a duration");
    }
}

#[test]
fn secrets_are_read_but_never_shown() {
    let headers =
        route_with("headers: {A: {file: github.auth}, B: {env: CARGO_PKG_NAME}, C: hunter2}");
    let config = load(&format!("{headers}callers: [{{name: ci, key_file: ci.key}}]")).unwrap();
    let headers = &config.routes[0].headers;
    assert_eq!(
        ["a", "b", "c"].map(|name| &headers[name]),
        ["Bearer hunter2", env!("CARGO_PKG_NAME"), SECRET]
    );
    assert!(headers.values().all(http::HeaderValue::is_sensitive));
    assert_eq!(config.callers[0].key, Key::new(SECRET.as_bytes()));
    assert!(!format!("{config:?}").contains(SECRET));
}

#[test]
fn the_first_matching_entry_names_the_tool() {
    let config = load(&route_with(
        "tools:
    - {name: issues, method: get, path: '/repos/*/issues'}
    - {name: log, path: '/**/*.log'}
    - {name: logs, path: '/logs/**'}
    - {name: literal, path: '/v[1].x**z'}
    - {name: index, path: /}",
    ))
    .unwrap();
    let cases = [
        (Method::GET, "/repos/x/issues", "issues"),
        (Method::HEAD, "/repos/x/issues/", "issues"),
        (Method::POST, "/repos/x/issues", "a"),
        (Method::GET, "/repos/x/y/issues", "a"),
        (Method::GET, "/x.log", "log"),
        (Method::PUT, "/logs/7/x.log", "log"),
        (Method::GET, "/x.log.gz", "a"),
        (Method::GET, "/logs", "logs"),
        (Method::GET, "/logs/x/y", "logs"),
        (Method::GET, "/logsearch", "a"),
        (Method::GET, "/v[1].x/y/z", "literal"),
        (Method::GET, "", "index"),
    ];
    for (method, path, tool) in cases {
        assert_eq!(config.routes[0].tool(&method, path), tool, "{method} {path}");
    }
}

#[test]
fn listening_beyond_loopback_is_a_choice() {
    let is_allowed =
        |lines: &str| load(&format!("{lines}\n{ROUTE}")).unwrap().check_exposure().is_ok();
    assert!(is_allowed("listen: '[::1]:1'"));
    assert!(!is_allowed("listen: 0.0.0.0:1"));
    assert!(is_allowed("listen: 0.0.0.0:1\nallow_anonymous: true"));
    assert!(is_allowed("listen: 0.0.0.0:1\ncallers: [{name: ci, key_file: ci.key}]"));
}

#[test]
fn bad_upstreams_are_refused_without_being_quoted() {
    let cases = [
        ("localhost:3000", InvalidUpstream::Scheme),
        ("ftp://h", InvalidUpstream::Scheme),
        ("https://me:hunter2@h", InvalidUpstream::Userinfo),
        ("https://h?key=hunter2", InvalidUpstream::Query),
        ("https://h/#hunter2", InvalidUpstream::Query),
        ("https://h:99999", InvalidUpstream::Malformed),
        ("https://:80", InvalidUpstream::Malformed),
    ];
    for (url, fault) in cases {
        assert!(
            matches!(Config::single(url, Kind::Http), Err(ConfigError::Upstream(f)) if f == fault),
            "{url}"
        );
        assert_refused(
            &format!("routes: [{{name: a, upstream: '{url}'}}]"),
            "1:30",
            "the upstream",
        );
    }
}

#[test]
fn faults_at_the_top_are_placed() {
    let cases = [
        ("listn: x", "1:1", "did you mean `listen`?"),
        ("listen: example.com:80", "1:9", "not an address"),
        ("policy: {digest: abc}", "1:18", "64 hex digits"),
        ("policy: {digest: }", "1:10", "found nothing"),
        ("state_dir: ~/weir", "1:12", "does not expand"),
        ("store: http://:hunter2@h", "1:8", "not a store's URL"),
        ("allow_anonymous: yes", "1:18", "`true` or `false`"),
        ("allowed_hosts: ['http://h']", "1:17", "not a host"),
        ("allowed_origins: [h]", "1:19", "not an origin"),
        ("limits: {store_bytes: 0}", "1:23", "cannot be zero"),
        ("limits: {result_ttl: 0s}", "1:22", "cannot be zero"),
        ("limits: {result_ttl: 1w}", "1:22", "not a duration"),
        ("limits: {result_ttl: 9999d}", "1:22", "too long"),
        ("callers: [{name: a, key: hunter2}]", "1:21", "`key_file`"),
        ("callers: [{name: a, key_file: empty}]", "1:31", "is empty"),
        ("callers: [{name: a, key_file: ci.key}, {name: a, key_file: x}]", "1:47", "two callers"),
        ("callers: [{name: a, key_file: ci.key}, {name: b, key_file: ci.key}]", "1:60", "same key"),
    ];
    for (line, place, cause) in cases {
        assert_refused(&format!("{line}\n{ROUTE}"), place, cause);
    }
    assert_refused("mode: off\nroutes:\n", "2:1", "no routes");
}

#[test]
fn faults_in_a_route_are_placed() {
    let cases = [
        ("kind: grpc", "4:9", "unknown route kind"),
        ("announce: true", "4:13", "is for `kind: mcp`"),
        ("prefix: a", "4:11", "start it with `/`"),
        ("prefix: /a/*", "4:11", "cannot contain `*`"),
        ("prefix: /a/../b", "4:11", "no normalised path"),
        ("prefix: /_weir/a", "4:11", "Weir's own"),
        ("http2: true", "4:10", "`http://` upstreams"),
        ("follow_hosts: ['*']", "4:18", "not a host pattern"),
        ("tools: [{path: '/{id}'}]", "4:18", "write `*`"),
        ("tools: [{method: '*'}]", "4:20", "not a method"),
        ("header: {A: hunter2}", "4:3", "did you mean `headers`?"),
        ("headers: Bearer hunter2", "4:12", "expected a mapping"),
        ("headers: {A:hunter2}", "4:13", "not a header"),
        ("headers: {A: hunter2, a: hunter2}", "4:28", "set twice"),
        ("headers: {Weir-Key: hunter2}", "4:23", "manages the header"),
        ("headers: {A: hunter2, B: {evn: X}}", "4:29", "`env`"),
        ("headers: {A: {env: Bearer hunter2}}", "4:16", "name of a variable"),
        ("headers: {A: {env: WEIR_TEST_UNSET}}", "4:16", "`WEIR_TEST_UNSET`: it is not set"),
        ("headers: {A: {file: absent}}", "4:16", "cannot read the file"),
        ("headers: {A: {file: two-lines}}", "4:16", "line break"),
        ("\n- {name: a, prefix: /b, upstream: 'http://h'}", "5:10", "two routes"),
        ("\n- {name: b, prefix: /, upstream: 'http://h'}", "5:21", "same prefix"),
    ];
    for (line, place, cause) in cases {
        assert_refused(&route_with(line), place, cause);
    }
}

#[test]
fn faults_in_oauth_are_placed() {
    let cases = [
        ("oauth: {scope: [a]}", "4:11", "did you mean `scopes`?"),
        ("oauth: {scopes: [read write]}", "4:20", "as a list"),
        ("oauth: {client_secret: hunter2}", "4:26", "needs its `client_id`"),
        ("oauth: {client_id: a, client_secret: {file: empty}}", "4:40", "is empty"),
        ("oauth: {issuer: 'https://a:hunter2@h'}", "4:19", "not an issuer"),
        ("oauth: {}\n  headers: {Authorization: hunter2}", "4:10", "remove one of the two"),
    ];
    for (line, place, cause) in cases {
        assert_refused(&route_with(&format!("{line}\n  kind: mcp")), place, cause);
    }
    assert_refused(&route_with("oauth: {client_secret: hunter2}"), "4:10", "is for `kind: mcp`");
}

#[test]
fn a_client_secret_is_watched_and_never_shown() {
    let line = "kind: mcp\n  oauth: {client_id: a, client_secret: {file: ci.key}}";
    let config = load(&route_with(line)).unwrap();
    let secret = &config.routes[0].oauth.as_ref().unwrap().client_secret;
    assert_eq!(*secret, Some(weir_oauth::Secret::new(SECRET)));
    assert!(config.files.iter().any(|file| file.ends_with("ci.key")));
    assert!(!format!("{config:?}").contains(SECRET));
    assert!(load(&route_with("kind: mcp\n  oauth:")).unwrap().routes[0].oauth.is_some());
}

#[test]
fn the_example_config_pins_the_example_policy() {
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../config");
    let config = Config::load(&dir.join("weir.yaml")).unwrap();
    assert_eq!(config.policy, Some(dir.join("policy.yaml")));
    let policy = Policy::parse(&fs::read(dir.join("policy.yaml")).unwrap(), "policy.yaml").unwrap();
    assert_eq!(config.pin, Some(*policy.digest()));
}

#[test]
fn a_provider_is_given_longer_unless_a_general_wait_is_set() {
    for (limits, provider, tool) in [
        ("", [1800, 1800], [300, 300]),
        ("response_timeout: 300", [300, 1800], [300, 300]),
        ("idle_timeout: 20", [1800, 20], [300, 20]),
        ("response_timeout: 10, turn_timeout: 900", [900, 900], [10, 300]),
    ] {
        let config = load(&format!("{ROUTE}\nlimits: {{{limits}}}")).unwrap();
        let waits = [Kind::Provider, Kind::Http].map(|kind| config.limits_for(kind));
        let waits = waits.map(|it| [it.response_timeout, it.idle_timeout].map(|it| it.as_secs()));
        assert_eq!(waits, [provider, tool], "{limits}");
    }
}

#[test]
fn the_manual_has_a_working_example_and_the_real_limits() {
    let manual =
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/reference/config.md"));
    let example = manual.split("```").find_map(|block| block.strip_prefix("yaml")).unwrap();
    assert_eq!(
        load(example).unwrap().routes[0].tool(&Method::GET, "/repos/a/b/issues"),
        "list_issues"
    );

    let manual =
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/reference/limits.md"));
    let rows = manual.lines().filter(|line| line.starts_with("| `"));
    let cells = rows.map(|row| {
        row.split('|').map(|cell| cell.trim_matches([' ', '`', '*'])).collect::<Vec<_>>()
    });
    let limits: Vec<_> = cells.map(|cells| format!("{}: {}", cells[1], cells[3])).collect();
    assert_eq!(limits.len(), format!("{:?}", Limits::default()).matches(": ").count());
    assert_eq!(
        load(&format!("{ROUTE}\nlimits: {{{}}}", limits.join(", "))).unwrap().limits,
        Limits::default()
    );
}
