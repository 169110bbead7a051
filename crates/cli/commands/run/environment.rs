//! The variables that lead an agent, its hooks and its `weir read` to this Weir.

use std::env;
use std::ffi::OsString;
use std::process::Command;

use crate::files::absolute_path;
use crate::settings::CommonArgs;

pub(super) fn share(command: &mut Command, common: &CommonArgs, session: Option<&str>) {
    let receipts = common.receipts.as_ref().filter(|path| path.as_os_str() != "-");
    for (name, path) in [
        ("WEIR_STATE_DIR", common.state_dir.as_ref()),
        ("WEIR_SECRET_FILE", common.secret_file.as_ref()),
        ("WEIR_RECEIPTS", receipts),
    ] {
        command.envs(path.map(|path| (name, absolute_path(path))));
    }
    command.envs(session.map(|id| ("WEIR_SESSION", id))).env_remove("WEIR_URL");
    command.envs(path_with_weir().map(|path| ("PATH", path)));
    bypass_forward_proxy(command);
}

/// `PATH` with this program's directory at its end, if that is not in it yet.
fn path_with_weir() -> Option<OsString> {
    let own = env::current_exe().ok()?.parent()?.to_owned();
    let dirs: Vec<_> = env::split_paths(&env::var_os("PATH")?).collect();
    if dirs.contains(&own) { None } else { env::join_paths(dirs.iter().chain([&own])).ok() }
}

/// A forward proxy could not reach the route, which is on this machine's loopback.
fn bypass_forward_proxy(command: &mut Command) {
    let var = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
    let either_case = |name: &str| var(name).or_else(|| var(&name.to_lowercase()));
    if ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"].into_iter().any(|it| either_case(it).is_some()) {
        for name in ["NO_PROXY", "no_proxy"] {
            match var(name).or_else(|| either_case("NO_PROXY")) {
                Some(hosts) if hosts == "*" => command.env(name, hosts),
                Some(hosts) => command.env(name, hosts + ",127.0.0.1"),
                None => command.env(name, "127.0.0.1"),
            };
        }
    }
}
