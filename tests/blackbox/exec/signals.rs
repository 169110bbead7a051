//! Signals that do not come from the process that started Weir.

use super::{exec, shell};
use crate::support::{Home, Run};

#[tokio::test]
async fn a_command_may_signal_its_own_group_at_once() {
    let home = Home::new();
    for _ in 0..10 {
        let mut command = exec(&home, "trap 'echo caught' TERM; kill 0; cat; echo done");
        assert_eq!(Run::of(command.process_group(0), "").await.success(), "caught\ndone\n");
    }
}

#[tokio::test]
async fn a_command_inherits_an_ignored_signal() {
    let home = Home::new();
    let script = "trap '' HUP; \"$WEIR\" exec -- sh -c 'kill -HUP $$; echo alive'";
    assert_eq!(Run::of(&mut shell(&home, script), "").await.success(), "alive\n");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_terminal_that_hangs_up_ends_the_command() {
    use tokio::io::AsyncReadExt;

    use crate::support::within;

    // `script` makes Weir the leader of a terminal's session. The command holds the pipe of fd 3.
    let home = Home::new();
    home.write("inner", "echo ready >&3; exec sleep 600");
    let script = "exec script -qc 'exec \"$WEIR\" exec -- sh inner' /dev/null 3>&1 > /dev/null";
    let mut terminal = shell(&home, script).spawn().unwrap();
    let mut pipe = terminal.stdout.take().unwrap();
    within("the command to start", pipe.read_exact(&mut [0; 6])).await.unwrap();
    terminal.kill().await.unwrap();
    within("the command to end", pipe.read_to_end(&mut Vec::new())).await.unwrap();
}
