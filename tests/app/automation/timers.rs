use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_silence_fires_once_when_it_has_lasted_in_real_hours_even_as_the_clocks_change() {
    let desk = Desk::start().await;
    desk.set_clock("2036-03-29T18:00:00Z").await;
    let long_waiting = desk.conversation().await;
    desk.wait(5 * HOUR).await;
    let workflow = desk.workflow(when("no_reply 4h", &[]), json!([tag("late")])).await;
    let (waiting, answered) = (desk.conversation().await, desk.conversation().await);
    desk.set_clock("2036-03-30T02:59:00Z").await;
    desk.reply(&answered, "Here").await;
    assert_eq!(desk.runs(&workflow).await.len(), 0);
    desk.wait(2 * MINUTE).await;
    assert_eq!(desk.tags(&waiting).await, json!(["late"]));

    desk.call("update_workflow", json!({"workflow_id": workflow, "trigger": when("no_reply 8h", &[])})).await;
    desk.wait(days(3)).await;
    assert_eq!((desk.runs(&workflow).await.len(), desk.tags(&long_waiting).await), (1, json!([])));
}

#[tokio::test(flavor = "multi_thread")]
async fn more_silences_than_one_step_takes_all_fire() {
    let desk = Desk::start().await;
    desk.workflow(when("no_reply 1h", &[]), json!([tag("late")])).await;
    for _ in 0..60 {
        desk.conversation().await;
    }
    desk.wait(2 * HOUR).await;
    assert_eq!(desk.sql::<i64>("SELECT count(*) FROM workflow_runs").await, 60);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wait_goes_on_unless_someone_has_written_or_what_it_rests_on_has_changed() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let steps = json!([reply("Still there?"), wait("2d"), {"action": "resolve"}]);
    let workflow = desk.workflow(when("no_customer_reply 3d", &["tag is_not keep"]), steps).await;
    let (mails, mut ids) =
        (["a", "b", "c", "d"].map(|name| Mail::from(&format!("{name}@example.com"))), Vec::new());
    for mail in &mails {
        ids.push(desk.receive(mail.clone()).await);
        desk.reply(ids.last().unwrap(), "Which order?").await;
    }
    desk.wait(days(3) + MINUTE).await;
    assert_eq!(
        (each(&json!(desk.runs(&workflow).await), "/status"), relay.sent().len()),
        (json!(vec!["waiting"; 4]), 8)
    );

    desk.receive(Mail::from("b@example.com").answering(&mails[1])).await;
    desk.update(&ids[2], json!({"add_tags": ["keep"]})).await;
    desk.receive(Mail::from("d@example.com").answering(&mails[3]).header("Auto-Submitted", "auto-replied"))
        .await;
    desk.wait(days(2)).await;
    assert_eq!(
        each(&json!(desk.runs(&workflow).await), "/status"),
        json!(["completed", "stopped", "stopped", "completed"])
    );
    for (id, status) in ids.iter().zip(["resolved", "open", "open", "resolved"]) {
        assert_eq!(desk.state(id).await["status"], status);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_waiting_run_is_no_error_and_ends_when_its_workflow_changes() {
    let desk = Desk::start().await;
    let workflow = desk.workflow(Value::Null, json!([wait("1h"), tag("old")])).await;
    let id = desk.conversation().await;
    for change in [json!({"steps": [wait("1h"), tag("new")]}), json!({"active": false})] {
        let run = desk.call("apply_workflow", on(&id, json!({"workflow_id": workflow}))).await["run"].take();
        assert_eq!((&run["status"], run["resumes_at"].is_string()), (&json!("waiting"), true));
        let mut change = change;
        change["workflow_id"] = workflow.clone();
        desk.call("update_workflow", change).await;
        desk.wait(HOUR).await;
    }
    assert_eq!(
        (each(&json!(desk.runs(&workflow).await), "/status"), desk.tags(&id).await),
        (json!(["stopped", "stopped"]), json!([]))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn across_restarts_each_step_happens_once_and_a_missed_slot_is_not_made_up() {
    let (mut desk, _model) = Desk::with_model("").await;
    desk.set_clock("2036-10-25T20:00:00Z").await;
    let note = |content| json!({"action": "note", "content": content});
    desk.workflow(
        when("conversation.created", &[]),
        json!([note("first"), wait("8h"), note("second"), wait("1d"), note("third")]),
    )
    .await;
    desk.workflow(when("no_reply 2h", &[]), json!([note("late")])).await;
    let routine = json!({"name": "Hourly", "prompt": "Look", "scopes": ["metrics:read"], "schedule_cron": "30 * * * *"});
    let routine = desk.call("create_routine", routine).await["routine"]["id"].take();
    let id = desk.conversation().await;
    desk.settle().await;
    for downtime in [5 * HOUR, 4 * HOUR, 25 * HOUR] {
        // As after a crash between a job's commit and the end of its lease.
        let sql = "INSERT OR IGNORE INTO jobs (kind, payload, lane, run_at) SELECT kind, payload || ' ', lane, 0 FROM jobs WHERE kind = 'resume_workflow'";
        desk.platform.store.write(|tx| tx.execute(sql, [])).await.unwrap();
        desk = desk.restart(downtime).await;
        desk.settle().await;
    }
    let notes = each(&desk.read(&id).await["messages"], &format!("/{UNTRUSTED}/content"));
    assert_eq!(notes, json!(["Where is my parcel?", "first", "late", "second", "third"]));
    let runs = desk.call("get_routine", json!({"routine_id": routine})).await["routine"]["runs"].take();
    assert_eq!(each(&runs, "/status"), json!(vec!["missed"; 3]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_silence_that_was_imported_sets_nothing_off() {
    let desk = Desk::start().await;
    let workflow = desk.workflow(when("no_reply 1h", &[]), json!([tag("late")])).await;
    desk.wait(HOUR).await;
    let at = desk.platform.clock.now() - 30 * MINUTE;
    desk.import(&[json!({"contact": {"email": "jo@example.com"}, "status": "open", "created_at": at, "messages": [{"direction": "in", "created_at": at, "body": "Hello"}]})]).await;
    let live = desk.conversation().await;
    desk.wait(2 * HOUR).await;
    assert_eq!(each(&json!(desk.runs(&workflow).await), "/conversation_id"), json!([live]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wait_buries_no_question_that_came_before_the_run_began_or_by_a_merge() {
    let desk = Desk::start().await;
    let (asking, newer) = (desk.conversation().await, desk.conversation().await);
    let steps = json!([wait("1m"), {"action": "resolve"}]);
    let by_hand = desk.workflow(Value::Null, steps.clone()).await;
    desk.call("apply_workflow", on(&newer, json!({"workflow_id": by_hand, "wait_seconds": 0}))).await;
    desk.call("merge_conversations", on(&asking, json!({"into_conversation_id": newer}))).await;

    let workflow = desk.workflow(when("message.received", &["message contains sorted"]), steps).await;
    let set_cursor = async |to: i64| {
        desk.platform
            .store
            .write(|tx| tx.execute("UPDATE workflows SET cursor = ? WHERE cursor IS NOT NULL", [to]))
            .await
            .unwrap()
    };
    let start = desk.sql("SELECT max(id) FROM events").await;
    set_cursor(i64::MAX).await;
    let thanks = Mail::from("jo@example.com").body("All sorted");
    let backlog = desk.receive(thanks.clone()).await;
    desk.platform.clock.advance(MINUTE);
    desk.receive(Mail::from("jo@example.com").answering(&thanks).body("Wait, charged twice")).await;
    set_cursor(start).await;
    assert_eq!(desk.runs(&workflow).await[0]["status"], "stopped");
    desk.wait(HOUR).await;
    assert_eq!(
        [&desk.state(&newer).await["status"], &desk.state(&backlog).await["status"]],
        ["open", "open"]
    );
}
