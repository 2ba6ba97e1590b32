//! The helpdesk itself. Each behaviour is one file with its input, rule, SQL and declaration.

pub mod attachments;
pub mod channels;
pub mod contacts;
pub mod conversations;
pub mod manual;
pub mod messages;
pub mod paging;
pub mod tags;
pub mod team;
pub mod tokens;
pub mod visibility;
pub mod whoami;
pub mod workspaces;
