use helpdesk::desk::texts::segments;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn each_channel_outlasts_an_outage_and_then_sends_once_and_in_order() {
    for kind in Line::KINDS {
        let line = line(kind).await;
        let id = line.say(MIRA, "Hello").await;
        line.provider.expect([
            Trouble::Refuses(503, Value::Null),
            Trouble::Refuses(429, json!({"code": 20429, "error": {"code": 130429}})),
        ]);
        let first = line.reply(&id, "One").await;
        assert_eq!(
            json!([first["delivered"], first["delivery"]["status"]]),
            json!([false, "queued"]),
            "{kind}"
        );
        assert_eq!(line.integration().await["status"], "failing");
        assert_has(&line.reply(&id, "Two").await["reason"], "queued");
        for _ in 0..3 {
            line.desk.wait(MINUTE).await;
        }
        assert_eq!(each(&line.provider.sent(), "/text"), json!(["One", "Two"]), "{kind}");
        assert_eq!(line.integration().await["status"], "working");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_send_whose_fate_is_unknown_is_not_repeated_and_a_receipt_settles_it() {
    for kind in Line::KINDS {
        let line = line(kind).await;
        let id = line.say(MIRA, "Hello").await;
        line.provider.expect([Trouble::LosesAnswer]);
        assert_has(&line.reply(&id, "One").await["reason"], "may have arrived");
        line.desk.wait(HOUR).await;
        assert_eq!(
            (&line.delivery(&id).await["status"], each(&line.provider.sent(), "/text")),
            (&json!("unknown"), json!(["One"])),
            "{kind}"
        );
        assert_eq!(line.desk.state(&id).await["has_failed_to_send"], true);

        let sent = line.provider.last();
        match kind {
            "instagram" => continue,
            "messenger" => drop(line.post(&line.envelope(json!({"message": {"is_echo": true, "mid": sent["id"], "metadata": sent["wire"]["message"]["metadata"]}}))).await),
            _ => line.report(&sent, "sent", None).await,
        }
        assert_eq!(
            json!([line.delivery(&id).await, line.desk.state(&id).await["has_failed_to_send"]]),
            json!([{"status": "sent"}, null])
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_was_under_way_when_the_desk_stopped_is_not_offered_again() {
    let line = line("sms").await;
    let id = line.say(MIRA, "Hello").await;
    line.provider.expect([Trouble::Refuses(503, Value::Null)]);
    line.reply(&id, "One").await;
    line.desk
        .platform
        .store
        .write(|tx| tx.execute("UPDATE deliveries SET is_under_way = TRUE", []))
        .await
        .unwrap();
    line.desk.wait(MINUTE).await;
    assert_eq!((&line.delivery(&id).await["status"], line.provider.sent()), (&json!("unknown"), json!([])));
}

#[tokio::test(flavor = "multi_thread")]
async fn receipts_never_move_backwards_and_a_late_one_does_not_touch_a_resend() {
    for (kind, unreachable, words) in
        [("sms", 30003, "phone is off"), ("whatsapp", 131026, "cannot be reached")]
    {
        let line = line(kind).await;
        let id = line.say(MIRA, "Hello").await;
        line.reply(&id, "One").await;
        for (status, shown) in [
            ("delivered", "delivered"),
            ("sent", "delivered"),
            ("failed", "delivered"),
            ("read", "read"),
            ("delivered", "read"),
        ] {
            line.report(&line.provider.last(), status, None).await;
            assert_eq!(line.delivery(&id).await["status"], shown, "{kind} after {status}");
        }
        let (reply, lost) = (line.reply(&id, "Two").await, line.provider.last());
        line.report(&lost, "failed", Some(unreachable)).await;
        line.report(&lost, "sent", None).await;
        assert_has(&line.delivery(&id).await["reason"], words);
        line.desk.call("resend_message", json!({"message_id": reply["message_id"]})).await;
        line.report(&lost, "failed", Some(unreachable)).await;
        assert_eq!(line.delivery(&id).await["status"], "sent");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn messenger_reports_by_id_and_by_time() {
    let line = line("messenger").await;
    let id = line.say(MIRA, "Hello").await;
    line.reply(&id, "One").await;
    line.post(
        &line.envelope(json!({"sender": {"id": MIRA}, "delivery": {"mids": [line.provider.last()["id"]]}})),
    )
    .await;
    assert_eq!(line.delivery(&id).await["status"], "delivered");
    let later = (line.desk.platform.clock.now().as_second() + 1) * 1000;
    line.post(&line.envelope(json!({"sender": {"id": MIRA}, "read": {"watermark": later}}))).await;
    assert_eq!(line.delivery(&id).await["status"], "read");
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_day_only_an_approved_template_goes_and_only_by_whatsapp() {
    for kind in Line::KINDS {
        let line = line(kind).await;
        let id = line.say(MIRA, "Hello").await;
        line.desk.wait(23 * HOUR).await;
        assert_eq!(line.reply(&id, "In time").await["delivered"], true);
        line.desk.wait(2 * HOUR).await;
        let late = line.reply(&id, "Too late").await;
        assert_eq!(late["delivered"], kind == "sms", "{kind}");
        if !kind.ends_with("whatsapp") {
            continue;
        }
        assert_has(&late["reason"], "24-hour window has closed");
        let window = line.desk.read(&id).await["reply_window"].take();
        assert_eq!(
            json!([window["is_open"], window["templates"]]),
            json!([false, ["Hi {{1}}, your order {{2}} is ready."]])
        );
        for wrong in
            ["Unapproved", "Hi Mira, your order {{2}} is ready.", "Hi Mira, your order 7 is ready. Bye"]
        {
            assert_eq!(line.reply(&id, wrong).await["delivered"], false);
        }
        assert_eq!(line.reply(&id, "Hi Mira, your order 7,\n8 is ready.").await["delivered"], true);
        let wire = line.provider.last()["wire"].take();
        match kind {
            "whatsapp" => assert_eq!(
                json!([
                    wire["template"]["language"]["code"],
                    each(&wire["template"]["components"][0]["parameters"], "/text")
                ]),
                json!(["en_US", ["Mira", "7, 8"]])
            ),
            _ => assert_eq!(
                json!([wire["ContentSid"], wire["ContentVariables"]]),
                json!(["HX1", r#"{"1":"Mira","2":"7, 8"}"#])
            ),
        }
        line.say(MIRA, "Thanks").await;
        assert_eq!(line.reply(&id, "Free again").await["delivered"], true);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_goes_to_the_sender_and_from_the_number_of_the_newest_message_and_a_forward_by_mail() {
    let line = line("sms").await;
    let (desk, relay) = (&line.desk, line.desk.relay(json!({})).await);
    let (mailed, texted) = (desk.conversation().await, line.say(MIRA, "Hello").await);
    desk.call("merge_conversations", on(&texted, json!({"into_conversation_id": mailed}))).await;
    line.reply(&mailed, "By text").await;
    assert_eq!(
        json!([line.provider.last()["to"], line.provider.last()["from"]]),
        json!([MIRA, "+15555550100"])
    );

    let mut elsewhere = line.message("M2", MIRA, "To your other number");
    elsewhere["To"] = json!("+15555550199");
    line.post(&elsewhere).await;
    let other = line.latest().await;
    let message = line.last_message(&other).await["id"].take();
    line.reply(&other, "From there").await;
    assert_eq!(line.provider.last()["from"], "+15555550199");
    desk.call("forward_message", json!({"message_id": message, "to": ["supplier@example.com"]})).await;
    assert_eq!((relay.sent().len(), relay.last().envelope), (1, vec!["supplier@example.com".to_owned()]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_long_text_goes_in_parts_with_its_files_and_an_outage_between_them_repeats_none() {
    let line = line("instagram").await;
    let (desk, id) = (&line.desk, line.say(MIRA, "Hello").await);
    assert_has(
        &desk.refusal("reply_to_conversation", on(&id, json!({"content": "a".repeat(4_097)}))).await["message"],
        "4,096",
    );
    assert_has(
        &desk.refusal("compose_reply", on(&id, json!({"content": "Hi", "cc": ["jo@example.com"]}))).await["message"],
        "cannot be copied",
    );

    line.provider.expect([Trouble::None, Trouble::Refuses(503, Value::Null)]);
    let long = "größer ".repeat(150);
    let form = [("kind", "reply"), ("content", &*long)];
    desk.browser(OWNER)
        .await
        .post_files(&format!("{}/messages", path(&id)), &form, &[("map.png", b"PNG")])
        .await;
    desk.wait(UNDO_TIME).await;
    desk.wait(MINUTE).await;
    let texts = each(&line.provider.sent(), "/text");
    assert_eq!(
        (format!("{} {}", text(&texts[0]), text(&texts[1])), text(&texts[0]).len() <= 1_000),
        (long.trim().to_owned(), true)
    );
    let file = Browser::send(http().get(text(&texts[2]))).await;
    assert_eq!((&*file.body, file.header("content-type"), &texts[3]), ("PNG", "image/png", &Value::Null));
}

#[test]
fn segments_follow_the_alphabet_and_split_no_character() {
    let cases = [
        ("a", 160, 1),
        ("a", 161, 2),
        ("é", 306, 2),
        ("a", 307, 3),
        ("€", 80, 1),
        ("€", 153, 3),
        ("ł", 70, 1),
        ("ł", 71, 2),
        ("📦", 35, 1),
        ("📦", 67, 3),
    ];
    for (character, times, expected) in cases {
        assert_eq!(segments::count(&character.repeat(times)), expected, "{times} of {character}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_number_that_has_changed_hands_gets_nothing_of_its_former_holders() {
    let line = line("sms").await;
    let (desk, former) = (&line.desk, line.say(MIRA, "My refund?").await);
    let contact = desk.read(&former).await["contact"]["id"].take();
    desk.call("update_contact", json!({"contact_id": contact, "phone_number": "+15555550777"})).await;
    let present = line.say(MIRA, "Who is this?").await;
    assert_ne!(present, former);
    assert_has(&line.reply(&former, "Your refund").await["reason"], "another contact's");
    line.reply(&present, "The shop").await;
    assert_eq!(each(&line.provider.sent(), "/text"), json!(["The shop"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_whatsapp_sender_that_came_by_itself_has_templates_too() {
    let line = line("sms").await;
    let mut message = line.message("M1", MIRA, "Hello");
    (message["From"], message["To"]) = (json!(format!("whatsapp:+{MIRA}")), json!("whatsapp:+15555550199"));
    line.post(&message).await;
    line.desk.wait(25 * HOUR).await;
    line.reply(&line.latest().await, "Hi Mira, your order 7 is ready.").await;
    assert_eq!(line.provider.last()["text"], "HX1");
}
