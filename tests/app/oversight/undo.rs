use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_preview_changes_nothing_and_undoing_leaves_what_others_changed_and_lists_what_was_sent() {
    let desk = Desk::start().await;
    let (agent, mail) = (desk.working("send").await, Mail::from("maya@example.com"));
    let (conversation, other) = (desk.receive(mail.clone()).await, desk.conversation().await);
    agent.update(&conversation, json!({"priority": "low", "assignee": "me", "add_tags": ["junk"]})).await;
    agent.call("add_conversation_note", on(&conversation, json!({"content": "zebrafinch"}))).await;
    agent.call("reply_to_conversation", on(&other, json!({"content": "Go away"}))).await;
    // It is the agent's value again, but by now a person's choice.
    for priority in ["high", "low"] {
        desk.call("set_priority", on(&conversation, json!({"priority": priority}))).await;
    }

    let (before, mut preview) = (desk.read(&conversation).await, agent.everything());
    preview["dry_run"] = true.into();
    let report = desk.call("undo_changes", preview).await;
    assert_eq!(
        each(&report["changes"], "/what"),
        json!(["Reply sent", "Priority", "Note", "Assignee", "Tag added", "tag created"])
    );
    assert_eq!(report["changes"][1][UNTRUSTED], json!({"before": "none", "after": "low"}));
    assert_eq!(desk.read(&conversation).await, before);

    assert_eq!((agent.undo().await, agent.undo().await), (json!([4, 1, 1]), json!([0, 1, 1])));
    let read = desk.read(&conversation).await;
    let state = &read["conversation"];
    assert_eq!(
        (
            &state["priority"],
            &state["assignee_id"],
            &state["tags"],
            read["messages"].as_array().unwrap().len()
        ),
        (&json!("low"), &Value::Null, &json!([]), 1)
    );
    assert_eq!(
        desk.call("search_conversations", json!({"query": "zebrafinch"})).await["conversations"],
        json!([])
    );
    assert_has(desk.call("list_audit_events", json!({})).await, "credential.changes_undone");
}

