//! A small desk in Berlin, around the night of 29 March 2026, when 02:00 became 03:00. The expected figures are
//! worked out in the comments, not by the code under test.

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use crate::support::*;

const NOOR: &str = "noor@example.com";

fn record(
    contact: &str,
    status: &str,
    channel: &str,
    assignee: Option<&str>,
    messages: &[(&str, &str)],
) -> Value {
    let time = |at: &str| format!("2026-{at}:00Z");
    let all: Value = messages.iter().map(|(direction, at)| json!({"direction": direction, "author": NOOR, "body": "x", "created_at": time(at)})).collect();
    json!({"contact": {"email": format!("{contact}@example.com")}, "status": status, "channel": channel, "assignee": assignee, "created_at": time(messages[0].1), "messages": all})
}

async fn small_desk() -> Desk {
    let desk = Desk::start().await;
    desk.import(&[
        // Saturday 28th, 23:30. Answered after 3 h 30 (12,600 s) on the 29th; the note between does not count.
        record(
            "a",
            "resolved",
            "email",
            Some(NOOR),
            &[("in", "03-28T22:30"), ("note", "03-28T22:40"), ("out", "03-29T02:00")],
        ),
        // Sunday 29th, 00:30, while it is still the 28th in UTC. Answered after 600 s from the first of two messages.
        record(
            "b",
            "pending",
            "email",
            Some(NOOR),
            &[("in", "03-28T23:30"), ("in", "03-28T23:35"), ("out", "03-28T23:40"), ("out", "03-29T10:00")],
        ),
        // Sunday 29th, 23:30 in summer time. Never answered.
        record("a", "open", "web_form", None, &[("in", "03-29T21:30")]),
        // Monday 30th, 00:30 in summer time. The team wrote first, and answered the customer's message after 60 s.
        record(
            "c",
            "resolved",
            "email",
            Some(OWNER),
            &[("out", "03-29T22:30"), ("in", "03-30T08:00"), ("out", "03-30T08:01")],
        ),
        // Friday 27 February, 12:00.
        record("d", "resolved", "email", None, &[("in", "02-27T11:00")]),
        record("d", "spam", "email", None, &[("in", "03-29T12:00")]),
    ])
    .await;
    // Tuesday.
    desk.set_clock("2026-03-31T10:00:00Z").await;
    desk
}

