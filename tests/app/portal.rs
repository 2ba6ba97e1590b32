mod chat;
mod first_answers;
mod form;
mod identity;
mod limits;
mod mail;
mod model;
mod ratings;
mod widgets;

use helpdesk::desk::chat::unread::PATIENCE;
use reqwest::Method;

use crate::support::*;

const NOW: SignedDuration = SignedDuration::ZERO;
/// The knowledge of `stock` answers it.
const SURE: &str = "Can I send unused gear back for a refund?";
const UNKNOWN: &str = "Do you rent out kayaks?";

impl Desk {
    async fn resolve(&self, conversation: &Value) {
        self.call("close_conversation", json!({"conversation_id": conversation})).await;
    }

    async fn channel(&self, kind: &str) -> Value {
        let all = self.call("list_integrations", json!({})).await;
        all["integrations"].as_array().unwrap().iter().find(|it| it["type"] == kind).unwrap()["id"].clone()
    }

    /// A person vouches that two conversations are one customer's, and merges them.
    async fn merge_as_one_persons(&self, from: &Value, into: &Value) {
        let contacts = json!({"contact_id": self.read(from).await["contact"]["id"], "into_contact_id": self.read(into).await["contact"]["id"]});
        self.call("merge_contacts", contacts).await;
        self.call("merge_conversations", json!({"conversation_id": from, "into_conversation_id": into}))
            .await;
    }

    async fn open_form(&self) -> Browser {
        self.call("set_contact_form", json!({"enabled": true})).await;
        Browser::new(&self.url)
    }

    async fn metrics(&self) -> Value {
        self.call("get_metrics", json!({"period": "all_time"})).await
    }
}

/// The path of the link with this label in a mail's text.
fn link(sent: &Sent, label: &str) -> String {
    let body = sent.body("text/plain");
    let url = body
        .lines()
        .find_map(|line| line.strip_prefix(&format!("{label}: ")))
        .unwrap_or_else(|| panic!("{body}"));
    url[url.match_indices('/').nth(2).unwrap().0..].to_owned()
}
