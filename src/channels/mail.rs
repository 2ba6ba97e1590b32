//! Email. `intake` is the one way in; the other modules each read one aspect of a mail.

mod addresses;
mod automatic;
mod body;
mod encodings;
mod headers;
mod html_text;
pub mod intake;
mod mime;
mod parse;
mod parts;
mod quotes;
pub mod receipts;
mod threading;

pub const MAX_MAIL_BYTES: usize = 50 * 1024 * 1024;
