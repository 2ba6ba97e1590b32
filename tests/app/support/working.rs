use helpdesk::access::Actor;

use super::*;

/// A credential, called without the wire.
pub struct Working {
    pub desk: Desk,
    pub actor: Actor,
}

impl Desk {
    pub async fn working(&self, tier: &str) -> Working {
        Working { desk: self.clone(), actor: self.actor_of(&self.agent(tier).await).await }
    }
}

impl Working {
    pub async fn call(&self, operation: &str, input: Value) -> Value {
        self.desk
            .try_as(&self.actor, operation, input)
            .await
            .unwrap_or_else(|error| panic!("{operation}: {error}"))
    }

    pub async fn update(&self, conversation: &Value, changes: Value) {
        self.call("update_conversation", on(conversation, changes)).await;
    }

    /// Returns its id.
    pub async fn draft(&self, conversation: &Value, content: &str) -> Value {
        self.call("draft_reply", on(conversation, json!({"content": content}))).await["draft"]["id"].take()
    }

    pub fn everything(&self) -> Value {
        json!({"credential_id": self.actor.credential_id(), "since": "2020-01-01"})
    }

    /// How many changes were undone, left alone and beyond undoing.
    pub async fn undo(&self) -> Value {
        let report = self.desk.call("undo_changes", self.everything()).await;
        json!([report["undone"], report["left_alone"], report["cannot_be_undone"]])
    }
}

pub fn on(conversation: &Value, mut input: Value) -> Value {
    input["conversation_id"] = conversation.clone();
    input
}
