//! Texts that are made of named sections: source code, YAML and Markdown.
//!
//! Each kind gives every line a [`role`]. From there on they share the work: [`blocks`] groups the
//! lines, [`scores`] ranks the groups, and [`select`] shows the best and names the hidden sections.

mod blocks;
mod code;
mod definition;
mod markdown;
mod role;
mod scores;
mod select;
mod yaml;

pub(super) use self::code::Code;
pub(super) use self::markdown::Markdown;
pub(super) use self::yaml::Yaml;
