//! Making a list fit into a result.

use serde::Serialize;

use super::MAX_RESULT_BYTES;
use crate::platform::error::Result;
use crate::platform::text::{json_len, json_prefix};

pub const SHORTENED: &str =
    "The longest texts were cut to fit, and end in …. Read a record by itself for all of it.";

/// For a list with a cursor: drops rows from the end until they fit beside `other_bytes`. Returns the bytes used.
pub fn keep_first_rows<T: Serialize>(rows: &mut Vec<T>, other_bytes: usize) -> Result<usize> {
    let mut used = 0;
    let mut buffer = Vec::with_capacity(2048);
    for (index, row) in rows.iter().enumerate() {
        buffer.clear();
        serde_json::to_writer(&mut buffer, row)?;
        if other_bytes + used + buffer.len() >= MAX_RESULT_BYTES {
            rows.truncate(index);
            break;
        }
        used += buffer.len() + 1;
    }
    Ok(used)
}

/// For a numbered page, which cannot give fewer rows: cuts the longest texts. Returns whether any was cut.
pub fn shorten_texts<'a>(texts: impl Iterator<Item = &'a mut String>, other_bytes: usize) -> bool {
    let mut room = MAX_RESULT_BYTES - other_bytes;
    let mut texts: Vec<_> = texts.map(|text| (json_len(text), text)).collect();
    if texts.iter().map(|(bytes, _)| bytes).sum::<usize>() <= room {
        return false;
    }
    texts.sort_by_key(|(bytes, _)| *bytes);
    for (left, (bytes, text)) in (1..=texts.len()).rev().zip(texts) {
        let share = room / left;
        if bytes > share {
            *text = format!("{}…", json_prefix(text, share - '…'.len_utf8()));
        }
        room -= bytes.min(share);
    }
    true
}
