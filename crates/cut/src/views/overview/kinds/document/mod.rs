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
use self::role::Role;
use self::scores::Reading;
pub(super) use self::yaml::Yaml;
use super::{ContentKind, Malformed};
use crate::views::overview::page::OverviewPage;
use crate::views::overview::source::{Line, Source};

/// What sets one kind of document apart from the others.
trait Syntax: Sync {
    const NAME: &str;
    const READING: Reading;

    fn detects(source: &Source<'_>) -> bool;

    fn roles<'a>(source: &Source<'a>) -> impl Iterator<Item = (Line<'a>, Role<'a>)>;
}

impl<S: Syntax> ContentKind for S {
    fn name(&self) -> &'static str {
        S::NAME
    }

    fn detects(&self, source: &Source<'_>) -> bool {
        <S as Syntax>::detects(source)
    }

    fn fill(&self, page: &mut OverviewPage<'_>) -> Result<(), Malformed> {
        let document = reader::read(page.source(), page.keywords(), S::roles(page.source()));
        select::fill(page, &document, S::READING);
        Ok(())
    }

    fn outline(&self, source: &Source<'_>, entry: &mut dyn FnMut(usize, &str)) {
        role::outline(S::roles(source), entry);
    }

    fn queries(&self) -> &'static [&'static str] {
        &["lines", "about", "search", "outline"]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::views::overview::kinds::FALLBACK;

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
