mod answers;
mod gaps;
mod meaning;
mod pages;
mod search;
mod sites;
mod sources;

use crate::support::*;

const NOW: SignedDuration = SignedDuration::ZERO;
const LOCAL_PAGES: &str = "rate_limits.enabled = false\nnetwork.allow_private_pages = ['127.0.0.1/32']\n";

impl Desk {
    /// Returns its id.
    pub async fn write(&self, name: &str, body: &str, audience: &str) -> Value {
        self.call("add_knowledge_text", json!({"name": name, "body": body, "audience": audience})).await["source"]["id"].take()
    }

    async fn source(&self, id: &Value) -> Value {
        self.wait(NOW).await;
        self.call("get_knowledge_source", json!({"source_id": id})).await["source"].take()
    }

    /// The names of the sources found, best first.
    async fn finds(&self, query: &str) -> Value {
        each(&self.call("search_knowledge", json!({"query": query})).await["results"], "/source/name")
    }

    pub async fn ask(&self, question: &str) -> Value {
        self.call("a2a_knowledge_agent", json!({"question": question})).await
    }

    pub async fn stock(&self) {
        self.write("Returns", "Send unused gear back within 30 days for a full refund.", "customers").await;
        self.write(
            "Shipping",
            "A parcel reaches Ireland in two days, and the continent in five.",
            "customers",
        )
        .await;
        self.write(
            "Goodwill",
            "We may refund used gear up to 200 euros without asking the zebrafinch.",
            "team",
        )
        .await;
    }
}
