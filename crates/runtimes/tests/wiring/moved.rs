//! A project that moves after it was wired.

use std::fs;

use weir_runtimes::{Runtime, Scope};

use crate::home::{Home, LOCAL_SETTINGS};

fn move_project(home: &mut Home, to: &'static str) {
    fs::rename(home.path(home.project), home.path(to)).unwrap();
    home.project = to;
}

#[test]
fn undoing_leaves_no_trace_with_or_without_a_rerun() {
    for (runtime, rerun) in Runtime::ALL.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut home = Home::new();
        (home.runtime, home.scope) = (runtime, Scope::Project);
        home.write(LOCAL_SETTINGS, r#"{"env": {"CLAUDE_CODE_SHELL_PREFIX": "own"}}"#);
        home.write("project/.mcp.json", r#"{"mcpServers": {"a": {"command": "x"}}}"#);
        home.write(".local/state/weir/kept", "");
        let before = home.tree();
        home.init();

        move_project(&mut home, "moved");
        if rerun {
            home.init();
            assert_eq!(home.problems(), [""; 0], "{runtime}");
        }
        home.undo();
        move_project(&mut home, "project");
        assert_eq!(home.tree(), before, "{runtime}");
    }
}

#[test]
fn another_project_does_not_take_the_record() {
    for runtime in Runtime::ALL {
        let mut home = Home::new();
        (home.runtime, home.scope) = (runtime, Scope::Project);
        home.init();
        move_project(&mut home, "moved");

        home.write("other/README", "");
        home.project = "other";
        assert!(home.with(|target| target.check()).unwrap().is_none(), "{runtime}");
    }
}
