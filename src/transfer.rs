//! Moving a desk's history in.

pub mod import;
mod jsonl;
