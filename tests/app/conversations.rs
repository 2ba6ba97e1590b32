use crate::support::*;

async fn listed(desk: &Desk, filter: Value) -> Value {
    each(&desk.call("list_conversations", filter).await["conversations"], "/id")
}

async fn update(desk: &Desk, id: &Value, mut change: Value) -> Value {
    desk.wait(SignedDuration::from_secs(1)).await;
    change["conversation_id"] = id.clone();
    desk.call("update_conversation", change).await
}

#[tokio::test(flavor = "multi_thread")]
async fn the_list_filters_and_puts_the_latest_activity_first() {
    let desk = Desk::start().await;
    let noor = json!(desk.add_member("Noor", Role::Agent).await.member_id());
    let (a, b) = (desk.conversation().await, desk.conversation().await);
    let c = desk.receive(Mail::from("jo@example.com").body("word ".repeat(100))).await;
    update(&desk, &b, json!({"status": "resolved", "assignee": noor})).await;
    update(&desk, &a, json!({"priority": "high", "assignee": noor})).await;

    assert_eq!(listed(&desk, json!({})).await, json!([a, c]));
    assert_eq!(listed(&desk, json!({"status": "all"})).await, json!([a, b, c]));
    assert_eq!(listed(&desk, json!({"status": "resolved"})).await, json!([b]));
    assert_eq!(listed(&desk, json!({"status": "all", "assignee_id": noor})).await, json!([a, b]));
    assert_eq!(listed(&desk, json!({"assignee_id": "none"})).await, json!([c]));
    assert_eq!(listed(&desk, json!({"status": "all", "priority": "none"})).await, json!([b, c]));
    let maya = desk.read(&a).await["contact"]["id"].take();
    assert_eq!(
        listed(&desk, json!({"status": "all", "contact_id": maya, "priority": "high"})).await,
        json!([a])
    );

    let page = desk.call("list_conversations", json!({})).await;
    let (first, second) = (&page["conversations"][0], &page["conversations"][1]);
    assert_eq!((&page["timezone"], &first["assignee_name"]), (&json!("Europe/Berlin"), &json!("Noor")));
    assert_eq!(first["contact"][UNTRUSTED], json!({"name": "Maya", "email": "maya@example.com"}));
    assert_eq!(text(&second[UNTRUSTED]["last_customer_message_preview"]).chars().count(), 140);
}

