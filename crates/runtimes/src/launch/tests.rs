//! Which upstreams each agent gets. Nothing here connects to one.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Agent, Launch, Proxy};
use crate::{Error, Host};

const PROXY: &str = "http://proxy";

/// A home directory, whose folder `work` is the working directory.
struct Home(TempDir);

impl Home {
    fn with(files: &[(&str, &str)]) -> Self {
        let home = Self(TempDir::new().unwrap());
        for (name, text) in files.iter().chain(&[("work/.git", "")]) {
            let path = home.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text.replace("$HOME", home.0.path().to_str().unwrap())).unwrap();
        }
        home
    }

    /// `line` is a shell's: variables, a program and its arguments. `UPSTREAM` stands for `--upstream`.
    fn launch(&self, line: &str) -> Result<Launch, Error> {
        let words = shlex::split(line).unwrap();
        let (variables, command) =
            words.split_at(words.iter().position(|it| !it.contains('=')).unwrap());
        let variables: Vec<_> = variables.iter().filter_map(|it| it.split_once('=')).collect();
        let env = variables.iter().map(|&(name, value)| (name.into(), value.into()));
        let home = self.0.path();
        let agent = Agent {
            program: command[0].clone().into(),
            args: command[1..].iter().map(Into::into).collect(),
            host: Host::new(home.into(), home.join("work"), home.join("state"), env),
        };
        Launch::new(agent, variables.iter().find(|it| it.0 == "UPSTREAM").map(|it| it.1))
    }

    /// The base URL behind each route, and `!` for each warning.
    fn upstreams(&self, line: &str) -> String {
        let launch = self.launch(line).unwrap();
        let urls = launch.routes().iter().map(|route| [&*route.upstream, &route.path].concat());
        urls.chain(launch.warnings().iter().map(|_| "!".to_owned())).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    fn assert_upstreams(&self, table: &[(&str, &str)]) {
        for (line, expected) in table {
            assert_eq!(self.upstreams(line), *expected, "{line}");
        }
    }
}

fn command(launch: &mut Launch) -> std::process::Command {
    launch.command(Proxy { url: PROXY, state_dir: Path::new("/a \"state\"") }).unwrap()
}

fn args(launch: &mut Launch) -> Vec<String> {
    command(launch).get_args().map(|arg| arg.to_str().unwrap().to_owned()).collect()
}

fn claude_settings(url: &str) -> String {
    json!({"env": {"ANTHROPIC_BASE_URL": url}}).to_string()
}

