//! The desk is in Berlin, where summer time begins on 2036-03-30 and ends on 2036-10-26, both Sundays.

use super::*;

async fn desk_with(targets: Value, hours: Value) -> Desk {
    let desk = Desk::start().await;
    desk.call("set_response_targets", targets).await;
    desk.call("set_business_hours", hours).await;
    desk
}

/// To the minute, in UTC.
async fn due(desk: &Desk, conversation: &Value) -> String {
    let due = desk.state(conversation).await["due"].take();
    due["at"].as_str().map(|at| format!("{} {}", text(&due["target"]), &at[5..16])).unwrap_or_default()
}

async fn overdue(desk: &Desk) -> Value {
    each(&desk.call("list_conversations", json!({"overdue": true})).await["conversations"], "/id")
}

#[tokio::test(flavor = "multi_thread")]
async fn only_business_hours_count_across_breaks_holidays_and_summer_time() {
    let week = json!({"friday": "9-12, 1pm – 5pm", "monday": "09:00-17:00", "tuesday": "9.00 to 17.00", "holidays": ["10-27"]});
    let desk = desk_with(json!({"default": {"first_reply": "4h"}}), week).await;
    for (arrival, expected) in [
        ("2036-03-28T10:00:00Z", "03-28T15:00"),
        ("2036-03-28T14:00:00Z", "03-31T09:00"),
        ("2036-03-29T12:00:00Z", "03-31T11:00"),
        ("2036-10-24T13:00:00Z", "10-28T10:00"),
    ] {
        desk.set_clock(arrival).await;
        assert_eq!(
            due(&desk, &desk.conversation().await).await,
            format!("first_reply {expected}"),
            "{arrival}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_night_in_which_the_clocks_change_has_the_hours_that_it_really_has() {
    let desk =
        desk_with(json!({"default": {"first_reply": "5h 30m"}}), json!({"sunday": "0-6", "monday": "9-17"}))
            .await;
    for (arrival, expected) in
        [("2036-03-29T12:00:00Z", "03-31T07:30"), ("2036-10-25T12:00:00Z", "10-26T03:30")]
    {
        desk.set_clock(arrival).await;
        assert_eq!(due(&desk, &desk.conversation().await).await, format!("first_reply {expected}"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn hours_and_targets_that_could_mean_two_things_are_refused_with_the_cause() {
    let desk = Desk::start().await;
    for (day, cause) in [
        ("9-5", "ends before"),
        ("1-5pm", "am or pm"),
        ("9-12, 1-5", "night or afternoon"),
        ("9-13, 12-17", "overlap"),
        ("mornings", "09:00-17:00"),
        ("9-25", "09:00-17:00"),
    ] {
        assert_has(&desk.refusal("set_business_hours", json!({"monday": day})).await["message"], cause);
    }
    assert_has(
        &desk.refusal("set_business_hours", json!({"holidays": ["25.12."]})).await["message"],
        "2027-12-25",
    );
    for (length, cause) in
        [("1d", "working day"), ("4", "30m"), ("-1h", "30m"), ("90s", "30m"), ("9999h", "up to")]
    {
        assert_has(
            &desk.refusal("set_response_targets", json!({"high": {"resolution": length}})).await["message"],
            cause,
        );
    }
    desk.call("set_business_hours", json!({"monday": "6pm-12am; 9AM-1PM", "tuesday": "Closed"})).await;
    let settings = desk.call("get_organization_settings", json!({})).await;
    assert_eq!(settings["organization"]["business_hours"]["monday"], "09:00-13:00, 18:00-24:00");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_due_time_follows_replies_priority_and_status_and_the_report_counts_each_result_once() {
    let targets = json!({"default": {"first_reply": "1h", "next_reply": "2h", "resolution": "10h"}, "urgent": {"first_reply": "10m"}});
    let desk = desk_with(targets, json!({})).await;
    desk.set_clock("2036-06-02T08:00:00Z").await;
    let mail = Mail::from("maya@example.com");
    let id = desk.receive(mail.clone()).await;
    assert_eq!(due(&desk, &id).await, "first_reply 06-02T09:00");
    desk.update(&id, json!({"priority": "urgent"})).await;
    assert_eq!(
        desk.call("triage_inbox", json!({})).await["conversations"][0]["due"],
        desk.state(&id).await["due"]
    );
    assert_eq!((due(&desk, &id).await, overdue(&desk).await), ("first_reply 06-02T08:10".into(), json!([])));

    let workflow = desk
        .workflow(when("conversation.overdue", &[]), json!([{"action": "set_priority", "priority": "low"}]))
        .await;
    desk.wait(30 * MINUTE).await;
    desk.wait(90 * MINUTE).await;
    assert_eq!(
        (desk.runs(&workflow).await.len(), overdue(&desk).await),
        (1, json!([id])),
        "one wait is overdue once"
    );
    assert_has(desk.browser(OWNER).await.get("/inbox?view=overdue").await.body, "Overdue 1 h");

    desk.reply(&id, "Sorry").await;
    assert_eq!(due(&desk, &id).await, "resolution 06-02T18:00");
    desk.update(&id, json!({"status": "pending"})).await;
    desk.wait(days(1)).await;
    assert_eq!(due(&desk, &id).await, "");
    desk.receive(Mail::from("maya@example.com").answering(&mail)).await;
    assert_eq!(due(&desk, &id).await, "next_reply 06-03T12:00");
    desk.reply(&id, "Here").await;
    assert_eq!(due(&desk, &id).await, "resolution 06-03T18:00", "the day in pending does not count");

    let report = async || desk.call("get_metrics", json!({"period": "all_time"})).await["targets"].take();
    desk.update(&id, json!({"status": "resolved"})).await;
    let (met, missed) = (json!({"met": 1, "missed": 0}), json!({"met": 0, "missed": 1}));
    assert_eq!(report().await, json!({"first_reply": missed, "next_reply": met, "resolution": met}));
    assert_eq!(desk.browser(OWNER).await.get("/inbox?view=all&missed=first_reply").await.rows(), 1);
    desk.update(&id, json!({"status": "open"})).await;
    desk.wait(9 * HOUR).await;
    assert_eq!(report().await["resolution"], missed);
    desk.update(&id, json!({"status": "spam"})).await;
    assert_eq!(report().await, json!({}));
}

#[tokio::test(flavor = "multi_thread")]
async fn new_targets_reach_every_open_conversation_and_set_nothing_off_for_those_that_are_late_already() {
    let desk = Desk::start().await;
    let old = |number| {
        json!({"subject": format!("Old {number}"), "status": "open", "created_at": "2026-01-01T00:00:00Z",
        "messages": [{"direction": "in", "body": "Hello", "created_at": "2026-01-01T00:00:00Z"}]})
    };
    desk.import(&(0..230).map(old).collect::<Vec<_>>()).await;
    let workflow = desk.workflow(when("conversation.overdue", &[]), json!([tag("late")])).await;
    desk.call("set_response_targets", json!({"default": {"first_reply": "1h"}})).await;
    desk.import(&[old(230)]).await;
    let due = "SELECT count(due_at) FROM conversations";
    assert_eq!((desk.runs(&workflow).await.len(), desk.sql::<i64>(due).await), (0, 231));

    desk.call("set_response_targets", json!({})).await;
    desk.settle().await;
    assert_eq!(desk.sql::<i64>(due).await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_merge_and_its_undoing_keep_the_results_and_an_erasure_takes_them_out() {
    let desk = desk_with(json!({"default": {"first_reply": "1h"}}), json!({})).await;
    let older = desk.conversation().await;
    desk.wait(2 * HOUR).await;
    let (newer, agent) = (desk.conversation().await, desk.working("send").await);
    let missed = async || {
        desk.call("get_metrics", json!({"period": "all_time"})).await["targets"]["first_reply"]["missed"]
            .take()
    };
    agent.call("merge_conversations", on(&older, json!({"into_conversation_id": newer}))).await;
    desk.settle().await;
    assert_eq!((overdue(&desk).await, missed().await), (json!([newer]), json!(1)));
    agent.undo().await;
    assert_eq!((overdue(&desk).await, missed().await), (json!([older]), json!(1)));
    desk.erase(&desk.read(&older).await["contact"]["id"]).await;
    assert_eq!(missed().await, Value::Null);
}
