mod consent;
mod receiving;
mod sending;
mod settings;

use crate::support::*;

const MIRA: &str = "15555550123";

async fn line(kind: &'static str) -> Line {
    Desk::start().await.line(kind).await
}

impl Line {
    async fn reply(&self, conversation: &Value, content: &str) -> Value {
        self.desk.call("reply_to_conversation", on(conversation, json!({"content": content}))).await
    }

    async fn last_message(&self, conversation: &Value) -> Value {
        self.desk.settle().await;
        self.desk.read(conversation).await["messages"].as_array_mut().unwrap().pop().unwrap()
    }

    async fn delivery(&self, conversation: &Value) -> Value {
        self.last_message(conversation).await["delivery"].take()
    }

    async fn integration(&self) -> Value {
        let all = self.desk.call("list_integrations", json!({})).await;
        all["integrations"].as_array().unwrap().iter().find(|it| it["id"] == self.id).unwrap().clone()
    }
}
