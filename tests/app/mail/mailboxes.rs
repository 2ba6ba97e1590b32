use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use axum::{Form, Json, Router};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use helpdesk::platform::secret::sha256;

use super::*;

fn mailbox(mut settings: Value) -> Value {
    (settings["type"], settings["address"]) = (json!("email"), json!("Support@shop.example"));
    settings
}

#[tokio::test(flavor = "multi_thread")]
async fn the_first_mailbox_completes_the_default_channel_and_gets_it_back_after_a_disconnection() {
    let (desk, relay) = (Desk::start().await, Relay::start().await);
    let (default, id) = (desk.integration().await, desk.conversation().await);
    assert_eq!(default["status"], "not_connected");
    let settings = mailbox(json!({"smtp": relay.server(), "password": "zebrafinch"}));
    let connected = desk.call("connect_channel", settings.clone()).await;
    assert_eq!(connected["channel"]["id"], default["id"]);
    assert_eq!(reply(&desk, &id, "Hello").await["delivered"], true);
    let stored: Vec<u8> = desk.sql("SELECT CAST(settings || sealed_secrets AS BLOB) FROM mailboxes").await;
    for shown in [
        connected.to_string(),
        desk.call("list_channels", json!({})).await.to_string(),
        String::from_utf8_lossy(&stored).into(),
    ] {
        assert!(!shown.contains("zebrafinch"));
    }

    let neighbour = desk.neighbour("Other", "other@example.com").await;
    assert_eq!(neighbour.refusal("connect_channel", mailbox(json!({}))).await["code"], "conflict");
    desk.call("disconnect_channel", json!({"channel_id": default["id"]})).await;
    assert_has(&reply(&desk, &id, "Hello").await["reason"], "no outgoing server");
    assert_eq!(desk.call("connect_channel", settings).await["channel"]["id"], default["id"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn settings_that_cannot_work_are_refused_and_a_password_never_follows_to_another_host() {
    let (desk, relay) = Desk::with_relay(json!({"password": "secret"})).await;
    let server = |host| json!({"host": host, "port": relay.port, "security": "none", "username": "sam"});
    for (mut change, expected) in [
        (json!({"smtp": server("smtp://127.0.0.1")}), "no scheme or port"),
        (json!({"smtp": server("localhost:25")}), "no scheme or port"),
        (json!({"smtp": server("localhost")}), "needs a password"),
        (json!({"imap": server("127.0.0.1")}), "needs a password"),
        (json!({"aliases": ["help"]}), "one email address"),
        (json!({"provider": "microsoft"}), "[mail.microsoft]"),
    ] {
        change["channel_id"] = desk.integration().await["id"].take();
        assert_has(&desk.refusal("update_channel", change).await["message"], expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_test_names_the_step_that_fails() {
    let (desk, relay) = Desk::with_relay(json!({"password": "secret"})).await;
    let channel = desk.integration().await["id"].take();
    let test = async |security: &str, port: u16| {
        desk.call(
            "update_channel",
            json!({"channel_id": channel, "smtp": {"host": "127.0.0.1", "port": port, "security": security}}),
        )
        .await;
        desk.call("test_channel", json!({"channel_id": channel})).await["checks"][0].take()
    };
    assert_eq!(test("none", relay.port).await, json!({"direction": "sending", "works": true}));
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    assert_has(&test("none", closed.local_addr().unwrap().port()).await["reason"], "cannot be reached");
    for security in ["starttls", "tls"] {
        assert_has(&test(security, relay.port).await["reason"], "could not set up encryption");
    }
    assert_eq!(relay.commands().iter().filter(|command| command.starts_with("AUTH")).count(), 1);
    relay.refuse("MAIL", "553 not yours");
    assert_has(&test("none", relay.port).await["reason"], "refused the mailbox's address as a sender (553)");
    relay.refuse("AUTH", "535 5.7.139 SMTP AUTH is off");
    assert_eq!(test("none", relay.port).await["detail"], "535 5.7.139 SMTP AUTH is off");
    assert!(relay.sent().is_empty());
}

type Requests = Arc<Mutex<Vec<HashMap<String, String>>>>;

/// Numbers its tokens, and answers a request for the refresh token "refresh-4" as revoked.
async fn token_endpoint() -> (String, Requests) {
    let (listener, requests) =
        (tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(), Requests::default());
    let (url, seen) = (format!("http://{}", listener.local_addr().unwrap()), requests.clone());
    let answer = async move |Form(form): Form<HashMap<String, String>>| {
        let mut seen = seen.lock().unwrap();
        seen.push(form.clone());
        match (seen.len(), form.get("refresh_token").map(String::as_str)) {
            (3, _) => (StatusCode::SERVICE_UNAVAILABLE, Json(json!({"error": "temporarily_unavailable"}))),
            (_, Some("refresh-4")) => (StatusCode::BAD_REQUEST, Json(json!({"error": "invalid_grant"}))),
            (n, _) => (
                StatusCode::OK,
                Json(
                    json!({"access_token": format!("access-{n}"), "expires_in": 3600, "refresh_token": format!("refresh-{n}")}),
                ),
            ),
        }
    };
    tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
    (url, requests)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mailbox_signs_in_at_its_provider_renews_its_token_and_says_when_a_person_is_needed() {
    let ((url, requests), relay) = (token_endpoint().await, Relay::start().await);
    let desk = Desk::with_config(&format!(
        "[mail.microsoft]\nclient_id = 'desk'\nclient_secret = 'hush'\ntenant = 'shop'\ntoken_url = '{url}'"
    ))
    .await;
    let no_imap = json!({"host": "", "port": 993, "security": "tls"});
    let channel = desk
        .call(
            "connect_channel",
            mailbox(json!({"provider": "microsoft", "imap": no_imap, "smtp": relay.server()})),
        )
        .await;
    let browser = desk.browser(OWNER).await;
    let consent =
        browser.get(&format!("/settings/channels/{}/sign-in", text(&channel["channel"]["id"]))).await;
    assert!(
        consent
            .header("location")
            .starts_with("https://login.microsoftonline.com/shop/oauth2/v2.0/authorize?")
    );
    let asked = consent.returned();
    let callback = format!("/settings/channels/callback?code=granted&state={}", asked["state"]);
    assert_eq!(desk.browser(OWNER).await.get(&callback).await.status, 400);
    assert_eq!(browser.get(&callback).await.status, 303);
    let redeemed = requests.lock().unwrap()[0].clone();
    assert_eq!(
        BASE64_URL_SAFE_NO_PAD.encode(sha256(redeemed["code_verifier"].as_bytes())),
        asked["code_challenge"]
    );
    assert_eq!(
        (&*redeemed["code"], &*redeemed["client_secret"], &redeemed["redirect_uri"]),
        ("granted", "hush", &asked["redirect_uri"])
    );

    let id = desk.conversation().await;
    let signed_in_with = |token: &str| {
        let expected =
            BASE64_STANDARD.encode(format!("user=support@shop.example\x01auth=Bearer {token}\x01\x01"));
        relay.commands().iter().filter(|command| **command == format!("AUTH XOAUTH2 {expected}")).count()
    };
    for _ in 0..2 {
        reply(&desk, &id, "Hello").await;
    }
    assert_eq!(signed_in_with("access-2"), 2);
    desk.wait(SignedDuration::from_hours(1)).await;
    assert_has(&reply(&desk, &id, "Hello").await["reason"], "sign-in service cannot be reached");
    desk.wait(SignedDuration::from_mins(1)).await;
    assert_eq!(
        (signed_in_with("access-4"), &*requests.lock().unwrap()[3]["refresh_token"]),
        (1, "refresh-2")
    );
    desk.wait(SignedDuration::from_hours(1)).await;
    reply(&desk, &id, "Hello").await;
    assert_eq!(desk.integration().await["problem"], "An owner has to sign in to the mail provider.");
}
