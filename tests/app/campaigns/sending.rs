use super::*;
use crate::automation::{reply, when};

#[tokio::test(flavor = "multi_thread")]
async fn the_preview_counts_what_the_campaign_then_does_and_its_answers_know_it() {
    let line = Desk::start().await.line("sms").await;
    let desk = &line.desk;
    line.say("15550000002", "STOP").await;
    let saved = async |name: &str| {
        desk.call("create_response", json!({"name": name, "content": name})).await["response"]["id"].take()
    };
    let (own, grouped, _) = (saved("Own").await, saved("Grouped").await, saved("Other").await);
    let group = desk.call("create_response_group", json!({"name": "Sale"})).await["group"]["id"].take();
    let people = json!([
        {"name": "Mira Sol", "phone_number": "+1 555 000 0000"}, {"name": "Łucja", "phone_number": "+15550000001"}, {"name": "Stopped", "phone_number": "+15550000002"},
        {"phone_number": "+15550000003"}, {"name": "Mail", "email": "mail@example.com"}, {"name": "Local", "phone_number": "555 0004"},
    ]);
    let content = format!("Hi {{{{first_name}}}}, {}", "x".repeat(70));
    let campaign = desk.campaign(&line.id, people, json!({"content": content, "tags": ["spring"], "response_ids": [own], "response_group_ids": [group]})).await;
    let preview = desk.look(&campaign).await["preview"].take();
    assert_eq!(
        json!([
            preview["recipients"],
            preview["opted_out"],
            preview["segments"],
            preview["skipped"].as_object().unwrap().len()
        ]),
        json!([2, 1, 3, 3])
    );
    assert_eq!((preview[UNTRUSTED]["to"].clone(), line.provider.sent()), (json!("+15550000000"), json!([])));

    let start = keyed(&campaign);
    desk.call("start_campaign", start.clone()).await;
    assert_eq!(desk.call("start_campaign", start).await["replayed"], true);
    assert_eq!(desk.refusal("start_campaign", keyed(&campaign)).await["code"], "conflict");
    desk.pass(2).await;
    let sent = line.provider.sent();
    let to_mira = sent.as_array().unwrap().iter().find(|it| it["to"] == "15550000000").unwrap();
    assert_eq!(to_mira["text"], preview[UNTRUSTED]["content"]);
    line.report(to_mira, "delivered", None).await;
    line.report(to_mira, "sent", None).await;
    let answer = line.say("15550000000", "How much?").await;
    line.say("15550000000", "And when?").await;
    line.say("15550000001", "STOP").await;
    assert_eq!(
        desk.results(&campaign).await,
        completed(
            json!({"sent": 1, "delivered": 1, "opted_out": 1, "skipped": 3, "answered": 2, "unsubscribed": 1})
        )
    );

    let thread = desk.read(&answer).await;
    assert_eq!(
        each(&thread["messages"], "/untrusted_customer_content/content"),
        json!([to_mira["text"], "How much?", "And when?"])
    );
    assert_eq!(
        json!([thread["campaign"]["name"], each(&thread["campaign"]["tags"], "/name")]),
        json!(["Spring", ["spring"]])
    );
    for filter in [campaign.clone(), json!({"campaign_tags": ["spring"]})] {
        assert_eq!(
            desk.call("search_conversations", filter).await["conversations"].as_array().unwrap().len(),
            2
        );
    }
    desk.call("update_response_group", json!({"group_id": group, "add_response_ids": [grouped]})).await;
    let offered = async |all: bool| {
        each(
            &desk.call("list_responses", on(&answer, json!({"include_all": all}))).await["responses"],
            "/name",
        )
    };
    assert_eq!(
        [offered(false).await, offered(true).await],
        [json!(["Grouped", "Own"]), json!(["Grouped", "Own", "Other"])]
    );
    let losses = [
        desk.call("delete_response", json!({"response_id": grouped})).await["preview"].take(),
        desk.call("delete_response_group", json!({"group_id": group})).await["preview"]["group"].take(),
    ];
    assert_eq!(losses.map(|it| each(&it["campaigns"], "/name")), [json!(["Spring"]), json!(["Spring"])]);
}

