//! The settings pages.

pub mod apps;
pub mod tokens;
pub mod unreadable_mail;
pub mod webhooks;
