use super::{addresses::Mailbox, body::Body, headers::Headers, mime::Part};
pub struct Report {
    pub is_failure: bool,
    pub recipients: Vec<String>,
    pub reason: Option<String>,
}
pub fn report(_: &Part, _: &Body) -> Report {
    Report { is_failure: true, recipients: vec![], reason: None }
}
pub fn is_unattended(h: &Headers, _: Option<&Mailbox>) -> bool {
    h.has("Auto-Submitted")
}
pub fn forwarded_sender(_: &str) -> Option<Mailbox> {
    None
}
