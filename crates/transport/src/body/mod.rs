//! Bodies that are read, decompressed and written a chunk at a time.

mod coding;
mod reader;
mod sender;

pub use self::coding::Codings;
pub use self::reader::{BodyReader, Chunks};
pub use self::sender::BodySender;
