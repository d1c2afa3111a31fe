//! Unpacking a compressed response as it arrives.

use std::io;

use async_compression::tokio::bufread::{BrotliDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder};
use async_compression::zstd::DParameter;
use futures_util::TryStreamExt as _;
use http::HeaderMap;
use http::header::CONTENT_ENCODING;
use http_body_util::BodyExt as _;
use hyper::body::Incoming;
use tokio::io::AsyncRead;
use tokio_util::io::{ReaderStream, StreamReader};

use crate::Error;

const PIECE_BYTES: usize = 16 << 10;

/// The 8 MiB that RFC 9659 allows over HTTP.
const ZSTD_WINDOW_LOG: u32 = 23;

type Reader = Box<dyn AsyncRead + Send + Sync + Unpin>;
pub(crate) type Unpacked = ReaderStream<Reader>;

pub(crate) enum Coding {
    Brotli,
    Deflate,
    Gzip,
    Zstd,
}

impl Coding {
    /// Some servers put a character set there, so a word that names no compression says nothing.
    pub fn of(headers: &HeaderMap) -> Result<Option<Self>, Error> {
        let lines = headers.get_all(CONTENT_ENCODING).iter().flat_map(|line| line.to_str());
        let known = |word: &str| match &*word.trim().to_ascii_lowercase() {
            "br" => Some(Self::Brotli),
            "deflate" => Some(Self::Deflate),
            "gzip" | "x-gzip" => Some(Self::Gzip),
            "zstd" => Some(Self::Zstd),
            _ => None,
        };
        let mut codings = lines.flat_map(|line| line.split(',')).filter_map(known);
        match (codings.next(), codings.next()) {
            // A few bytes could then cause hours of work that gives nothing to count.
            (_, Some(_)) => Err(Error::Broken("its reply is compressed more than once".into())),
            (only, None) => Ok(only),
        }
    }

    pub fn unpack(self, incoming: Incoming) -> Unpacked {
        let packed = StreamReader::new(incoming.into_data_stream().map_err(io::Error::other));
        let reader: Reader = match self {
            Self::Brotli => Box::new(BrotliDecoder::new(packed)),
            Self::Deflate => Box::new(ZlibDecoder::new(packed)),
            Self::Gzip => {
                let mut decoder = GzipDecoder::new(packed);
                decoder.multiple_members(true);
                Box::new(decoder)
            }
            Self::Zstd => {
                let window = [DParameter::window_log_max(ZSTD_WINDOW_LOG)];
                let mut decoder = ZstdDecoder::with_params(packed, &window);
                decoder.multiple_members(true);
                Box::new(decoder)
            }
        };
        ReaderStream::with_capacity(reader, PIECE_BYTES)
    }
}
