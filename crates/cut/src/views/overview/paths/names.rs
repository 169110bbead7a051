//! What the name of a file or a folder says about it.

pub(crate) const SEPARATORS: [char; 2] = ['/', '\\'];

pub(crate) fn file_name(path: &str) -> &str {
    let separator = memchr::memrchr2(b'/', b'\\', path.as_bytes());
    separator.map_or(path, |at| &path[at + 1..])
}

/// The extension of the file at `path`. The end of a number such as `1.5` is not one.
pub(crate) fn extension(path: &str) -> Option<&str> {
    let letters = path.bytes().rev().take(10).take_while(u8::is_ascii_alphanumeric).count();
    let (stem, extension) = path.split_at(path.len() - letters);
    (stem.ends_with('.') && extension.starts_with(|c: char| c.is_ascii_alphabetic()))
        .then_some(extension)
}

/// `path` without a Windows drive such as `C:`.
pub(crate) fn without_drive(path: &str) -> &str {
    match path.as_bytes() {
        [drive, b':', b'\\' | b'/', ..] if drive.is_ascii_alphabetic() => &path[2..],
        _ => path,
    }
}

/// Whether a tool wrote the file at `path`, or it belongs to another project.
pub(crate) fn is_generated(path: &str) -> bool {
    const ENDINGS: &[&str] = &[
        "-lock.json",
        "-lock.yaml",
        ".designer.cs",
        ".g.dart",
        ".lock",
        ".lockfile",
        ".map",
        ".min.css",
        ".min.js",
        ".pb.cc",
        ".pb.go",
        ".pb.h",
        ".snap",
        ".svg",
        "_pb2.py",
        "go.sum",
        "shrinkwrap.json",
    ];
    let name = file_name(path);
    let mut start = 0;
    let mut folders = memchr::memchr2_iter(b'/', b'\\', path.as_bytes())
        .map(|end| &path[std::mem::replace(&mut start, end + 1)..end]);
    ENDINGS.iter().any(|ending| name.ends_with(ending))
        || name.as_bytes().array_windows().any(|it| it == b"generated.")
        || folders.any(|folder| is_cache(folder) || is_derived(folder))
}

/// Whether `folder` is a tool's own store, which a reader seldom wants opened.
#[rustfmt::skip]
pub(super) fn is_cache(folder: &str) -> bool {
    matches!(folder, ".git" | ".gradle" | ".hg" | ".mypy_cache" | ".next" | ".pytest_cache"
        | ".ruff_cache" | ".svn" | ".terraform" | ".tox" | ".venv" | "__pycache__"
        | "node_modules" | "target" | "venv")
}

/// Whether `folder` holds what was built, recorded or copied from another project.
#[rustfmt::skip]
fn is_derived(folder: &str) -> bool {
    matches!(folder, "__snapshots__" | "_build" | "_vendor" | "build" | "dist" | "generated"
        | "site-packages" | "snapshots" | "third_party" | "vendor" | "vendored")
}

/// How likely a reader is to want what is in `folder`, where 1 is for a project's own source.
#[rustfmt::skip]
pub(super) fn folder_interest(folder: &str) -> f32 {
    match folder {
        "lib" | "src" => 2.0,
        "__tests__" | "spec" | "test" | "testing" | "tests" => 0.4,
        "assets" | "bench" | "benches" | "benchmarks" | "changelog" | "data" | "doc" | "docs"
        | "examples" | "fixtures" | "images" | "locale" | "locales" | "static" | "testdata"
        | "tutorials" => 0.2,
        _ if is_cache(folder) || is_derived(folder) || folder.ends_with("-info") => 0.05,
        _ if folder.starts_with('.') && !folder.ends_with('.') => 0.2,
        _ => 1.0,
    }
}

/// How likely a reader is to want the file `name`, where 1 is for a source file.
#[rustfmt::skip]
pub(super) fn file_interest(name: &str) -> f32 {
    match extension(name) {
        Some("a" | "class" | "gif" | "ico" | "jpeg" | "jpg" | "map" | "mo" | "o" | "pdf" | "png"
            | "pyc" | "so" | "svg" | "ttf" | "webp" | "woff" | "woff2") => 0.15,
        _ if name == "__init__.py" => 0.4,
        _ => 1.0,
    }
}
