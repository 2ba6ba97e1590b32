mod addressing;
mod failures;
mod formatted;
mod listener;
mod mailboxes;
mod parsing;
mod receipts;
mod sending;
mod threading;
mod unwanted;

use crate::support::*;

fn maya() -> Mail {
    Mail::from("Maya <maya@example.com>")
}

fn jo() -> Mail {
    Mail::from("Jo <jo@example.com>")
}

async fn reply(desk: &Desk, conversation: &Value, content: &str) -> Value {
    desk.call("reply_to_conversation", json!({"conversation_id": conversation, "content": content})).await
}

async fn last_message(desk: &Desk, conversation: &Value) -> Value {
    desk.read(conversation).await["messages"].as_array().unwrap().last().unwrap().clone()
}
