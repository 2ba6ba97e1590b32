//! The shop's help centre.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::access::Actor;
use crate::operation::Dispatcher;

#[derive(Deserialize)]
struct Script {
    settings: Value,
    documents: Vec<Entry>,
}

/// It belongs to the category before it.
#[derive(Deserialize)]
struct Entry {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    is_draft: bool,
    #[serde(flatten)]
    draft: Value,
}

pub async fn publish(dispatcher: &Dispatcher, owner: &Actor) -> anyhow::Result<()> {
    let Script { settings, documents } = toml::from_str(include_str!("help_centre.toml"))?;
    let call = async |operation, input| {
        dispatcher.call(owner, operation, input).await.map_err(|failure| failure.error)?.to_value()
    };
    call("update_content_settings", settings).await?;
    let mut category = Value::Null;
    for (position, Entry { kind, is_draft, mut draft }) in documents.into_iter().enumerate() {
        draft["position"] = position.into();
        if kind != "category" {
            draft["category"] = category.clone();
        }
        let document =
            call("create_content_document", json!({"type": kind, "draft": draft})).await?["document"].take();
        if !is_draft {
            call(
                "publish_content_document",
                json!({"document_id": document["id"], "base_version": document["draft_version"]}),
            )
            .await?;
        }
        if kind == "category" {
            category = document["id"].clone();
        }
    }
    Ok(())
}
