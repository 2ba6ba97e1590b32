//! The settings pages.

pub mod answers;
pub mod apps;
pub mod audit;
pub mod channels;
pub mod hours;
pub mod mailbox;
pub mod members;
pub mod profile;
pub mod provider_sign_in;
pub mod receipts;
pub mod responses;
pub mod routines;
pub mod tags;
pub mod texting;
pub mod tokens;
pub mod webhooks;
pub mod widgets;
pub mod workflows;
pub mod workspace;
