//! Compresses bodies as a tool would.

use async_compression::Level;
use async_compression::tokio::bufread::{BrotliEncoder, GzipEncoder, ZlibEncoder, ZstdEncoder};
use tokio::io::{AsyncRead, AsyncReadExt};

pub(crate) async fn encode(coding: &str, source: impl AsRef<[u8]>) -> Vec<u8> {
    let (source, level) = (source.as_ref(), Level::Precise(3));
    let mut encoder: Box<dyn AsyncRead + Unpin> = match coding {
        "gzip" => Box::new(GzipEncoder::with_quality(source, level)),
        "deflate" => Box::new(ZlibEncoder::with_quality(source, level)),
        "br" => Box::new(BrotliEncoder::with_quality(source, level)),
        "zstd" => Box::new(ZstdEncoder::with_quality(source, level)),
        _ => panic!("no encoder for {coding}"),
    };
    let mut bytes = Vec::new();
    encoder.read_to_end(&mut bytes).await.unwrap();
    bytes
}
