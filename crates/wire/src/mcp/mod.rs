//! The Model Context Protocol, in every revision from 2024-11-05 to 2026-07-28.

mod audience;
mod client;
mod content;
mod header_mirrors;
mod id_scanner;
mod measure;
mod message;
mod read_more;
mod result;
mod rewrite;
mod tools;

pub use self::audience::UserContent;
pub use self::client::KnownClient;
pub use self::header_mirrors::{Mirrors, decode_header};
pub use self::id_scanner::IdScanner;
pub use self::message::{Id, Message, REVISIONS, RpcError, TOOLS_CHANGED, messages};
pub use self::read_more::{FALLBACK_NAME, READ_MORE, ReadMore, ReadMoreTool, text_result};
pub use self::result::McpResult;
pub use self::rewrite::Rewrite;
pub use self::tools::{
    ListEdit, declares_list_changed, listed_tools, only_read_more, with_tools_capability,
};
