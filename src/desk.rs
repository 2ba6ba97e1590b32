//! The helpdesk itself. Each behaviour is one file with its input, rule, SQL and declaration.

pub mod attachments;
pub mod audit;
pub mod bulk;
pub mod channels;
pub mod contacts;
pub mod conversations;
pub mod deliveries;
pub mod manual;
pub mod messages;
pub mod metrics;
pub mod notices;
pub mod notifications;
pub mod paging;
pub mod personal;
pub mod search;
pub mod shredding;
pub mod specialists;
pub mod tags;
pub mod team;
pub mod tokens;
pub mod uploads;
pub mod variables;
pub mod visibility;
pub mod webhooks;
pub mod whoami;
pub mod workspaces;
