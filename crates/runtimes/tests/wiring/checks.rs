//! Finding what is wrong with wiring that is in place.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use weir_runtimes::Scope;

use crate::home::{Home, SETTINGS};

const SCRIPT: &str = ".claude/weir-shell.sh";

type Damage = fn(&Home);

fn problem_after(damage: Damage) -> (Home, String) {
    let home = Home::new();
    home.init();
    assert_eq!(home.problems(), [""; 0]);
    damage(&home);
    let [problem] = home.problems().try_into().unwrap();
    (home, problem)
}

#[test]
fn damage_to_the_wiring_is_found_and_a_rerun_mends_it() {
    let cases: [(Damage, &str); 4] = [
        (|home| fs::remove_file(home.path(SCRIPT)).unwrap(), "weir-shell.sh is missing"),
        (
            |home| fs::set_permissions(home.path(SCRIPT), Permissions::from_mode(0o644)).unwrap(),
            "weir-shell.sh is out of date",
        ),
        (
            |home| home.edit(SETTINGS, |all| all["hooks"]["PostToolUse"] = [0; 0].into()),
            "`hooks.PostToolUse`",
        ),
        (
            |home| home.write(".claude.json", r#"{"mcpServers": {"new": {"command": "a"}}}"#),
            "`mcpServers.new`",
        ),
    ];
    for (damage, expected) in cases {
        let (home, problem) = problem_after(damage);
        assert!(problem.contains(expected), "{problem}");
        home.init();
        assert_eq!(home.problems(), [""; 0]);
    }
}

#[test]
fn what_defeats_the_wiring_is_found() {
    let cases: [(Damage, &str); 4] = [
        (|home| fs::remove_file(home.path("bin/weir")).unwrap(), "bin/weir, which is gone"),
        (|home| home.edit(SETTINGS, |all| all["disableAllHooks"] = true.into()), "disableAllHooks"),
        (
            |home| home.write("project/.claude/settings.json", r#"{"disableAllHooks": true}"#),
            "project/.claude/settings.json turns off",
        ),
        (|home| home.write(SETTINGS, home.read(SETTINGS) + "// why"), "Claude Code ignores all of"),
    ];
    for (damage, expected) in cases {
        let (_, problem) = problem_after(damage);
        assert!(problem.contains(expected), "{problem}");
    }
}

#[test]
fn a_projects_own_prefix_is_a_fault_until_the_project_is_wired() {
    let (mut home, problem) = problem_after(|home| {
        let settings = r#"{"env": {"CLAUDE_CODE_SHELL_PREFIX": "log"}}"#;
        home.write("project/.claude/settings.json", settings);
    });
    assert!(problem.ends_with("overrides Weir's"), "{problem}");
    home.scope = Scope::Project;
    home.init();
    home.scope = Scope::User;
    assert_eq!(home.problems(), [""; 0]);
}
