//! What `weir init` and `weir doctor` both need to know of this machine and this binary.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Context;
use weir_policy::Policy;
use weir_runtimes::{Fault, Host, Target};
use weir_settings::display_path;

use crate::exit::Failure;
use crate::settings::default_state_dir;

/// The user's folders and environment.
pub(crate) fn host() -> Result<Host, Failure> {
    let home = etcetera::home_dir().context("there is no home directory")?;
    let project = env::current_dir().context("cannot find the working directory")?;
    let (home, state_dir) = (project.join(home), project.join(default_state_dir()?));
    Ok(Host::new(home, project, state_dir, env::vars_os()))
}

/// This binary's path. Its link on the PATH is preferred, since that outlives an upgrade.
pub(crate) fn binary(host: &Host) -> Result<PathBuf, Failure> {
    let binary = env::current_exe().and_then(|path| path.canonicalize());
    let binary = binary.context("cannot find Weir's own binary")?;
    let is_this = |link: &PathBuf| link.canonicalize().is_ok_and(|target| target == binary);
    Ok(host.which("weir").filter(is_this).unwrap_or(binary))
}

/// What would keep an agent from running `weir read`, as a notice tells it to.
pub(crate) fn fault(host: &Host, binary: &Path) -> Option<Fault> {
    let folder = display_path(binary.parent().unwrap_or(binary));
    if is_cached(binary) {
        return Some(Fault {
            problem: format!("`weir` runs from {folder}, a cache that is not on the agent's PATH"),
            remedy:
                "install it with `uv tool install` or `pipx install`, and run `weir init` again"
                    .into(),
        });
    }
    host.which("weir").is_none().then(|| Fault {
        problem: "`weir` is not on the PATH, so the agent cannot run `weir read`".into(),
        remedy: format!("add {folder} to the PATH"),
    })
}

/// Whether `uvx` or `pipx run` unpacked the binary. They tag their caches, and a virtual environment
/// may tag itself, so the tag that counts is above the environment.
fn is_cached(binary: &Path) -> bool {
    let mut folders = binary.ancestors().skip_while(|folder| !folder.join("pyvenv.cfg").exists());
    folders.next().is_some() && folders.any(|folder| folder.join("CACHEDIR.TAG").exists())
}

/// A policy whose pages the runtime would cut again, which loses their middle or their notice.
pub(crate) fn policy_fault(target: Target<'_>, policy: &Policy) -> Option<Fault> {
    let (runtime, bytes) = (target.runtime(), target.output_limit());
    let tool = runtime.shell_tool();
    let cap = policy.terms(runtime.name(), tool).initial.bytes;
    (cap > bytes).then(|| Fault {
        problem: format!(
            "the policy allows {tool} pages of {cap} bytes, but {runtime} cuts output beyond {bytes}"
        ),
        remedy: format!(
            "lower `initial.bytes`, as in `weir policy init --from {}`",
            runtime.name()
        ),
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::is_cached;

    #[test]
    fn only_an_environment_inside_a_cache_is_temporary() {
        let root = tempfile::tempdir().unwrap();
        let tag = |name| fs::write(root.path().join(name), "").unwrap();
        fs::create_dir_all(root.path().join("archive/env/bin")).unwrap();
        let binary = root.path().join("archive/env/bin/weir");

        tag("archive/env/pyvenv.cfg");
        tag("archive/env/CACHEDIR.TAG");
        assert!(!is_cached(&binary));
        tag("CACHEDIR.TAG");
        assert!(is_cached(&binary));
        assert!(!is_cached(&root.path().join("debug/weir")));
    }
}
