//! Texts in and out, first on an idle desk and then beside a campaign, against a provider that answers after a delay.

use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use aws_lc_rs::hmac;
use axum::{Json, Router};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use helpdesk::platform::secret::random_hex;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::installation::Installation;
use crate::timing::report;

const CONTACTS: usize = 10_000;
const PROVIDERS_DELAY: Duration = Duration::from_millis(20);
const TOKEN: &str = "a token for timing";
const NUMBER: &str = "+15555550100";

pub async fn time(desk: &Installation) -> anyhow::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let account = json!({"type": "twilio", "account_sid": "AC1", "auth_token": TOKEN, "number": NUMBER, "api_url": format!("http://{}", listener.local_addr()?)});
    let accept = async |_: String| {
        tokio::time::sleep(PROVIDERS_DELAY).await;
        Json(json!({"sid": random_hex::<16>()}))
    };
    tokio::spawn(axum::serve(listener, Router::new().fallback(accept)).into_future());
    let channel = desk.run("connect_channel", account)?["channel"].take();
    let (webhook, http) = (
        channel["webhook_url"].as_str().context("no webhook")?,
        reqwest::Client::builder().no_proxy().build()?,
    );
    // A command does not know the port that the server was given.
    let webhook = &desk.address_of(url::Url::parse(webhook)?.path());

    let mut senders = 15_550_100_000_u64..;
    let mut text_in = async || {
        let form = [
            ("Body", "Where is my order?".to_owned()),
            ("From", format!("+{}", senders.next().context("no number")?)),
            ("MessageSid", random_hex::<16>()),
            ("To", NUMBER.to_owned()),
        ];
        let signed = form.iter().fold(webhook.to_owned(), |all, (name, value)| all + name + value);
        let signature = hmac::sign(
            &hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, TOKEN.as_bytes()),
            signed.as_bytes(),
        );
        Ok(http
            .post(webhook)
            .header("x-twilio-signature", BASE64_STANDARD.encode(signature))
            .form(&form)
            .send()
            .await?
            .error_for_status()
            .map(drop)?)
    };
    report("a text in, until it is on disk", &mut text_in).await?;
    let conversation = desk.call("list_conversations", json!({})).await?["conversations"][0]["id"].take();
    let reply = async || {
        let result = desk
            .call("reply_to_conversation", json!({"conversation_id": conversation, "content": "On its way"}))
            .await?;
        ensure!(result["delivered"] == true, "{result}");
        Ok(())
    };
    report("a reply, until the provider has it", reply).await?;

    let campaign = draft(desk, &channel["id"]).await?;
    report("the preview of 10,000", async || desk.call("get_campaign", campaign.clone()).await.map(drop))
        .await?;
    let start = Instant::now();
    desk.call("start_campaign", json!({"campaign_id": campaign["campaign_id"], "idempotency_key": "once"}))
        .await?;
    println!("  starting it takes {} ms", start.elapsed().as_millis());
    report("a text in, during it", &mut text_in).await?;
    report("a reply, during it", reply).await?;
    let is_running = async || {
        anyhow::Ok(desk.call("get_campaign", campaign.clone()).await?["campaign"]["status"] == "running")
    };
    ensure!(is_running().await?, "the campaign ended before the replies did");
    while is_running().await? {
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    println!(
        "  it sends {:.0} a second\n{}",
        CONTACTS as f64 / start.elapsed().as_secs_f64(),
        desk.memory()?
    );
    Ok(())
}

async fn draft(desk: &Installation, channel: &Value) -> anyhow::Result<Value> {
    let list =
        desk.run("create_contact_list", json!({"name": "Timing", "contact_ids": []}))?["list"]["id"].take();
    let people: Vec<_> = (0..CONTACTS).map(|number| json!({"name": format!("Person {number}"), "phone_number": format!("+1555000{number:04}")})).collect();
    people.chunks(500).try_for_each(|some| {
        desk.run("add_to_contact_list", json!({"list_id": list, "people": some})).map(drop)
    })?;
    let draft = json!({
        "name": "Timing", "list_id": list, "channel_id": channel, "content": "Hello {{first_name|there}}, the sale is on.",
        "per_minute": 60_000, "quiet_hours": {"start": "00:00", "end": "00:00"},
    });
    Ok(json!({"campaign_id": desk.call("create_campaign_draft", draft).await?["campaign"]["id"]}))
}
