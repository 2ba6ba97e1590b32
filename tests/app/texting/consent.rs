use super::*;
use crate::automation::{reply, wait, when};

#[tokio::test(flavor = "multi_thread")]
async fn stop_holds_on_every_path_until_start() {
    let line = line("sms").await;
    let (desk, id) = (&line.desk, line.say(MIRA, "Please stop by tomorrow").await);
    line.provider.expect([Trouble::Refuses(503, Value::Null)]);
    line.reply(&id, "Queued before").await;
    desk.workflow(when("message.received", &[]), json!([reply("By itself")])).await;
    let by_hand = desk.workflow(Value::Null, json!([reply("By hand")])).await;
    let response = desk.call("create_response", json!({"name": "Hi", "content": "Saved"})).await["response"]
        ["id"]
        .take();

    line.say(MIRA, " Stop. ").await;
    assert_has(&line.reply(&id, "Direct").await["reason"], "opted out");
    desk.call(
        "bulk_compose_reply",
        json!({"conversation_ids": [id], "content": "Bulk", "idempotency_key": "1"}),
    )
    .await;
    desk.call("send_saved_response", on(&id, json!({"response_id": response}))).await;
    desk.call("apply_workflow", on(&id, json!({"workflow_id": by_hand}))).await;
    line.say(MIRA, "I mean it").await;
    desk.wait(HOUR).await;
    assert_eq!(line.provider.sent(), json!([]));

    line.say(MIRA, "start").await;
    line.reply(&id, "Welcome back").await;
    desk.wait(HOUR).await;
    assert_eq!(each(&line.provider.sent(), "/text"), json!(["Welcome back"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn cancel_is_an_opt_out_only_by_sms_and_the_providers_word_counts_too() {
    for (kind, is_delivered) in [("sms", false), ("whatsapp", true)] {
        let line = line(kind).await;
        assert_eq!(line.reply(&line.say(MIRA, "Cancel").await, "Done").await["delivered"], is_delivered);
    }
    let line = line("sms").await;
    let id = line.say(MIRA, "Hello").await;
    line.provider.expect([Trouble::Refuses(
        400,
        json!({"code": 21610, "message": "Attempt to send to unsubscribed recipient"}),
    )]);
    for _ in 0..2 {
        assert_has(&line.reply(&id, "Hi").await["reason"], "opted out");
    }
    line.say(MIRA, "YES").await;
    assert_eq!(line.reply(&id, "Hi").await["delivered"], true);

    let mut in_french = line.message("M9", MIRA, "ARRET");
    in_french["OptOutType"] = json!("STOP");
    line.post(&in_french).await;
    assert_eq!(line.reply(&id, "Hi").await["delivered"], false);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_workflow_waits_for_the_morning_unless_they_have_just_written_and_a_person_never_does() {
    let line = line("sms").await;
    let desk = &line.desk;
    desk.set_clock("2036-03-29T22:00:00+01:00").await;
    desk.workflow(when("conversation.created", &[]), json!([reply("At once"), wait("1h"), reply("Later")]))
        .await;
    let id = line.say(MIRA, "Hello").await;
    desk.settle().await;
    desk.wait(2 * HOUR).await;
    assert_has(&line.delivery(&id).await["reason"], "quiet hours");
    desk.call("update_channel", json!({"channel_id": line.id, "name": "Shop"})).await;
    assert_eq!(line.reply(&id, "A person").await["delivered"], true);
    desk.set_clock("2036-03-30T07:58:00+02:00").await;
    assert_eq!(each(&line.provider.sent(), "/text"), json!(["At once", "A person"]));
    desk.wait(3 * MINUTE).await;
    assert_eq!(line.provider.last()["text"], "Later");
}
