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