#[tokio::test(flavor = "multi_thread")]
async fn undoing_never_buries_what_a_customer_has_written_since() {
    let desk = Desk::start().await;
    let (agent, mail) = (desk.working("draft").await, Mail::from("maya@example.com"));
    let conversation = desk.receive(mail.clone()).await;
    desk.call("close_conversation", on(&conversation, json!({}))).await;
    agent.update(&conversation, json!({"status": "open"})).await;
    desk.wait(MINUTE).await;
    desk.receive(Mail::from("maya@example.com").answering(&mail)).await;
    assert_eq!(
        (agent.undo().await, &desk.state(&conversation).await["status"]),
        (json!([0, 1, 0]), &json!("open"))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn it_can_go_back_in_steps_also_after_a_revocation_and_only_for_those_who_answer_for_it() {
    let desk = Desk::start().await;
    let (agent, conversation) = (desk.working("draft").await, desk.conversation().await);
    agent.update(&conversation, json!({"priority": "low"})).await;
    desk.wait(MINUTE).await;
    let mut lately = agent.everything();
    lately["since"] = json!(desk.platform.clock.now());
    agent.update(&conversation, json!({"priority": "urgent"})).await;
    desk.call("revoke_credential", json!({"credential_id": agent.actor.credential_id()})).await;
    let noor = desk.add_member("Noor", Role::Agent).await;
    assert_eq!(desk.try_as(&noor, "undo_changes", lately.clone()).await.unwrap_err()["code"], "not_found");
    desk.call("undo_changes", lately).await;
    assert_eq!(desk.state(&conversation).await["priority"], "low");
    assert_eq!(
        (agent.undo().await, &desk.state(&conversation).await["priority"]),
        (json!([1, 0, 0]), &json!("none"))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_contact_edit_is_undone_field_by_field_and_its_old_values_go_with_an_erasure() {
    let desk = Desk::start().await;
    let (agent, id) =
        (desk.working("send").await, desk.read(&desk.conversation().await).await["contact"]["id"].take());
    let edit = json!({"contact_id": id, "name": "Mallory", "email": "mallory@example.com", "blocked": true, "custom_attributes": {"plan": "free"}});
    agent.call("update_contact", edit).await;
    assert_has(desk.browser(OWNER).await.get("/activity").await.body, "email: maya@example.com");
    desk.call(
        "update_contact",
        json!({"contact_id": id, "name": "Maya L.", "custom_attributes": {"town": "Cork"}}),
    )
    .await;
    let report = desk.call("undo_changes", agent.everything()).await;
    assert_has(&report["changes"][0]["fields_that_stay"], "name");
    let contact = desk.call("get_contact", json!({"contact_id": id})).await["contact"].take();
    let details = &contact[UNTRUSTED];
    assert_eq!(
        json!([details["name"], details["email"], details["custom_attributes"], contact["blocked"]]),
        json!(["Maya L.", "maya@example.com", {"town": "Cork"}, false])
    );
    desk.erase(&id).await;
    assert_eq!(desk.sql::<i64>("SELECT count(*) FROM event_snapshots").await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_merge_is_undone_mail_finds_its_own_conversation_and_then_it_cannot_be() {
    let desk = Desk::start().await;
    let (agent, mail) =
        (desk.working("send").await, Mail::from("maya@example.com").header("Subject", "Kingfisher"));
    let (from, into) = (desk.receive(mail.clone()).await, desk.conversation().await);
    let merge = json!({"conversation_id": from, "into_conversation_id": into});
    agent.call("merge_conversations", merge.clone()).await;
    assert_eq!(agent.undo().await, json!([1, 0, 0]));
    assert_eq!(
        each(
            &desk.call("search_conversations", json!({"query": "kingfisher"})).await["conversations"],
            "/id"
        ),
        json!([from])
    );
    assert_eq!(desk.receive(Mail::from("maya@example.com").answering(&mail)).await, from);

    agent.call("merge_conversations", merge).await;
    desk.receive(Mail::from("maya@example.com").answering(&mail)).await;
    assert_eq!(agent.undo().await, json!([0, 1, 0]));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_timeline_offers_undo_for_each_things_latest_change() {
    let desk = Desk::start().await;
    let (agent, conversation) = (desk.working("draft").await, desk.conversation().await);
    for changes in [json!({"priority": "low"}), json!({"priority": "high"}), json!({"status": "resolved"})] {
        agent.update(&conversation, changes).await;
    }
    desk.add_member("Noor", Role::Agent).await;
    let (noor, page) = (desk.browser("noor@example.com").await, path(&conversation));
    let shown = noor.get(&page).await;
    assert_eq!(shown.body.matches("name=\"change_id\"").count(), 2);
    let form = [("operation", "undo_change"), ("change_id", shown.field("change_id"))];
    assert_eq!(noor.post(&format!("{page}/act"), &form).await.status, 303);
    assert_eq!(noor.post(&format!("{page}/act"), &form).await.status, 409);
    assert_eq!(desk.state(&conversation).await["priority"], "low");
    assert_has(noor.get(&page).await.body, "aria-label=\"Undo: Priority set to low\"");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_paused_credential_is_refused_everywhere_until_it_is_resumed() {
    let desk = Desk::start().await;
    let agent = desk.agent("send").await;
    let id = desk.actor_of(&agent).await.credential_id();
    let rest = async || {
        http()
            .get(format!("{}/api/v1/conversations", desk.url))
            .bearer_auth(&agent.token)
            .send()
            .await
            .unwrap()
            .status()
    };
    desk.call("pause_credential", json!({"credential_id": id, "paused": true})).await;
    assert_has(agent.rpc("tools/call", json!({"name": "triage_inbox"})).await, "This credential is paused");
    assert_eq!(rest().await, 403);
    desk.call("pause_credential", json!({"credential_id": id, "paused": false})).await;
    assert_eq!(rest().await, 200);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_merge_that_stays_keeps_what_it_passed_on_and_notes_and_drafts_are_found_where_they_went() {
    let desk = Desk::start().await;
    let (agent, from, into) =
        (desk.working("send").await, desk.conversation().await, desk.conversation().await);
    desk.call("close_conversation", on(&into, json!({}))).await;
    desk.call("set_priority", on(&from, json!({"priority": "urgent"}))).await;
    agent.call("add_conversation_note", on(&from, json!({"content": "Wrong"}))).await;
    agent.call("merge_conversations", on(&from, json!({"into_conversation_id": into}))).await;
    desk.reply(&into, "Looking into it").await;
    assert_eq!(agent.undo().await, json!([1, 3, 0]));
    let read = desk.read(&into).await;
    assert_eq!(
        json!([read["conversation"]["status"], read["conversation"]["priority"]]),
        json!(["open", "urgent"])
    );
    assert_eq!(each(&read["messages"], "/is_private"), json!([false, false, false]));
}