#[tokio::test(flavor = "multi_thread")]
async fn it_starts_when_scheduled_keeps_its_rate_and_pauses_resumes_and_stops() {
    let line = Desk::start().await.line("sms").await;
    let (desk, count) = (&line.desk, || line.provider.sent().as_array().unwrap().len());
    desk.set_clock("2036-06-01T10:00:00Z").await;
    let campaign = desk.campaign(&line.id, numbered(9), json!({"per_minute": 1})).await;
    let mut start = keyed(&campaign);
    start["send_at"] = json!("2036-06-02T12:00");
    assert_eq!(desk.call("start_campaign", start).await["campaign"]["status"], "scheduled");
    desk.set_clock("2036-06-02T09:59:00Z").await;
    assert_eq!(count(), 0);
    for expected in 1..=3 {
        desk.wait(MINUTE + SignedDuration::from_secs(1)).await;
        assert_eq!(count(), expected);
    }
    desk.call("pause_campaign", campaign.clone()).await;
    desk.wait(HOUR).await;
    assert_eq!(desk.results(&campaign).await, ("paused".to_owned(), json!({"waiting": 6, "sent": 3})));
    desk.launch(&campaign).await;
    desk.working("draft").await.call("stop_campaign", campaign.clone()).await;
    desk.wait(HOUR).await;
    assert_eq!(
        (desk.results(&campaign).await, count()),
        (("stopped".to_owned(), json!({"sent": 4, "cancelled": 5})), 4)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn quiet_hours_are_each_recipients_own_and_hold_a_workflow_but_no_person() {
    let line = Desk::start().await.line("sms").await;
    let desk = &line.desk;
    desk.set_clock("2036-10-25T23:30:00+02:00").await;
    let people = json!([{"phone_number": "+4915000001"}, {"phone_number": "+15550000001", "timezone": "America/New_York"}, {"phone_number": "+8190000001", "timezone": "asia/tokyo"}]);
    desk.launch(&desk.campaign(&line.id, people, json!({"quiet_hours": null})).await).await;
    let reached = || each(&line.provider.sent(), "/to");
    assert_eq!(reached(), json!(["15550000001"]));
    desk.set_clock("2036-10-26T08:00:30+09:00").await;
    desk.set_clock("2036-10-26T07:59:00+01:00").await;
    assert_eq!(reached(), json!(["15550000001", "8190000001"]));
    desk.wait(2 * MINUTE).await;
    assert_eq!(reached()[2], "4915000001");

    desk.workflow(when("conversation.created", &[]), json!([reply("By itself")])).await;
    let answer = line.say("15550000001", "It is 3 am here").await;
    desk.settle().await;
    desk.reply(&answer, "A person").await;
    desk.wait(6 * HOUR).await;
    assert_eq!(each(&line.provider.sent(), "/text").as_array().unwrap()[3..], ["A person", "By itself"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_outage_loses_nobody_and_a_lost_answer_is_not_sent_again() {
    let line = Desk::start().await.line("sms").await;
    let (desk, refusal) = (&line.desk, |code: u32| Trouble::Refuses(400, json!({"code": code})));
    let campaign = desk.campaign(&line.id, numbered(5), json!({"per_minute": 60})).await;
    line.provider.expect([
        Trouble::Refuses(503, Value::Null),
        Trouble::LosesAnswer,
        refusal(21614),
        refusal(21610),
        refusal(21606),
    ]);
    desk.launch(&campaign).await;
    assert_has(&desk.look(&campaign).await["reason"], "unavailable");
    for _ in 0..4 {
        desk.wait(MINUTE).await;
        desk.pass(3).await;
    }
    assert_eq!(desk.results(&campaign).await.0, "paused");
    assert_has(&desk.look(&campaign).await["reason"], "not one that this Twilio account can send from");
    desk.launch(&campaign).await;
    assert_eq!(
        desk.results(&campaign).await,
        completed(json!({"sent": 2, "unknown": 1, "failed": 1, "opted_out": 1}))
    );
    assert_eq!(line.provider.sent().as_array().unwrap().len(), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn what_changes_while_it_runs_counts_stop_a_merge_an_erasure_and_a_revoked_token() {
    let line = Desk::start().await.line("sms").await;
    let desk = &line.desk;
    let mut people = numbered(5);
    people[1] = json!({"email": "same@example.com"});
    let (campaign, agent) =
        (desk.campaign(&line.id, people, json!({"per_minute": 1})).await, desk.working("send").await);
    agent.call("start_campaign", keyed(&campaign)).await;
    desk.settle().await;
    desk.call("merge_contacts", json!({"contact_id": 1, "into_contact_id": 2})).await;
    line.say("15550000002", "stop").await;
    desk.erase(&json!(4)).await;
    desk.call("revoke_credential", json!({"credential_id": agent.actor.credential_id()})).await;
    desk.wait(HOUR).await;
    assert_has(&desk.look(&campaign).await["reason"], "revoked");
    desk.launch(&campaign).await;
    assert_eq!(desk.results(&campaign).await, completed(json!({"sent": 2, "opted_out": 1, "skipped": 2})));
    assert_eq!(each(&line.provider.sent(), "/to"), json!(["15550000000", "15550000004"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn by_whatsapp_it_must_be_an_approved_template() {
    let line = Desk::start().await.line("whatsapp").await;
    let desk = &line.desk;
    let content = "Hi {{first_name|there}}, your order from {{workspace}} is ready.";
    let campaign = desk
        .campaign(
            &line.id,
            json!([{"name": "Mira Sol", "phone_number": "+15550000000"}]),
            json!({"content": content}),
        )
        .await;
    let free = json!({"name": "Free", "list_id": desk.look(&campaign).await["list_id"], "channel_id": line.id, "content": "Hello", "tags": ["new"]});
    assert_has(&desk.refusal("create_campaign_draft", free).await["next_step"], "your order {{2}} is ready");
    assert_eq!(desk.sql::<i64>("SELECT count(*) FROM tags").await, 0);

    desk.launch(&campaign).await;
    assert_eq!(
        each(&line.provider.last()["wire"]["template"]["components"][0]["parameters"], "/text"),
        json!(["Mira", "from Main"])
    );
    line.report(&line.provider.last(), "failed", Some(131050)).await;
    assert_eq!(desk.results(&campaign).await, completed(json!({"opted_out": 1})));
    assert_eq!(
        desk.reply(&line.say("15550000000", "A question").await, "An answer").await["delivered"],
        true
    );
}
