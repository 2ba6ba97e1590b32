use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use helpdesk::desk::webhooks::fan_out::Topic;
use helpdesk::desk::webhooks::send::RETRY_SECONDS;

use crate::support::*;

/// An endpoint on loopback that records what it is sent.
#[derive(Clone, Default)]
struct Endpoint {
    received: Arc<Mutex<Vec<(HeaderMap, Value)>>>,
    status: Arc<Mutex<StatusCode>>,
}

impl Endpoint {
    async fn listen() -> (Self, u16) {
        let (endpoint, listener) =
            (Self::default(), tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap());
        let (port, seen) = (listener.local_addr().unwrap().port(), endpoint.clone());
        let record = async move |headers: HeaderMap, axum::Json(body): axum::Json<Value>| {
            seen.received.lock().unwrap().push((headers, body));
            (*seen.status.lock().unwrap(), [("location", "/elsewhere")])
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(record)).into_future());
        (endpoint, port)
    }

    async fn subscribed(desk: &Desk, events: Value) -> Self {
        let (endpoint, port) = Self::listen().await;
        desk.call("create_webhook", json!({"url": format!("http://127.0.0.1:{port}/"), "events": events}))
            .await;
        endpoint
    }

    async fn take(&self, desk: &Desk, after: SignedDuration) -> Vec<(HeaderMap, Value)> {
        desk.wait(after).await;
        std::mem::take(&mut self.received.lock().unwrap())
    }

    async fn types(&self, desk: &Desk) -> Vec<String> {
        let mut types: Vec<_> = self
            .take(desk, SignedDuration::ZERO)
            .await
            .iter()
            .map(|(_, body)| text(&body["type"]).to_owned())
            .collect();
        types.sort();
        types
    }
}

async fn last_delivery(desk: &Desk) -> Value {
    desk.call("list_webhook_deliveries", json!({})).await["deliveries"][0].take()
}

#[tokio::test(flavor = "multi_thread")]
async fn each_change_fires_its_own_event_and_notes_assignments_and_imports_fire_none() {
    let desk = Desk::start().await;
    desk.conversation().await;
    let endpoint = Endpoint::subscribed(&desk, json!(Topic::ALL)).await;
    let id = desk.receive(Mail::from("jo@example.com")).await;
    assert_eq!(endpoint.types(&desk).await, ["contact.created", "conversation.created", "message.received"]);
    for (tool, mut input, expected) in [
        ("add_conversation_note", json!({"content": "Psst"}), &[][..]),
        ("reply_to_conversation", json!({"content": "Psst", "private": true}), &[]),
        ("assign_conversation", json!({"assignee_id": "me"}), &[]),
        ("reply_to_conversation", json!({"content": "Hi"}), &["message.sent"]),
        ("close_conversation", json!({}), &["conversation.updated"]),
        ("close_conversation", json!({}), &[]),
        ("reopen_conversation", json!({}), &["conversation.updated"]),
        (
            "update_conversation",
            json!({"priority": "low", "add_tags": ["a"]}),
            &["conversation.priority_changed", "conversation.tagged"],
        ),
    ] {
        input["conversation_id"] = id.clone();
        desk.call(tool, input).await;
        assert_eq!(endpoint.types(&desk).await, expected, "{tool}");
    }
    let at = "2026-01-01T00:00:00Z";
    desk.import(&[json!({"contact": {"email": "new@example.com"}, "tags": ["b"], "created_at": at, "messages": [{"direction": "in", "body": "x", "created_at": at}]})]).await;
    desk.neighbour("Other", "other@example.com").await.conversation().await;
    assert_eq!(endpoint.types(&desk).await, [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_failed_delivery_is_retried_ever_later_with_the_same_id_and_can_be_resent() {
    let desk = Desk::start().await;
    let endpoint = Endpoint::subscribed(&desk, json!(["message.received"])).await;
    *endpoint.status.lock().unwrap() = StatusCode::TEMPORARY_REDIRECT;
    let id = desk.conversation().await;
    let [(headers, body)] = endpoint.take(&desk, SignedDuration::ZERO).await.try_into().unwrap();
    assert_eq!(
        json!([body["data"]["conversation"]["id"], body["data"]["message"][UNTRUSTED]["content"]]),
        json!([id, "Where is my parcel?"])
    );
    for (attempt, seconds) in RETRY_SECONDS.into_iter().enumerate() {
        // The first wait is too short to split without racing the real clock.
        assert!(
            attempt == 0 || endpoint.take(&desk, SignedDuration::from_secs(seconds / 2)).await.is_empty()
        );
        let [(again, same)] = endpoint
            .take(&desk, SignedDuration::from_secs(if attempt == 0 { seconds } else { seconds / 2 }))
            .await
            .try_into()
            .unwrap();
        assert_eq!((&again["webhook-id"], &same), (&headers["webhook-id"], &body));
    }
    assert!(endpoint.take(&desk, days(5)).await.is_empty());
    let failed = last_delivery(&desk).await;
    assert_eq!(
        json!([failed["status"], failed["attempts"], failed["last_result"]]),
        json!(["failed", 10, "HTTP 307"])
    );

    *endpoint.status.lock().unwrap() = StatusCode::NO_CONTENT;
    desk.browser(OWNER)
        .await
        .post(&format!("/settings/webhooks/deliveries/{}/resend", text(&failed["id"])), &[])
        .await;
    assert_eq!(endpoint.types(&desk).await, ["message.received"]);
    assert_eq!(last_delivery(&desk).await["status"], "delivered");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_private_address_is_never_reached_unless_the_configuration_allows_it() {
    let (desk, (endpoint, port)) = (Desk::with_config("").await, Endpoint::listen().await);
    let webhook = |host| json!({"url": format!("http://{host}:{port}/"), "events": ["message.received"]});
    assert_has(desk.refusal("create_webhook", webhook("127.0.0.1")).await, "network.allow_private");
    desk.call("create_webhook", webhook("localhost")).await;
    desk.conversation().await;
    assert_eq!(endpoint.types(&desk).await, [""; 0]);
    assert_has(&last_delivery(&desk).await["last_result"], "private address");
}

#[tokio::test(flavor = "multi_thread")]
async fn only_an_owner_sees_the_page_and_it_shows_a_secret_once() {
    let (desk, (_endpoint, port)) = (Desk::start().await, Endpoint::listen().await);
    desk.add_member("Noor", Role::Agent).await;
    assert_eq!(desk.browser("noor@example.com").await.get("/settings/webhooks").await.status, 403);
    let (browser, url) = (desk.browser(OWNER).await, format!("http://127.0.0.1:{port}/"));
    assert_has(
        browser
            .post(
                "/settings/webhooks",
                &[("url", &url), ("events", "message.sent"), ("events", "contact.created")],
            )
            .await
            .body,
        "whsec_",
    );
    let page = browser.get("/settings/webhooks").await;
    assert!(page.body.contains(&url) && !page.body.contains("whsec_"));
    browser
        .post(&format!("/settings/webhooks/{}", page.between("action=\"/settings/webhooks/", "\"")), &[])
        .await;
    assert_eq!(desk.call("list_webhooks", json!({})).await["webhooks"], json!([]));
}
