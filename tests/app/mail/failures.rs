use super::*;

async fn delivery(desk: &Desk, conversation: &Value) -> Value {
    let messages = desk.read(conversation).await["messages"].take();
    messages.as_array().unwrap().iter().rev().find_map(|message| message.get("delivery")).unwrap().clone()
}

async fn needing_attention(desk: &Desk) -> Value {
    each(&desk.call("list_conversations", json!({"failed_to_send": true})).await["conversations"], "/id")
}

fn report(sent: &Sent, action: &str, recipient: &str) -> Mail {
    let status = format!(
        "Content-Type: message/delivery-status\n\nReporting-MTA: dns; mx.example\n\nFinal-Recipient: rfc822; {recipient}\n\
         Action: {action}\nStatus: 5.1.1\nDiagnostic-Code: smtp; 550 No such user"
    );
    let headers =
        format!("Content-Type: text/rfc822-headers\n\n{}", sent.raw.split("\r\n\r\n").next().unwrap());
    Mail::from("MAILER-DAEMON@mx.example")
        .multipart("report", &["\nIt did not arrive.", &status, &headers])
        .header("Content-Type", "multipart/report; report-type=delivery-status; boundary=next")
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_waits_out_an_outage_under_one_id_while_the_channel_shows_as_failing() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let id = desk.conversation().await;
    relay.refuse("HELLO", "421 come back later");
    let result = reply(&desk, &id, "Hello").await;
    assert_eq!((&result["delivered"], &result["delivery"]["status"]), (&json!(false), &json!("queued")));
    assert_has(&result["reason"], "do not send it a second time");
    assert_eq!(desk.integration().await["status"], "failing");
    assert!(!desk.integration().await.to_string().contains("127.0.0.1"));
    assert_has(
        desk.browser(OWNER).await.get("/inbox").await.between("class=\"banner\"", "</p>"),
        "Sending for support@shop.example has stopped",
    );

    desk.wait(SignedDuration::from_hours(5)).await;
    relay.recover();
    desk.wait(SignedDuration::from_mins(15)).await;
    assert_eq!((delivery(&desk, &id).await, relay.sent().len()), (json!({"status": "sent"}), 1));
    assert_eq!(desk.integration().await["status"], "working");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refusal_or_a_day_of_failing_brings_the_conversation_back_with_a_resend() {
    for (command, answer) in [
        (".", "554 5.7.1 looks like spam"),
        ("RCPT", "550 unknown"),
        ("HELLO", "554 no service"),
        ("DATA", "451 busy"),
    ] {
        let (desk, relay) = Desk::with_relay(json!({})).await;
        let id = desk.conversation().await;
        relay.refuse(command, answer);
        let result = reply(&desk, &id, "Hello").await;
        assert_eq!(result["delivered"], false);
        assert_has(&result["reason"], &answer[..3]);
        if answer.starts_with('4') {
            desk.call("close_conversation", json!({"conversation_id": id})).await;
            desk.wait(days(1)).await;
        }
        assert_eq!(
            (delivery(&desk, &id).await["status"].take(), needing_attention(&desk).await),
            (json!("failed"), json!([id]))
        );

        relay.recover();
        let resend = json!({"message_id": result["message_id"]});
        assert_eq!(desk.call("resend_message", resend.clone()).await["delivered"], true);
        assert_eq!(desk.refusal("resend_message", resend).await["code"], "conflict");
        assert_eq!((needing_attention(&desk).await, relay.sent().len()), (json!([]), 1));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refused_copy_does_not_hold_up_the_reply() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let id = desk.receive(maya().header("Cc", "jo@example.com")).await;
    for answer in ["550 jo is unknown", "450 4.1.2 Domain not found"] {
        relay.recover();
        relay.refuse("RCPT TO:<jo@", answer);
        assert_eq!(reply(&desk, &id, "Hello").await["delivered"], true);
        assert_eq!(relay.last().envelope, ["maya@example.com"]);
        assert_eq!(delivery(&desk, &id).await[UNTRUSTED]["server_said"], answer);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mail_whose_fate_is_unknown_is_sent_only_once_more() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let id = desk.conversation().await;
    relay.refuse(".", "gibberish");
    reply(&desk, &id, "Hello").await;
    for _ in 0..3 {
        desk.wait(SignedDuration::from_mins(20)).await;
    }
    assert_eq!(relay.commands().iter().filter(|command| *command == ".").count(), 2);
    assert_has(&delivery(&desk, &id).await["reason"], "may have arrived");
    assert_eq!(needing_attention(&desk).await, json!([id]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_that_will_not_relay_is_the_channels_problem() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    relay.refuse("RCPT", "554 5.7.1 Relay access denied");
    reply(&desk, &desk.conversation().await, "Hello").await;
    assert_has(&desk.integration().await["problem"], "may need a password");
}

#[tokio::test(flavor = "multi_thread")]
async fn what_waited_for_a_wrong_password_goes_as_soon_as_it_is_mended() {
    let (desk, relay) = Desk::with_relay(json!({"password": "wrong"})).await;
    relay.refuse("AUTH", "535 5.7.8 bad credentials");
    let id = desk.conversation().await;
    assert_has(&reply(&desk, &id, "Hello").await["reason"], "refused the sign-in");
    desk.wait(SignedDuration::from_hours(1)).await;
    relay.recover();
    desk.call("update_channel", json!({"channel_id": desk.integration().await["id"], "password": "right"}))
        .await;
    desk.wait(SignedDuration::ZERO).await;
    assert_eq!(relay.sent().len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bounce_marks_its_reply_causes_no_mail_and_a_resend_goes_to_the_mended_address() {
    let (desk, relay) = Desk::with_relay(json!({"acknowledgement": "Got it"})).await;
    let id = desk.receive(maya().header("Cc", "jo@example.com")).await;
    desk.wait(SignedDuration::ZERO).await;
    desk.call("close_conversation", json!({"conversation_id": id})).await;
    desk.receive(report(&relay.last(), "failed", "maya@example.com")).await;
    let message = reply(&desk, &id, "Hello").await["message_id"].take();
    let sent = relay.last();
    for (action, recipient) in [("delayed", "maya@example.com"), ("failed", "jo@example.com")] {
        assert_eq!(desk.receive(report(&sent, action, recipient)).await, id);
        assert_eq!(delivery(&desk, &id).await["status"], "sent");
    }
    assert_eq!(desk.read(&id).await["conversation"]["status"], "resolved");

    assert_eq!(desk.receive(report(&sent, "failed", "maya@example.com")).await, id);
    desk.wait(days(2)).await;
    let bounced = delivery(&desk, &id).await;
    assert_eq!(
        (&bounced["status"], needing_attention(&desk).await, relay.sent().len()),
        (&json!("bounced"), json!([id]), 2)
    );
    assert_has(&bounced[UNTRUSTED]["server_said"], "No such user");
    let read = desk.read(&id).await;
    assert_eq!(read["conversation"][UNTRUSTED]["last_customer_message_preview"], "Where is my parcel?");

    desk.call("update_contact", json!({"contact_id": read["contact"]["id"], "email": "maya@example.org"}))
        .await;
    desk.call("resend_message", json!({"message_id": message})).await;
    assert_eq!(relay.last().envelope, ["maya@example.org"]);
}
