use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn each_channel_has_a_round_trip_refuses_a_forgery_and_drops_a_repeat() {
    for kind in Line::KINDS {
        let line = line(kind).await;
        let message = line.message("M1", MIRA, "Wo bleibt <b>es</b>? 1+1 & 📦");
        assert_eq!(line.post_signed(&line.webhook, &message, "another key").await.status, 403, "{kind}");
        assert_eq!(Browser::send(http().post(&line.webhook).json(&message)).await.status, 403);
        assert_eq!(line.desk.sql::<i64>("SELECT count(*) FROM messages").await, 0);
        assert_has(&line.integration().await["problem"], "wrong signature");

        assert_eq!([line.post(&message).await.status, line.post(&message).await.status], [200, 200]);
        let id = line.latest().await;
        line.desk.settle().await;
        let thread = line.desk.read(&id).await;
        assert_eq!(
            each(&thread["messages"], "/untrusted_customer_content/content"),
            json!(["Wo bleibt <b>es</b>? 1+1 & 📦"])
        );
        assert_eq!(thread["conversation"]["channel"], kind.trim_start_matches("twilio_"));
        let known_as = match kind {
            "whatsapp" => json!({"name": "Mira", "email": null}),
            "messenger" | "instagram" => json!({"name": "Mira Sol", "email": null}),
            _ => json!({"name": null, "email": null, "phone_number": "+15555550123"}),
        };
        assert_eq!(thread["contact"][UNTRUSTED], known_as);

        assert_eq!(
            line.reply(&id, "It is **here**: [track](https://t.example/a_b)\n\n1. 2*3*4").await["delivered"],
            true,
            "{kind}"
        );
        let sent = line.provider.last();
        assert_eq!(
            json!([sent["to"], sent["text"]]),
            json!([MIRA, "It is here: track (https://t.example/a_b)\n\n1. 2*3*4"])
        );
        assert_eq!(
            (line.say(MIRA, "Thanks").await, &line.integration().await["status"]),
            (id, &json!("working"))
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn media_is_fetched_with_credentials_that_go_no_further_and_is_tried_again() {
    for kind in ["sms", "whatsapp", "messenger"] {
        let line = line(kind).await;
        let (url, storage) = (&line.provider.url, &line.provider.storage);
        let image = ("content-type", "image/png".to_owned());
        let file = storage.script("/file", [(404, image.clone(), Vec::new()), (200, image, b"PNG".to_vec())]);
        let body = line.envelope(match kind {
            "sms" => json!({"MessageSid": "M1", "From": "+15555550123", "Body": "", "MediaUrl0": format!("{url}/2010-04-01/Accounts/AC1/media"), "MediaContentType0": "image/png"}),
            "whatsapp" => json!({"messages": [{"id": "M1", "from": MIRA, "type": "image", "image": {"id": "777", "mime_type": "image/png"}}]}),
            _ => json!({"sender": {"id": MIRA}, "message": {"mid": "M1", "attachments": [{"type": "image", "payload": {"url": file}}]}}),
        });
        line.post(&body).await;
        line.desk.settle().await;
        line.desk.wait(MINUTE).await;
        line.post(&body).await;
        let message = line.last_message(&line.latest().await).await;
        assert_eq!(
            json!([each(&message["attachments"], "/content_type"), message["attachments"][0]["size"]]),
            json!([["image/png"], 3]),
            "{kind}"
        );
        assert!(storage.requests().iter().all(|request| !request.headers.contains_key("authorization")));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_that_never_comes_and_a_kind_that_we_do_not_know_leave_a_placeholder() {
    let line = line("whatsapp").await;
    let messages = json!([
        {"id": "1", "from": MIRA, "type": "hologram", "hologram": {}},
        {"id": "2", "from": MIRA, "type": "location", "location": {"latitude": 1.5, "longitude": -2.25, "name": "Gate"}},
        {"id": "3", "from": MIRA, "type": "interactive", "interactive": {"button_reply": {"id": "a", "title": "Blue"}}},
        {"id": "4", "from": MIRA, "type": "document", "document": {"id": "777", "mime_type": "application/pdf", "caption": "Bill"}},
    ]);
    line.post(&line.envelope(json!({"messages": messages}))).await;
    line.desk.settle().await;
    line.desk.wait(days(2)).await;
    assert_eq!(
        each(&line.desk.read(&line.latest().await).await["messages"], "/untrusted_customer_content/content"),
        json!([
            "[Hologram]",
            "[Location] Gate, 1.5, -2.25",
            "Blue",
            "Bill\n[A file could not be fetched. The provider did not give it out.]"
        ])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn someone_whose_number_whatsapp_hides_stays_one_contact_and_is_answered_by_their_id() {
    let line = line("whatsapp").await;
    let from = |id: &str, number: Option<&str>| {
        line.envelope(json!({
            "contacts": [{"wa_id": number, "user_id": "US.42", "profile": {"username": "mira"}}],
            "messages": [{"id": id, "from": number, "from_user_id": "US.42", "type": "text", "text": {"body": "Hi"}}],
        }))
    };
    line.post(&from("1", Some(MIRA))).await;
    let id = line.latest().await;
    line.post(&from("2", None)).await;
    assert_eq!(
        (line.latest().await, line.desk.sql::<i64>("SELECT count(*) FROM contacts").await),
        (id.clone(), 1)
    );
    line.reply(&id, "Hello").await;
    assert_eq!(line.provider.last()["wire"]["recipient"], "US.42");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_leaves_one_message_with_its_voicemail_and_words_in_any_order_and_takes_no_reply() {
    let line = line("sms").await;
    line.provider.storage.serve("/file", "audio/mpeg", "MP3");
    line.desk.call("update_channel", json!({"channel_id": line.id, "greeting": "Fish & <chips>"})).await;
    let call =
        json!({"CallSid": "CA1", "From": "+15555550123", "To": "+15555550100", "CallStatus": "ringing"});
    assert_eq!(line.post_signed(&line.webhook, &call, "another key").await.status, 403);
    line.post(&call).await;
    let answer = line.post(&call).await;
    assert_has(&answer.body, "<Say>Fish &amp; &lt;chips&gt;</Say>");
    let [end, recording, words] = ["action=\"", "recordingStatusCallback=\"", "transcribeCallback=\""]
        .map(|name| answer.between(name, "\""));
    assert_has(line.post_to(end, &call).await.body, "<Response><Hangup/></Response>");

    let url = format!("{}/2010-04-01/Accounts/AC1/Recordings/RE1", line.provider.url);
    for _ in 0..2 {
        line.post_to(
            words,
            &json!({"CallSid": "CA1", "TranscriptionSid": "TR1", "TranscriptionText": "My kayak leaks"}),
        )
        .await;
        line.post_to(recording, &json!({"CallSid": "CA1", "RecordingSid": "RE1", "RecordingStatus": "completed", "RecordingUrl": url})).await;
    }
    let id = line.latest().await;
    let message = line.last_message(&id).await;
    assert_eq!(
        (&message[UNTRUSTED]["content"], each(&message["attachments"], "/content_type")),
        (&json!("[Voicemail] My kayak leaks"), json!(["audio/mpeg"]))
    );
    assert_eq!(line.desk.sql::<i64>("SELECT count(*) FROM messages").await, 1);
    let found = line.desk.call("search_conversations", json!({"query": "kayak", "channel": "phone"})).await;
    assert_eq!(each(&found["conversations"], "/id"), json!([id]));

    assert!(!line.desk.browser(OWNER).await.get(&path(&id)).await.body.contains("Write a reply"));
    assert_has(&line.reply(&id, "Sorry").await["reason"], "takes no typed reply");
    assert_eq!(line.provider.sent(), json!([]));

    line.post(&json!({"CallSid": "CA2", "From": "anonymous", "To": "+15555550100"})).await;
    assert_eq!(line.desk.read(&line.latest().await).await["contact"], Value::Null);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_text_joins_its_contact_and_begins_anew_after_a_day_unless_they_are_blocked() {
    let line = line("sms").await;
    let desk = &line.desk;
    let contact = desk
        .call("create_contact", json!({"name": "Mira", "phone_number": "001 555 555 0123"}))
        .await["contact"]["id"]
        .take();
    let first = line.say(MIRA, "Hello").await;
    assert_eq!(desk.read(&first).await["contact"]["id"], contact);
    let resolve =
        async |id: &Value| desk.call("update_conversation", on(id, json!({"status": "resolved"}))).await;
    resolve(&first).await;
    assert_eq!(line.say(MIRA, "One more thing").await, first);
    assert_eq!(desk.state(&first).await["status"], "open");
    resolve(&first).await;
    desk.wait(days(2)).await;
    let second = line.say(MIRA, "Something else").await;
    assert_ne!(second, first);

    desk.call("update_contact", json!({"contact_id": contact, "blocked": true})).await;
    assert_eq!(desk.state(&line.say(MIRA, "Again").await).await["status"], "spam");
}

#[tokio::test(flavor = "multi_thread")]
async fn erasing_someone_leaves_no_number_and_their_opt_out_and_old_messages_stay_out() {
    let line = line("sms").await;
    let stop = line.message("M1", MIRA, "STOP");
    line.post(&stop).await;
    line.desk.erase(&line.desk.read(&line.latest().await).await["contact"]["id"]).await;
    line.post(&stop).await;
    assert_eq!(line.desk.sql::<i64>("SELECT (SELECT count(*) FROM texts) + (SELECT count(*) FROM messages) + (SELECT count(*) FROM contact_identities)").await, 0);
    assert_has(&line.reply(&line.say(MIRA, "Hello").await, "Hi").await["reason"], "opted out");
}
