//! The settings pages.

pub mod tokens;
pub mod unreadable_mail;