#[tokio::test(flavor = "multi_thread")]
async fn pages_of_fifty_hold_each_conversation_once() {
    let desk = Desk::start().await;
    let mut newest_first = Vec::new();
    for _ in 0..51 {
        newest_first.insert(0, desk.conversation().await);
    }
    for (page, expected, has_more) in
        [(1, &newest_first[..50], true), (2, &newest_first[50..], false), (3, &[], false)]
    {
        let result = desk.call("list_conversations", json!({"page": page})).await;
        assert_eq!(
            (each(&result["conversations"], "/id"), &result["has_more"]),
            (json!(expected), &json!(has_more))
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn closing_and_reopening_say_whether_they_changed_anything() {
    let desk = Desk::start().await;
    let input = json!({"conversation_id": desk.conversation().await});
    for (tool, status, changed) in [
        ("close_conversation", "resolved", true),
        ("close_conversation", "resolved", false),
        ("reopen_conversation", "open", true),
        ("reopen_conversation", "open", false),
    ] {
        let result = desk.call(tool, input.clone()).await;
        assert_eq!(
            json!([result["success"], result["status"], result["changed"]]),
            json!([true, status, changed])
        );
    }
    assert_eq!(
        each(&desk.read(&input["conversation_id"]).await["timeline"], "/change"),
        json!(["Resolved", "Reopened"])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_assignee_is_named_by_id_email_or_name_and_is_never_a_viewer() {
    let desk = Desk::start().await;
    let (id, noor) = (desk.conversation().await, desk.add_member("Noor Haddad", Role::Agent).await);
    desk.add_member("Vic", Role::Viewer).await;
    let assign = |assignee: Value| json!({"conversation_id": id, "assignee_id": assignee});
    for (assignee, name) in [
        (json!(noor.member_id()), json!("Noor Haddad")),
        (Value::Null, Value::Null),
        (json!("NOOR.haddad@example.com"), json!("Noor Haddad")),
        (json!("none"), Value::Null),
        (json!("noor haddad"), json!("Noor Haddad")),
        (json!("me"), json!("Sam")),
    ] {
        assert_eq!(desk.call("assign_conversation", assign(assignee)).await["assignee_name"], name);
    }
    assert_has(desk.refusal("assign_conversation", assign(json!("Vic"))).await, "viewers cannot be assigned");
    assert_has(
        desk.refusal("assign_conversation", json!({"conversation_id": id})).await,
        "`assignee_id` is required",
    );
    assert_eq!(
        update(&desk, &id, json!({"priority": "low", "assignee": null})).await["conversation"]["assignee_name"],
        "Sam"
    );
    assert_eq!(
        update(&desk, &id, json!({"assignee": "none"})).await["conversation"]["assignee_id"],
        Value::Null
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_removed_members_work_returns_to_unassigned() {
    let desk = Desk::start().await;
    let (open, resolved, noor) =
        (desk.conversation().await, desk.conversation().await, desk.add_member("Noor", Role::Agent).await);
    update(&desk, &open, json!({"assignee": "Noor"})).await;
    update(&desk, &resolved, json!({"assignee": "Noor", "status": "resolved"})).await;
    desk.remove_member(&noor).await;
    assert_eq!(desk.read(&resolved).await["conversation"]["assignee_name"], "Noor");
    update(&desk, &resolved, json!({"status": "open"})).await;
    assert_eq!(listed(&desk, json!({"assignee_id": "none"})).await, json!([resolved, open]));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_update_makes_all_of_its_changes_or_none() {
    let desk = Desk::start().await;
    let id = desk.conversation().await;
    let before = desk.read(&id).await;
    let change = json!({"conversation_id": id, "priority": "high", "add_tags": ["new"], "assignee": "nobody@example.com"});
    assert_eq!(desk.refusal("update_conversation", change).await["code"], "not_found");
    assert_eq!(desk.read(&id).await, before);
    assert_eq!(desk.call("list_tags", json!({})).await["tags"], json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_snooze_ends_at_its_latest_time_and_not_after_the_conversation_was_resolved() {
    let desk = Desk::start().await;
    let (moved, resolved) = (desk.conversation().await, desk.conversation().await);
    let now = desk.platform.clock.now();
    for id in [&moved, &resolved] {
        assert_eq!(
            update(&desk, id, json!({"snooze_until": now + days(1)})).await["conversation"]["status"],
            "snoozed"
        );
    }
    update(&desk, &moved, json!({"snooze_until": now + days(3)})).await;
    update(&desk, &moved, json!({"status": "snoozed", "priority": "high"})).await;
    update(&desk, &resolved, json!({"status": "resolved"})).await;
    desk.wait(days(2)).await;
    assert_eq!(listed(&desk, json!({})).await, json!([]));
    desk.wait(days(1)).await;
    assert_eq!(listed(&desk, json!({})).await, json!([moved]));
}

#[tokio::test(flavor = "multi_thread")]
async fn snooze_times_are_in_the_workspaces_zone_across_a_change_of_clocks() {
    let desk = Desk::start().await;
    // A Saturday; Berlin's clocks go forward that night.
    desk.set_clock("2041-03-30T12:00:00Z").await;
    let id = desk.conversation().await;
    for (written, meant) in [
        ("tomorrow_morning", "2041-03-31T07:00:00.000Z"),
        ("next_week", "2041-04-01T07:00:00.000Z"),
        ("2041-03-30T18:00", "2041-03-30T17:00:00.000Z"),
        ("2041-04-05T10:00:00-04:00", "2041-04-05T14:00:00.000Z"),
    ] {
        assert_eq!(
            update(&desk, &id, json!({"snooze_until": written})).await["conversation"]["snoozed_until"],
            meant
        );
    }
    for (written, says) in [("2041-03-01", "in the future"), ("soon", "ISO 8601"), ("3000-01-01", "within")] {
        assert_has(
            desk.refusal("update_conversation", json!({"conversation_id": id, "snooze_until": written}))
                .await,
            says,
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_a_credential_did_is_attributed_to_it_and_to_its_member() {
    let desk = Desk::start().await;
    let (id, agent) = (desk.conversation().await, desk.agent("draft").await);
    let change = json!({"conversation_id": id, "add_tags": ["billing"], "priority": "urgent", "assignee": "me", "status": "pending"});
    agent.call("update_conversation", change).await;
    agent.call("add_conversation_note", json!({"conversation_id": id, "content": "Charged twice"})).await;
    let read = desk.read(&id).await;
    let changes =
        json!(["Tag billing added", "Priority set to urgent", "Assigned to Sam", "Marked as pending"]);
    assert_eq!(each(&read["timeline"], "/change"), changes);
    assert_eq!(each(&read["timeline"], "/by"), json!(vec!["Sam via Triage agent"; 4]));
    let note = &read["messages"][1];
    assert_eq!(
        json!([note["content"], note["is_private"], note["author"]["name"]]),
        json!(["Charged twice", true, "Sam"])
    );
    assert_eq!(note["written_by_agent_token"], json!({"label": "Triage agent", "tier": "draft"}));
}

#[tokio::test(flavor = "multi_thread")]
async fn with_no_outgoing_server_a_reply_is_saved_and_says_that_it_was_not_delivered() {
    let desk = Desk::start().await;
    let id = desk.conversation().await;
    let sent =
        desk.call("reply_to_conversation", json!({"conversation_id": id, "content": "Tomorrow"})).await;
    assert_eq!(json!([sent["delivered"], sent["channel"], sent["private"]]), json!([false, "email", false]));
    assert_has(&sent["reason"], "no outgoing server");
    desk.call("reply_to_conversation", json!({"conversation_id": id, "content": "Psst", "private": true}))
        .await;
    let messages = desk.read(&id).await["messages"].take();
    assert_eq!(each(&messages, "/is_private"), json!([false, false, true]));
    assert_eq!(each(&messages, "/delivery/status"), json!([null, "failed", null]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_stops_if_anyone_else_wrote_since_the_last_message_seen() {
    let desk = Desk::start().await;
    let (id, agent) = (desk.conversation().await, desk.agent("send").await);
    let note = json!({"conversation_id": id, "content": "Checking"});
    let reply =
        |seen: &Value| json!({"conversation_id": id, "content": "Done", "last_seen_message_id": seen});
    let seen = desk.read(&id).await["messages"][0]["id"].take();
    agent.call("add_conversation_note", note.clone()).await;
    let seen = agent.call("reply_to_conversation", reply(&seen)).await["message_id"].take();
    let newest = desk.call("add_conversation_note", note).await["message_id"].take();
    let error = agent.refusal("reply_to_conversation", reply(&seen)).await;
    assert_eq!((&error["code"], &error["details"]["newest_message_id"]), (&json!("conflict"), &newest));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_team_is_listed_by_role() {
    let desk = Desk::start().await;
    desk.add_member("Noor", Role::Agent).await;
    desk.remove_member(&desk.add_member("Gone", Role::Agent).await).await;
    assert_eq!(
        each(&desk.call("list_team_members", json!({"role": "all"})).await["members"], "/name"),
        json!(["Sam", "Noor"])
    );
    let agents = desk.call("list_team_members", json!({"role": "agent"})).await;
    assert_eq!(
        (each(&agents["members"], "/email"), &agents["total"]),
        (json!(["noor@example.com"]), &json!(1))
    );
}
