//! An agent's command line, and the host that it will run on.

use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;

use crate::{Host, Runtime};

/// An agent's command, as the user gave it.
#[derive(Debug)]
pub struct Agent {
    pub program: OsString,
    pub args: Vec<OsString>,
    pub host: Host,
}

/// One use of an option that takes a value.
pub(super) struct OptionUse<'a> {
    pub(super) value: &'a str,
    /// The arguments that the option and its value take up.
    pub(super) args: Range<usize>,
}

impl Agent {
    /// The runtime that the program is named after.
    pub fn runtime(&self) -> Option<Runtime> {
        Runtime::from_name(Path::new(&self.program).file_name()?.to_str()?)
    }

    /// An environment variable, unless it is empty.
    pub(super) fn var(&self, name: &str) -> Option<&str> {
        self.host.variable(name)?.to_str()
    }

    pub(super) fn has_flag(&self, names: &[&str]) -> bool {
        self.options().any(|(_, arg)| names.contains(&arg))
    }

    /// Each use of an option, whether as `--name VALUE`, `--name=VALUE` or `-nVALUE`.
    pub(super) fn uses<'a>(&'a self, names: &'a [&str]) -> impl Iterator<Item = OptionUse<'a>> {
        self.options().filter_map(|(at, arg)| {
            names.iter().find_map(|name| {
                let rest = arg.strip_prefix(name)?;
                if rest.is_empty() {
                    let value = self.args.get(at + 1)?.to_str()?;
                    return Some(OptionUse { value, args: at..at + 2 });
                }
                let is_short = !name.starts_with("--");
                let value = rest.strip_prefix('=').or(is_short.then_some(rest))?;
                Some(OptionUse { value, args: at..at + 1 })
            })
        })
    }

    /// The arguments before any `--`, with their places.
    fn options(&self) -> impl Iterator<Item = (usize, &str)> {
        let options = self.args.iter().take_while(|&arg| arg != "--").enumerate();
        options.filter_map(|(at, arg)| Some((at, arg.to_str()?)))
    }
}
