//! Moving a desk's history in.

pub mod contact_rows;
pub mod erasure;
pub mod faq;
pub mod import;
mod jsonl;
pub mod markdown_folder;
pub mod person;
