//! Reads a request's path as an upstream would, so that no spelling of it escapes a route or
//! passes for another tool.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;

fn decoded(text: &str) -> Cow<'_, str> {
    if text.contains('%') { percent_decode_str(text).decode_utf8_lossy() } else { text.into() }
}

/// `path` with `.` and `..` resolved, however they are spelled, and everything else unchanged.
pub fn without_dots(path: &str) -> String {
    if path.starts_with('/') && !path.contains('%') && !path.contains("/.") {
        return path.to_owned();
    }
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

/// What follows `prefix` in `path`, if `path` starts with all of the prefix's segments.
pub fn strip_prefix<'a>(path: &'a str, prefix: &str) -> Option<&'a str> {
    let (mut path, mut prefix) = (path, prefix);
    while let Some(steps) = prefix.strip_prefix('/') {
        let (wanted, segment);
        (wanted, prefix) = first_segment(steps);
        (segment, path) = first_segment(path.trim_start_matches('/'));
        if segment != wanted && decoded(segment) != decoded(wanted) {
            return None;
        }
    }
    Some(path)
}

/// Splits `text` before its first slash.
pub fn first_segment(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| byte == b'/').unwrap_or(text.len()))
}

/// Whether a `..` is hidden by an encoded slash, a backslash or a `;`. Some upstreams resolve it and
/// some do not, so there is no telling which tool the path reaches.
pub fn is_ambiguous(path: &str) -> bool {
    let path = decoded(path);
    path.contains("..") && path.split(['/', '\\']).any(|step| step.split(';').next() == Some(".."))
}

/// The form that `tools` are matched on: decoded, with single slashes.
///
/// An encoded slash stays inside its segment, as in a project named `group%2Fname`.
pub fn normalised(path: &str) -> Cow<'_, str> {
    if path.starts_with('/') && !path.ends_with('/') && !path.contains('%') && !path.contains("//")
    {
        return path.into();
    }
    let segments = path.split('/').filter(|segment| !segment.is_empty());
    let segments: Vec<_> = segments.map(|segment| decoded(segment).replace('/', "%2F")).collect();
    format!("/{}", segments.join("/")).into()
}

/// As [`normalised`], for an upstream that ignores what follows a `;` in each segment, as servlets do.
pub fn without_parameters(path: &str) -> String {
    normalised(path)
        .split('/')
        .map(|segment| segment.split(';').next().unwrap_or(segment))
        .collect::<Vec<_>>()
        .join("/")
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
    fn an_encoded_slash_stays_in_its_segment() {
        assert_eq!(normalised("//repos/group%2fname/%69ssues/"), "/repos/group%2Fname/issues");
    }

    #[test]
    fn only_hidden_dots_are_ambiguous() {
        for path in ["/a/..%2Fb", "/a/b%2f%2e%2e", "/a/..;x/b", "/a/..%5Cb"] {
            assert!(is_ambiguous(path), "{path}");
        }
        for path in ["/compare/main..topic", "/a/...", "/group%2Fname;v=..", "/..a"] {
            assert!(!is_ambiguous(path), "{path}");
        }
    }
}