#[test]
fn with_no_base_url_each_agent_gets_its_providers_own() {
    let (anthropic, gemini) =
        ("https://api.anthropic.com", "https://generativelanguage.googleapis.com");
    let (openai, account) = ("https://api.openai.com/v1", "https://cloudcode-pa.googleapis.com");
    Home::with(&[]).assert_upstreams(&[
        ("/opt/bin/claude", anthropic),
        ("ANTHROPIC_BASE_URL= claude", anthropic),
        ("codex", "https://chatgpt.com/backend-api/codex"),
        ("CODEX_API_KEY=k codex", openai),
        ("opencode", ""),
        (
            "ANTHROPIC_API_KEY=k GEMINI_API_KEY=k opencode",
            &format!("{anthropic}/v1 {gemini}/v1beta"),
        ),
        ("gemini", &format!("{account} !")),
        ("python agent.py", &format!("{anthropic} {openai} {gemini}")),
    ]);
    Home::with(&[
        (".codex/auth.json", r#"{"auth_mode": "apikey", "OPENAI_API_KEY": "k"}"#),
        (".gemini/settings.json", r#"{"security": {"auth": {"selectedType": "gemini-api-key"}}}"#),
    ])
    .assert_upstreams(&[("codex", openai), ("gemini", &format!("{gemini} {account}"))]);
}

#[test]
fn one_upstream_suits_each_sdk_and_a_users_own_url_is_kept_as_it_is() {
    Home::with(&[("work/.env", "\u{feff}GOOGLE_GEMINI_BASE_URL=http://dotenv\r\n")])
        .assert_upstreams(&[
            ("UPSTREAM=http://u:1/ app", "http://u:1 http://u:1/v1 http://u:1"),
            ("UPSTREAM=http://u/x/v1 app", "http://u/x http://u/x/v1 http://u/x"),
            (
                "ANTHROPIC_BASE_URL=http://a/v1 OPENAI_API_BASE=http://o app",
                "http://a/v1 http://o http://o !",
            ),
        ]);
}

#[test]
fn claude_codes_settings_outrank_its_environment_once_they_are_trusted() {
    let user = format!("\u{feff}// Mine.\r\n{}", claude_settings("http://user"));
    let files = [
        (".claude/settings.json", &*user),
        ("work/.claude/settings.json", &claude_settings("http://project")),
        (".claude.json", r#"{"projects": {"$HOME": {"hasTrustDialogAccepted": true}}}"#),
    ];
    Home::with(&files[..1])
        .assert_upstreams(&[("ANTHROPIC_BASE_URL=http://env claude", "http://user")]);
    Home::with(&files[..2]).assert_upstreams(&[
        ("claude", "!"),
        ("claude -p hi", "http://project"),
        ("claude --setting-sources user", "http://user"),
        ("UPSTREAM=http://u claude", "http://u"),
        (&format!("claude --settings='{}'", claude_settings("http://flag")), "http://flag"),
    ]);
    Home::with(&files).assert_upstreams(&[("claude", "http://project")]);
}

#[test]
fn claude_code_on_a_cloud_gets_a_warning() {
    let (routed, warned) = ("https://api.anthropic.com", "https://api.anthropic.com !");
    Home::with(&[]).assert_upstreams(&[
        ("CLAUDE_CODE_USE_BEDROCK=1 claude", warned),
        ("CLAUDE_CODE_USE_BEDROCK=0 claude", routed),
    ]);
    Home::with(&[(".claude/settings.json", r#"{"env": {"CLAUDE_CODE_USE_VERTEX": "true"}}"#)])
        .assert_upstreams(&[("claude", warned), ("claude --setting-sources local", routed)]);
}

#[test]
fn claude_code_keeps_the_users_own_settings_flag() {
    let home = Home::with(&[
        (".claude/settings.json", &claude_settings("http://user/x")),
        ("work/mine.json", r#"{"env": {"A": "b"}, "model": "m"}"#),
    ]);
    let mut launch = home.launch("claude --settings mine.json hi").unwrap();
    let args = args(&mut launch);
    assert_eq!((args.len(), &*args[1], &*args[3]), (4, "--settings", "hi"));
    let settings: Value = fs::read_to_string(&args[2]).unwrap().parse().unwrap();
    let env = json!({"A": "b", "ANTHROPIC_BASE_URL": "http://proxy/0/x"});
    assert_eq!(settings, json!({"env": env, "model": "m"}));
}

#[test]
fn codex_follows_its_profile_and_its_overrides() {
    let config = "model_provider = 'm'\nmodel_providers.m.base_url = 'http://m/v1'\n\
                  sandbox_workspace_write.writable_roots = [\n'/mine', # Why.\n]";
    let home = Home::with(&[
        (".codex/config.toml", config),
        (".codex/p.config.toml", "model_provider = 'openai'\nopenai_base_url = 'http://p'"),
    ]);
    home.assert_upstreams(&[
        ("codex", "http://m/v1"),
        ("codex exec -p p", "http://p"),
        ("codex -c model_providers.m.base_url=http://c?v=1", "http://c?v=1"),
        (
            "codex -cmodel_provider=n --config 'model_providers.n={base_url=\"http://n\"}'",
            "http://n",
        ),
        ("codex -c model_provider=ollama", "!"),
        ("codex exec -- -p p", "http://m/v1"),
    ]);
    let url = r#"model_providers.m.base_url="http://proxy/0/v1""#;
    let roots = r#"sandbox_workspace_write.writable_roots=["/mine", '/a "state"']"#;
    assert_eq!(
        args(&mut home.launch("codex exec -c a=1 hi").unwrap()),
        ["exec", "-c", "a=1", "-c", url, "-c", roots, "hi"]
    );
}

#[test]
fn opencode_routes_each_provider_in_use_and_keeps_the_users_inline_config() {
    let config = |url| json!({"provider": {"mine": {"options": {"baseURL": url}}}}).to_string();
    let home = Home::with(&[
        (".config/opencode/opencode.json", &config("http://global")),
        ("work/opencode.jsonc", &config("http://{env:HOST}/v1")),
        (".local/share/opencode/auth.json", r#"{"openai": {}, "other": {}}"#),
    ]);
    let line =
        r#"HOST=h OPENAI_BASE_URL=http://o OPENCODE_CONFIG_CONTENT='{"model":"m"}' opencode"#;
    home.assert_upstreams(&[(line, "http://h/v1 http://o !")]);

    let command = command(&mut home.launch(line).unwrap());
    let (_, inline) = command.get_envs().next().unwrap();
    let inline: Value = inline.unwrap().to_str().unwrap().parse().unwrap();
    assert_eq!(inline["model"], "m");
    assert_eq!(inline["provider"]["mine"]["options"]["baseURL"], "http://proxy/0/v1");
}

#[test]
fn gemini_cli_takes_a_dotenv_files_url_only_from_a_trusted_place() {
    let dotenv =
        "export GOOGLE_GEMINI_BASE_URL='http://file' # Why.\nCODE_ASSIST_ENDPOINT=http://a\n";
    let trust = (".gemini/trustedFolders.json", r#"{"$HOME/work": "TRUST_FOLDER"}"#);
    for files in [&[(".gemini/.env", dotenv)][..], &[("work/.env", dotenv), trust]] {
        Home::with(files).assert_upstreams(&[("gemini", "http://file http://a")]);
    }
    Home::with(&[("work/.env", dotenv)]).assert_upstreams(&[
        ("gemini", "! !"),
        ("GOOGLE_GEMINI_BASE_URL=http://env gemini", "http://env !"),
    ]);
}

#[test]
fn unreadable_settings_are_named_with_their_line() {
    for (agent, file) in [("claude", ".claude/settings.json"), ("codex", ".codex/config.toml")] {
        let error = Home::with(&[(file, "\n{ = secret")]).launch(agent).unwrap_err().to_string();
        assert!(error.contains(&format!("{file}:2:")), "{error}");
        assert!(!error.contains("secret"), "{error}");
    }
}
