//! The settings pages.

pub mod apps;
pub mod channels;
pub mod mailbox;
pub mod provider_sign_in;
pub mod receipts;
pub mod tokens;
pub mod webhooks;
