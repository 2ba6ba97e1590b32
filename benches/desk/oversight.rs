//! An agent's day: it catches up, changes as much as one undo can take, and is undone.

use std::time::Instant;

use anyhow::{Context, ensure};
use reqwest::Method;
use serde_json::json;

use crate::installation::Installation;
use crate::timing::{report, show};

const BULK_CALLS: usize = 198;

pub async fn time(desk: &Installation) -> anyhow::Result<()> {
    report("triage of 50", async || desk.call("triage_inbox", json!({})).await.map(drop)).await?;

    let triage = desk.call("triage_inbox", json!({})).await?;
    let open = triage["conversations"].as_array().context("no conversations")?;
    let ids: Vec<_> = open.iter().map(|conversation| &conversation["id"]).collect();
    for round in 0..BULK_CALLS {
        let change = if round % 2 == 0 { "add_tags" } else { "remove_tags" };
        desk.call("bulk_tag_conversations", json!({"conversation_ids": ids, change: ["junk"]})).await?;
    }
    let activity = async || desk.request(Method::GET, "/activity").send().await?.text().await;
    report("activity page", async || Ok(activity().await.map(drop)?)).await?;

    let page = activity().await?;
    let credential = page.split(r#"name="credential_id" value=""#).nth(1).and_then(|it| it.split('"').next());
    let changes = BULK_CALLS * ids.len();
    for (name, dry_run) in [("preview", "true"), ("undo", "false")] {
        let form = [
            ("operation", "undo_changes"),
            ("credential_id", credential.context("no credential")?),
            ("since", "2000-01-01"),
            ("dry_run", dry_run),
            ("stay", ""),
        ];
        let start = Instant::now();
        let page = desk.request(Method::POST, "/activity").form(&form).send().await?.text().await?;
        ensure!(page.contains(" 0 left alone"), "not all was undone");
        show(&format!("{name} of {changes} changes, once"), vec![start.elapsed()]);
    }
    Ok(())
}
