//! The help centre: its documents, what the public sees of them, and the pages where they are written.

mod delivery;
mod documents;
mod editor;
mod import;
mod public;
mod translating;

use crate::support::*;

impl Desk {
    /// Returns `{"document_id": …}`.
    pub async fn document_of(&self, kind: &str, draft: Value) -> Value {
        json!({"document_id": self.call("create_content_document", json!({"type": kind, "draft": draft})).await["document"]["id"]})
    }

    pub async fn publish(&self, kind: &str, draft: Value) -> Value {
        let document = self.document_of(kind, draft).await;
        self.release(&document).await.unwrap();
        document
    }

    async fn release(&self, document: &Value) -> Result<Value, Value> {
        let version = self.document(document).await["draft_version"].take();
        self.try_as(&self.owner, "publish_content_document", with(document, json!({"base_version": version})))
            .await
    }

    async fn document(&self, document: &Value) -> Value {
        self.call("get_content_document", document.clone()).await["document"].take()
    }

    async fn redraft(&self, document: &Value, draft: Value) -> Value {
        self.call("update_content_document", with(document, json!({"draft": draft}))).await["document"].take()
    }

    async fn speak_german(&self) {
        let locales =
            json!([{"code": "en"}, {"code": "de", "title": "Deutsch"}, {"code": "de_at", "fallback": "de"}]);
        self.call("update_content_settings", json!({"locales": locales})).await;
    }

    async fn visit(&self, path: &str) -> Page {
        Browser::new(&self.url).get(path.trim_start_matches(&self.url)).await
    }

    async fn picture(&self, name: &str) -> String {
        self.browser(OWNER).await.post_files("/content/assets/files", &[], &[(name, name.as_bytes())]).await;
        text(&self.call("list_assets", json!({})).await["assets"][0]["id"]).to_owned()
    }
}

fn with(document: &Value, mut input: Value) -> Value {
    input["document_id"] = document["document_id"].clone();
    input
}

fn returns() -> Value {
    json!({"title": "Returns and refunds", "body": "Send unused gear back within 30 days for a full refund."})
}
