//! Content codings. A budget counts what the model reads, which is the decoded bytes.

use std::io;
use std::pin::Pin;

use async_compression::tokio::bufread::{
    BrotliDecoder, DeflateDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder,
};
use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt};
use http::HeaderMap;
use http::header::CONTENT_ENCODING;
use tokio::io::{AsyncBufReadExt, AsyncRead};
use tokio_util::io::{ReaderStream, StreamReader};

use super::reader::Chunks;
use crate::{TransportError, headers};

/// Each layer costs a decoder's memory, and no honest server stacks more.
const MAX_LAYERS: usize = 3;

/// The most that is decoded in one step, however small the input.
const MAX_CHUNK_BYTES: usize = 64 * 1024;

/// The codings of a body, in the order in which they were applied.
#[derive(Clone, Debug, Default)]
pub struct Codings(Vec<Coding>);

#[derive(Clone, Copy, Debug)]
enum Coding {
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

impl Codings {
    /// `None` if Weir cannot undo the codings.
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let codings = headers::list(headers, &CONTENT_ENCODING)
            .filter(|name| !name.eq_ignore_ascii_case("identity"))
            .map(|name| match name.to_ascii_lowercase().as_str() {
                "gzip" | "x-gzip" => Some(Coding::Gzip),
                "deflate" => Some(Coding::Deflate),
                "br" => Some(Coding::Brotli),
                "zstd" => Some(Coding::Zstd),
                _ => None,
            })
            .collect::<Option<Vec<_>>>()?;
        (codings.len() <= MAX_LAYERS).then_some(Self(codings))
    }

    pub fn is_identity(&self) -> bool {
        self.0.is_empty()
    }

    /// Undoes the codings. Waits for the first bytes, which tell two kinds of deflate apart.
    pub async fn decode<'a>(
        &self,
        chunks: impl Chunks + 'a,
    ) -> Result<BoxStream<'a, Result<Bytes, TransportError>>, TransportError> {
        // A decoder knows only I/O errors, so the source's errors travel inside those.
        let encoded = futures_util::stream::try_unfold(chunks, async |mut chunks| {
            Ok(chunks.chunk().await.map_err(io::Error::other)?.map(|bytes| (bytes, chunks)))
        });
        let cause = |error: io::Error| error.downcast().unwrap_or(TransportError::Undecodable);
        Ok(self
            .decode_io(encoded)
            .await
            .map_err(cause)?
            .map(move |chunk| chunk.map_err(cause))
            .boxed())
    }

    async fn decode_io<'a>(
        &self,
        encoded: impl Stream<Item = io::Result<Bytes>> + Send + 'a,
    ) -> io::Result<BoxStream<'a, io::Result<Bytes>>> {
        let mut stream = encoded.fuse().boxed();
        for coding in self.0.iter().rev() {
            let mut reader = StreamReader::new(stream);
            // Servers label an empty body with the coding that they would have used.
            let Some(&first) = reader.fill_buf().await?.first() else {
                return Ok(futures_util::stream::empty().boxed());
            };
            let decoder: Pin<Box<dyn AsyncRead + Send + 'a>> = match coding {
                Coding::Gzip => {
                    let mut decoder = GzipDecoder::new(reader);
                    decoder.multiple_members(true);
                    Box::pin(decoder)
                }
                Coding::Zstd => {
                    let mut decoder = ZstdDecoder::new(reader);
                    decoder.multiple_members(true);
                    Box::pin(decoder)
                }
                // The standard says zlib, whose header has this form; some servers leave it off.
                Coding::Deflate if first & 0x8f == 0x08 => Box::pin(ZlibDecoder::new(reader)),
                Coding::Deflate => Box::pin(DeflateDecoder::new(reader)),
                Coding::Brotli => Box::pin(BrotliDecoder::new(reader)),
            };
            stream = ReaderStream::with_capacity(decoder, MAX_CHUNK_BYTES).boxed();
        }
        Ok(stream)
    }
}
