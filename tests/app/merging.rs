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
