use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_merge_keeps_every_message_and_what_was_pressing_and_later_answers_follow() {
    let (desk, second) = (Desk::start().await, Mail::from("maya@example.com").body("Also the walrus"));
    let (into, from) = (desk.conversation().await, desk.receive(second.clone()).await);
    desk.call(
        "update_conversation",
        json!({"conversation_id": into, "status": "resolved", "add_tags": ["a"]}),
    )
    .await;
    desk.call(
        "update_conversation",
        json!({"conversation_id": from, "priority": "high", "assignee": "me", "add_tags": ["b"]}),
    )
    .await;
    desk.agent("send")
        .await
        .call("merge_conversations", json!({"conversation_id": from, "into_conversation_id": into}))
        .await;

    let read = desk.read(&into).await;
    let conversation = &read["conversation"];
    assert_eq!(
        json!([conversation["status"], conversation["priority"], conversation["assignee_name"]]),
        json!(["open", "high", "Sam"])
    );
    assert_eq!(
        (each(&conversation["tags"], "/name"), read["messages"].as_array().unwrap().len()),
        (json!(["a", "b"]), 2)
    );
    assert_has(&read["timeline"], "Merged with #2");
    assert_eq!(
        desk.refusal("get_conversation", json!({"conversation_id": from})).await["details"]["merged_into"],
        into
    );
    assert_eq!(
        each(&desk.call("search_conversations", json!({"query": "walrus"})).await["conversations"], "/id"),
        json!([into])
    );
    assert_eq!(desk.receive(Mail::from("maya@example.com").answering(&second)).await, into);
    assert_eq!(desk.read(&desk.conversation().await).await["conversation"]["number"], 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn only_a_person_merges_across_contacts() {
    let desk = Desk::start().await;
    let merge = json!({"conversation_id": desk.receive(Mail::from("jo@example.com")).await, "into_conversation_id": desk.conversation().await});
    assert_eq!(
        desk.agent("send").await.refusal("merge_conversations", merge.clone()).await["code"],
        "forbidden"
    );
    assert_eq!(desk.call("merge_conversations", merge).await["messages_moved"], 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_merge_keeps_the_older_start_the_longer_wait_the_sooner_wake_and_both_subjects() {
    let desk = Desk::start().await;
    let from = desk.receive(Mail::from("maya@example.com").header("Subject", "Invoice ZX-48213")).await;
    let older = desk.read(&from).await["conversation"].take();
    desk.wait(days(1)).await;
    let into = desk.conversation().await;
    desk.call("reply_to_conversation", json!({"conversation_id": into, "content": "Done"})).await;
    for (id, until) in [(&from, "2036-01-03T00:00:00Z"), (&into, "2036-06-03T00:00:00Z")] {
        desk.call("bulk_snooze_conversations", json!({"conversation_ids": [id], "until": until})).await;
    }
    let merged = desk
        .call("merge_conversations", json!({"conversation_id": from, "into_conversation_id": into}))
        .await["conversation"]
        .take();

    assert_eq!(
        (&merged["created_at"], &merged["waiting_since"]),
        (&older["created_at"], &older["waiting_since"])
    );
    assert_has(&merged["snoozed_until"], "2036-01-03");
    for query in ["zx-48213", "#1", "#2"] {
        let found = desk.call("search_conversations", json!({"query": query})).await;
        assert_eq!(each(&found["conversations"], "/id"), json!([into]), "{query}");
    }
    assert_has(desk.call("search_conversations", json!({"query": "invoice"})).await, "Invoice ZX-48213");
    for (period, total) in [("yesterday", 1), ("today", 0)] {
        assert_eq!(
            desk.call("get_metrics", json!({"period": period})).await["conversations"]["total"],
            total,
            "{period}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_problem_is_split_off_and_its_answers_follow_it() {
    let (desk, first) = (Desk::start().await, Mail::from("jo@example.com"));
    let old = desk.receive(first.clone()).await;
    desk.call("reply_to_conversation", json!({"conversation_id": old, "content": "Delivered."})).await;
    let second = Mail::from("jo@example.com").answering(&first).body("Now my invoice");
    desk.receive(second.clone()).await;
    let messages = each(&desk.read(&old).await["messages"], "/id");
    assert_has(
        &desk.refusal("split_conversation", json!({"message_id": messages[0]})).await,
        "first message",
    );

    let split =
        desk.call("split_conversation", json!({"message_id": messages[2], "subject": "Invoice"})).await;
    let new = &split["conversation"]["id"];
    assert_eq!(each(&desk.read(new).await["messages"], "/id"), json!([messages[2]]));
    assert_eq!(
        [&desk.state(&old).await, &split["conversation"]].map(|it| it["waiting_since"].is_string()),
        [false, true]
    );
    assert_eq!(&desk.receive(Mail::from("jo@example.com").answering(&second)).await, new);
    let found = desk.call("search_conversations", json!({"query": "my invoice"})).await;
    assert_eq!(each(&found["conversations"], "/id"), json!([new]));
}

#[tokio::test(flavor = "multi_thread")]
async fn merged_contacts_keep_all_of_both_and_each_reply_goes_where_it_went() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let (home, work) = (
        desk.receive(Mail::from("Jo <jo@example.com>")).await,
        desk.receive(Mail::from("jo@work.example")).await,
    );
    let (kept, gone) =
        (desk.read(&home).await["contact"]["id"].take(), desk.read(&work).await["contact"]["id"].take());
    desk.call("update_contact", json!({"contact_id": gone, "name": "J.", "organization": "Acme"})).await;
    desk.call("add_contact_note", json!({"contact_id": gone, "content": "Prefers mornings"})).await;
    let merged = desk.call("merge_contacts", json!({"contact_id": gone, "into_contact_id": kept})).await;
    let details = &merged["contact"][UNTRUSTED];
    assert_eq!(
        [&details["name"], &details["email"], &details["organization"]],
        ["Jo", "jo@example.com", "Acme"]
    );
    assert_has(desk.call("get_contact", json!({"contact_id": kept})).await, "Prefers mornings");
    assert_eq!(desk.refusal("get_contact", json!({"contact_id": gone})).await["code"], "not_found");
    assert_eq!(desk.read(&desk.receive(Mail::from("jo@work.example")).await).await["contact"]["id"], kept);
    desk.call("reply_to_conversation", json!({"conversation_id": work, "content": "Hello"})).await;
    assert_eq!(relay.last().envelope, ["jo@work.example"]);
}
