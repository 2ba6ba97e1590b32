use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_input_is_refused_by_name_with_what_would_be_right() {
    let desk = Desk::start().await;
    let id = desk.conversation().await;
    for (tool, input, says) in [
        ("get_conversation", json!({}), "`conversation_id` is required"),
        ("get_conversation", json!({"conversation_id": null}), "`conversation_id` is not valid"),
        ("get_conversation", json!({"id": id}), "Did you mean `conversation_id`?"),
        ("list_conversations", json!({"staus": "open"}), "Did you mean `status`?"),
        (
            "list_conversations",
            json!({"status": "closed"}),
            "one of: open, pending, snoozed, resolved, spam, all",
        ),
        ("list_conversations", json!({"page": 0}), "`page` must be at least 1"),
        ("list_conversations", json!({"page": 1.5}), "`page` must be an integer"),
        ("list_conversations", json!([1]), "The input must be an object"),
        ("whoami", json!({"verbose": true}), "This takes no inputs"),
        (
            "update_conversation",
            json!({"conversation_id": id, "add_tags": [{}]}),
            "`add_tags[0]` must be a string",
        ),
        ("add_conversation_note", json!({"conversation_id": id, "content": " \n"}), "must not be empty"),
        (
            "add_conversation_note",
            json!({"conversation_id": id, "content": "é".repeat(50_001)}),
            "at most 50000 characters",
        ),
        (
            "close_conversation",
            json!({"conversation_id": id, "idempotency_key": "k".repeat(256)}),
            "at most 255",
        ),
    ] {
        let error = desk.refusal(tool, input).await;
        assert_eq!(error["code"], "validation_error", "{error}");
        assert_has(error, says);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_value_with_only_one_meaning_is_taken_in_any_spelling() {
    let desk = Desk::start().await;
    let id = desk.conversation().await;
    let contact = desk.read(&id).await["contact"]["id"].to_string();
    let filter = json!({"contact_id": contact, "page": 1.0, "status": "Open", "priority": null});
    assert_eq!(each(&desk.call("list_conversations", filter).await["conversations"], "/id"), json!([id]));
    let updated =
        desk.call("update_conversation", json!({"conversation_id": id, "add_tags": "[\"vip\", 2027]"})).await;
    assert_eq!(each(&updated["conversation"]["tags"], "/name"), json!(["2027", "vip"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn concurrent_repeats_of_one_key_act_once() {
    let desk = Desk::start().await;
    let (id, agent) = (desk.conversation().await, desk.agent("send").await);
    let reply = json!({"conversation_id": id, "content": "On its way", "idempotency_key": "one"});
    let calls = (0..8).map(|_| (agent.clone(), reply.clone()));
    let calls: tokio::task::JoinSet<_> =
        calls.map(async |(agent, reply)| agent.call("reply_to_conversation", reply).await).collect();
    let (replays, first): (Vec<_>, Vec<_>) =
        calls.join_all().await.into_iter().partition(|result| result["replayed"] == true);
    assert_eq!((first.len(), &first[0]["delivered"]), (1, &json!(false)));
    for replay in replays {
        assert_eq!((&replay["message_id"], &replay["delivered"]), (&first[0]["message_id"], &Value::Null));
    }
    assert_eq!(desk.sql::<i64>("SELECT count(*) FROM messages").await, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_key_belongs_to_one_input_one_credential_and_one_operation() {
    let desk = Desk::start().await;
    let (id, agent) = (desk.conversation().await, desk.agent("send").await);
    let note = |content| json!({"conversation_id": id, "content": content, "idempotency_key": "k"});
    assert_eq!(
        agent
            .refusal(
                "add_conversation_note",
                json!({"conversation_id": "x", "content": "a", "idempotency_key": "k"})
            )
            .await["code"],
        "not_found"
    );
    agent.call("add_conversation_note", note("a")).await;
    let reordered = json!({"idempotency_key": "k", "content": "a", "conversation_id": id});
    assert_eq!(agent.call("add_conversation_note", reordered).await["replayed"], true);
    assert_eq!(agent.refusal("add_conversation_note", note("b")).await["code"], "idempotency_conflict");
    assert_eq!(agent.call("reply_to_conversation", note("b")).await.get("replayed"), None);
    assert_eq!(desk.agent("send").await.call("add_conversation_note", note("b")).await.get("replayed"), None);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replay_never_shows_a_secret() {
    let desk = Desk::start().await;
    let input = json!({"label": "Once", "tier": "read", "idempotency_key": "k"});
    let first = desk.call("create_agent_token", input.clone()).await;
    let replay = desk.call("create_agent_token", input).await;
    assert_eq!((&replay["credential"], &replay["token"]), (&first["credential"], &Value::Null));
    assert!(!desk.sql::<String>("SELECT result FROM idempotency_keys").await.contains(text(&first["token"])));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_delete_needs_a_fresh_token_from_the_same_caller_for_the_same_record() {
    let desk = Desk::start().await;
    let (id, agent) = (desk.conversation().await, desk.agent("send").await);
    let contact = desk.read(&id).await["contact"]["id"].take();
    let other = desk.read(&desk.receive(Mail::from("other@example.com")).await).await["contact"]["id"].take();
    let ask =
        async || agent.call("delete_contact", json!({"contact_id": contact, "idempotency_key": "k"})).await;
    let confirm = |contact: &Value, preview: &Value| json!({"contact_id": contact, "confirm_token": preview["confirm_token"]});

    let stale = ask().await;
    assert_eq!((&stale["deleted"], &stale["preview"]["conversations_kept"]), (&json!(false), &json!(1)));
    desk.wait(SignedDuration::from_mins(5)).await;
    let fresh = ask().await;
    assert_eq!(agent.refusal("delete_contact", confirm(&contact, &stale)).await["code"], "preview_expired");
    assert_eq!(agent.refusal("delete_contact", confirm(&other, &fresh)).await["code"], "preview_expired");
    assert_eq!(desk.refusal("delete_contact", confirm(&contact, &fresh)).await["code"], "preview_expired");
    assert_eq!(desk.read(&id).await["contact"]["id"], contact);

    let mut confirmed = confirm(&contact, &fresh);
    confirmed["idempotency_key"] = "k".into();
    assert_eq!(agent.call("delete_contact", confirmed.clone()).await["deleted"], true);
    assert_eq!(agent.call("delete_contact", confirmed).await["replayed"], true);
    assert_eq!(agent.refusal("delete_contact", confirm(&contact, &fresh)).await["code"], "preview_expired");
    let kept = desk.read(&id).await;
    assert_eq!((&kept["contact"], kept["messages"].as_array().unwrap().len()), (&Value::Null, 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_workspaces_credentials_share_thirty_replies_and_notes_a_minute() {
    let desk = Desk::with_config("").await;
    let neighbour = desk.neighbour("Other", "other@example.com").await;
    let (first, second) = (desk.agent("send").await, desk.agent("send").await);
    let message = json!({"conversation_id": desk.conversation().await, "content": "Hi"});
    for _ in 0..15 {
        first.call("add_conversation_note", message.clone()).await;
        second.call("reply_to_conversation", message.clone()).await;
    }
    let error = first.refusal("add_conversation_note", message.clone()).await;
    assert_eq!(error["code"], "rate_limited");
    assert!((1..=60).contains(&error["details"]["retry_after_seconds"].as_u64().unwrap()));

    desk.call("add_conversation_note", message.clone()).await;
    let theirs = json!({"conversation_id": neighbour.conversation().await, "content": "Hi"});
    neighbour.agent("draft").await.call("add_conversation_note", theirs).await;
    desk.wait(SignedDuration::from_mins(1)).await;
    first.call("add_conversation_note", message).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_change_is_logged_with_who_made_it_through_what_and_the_values_before_and_after() {
    let desk = Desk::start().await;
    let (id, agent) = (desk.conversation().await, desk.agent("draft").await);
    agent.call("set_priority", json!({"conversation_id": id, "priority": "high"})).await;
    let logged: Value = desk
        .sql(
            "SELECT json_array(e.kind, e.operation, length(e.request_id), m.name, c.label, json(e.before), json(e.after))
             FROM events e JOIN members m ON m.id = e.member_id JOIN credentials c ON c.id = e.credential_id",
        )
        .await;
    let (before, after) = (json!({"priority": "none"}), json!({"priority": "high"}));
    assert_eq!(
        logged,
        json!(["conversation.priority_changed", "set_priority", 16, "Sam", "Triage agent", before, after])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_internal_fault_is_reported_without_its_cause_and_changes_nothing() {
    let desk = Desk::start().await;
    let id = desk.conversation().await;
    let sabotage =
        "CREATE TRIGGER fail BEFORE INSERT ON events BEGIN SELECT raise(ABORT, 'inner detail'); END";
    desk.platform.store.write(|tx| tx.execute(sabotage, [])).await.unwrap();
    let error = desk.refusal("close_conversation", json!({"conversation_id": id})).await;
    assert_eq!(error["code"], "internal_error");
    assert!(!error.to_string().contains("inner detail"));
    assert_eq!(desk.read(&id).await["conversation"]["status"], "open");
}
