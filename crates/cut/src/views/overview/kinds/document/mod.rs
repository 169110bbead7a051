//! Texts that are made of named sections: source code, YAML and Markdown.
//!
//! Each kind gives every line a [`role`]. From there on they share the work: [`reader`] groups the lines
//! into [`blocks`], [`scores`] ranks those, and [`select`] shows the best and names the hidden sections.

mod blocks;
mod code;
mod definition;
mod markdown;
mod reader;
mod role;
mod scores;
mod select;
mod yaml;

pub(super) use self::code::Code;
pub(super) use self::markdown::Markdown;
pub(super) use self::yaml::Yaml;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::views::overview::kinds::{ContentKind, FALLBACK};
    use crate::views::overview::source::Source;

    #[test]
    fn an_outline_gives_each_title_its_line_and_depth() {
        let cases: [(&dyn ContentKind, _, _); 5] = [
            (&Code, "class A:\n  def b():\n    c()\nif d:\n  def e():", "1 A,2   b,5 e,"),
            (&Code, "[[a]]\nv = 1\nname = 'b'\n[[a]]\nv = 2\n[c]\nname = 'd'", "1 b,4 a,6 c,"),
            (&Markdown, "A title\n=======\n```\n# no\n```\n## B\n", "1 A title,6   B,"),
            (&Yaml, "jobs:\n  a:\n    steps:\n    - name: b\non:\n", "1 jobs,2   a,4     b,5 on,"),
            (FALLBACK, "Terms\n\nSome words.\n\n1. Use\nmore\n", "1 Terms,5 1. Use,"),
        ];
        for (kind, text, expected) in cases {
            let mut entries = Vec::new();
            kind.outline(&Source::new(text), &mut |line, title| {
                entries.push(format!("{line} {title},"));
            });
            assert_eq!(entries.concat(), expected);
        }
    }
}
