//! The wire formats of each channel, turned into the desk's own terms.

mod campaigning;
pub mod mail;
mod sending;
pub mod settings;
pub mod texting;
