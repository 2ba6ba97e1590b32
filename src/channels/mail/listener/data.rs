//! The mail that follows DATA.

use std::io::{self, Read, Seek, Write};

use tempfile::SpooledTempFile;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use crate::channels::mail::MAX_MAIL_BYTES;

const MAX_BYTES_IN_MEMORY: usize = 256 * 1024;
const CHUNK_BYTES: u64 = 64 * 1024;

pub struct Data {
    spool: SpooledTempFile,
    pub is_too_large: bool,
    /// We stopped listening before it ended, so the connection is of no more use.
    pub is_cut_off: bool,
}

impl Data {
    pub fn too_large() -> Self {
        Self { spool: SpooledTempFile::new(MAX_BYTES_IN_MEMORY), is_too_large: true, is_cut_off: false }
    }

    /// Only CRLF, a dot and CRLF end it. Taking a bare LF for that would let one mail smuggle in a second.
    pub async fn read(stream: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Self> {
        let (mut data, mut size) = (Self::too_large(), 0);
        let (mut chunk, mut last_two) = (Vec::new(), *b"\r\n");
        // A mail somewhat too large is read to its end, because few senders listen for an answer before that.
        while size <= 2 * MAX_MAIL_BYTES {
            chunk.clear();
            if stream.take(CHUNK_BYTES).read_until(b'\n', &mut chunk).await? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            if last_two == *b"\r\n" && chunk == b".\r\n" {
                return Ok(Self { is_too_large: size > MAX_MAIL_BYTES, ..data });
            }
            let is_stuffed =
                last_two[1] == b'\n' && chunk.starts_with(b".") && chunk.trim_ascii_end() != b".";
            let content = &chunk[usize::from(is_stuffed)..];
            size += content.len();
            if size <= MAX_MAIL_BYTES {
                data.spool.write_all(content)?;
            }
            last_two = chunk.last_chunk().copied().unwrap_or([last_two[1], chunk[0]]);
        }
        Ok(Self { is_cut_off: true, ..data })
    }

    /// Of a mail that is too large, only the start.
    pub fn into_bytes(mut self) -> io::Result<Vec<u8>> {
        let (mut bytes, limit) = (Vec::new(), if self.is_too_large { CHUNK_BYTES } else { u64::MAX });
        self.spool.rewind()?;
        tokio::task::block_in_place(|| Read::take(self.spool, limit).read_to_end(&mut bytes))?;
        Ok(bytes)
    }
}
