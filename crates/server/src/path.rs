//! Reads a request's path as an upstream would, so that no spelling of it escapes a route or
//! passes for another tool.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

fn decoded(text: &str) -> Cow<'_, str> {
    percent_decode_str(text).decode_utf8_lossy()
}

/// `path` with `.` and `..` resolved, however they are spelled, and all else as it came.
pub(crate) fn without_dots(path: &str) -> String {
    let mut resolved = String::with_capacity(path.len());
    let mut segments = path.split('/').skip(1).peekable();
    while let Some(segment) = segments.next() {
        match &*decoded(segment) {
            "." => {}
            ".." => resolved.truncate(resolved.rfind('/').unwrap_or(0)),
            _ => {
                resolved.extend(["/", segment]);
                continue;
            }
        }
        if segments.peek().is_none() {
            resolved.push('/');
        }
    }
    resolved
}

/// What follows `prefix` in `path`, if it starts with all of those segments.
pub(crate) fn strip_prefix<'a>(path: &'a str, prefix: &str) -> Option<&'a str> {
    prefix.split('/').skip(1).try_fold(path, |rest, wanted| {
        let rest = rest.trim_start_matches('/');
        let (segment, after) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        (decoded(segment) == decoded(wanted)).then_some(after)
    })
}

/// The form that `tools` are matched on: decoded, with single slashes.
///
/// An encoded slash stays inside its segment, as in a project named `group%2Fname`. But some
/// upstreams split on it, and some ignore what follows a `;`, so a `..` hidden by either counts.
pub(crate) fn normalised(path: &str) -> String {
    let mut segments = Vec::new();
    for segment in path.split('/').filter(|segment| !segment.is_empty()).map(decoded) {
        let steps = segment.split(['/', '\\']).map(|step| step.split(';').next().unwrap_or(step));
        if !steps.clone().any(|step| step == "..") {
            segments.push(segment.replace('/', "%2F"));
            continue;
        }
        for step in steps {
            match step {
                "" | "." => {}
                ".." => drop(segments.pop()),
                _ => segments.push(step.to_owned()),
            }
        }
    }
    format!("/{}", segments.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_are_resolved_and_nothing_else_changes() {
        for (path, resolved) in [
            ("/a/./b/../c", "/a/c"),
            ("/a/%2e%2E/%2E./b", "/b"),
            ("/a/b/..", "/a/"),
            ("/fetch/https://example.com/a%20b/", "/fetch/https://example.com/a%20b/"),
        ] {
            assert_eq!(without_dots(path), resolved);
        }
    }

    #[test]
    fn a_prefix_matches_whole_segments() {
        assert_eq!(strip_prefix("//%67it//hub/x//y", "/git/hub"), Some("/x//y"));
        assert_eq!(strip_prefix("/git", "/git"), Some(""));
        assert_eq!(strip_prefix("/github", "/git"), None);
        assert_eq!(strip_prefix("/x", ""), Some("/x"));
    }

    #[test]
    fn hidden_dots_cannot_borrow_another_tools_path() {
        assert_eq!(normalised("//repos/group%2fname/%69ssues/"), "/repos/group%2Fname/issues");
        assert_eq!(normalised("/patch/..%2Flogs"), "/logs");
        assert_eq!(normalised("/patch/..;/logs"), "/logs");
    }
}