#[tokio::test(flavor = "multi_thread")]
async fn each_period_is_whole_days_in_the_workspaces_zone() {
    let desk = small_desk().await;
    for (input, start, end, conversations, messages, first_response) in [
        (json!({"period": "today"}), "03-30T22", "03-31T22", 0, 0, json!(null)),
        (json!({"period": "yesterday"}), "03-29T22", "03-30T22", 1, 3, json!(60.0)),
        (json!({}), "03-29T22", "03-31T22", 1, 3, json!(60.0)),
        (json!({"period": "last_week"}), "03-22T23", "03-29T22", 3, 7, json!(6600.0)),
        (json!({"period": "this_month"}), "02-28T23", "03-31T22", 4, 10, json!(4420.0)),
        (json!({"period": "last_month"}), "01-31T23", "02-28T23", 1, 1, json!(null)),
        (json!({"period": "last_30_days"}), "03-01T23", "03-31T22", 4, 10, json!(4420.0)),
        (json!({"period": "all_time"}), "02-26T23", "03-31T22", 5, 11, json!(4420.0)),
        // A day of 23 hours.
        (json!({"from": "2026-03-29", "to": "2026-03-29"}), "03-28T23", "03-29T22", 2, 6, json!(600.0)),
        (
            json!({"from": "2026-03-28T23:00:00Z", "to": "2026-03-30T00:00:00+02:00"}),
            "03-28T23",
            "03-29T22",
            2,
            6,
            json!(600.0),
        ),
    ] {
        let got = desk.call("get_metrics", input.clone()).await;
        let figures = json!([
            got["period_start"],
            got["period_end"],
            got["conversations"]["total"],
            got["messages"]["total"],
            got["first_response_seconds"]
        ]);
        let [start, end] = [start, end].map(|hour| format!("2026-{hour}:00:00.000Z"));
        assert_eq!(figures, json!([start, end, conversations, messages, first_response]), "{input}");
    }
    for input in [
        json!({"from": "2026-03-29T10:00"}),
        json!({"from": "2026-04-01"}),
        json!({"to": "2026-03-01"}),
        json!({"period": "today", "from": "2026-03-01"}),
    ] {
        assert_eq!(desk.refusal("get_metrics", input).await["code"], "validation_error");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_figures_break_down_by_status_day_hour_member_and_channel() {
    let (desk, period) = (small_desk().await, json!({"from": "2026-03-28", "to": "2026-03-31"}));
    let metrics = desk.call("get_metrics", period.clone()).await;
    assert_eq!(
        metrics["conversations"],
        json!({"total": 4, "open": 1, "pending": 1, "snoozed": 0, "resolved": 2})
    );
    assert_eq!(
        metrics["messages"],
        json!({"total": 10, "from_customers": 5, "replies": 5, "ai": 0, "notes": 1})
    );
    assert_eq!(
        json!([metrics["contacts"]["total"], metrics["contacts"]["new"], metrics["csat"]]),
        json!([4, 3, null])
    );

    let trends = desk.call("get_trends", period.clone()).await;
    let by_day = ["/new", "/resolved", "/messages", "/first_response_seconds"]
        .map(|figure| each(&trends["days"], figure));
    assert_eq!(
        json!(by_day),
        json!([[1, 2, 1, 0], [0, 1, 1, 0], [1, 6, 3, 0], [12600.0, 600.0, 60.0, null]])
    );
    assert_eq!(
        trends["busiest_days"][0],
        json!({"date": "2026-03-29", "weekday": "Sunday", "conversations": 2})
    );
    assert_eq!(
        trends["busiest_hours"],
        json!([{"hour": 0, "conversations": 2}, {"hour": 23, "conversations": 2}])
    );

    desk.add_member("Idle", Role::Agent).await;
    let team = desk.call("get_agent_performance", period.clone()).await["agents"].take();
    let by_member = ["/name", "/stats/conversations_assigned", "/stats/resolution_rate"]
        .map(|figure| each(&team, figure));
    assert_eq!(json!(by_member), json!([["Sam", "noor", "Idle"], [1, 2, 0], [1.0, 0.5, null]]));

    let channels = desk.call("get_channel_analytics", period).await;
    let by_channel = ["/channel", "/stats/conversations", "/stats/messages"]
        .map(|figure| each(&channels["channels"], figure));
    assert_eq!(json!(by_channel), json!([["email", "web_widget", "web_form"], [3, 0, 1], [9, 0, 1]]));
    assert_eq!(channels["totals"]["conversations"], 4);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_first_response_runs_from_a_persons_message_to_a_reply() {
    let (desk, away) =
        (Desk::start().await, Mail::from("jo@example.com").header("Auto-Submitted", "auto-replied"));
    let (id, agent) = (desk.receive(away.clone()).await, desk.agent("send").await);
    let write = json!({"conversation_id": id, "content": "Hi"});
    let figures = async || desk.call("get_metrics", json!({"period": "all_time"})).await;
    agent.call("reply_to_conversation", write.clone()).await;
    desk.wait(days(1)).await;
    desk.receive(Mail::from("jo@example.com").answering(&away)).await;
    agent.call("add_conversation_note", write.clone()).await;
    assert_eq!(figures().await["first_response_seconds"], Value::Null);
    desk.wait(SignedDuration::from_hours(10)).await;
    agent.call("reply_to_conversation", write).await;
    assert_eq!((figures().await["first_response_seconds"].as_f64().unwrap() / 3600.0).round(), 10.0);
    assert_eq!(figures().await["messages"]["ai"], 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_report_has_rows_only_if_asked_and_allowed_and_always_fits() {
    let desk = small_desk().await;
    let full = json!({"report_type": "full", "period": "this_month", "format": "json"});
    let summary =
        desk.call("export_report", json!({"report_type": "conversations", "period": "this_month"})).await;
    assert_eq!(
        (&summary["conversations"]["total"], summary["conversations"].get("rows"), summary.get("contacts")),
        (&json!(4), None, None)
    );
    assert!(!desk.call("export_report_task", full.clone()).await.to_string().contains("rows"));

    let agent =
        desk.agent_with(json!({"tier": "read", "scopes": ["metrics:read", "conversations:read"]})).await;
    let report = agent.call("export_report", full.clone()).await;
    assert_eq!(
        each(&report["conversations"]["rows"], "/status"),
        json!(["resolved", "open", "pending", "resolved"])
    );
    assert_eq!((report["contacts"].get("rows"), &report["_truncated"]), (None, &json!(false)));
    assert_has(&report["_notes"], "contacts:read");

    for number in 0..101 {
        desk.receive(
            Mail::from(&format!("{} <c{number}@example.com>", "名".repeat(200)))
                .header("Subject", &"題".repeat(500)),
        )
        .await;
    }
    let large = desk.call("export_report", full).await;
    assert_eq!(
        (&large["_truncated"], &large["_row_limits"]["conversations"]["total"]),
        (&json!(true), &json!(105))
    );
    let years = desk.call("get_trends", json!({"from": "2001-01-01"})).await;
    assert!(
        large.to_string().len() < 45_000
            && years.to_string().len() < 45_000
            && years["truncated"].is_string()
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn after_any_run_of_changes_the_tallies_equal_a_recount() {
    let (desk, mut runner) = (small_desk().await, TestRunner::new(seeded()));
    let mut ids =
        each(&desk.call("list_conversations", json!({"status": "all"})).await["conversations"], "/id")
            .as_array()
            .unwrap()
            .clone();
    let agent = desk.actor_of(&desk.agent("send").await).await;
    desk.call("update_conversation", json!({"conversation_id": ids[0], "add_tags": ["a", "b"]})).await;
    for _ in 0..250 {
        let (action, one, other) =
            (0..17_usize, 0..ids.len(), 0..ids.len()).new_tree(&mut runner).unwrap().current();
        let id = &ids[one];
        desk.platform.clock.advance(SignedDuration::from_hours(5));
        match action {
            0..5 => drop(desk.call("update_conversation", json!({"conversation_id": id, "status": (["open", "pending", "snoozed", "resolved", "spam"][action])})).await),
            5 => drop(desk.call("assign_conversation", json!({"conversation_id": id, "assignee_id": (["me", "none", NOOR][other % 3])})).await),
            6 | 7 => drop(desk.try_as(&agent, "reply_to_conversation", json!({"conversation_id": id, "content": "x", "private": action == 7})).await.unwrap()),
            8 => drop(desk.call("update_contact", json!({"contact_id": 1 + other % 4, "type": (["visitor", "lead", "customer"][one % 3])})).await),
            9 if one != other => {
                desk.call("merge_conversations", json!({"conversation_id": id, "into_conversation_id": ids[other]})).await;
                ids.remove(one);
            }
            10 | 11 => drop(desk.call("update_conversation", json!({"conversation_id": id, (["add_tags", "remove_tags"][action - 10]): [(["a", "b"][other % 2])]})).await),
            12 => {
                let last = desk.read(id).await["messages"].as_array().unwrap().last().unwrap()["id"].clone();
                let split = desk.try_as(&desk.owner, "split_conversation", json!({"message_id": last})).await;
                ids.extend(split.map(|mut split| split["conversation"]["id"].take()));
            }
            13 => drop(desk.call("update_workspace", json!({"timezone": (["Asia/Tokyo", "America/Lima"][other % 2])})).await),
            _ => ids.push(desk.conversation().await),
        }
    }
    desk.erase(&desk.read(&ids[0]).await["contact"]["id"]).await;
    let assignee = "coalesce(assignee_id, 0)";
    for (tally, recount) in [
        (
            "SELECT * FROM conversation_counts".to_owned(),
            format!(
                "SELECT workspace_id, status, {assignee}, channel_id, count(*) FROM conversations GROUP BY 1, 2, 3, 4"
            ),
        ),
        (
            "SELECT * FROM daily_conversations".to_owned(),
            format!(
                "SELECT workspace_id, day, channel_id, status, {assignee}, count(*), count(first_response_millis), coalesce(sum(first_response_millis), 0) FROM conversations GROUP BY 1, 2, 3, 4, 5"
            ),
        ),
        (
            "SELECT figure, day, channel_id, count FROM daily_counts".to_owned(),
            "SELECT *, count(*) FROM (
               SELECT figure, day, channel_id FROM message_figures WHERE NOT is_spam
               UNION ALL SELECT 'hour ' || hour, day, channel_id FROM conversations WHERE status <> 'spam'
               UNION ALL SELECT status, resolved_day, channel_id FROM conversations WHERE status = 'resolved'
               UNION ALL SELECT 'tag ' || tag_id, day, c.channel_id FROM conversation_tags JOIN conversations c ON c.id = conversation_id WHERE c.status <> 'spam'
               UNION ALL SELECT kind, day, 0 FROM contacts) GROUP BY 1, 2, 3
             UNION ALL SELECT 'seconds to resolve', resolved_day, channel_id, sum((resolved_at - created_at) / 1000) AS seconds
               FROM conversations WHERE status = 'resolved' GROUP BY 2, 3 HAVING seconds <> 0
             UNION ALL SELECT 'scored', resolved_day, channel_id, count(*) FROM conversations WHERE quality IS NOT NULL GROUP BY 2, 3
             UNION ALL SELECT 'quality points', resolved_day, channel_id, sum(quality ->> 'score') FROM conversations WHERE quality IS NOT NULL GROUP BY 2, 3"
                .to_owned(),
        ),
    ] {
        let tally = format!("{tally} WHERE count <> 0");
        for (left, right) in [(&tally, &recount), (&recount, &tally)] {
            assert_eq!(
                desk.sql::<i64>(&format!("SELECT count(*) FROM ({left} EXCEPT SELECT * FROM ({right}))"))
                    .await,
                0,
                "{left}"
            );
        }
    }
}
