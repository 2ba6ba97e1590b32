mod agent;
mod app;
mod browser;
mod chat;
mod desk;
mod mail;
mod model;
mod process;
mod provider;
mod relay;
mod site;
mod working;

pub use agent::Agent;
pub use app::{App, CALLBACK, Fields, json_of, register, shared_key};
pub use browser::{Browser, Page};
pub use chat::Chat;
pub use desk::{Desk, OWNER, PASSWORD, UNLIMITED};
pub use helpdesk::access::permissions::Role;
pub use helpdesk::desk::conversations::scheduled::UNDO_TIME;
pub use helpdesk::platform::clock::days;
pub use jiff::SignedDuration;
pub use mail::Mail;
pub use model::{COMPLETIONS, answers, calls, desk_and_model, says};
pub use process::Installation;
pub use provider::{Line, Trouble};
pub use relay::{Relay, Sent};
pub use serde_json::{Value, json};
pub use site::{SILENCE, Site};
pub use working::{Working, on};

pub const MINUTE: SignedDuration = SignedDuration::from_mins(1);
pub const HOUR: SignedDuration = SignedDuration::from_hours(1);
pub const UNTRUSTED: &str = "untrusted_customer_content";

/// The values at a JSON pointer in each item of a list.
pub fn each(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).cloned().unwrap_or_default()).collect()
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("expected a string, got {value}"))
}

/// The address of a conversation's page.
pub fn path(conversation: &Value) -> String {
    format!("/conversations/{}", text(conversation))
}

#[track_caller]
pub fn assert_has(haystack: impl ToString, needle: &str) {
    let haystack = haystack.to_string();
    assert!(haystack.contains(needle), "expected {needle:?} in:\n{haystack}");
}

pub fn http() -> reqwest::Client {
    reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap()
}

/// The same cases on every run.
pub fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
