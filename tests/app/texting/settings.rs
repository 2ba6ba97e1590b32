use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_test_names_a_wrong_token_and_what_waited_goes_once_it_is_mended() {
    for kind in Line::KINDS {
        let line = line(kind).await;
        let (desk, id, field) = (
            &line.desk,
            line.say(MIRA, "Hello").await,
            if line.is_twilio() { "auth_token" } else { "access_token" },
        );
        let test =
            async || desk.call("test_channel", json!({"channel_id": line.id})).await["checks"][0].take();
        assert_eq!(test().await["works"], true, "{kind}");
        assert!(
            line.is_twilio() || line.provider.asked().iter().any(|call| call.contains("subscribed_apps"))
        );
        desk.call("update_channel", json!({"channel_id": line.id, field: "wrong"})).await;
        assert_has(&test().await["reason"], "does not accept");
        assert_eq!(line.reply(&id, "Waiting").await["delivery"]["status"], "queued");
        desk.call("update_channel", json!({"channel_id": line.id, field: "12345"})).await;
        assert_eq!(line.delivery(&id).await["status"], "sent");
        assert!(!desk.call("list_channels", json!({})).await.to_string().contains("12345\""));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn meta_gets_its_challenge_back_only_with_the_verify_token() {
    let line = line("messenger").await;
    let shown = line.desk.call("update_channel", json!({"channel_id": line.id})).await;
    for (token, expected) in [(text(&shown["channel"]["verify_token"]), 200), ("", 403), ("guess", 403)] {
        let page =
            Browser::send(http().get(format!(
                "{}?hub.mode=subscribe&hub.verify_token={token}&hub.challenge=42",
                line.webhook
            )))
            .await;
        assert_eq!((page.status, page.body == "42"), (expected, expected == 200));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn mistaken_settings_are_refused_and_a_number_that_comes_back_finds_its_conversations() {
    let line = line("sms").await;
    let (desk, id) = (&line.desk, line.say(MIRA, "Hello").await);
    let twilio = |changes: Value| {
        let mut input = json!({"type": "twilio", "account_sid": "AC1", "auth_token": "12345", "number": "+15555550100", "api_url": line.provider.url});
        input.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        input
    };
    for (changes, cause) in [
        (json!({}), "connected already"),
        (json!({"number": "555 0100"}), "country's code"),
        (json!({"auth_token": " "}), "`auth_token` is required"),
        (json!({"page_id": "1"}), "not for this kind"),
        (json!({"api_url": "http://api.example"}), "https://"),
        (json!({"api_url": "http://127.0.0.2:1"}), "private address"),
    ] {
        assert_has(&desk.refusal("connect_channel", twilio(changes)).await["message"], cause);
    }
    let moved = json!({"channel_id": line.id, "api_url": line.provider.storage.url});
    assert_has(&desk.refusal("update_channel", moved).await["message"], "`auth_token` is required");

    desk.call("disconnect_channel", json!({"channel_id": line.id})).await;
    assert_eq!(line.post(&line.message("M2", MIRA, "Hello?")).await.status, 404);
    assert_has(&line.reply(&id, "Hi").await["reason"], "not connected");
    assert_eq!(desk.call("connect_channel", twilio(json!({}))).await["channel"]["id"], line.id);
    assert_eq!(line.reply(&id, "Hi").await["delivered"], true);
}
