//! Reading what a child writes, a line at a time and within a limit.

use budget::tab::{self, FREE_BYTES};
use tokio::io::{AsyncBufReadExt as _, AsyncRead, AsyncReadExt as _, BufReader};

pub enum Line {
    Whole(Vec<u8>),
    /// Only its first and last few bytes.
    TooLong {
        ends: Vec<u8>,
    },
}

pub struct Lines<R> {
    reader: BufReader<R>,
    bytes_max: u64,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub fn new(reader: R, bytes_max: u64) -> Self {
        Self { reader: BufReader::new(reader), bytes_max }
    }

    /// A long line is on the task's tab until the next is asked for.
    pub async fn next(&mut self) -> Option<Line> {
        const END_BYTES: usize = 64;
        tab::take();
        let (mut line, free) = (Vec::new(), self.bytes_max.min(FREE_BYTES as u64));
        let mut is_whole = self.read_on(&mut line, free).await?;
        if !is_whole && free < self.bytes_max {
            tab::reserve(self.bytes_max as usize).await;
            is_whole = self.read_on(&mut line, self.bytes_max - free).await?;
        }
        if is_whole {
            return Some(Line::Whole(line));
        }
        loop {
            let is_last = self.read_on(&mut line, free).await?;
            if line.len() > 2 * END_BYTES {
                line.drain(END_BYTES..line.len() - END_BYTES);
            }
            if is_last {
                return Some(Line::TooLong { ends: line });
            }
        }
    }

    /// Whether the line ended within so many more bytes; `None` at the end of the stream.
    async fn read_on(&mut self, line: &mut Vec<u8>, bytes: u64) -> Option<bool> {
        let mut limited = (&mut self.reader).take(bytes);
        let read = limited.read_until(b'\n', line).await.ok().filter(|&read| read > 0)?;
        Some(line.ends_with(b"\n") || (read as u64) < bytes)
    }
}
