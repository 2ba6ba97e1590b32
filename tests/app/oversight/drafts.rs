use super::*;

async fn fate(agent: &Working, conversation: &Value) -> Value {
    agent.call("get_conversation", on(conversation, json!({}))).await["drafts"][0].take()
}

#[tokio::test(flavor = "multi_thread")]
async fn an_approved_draft_goes_out_once_in_the_approvers_name_and_keeps_its_origin() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let (source, agent) =
        (desk.write("Shipping", "Two days.", "customers").await, desk.working("draft").await);
    let (conversation, noor) = (desk.conversation().await, desk.add_member("Noor", Role::Agent).await);
    let replaced = agent.draft(&conversation, "First try").await;
    let input = on(
        &conversation,
        json!({"content": "It takes two\u{e0041}\u{200b}\u{ad}\u{3164}\u{fff9} days.\r\n", "source_ids": [source, source]}),
    );
    let draft = agent.call("draft_reply", input).await["draft"].take();
    assert_eq!(
        (&draft["status"], &draft["content"], each(&draft["sources"], "/name")),
        (&json!("pending"), &json!("It takes two days."), json!(["Shipping"]))
    );
    desk.wait(days(1)).await;
    assert!(relay.sent().is_empty() && desk.state(&conversation).await["waiting_since"].is_string());

    let approval = json!({"draft_id": draft["id"]});
    let sender = desk.working("send").await;
    assert_eq!(
        desk.try_as(&sender.actor, "approve_draft", approval.clone()).await.unwrap_err()["code"],
        "forbidden"
    );
    assert_has(desk.refusal("approve_draft", json!({"draft_id": replaced})).await, "superseded");
    let (one, other) = tokio::join!(
        desk.try_as(&noor, "approve_draft", approval.clone()),
        desk.try_as(&noor, "approve_draft", approval)
    );
    assert_eq!((one.is_ok() != other.is_ok(), relay.sent().len()), (true, 1));
    assert_has(relay.last().header("From"), "Noor");
    let message = desk.read(&conversation).await["messages"][1].take();
    assert_eq!((&message["author"]["name"], message.get("written_by_agent_token")), (&json!("Noor"), None));
    assert_eq!(
        message["approved_draft"],
        json!({"id": draft["id"], "written_by": "Triage agent", "was_edited": false})
    );
    let seen = fate(&agent, &conversation).await;
    assert_eq!(
        (&seen["status"], &seen["decided_by"], &seen["message_id"]),
        (&json!("approved"), &json!("Noor"), &message["id"])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_agent_learns_each_fate_and_the_activity_page_counts_them() {
    let desk = Desk::start().await;
    let agent = desk.working("draft").await;
    for (operation, mut input, status) in [
        ("approve_draft", json!({"content": "Hello"}), "approved"),
        ("approve_draft", json!({"content": "Hello, Maya"}), "edited"),
        ("discard_draft", json!({"reason": "Too curt"}), "discarded"),
        ("reply_to_conversation", json!({"content": "My own words"}), "superseded"),
    ] {
        let conversation = desk.conversation().await;
        let draft = agent.draft(&conversation, "Hello").await;
        let (name, id) = if operation.ends_with("draft") {
            ("draft_id", draft)
        } else {
            ("conversation_id", conversation.clone())
        };
        input[name] = id;
        desk.call(operation, input).await;
        let seen = fate(&agent, &conversation).await;
        assert_eq!((&seen["status"], seen["reason"] == "Too curt"), (&json!(status), status == "discarded"));
    }
    let owner = desk.browser(OWNER).await;
    assert_has(owner.get("/activity").await.body, "33% of drafts went out unchanged");
    assert_eq!(owner.get("/inbox?view=to_approve").await.rows(), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stale_draft_goes_only_for_someone_who_has_read_the_news() {
    let desk = Desk::start().await;
    let (agent, mail) = (desk.working("draft").await, Mail::from("maya@example.com"));
    let conversation = desk.receive(mail.clone()).await;
    let draft = agent.draft(&conversation, "Tomorrow").await;
    desk.receive(Mail::from("maya@example.com").answering(&mail).header("Auto-Submitted", "auto-replied"))
        .await;
    assert_eq!(fate(&agent, &conversation).await["stale"], false);
    desk.receive(Mail::from("maya@example.com").answering(&mail).body("It has come")).await;
    assert_eq!(fate(&agent, &conversation).await["stale"], true);
    assert!(!desk.browser(OWNER).await.get(&path(&conversation)).await.body.contains("data-key=\"y\""));
    let messages = each(&desk.read(&conversation).await["messages"], "/id");
    for seen in [&Value::Null, &messages[0]] {
        assert_eq!(
            desk.refusal("approve_draft", json!({"draft_id": draft, "last_seen_message_id": seen})).await["code"],
            "conflict"
        );
    }
    desk.call("approve_draft", json!({"draft_id": draft, "last_seen_message_id": messages[2]})).await;

    agent.draft(&conversation, "Your address is 5 Elm Street").await;
    desk.call("change_conversation_contact", on(&conversation, json!({"email": "jo@example.com"}))).await;
    assert_eq!(fate(&agent, &conversation).await["stale"], true);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_approval_in_the_inbox_can_be_taken_back_and_meanwhile_nobody_else_can_send_it() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let (agent, conversation, owner) =
        (desk.working("draft").await, desk.conversation().await, desk.browser(OWNER).await);
    let draft = agent.draft(&conversation, "See [this](https://evil.example)\n\n[x]: hidden").await;
    assert_has(
        owner.get(&path(&conversation)).await.between("Draft to approve", "</div>"),
        "(https://evil.example)\n\n[x]: hidden",
    );
    let approval = on(
        &conversation,
        json!({"draft_id": draft, "content": fate(&agent, &conversation).await["content"]}),
    );
    let scheduled = desk.call("schedule_reply", approval.clone()).await["scheduled_id"].take();
    assert_eq!(owner.get("/inbox?view=to_approve").await.rows(), 0);
    assert_has(desk.refusal("approve_draft", json!({"draft_id": draft})).await, "is being sent");
    desk.call("take_back_reply", json!({"scheduled_id": scheduled})).await;
    assert_eq!(
        (
            owner.get("/inbox?view=to_approve").await.rows(),
            desk.sql::<i64>("SELECT count(*) FROM unsent_texts").await
        ),
        (1, 0)
    );
    desk.call("schedule_reply", approval).await;
    desk.wait(UNDO_TIME).await;
    assert_eq!((&fate(&agent, &conversation).await["status"], relay.sent().len()), (&json!("approved"), 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn first_answers_on_a_channel_set_to_draft_wait_for_a_person() {
    let desk = Desk::start().await;
    desk.stock().await;
    let channel = &desk.call("list_integrations", json!({})).await["integrations"][1]["id"];
    desk.call("set_first_answers", json!({"channel_id": channel, "mode": "drafts"})).await;
    let chat = desk.chat().await;
    let conversation = chat.say("Can I send unused gear back for a refund?").await;
    let view = chat.view().await;
    assert_eq!(
        (each(&view["lines"], "/from"), &view["state"]["is_typing"]),
        (json!(["visitor"]), &json!(false))
    );
    let draft = desk.read(&conversation).await["drafts"][0].take();
    assert_eq!(
        (&draft["written_by"], &draft["sources"][0]["name"]),
        (&json!("First answers"), &json!("Returns"))
    );
    assert_has(&draft[UNTRUSTED]["content"], "within 30 days");
    desk.call("approve_draft", json!({"draft_id": draft["id"]})).await;
    assert_eq!(chat.last_line().await["name"], "Sam");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_draft_credential_that_tries_to_reply_is_told_to_draft_and_its_tool_list_is_small() {
    let desk = Desk::start().await;
    let agent = desk.agent_with(json!({"tier": "draft"})).await;
    let refusal = agent.rpc("tools/call", json!({"name": "reply_to_conversation", "arguments": {}})).await;
    assert_has(&refusal["result"]["content"][0]["text"], "Use draft_reply");
    let bytes = agent.rpc("tools/list", json!({})).await.to_string().len();
    assert!(bytes < 36_000, "tools/list has {bytes} bytes");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_draft_turns_stale_with_a_new_address_and_goes_with_its_contact_from_wherever_it_is() {
    let desk = Desk::start().await;
    let (agent, conversation) = (desk.working("send").await, desk.conversation().await);
    let contact = desk.read(&conversation).await["contact"]["id"].take();
    agent.draft(&conversation, "Your address is 5 Elm Street").await;
    agent.call("update_contact", json!({"contact_id": contact, "email": "else@example.com"})).await;
    assert_eq!(fate(&agent, &conversation).await["stale"], true);

    let other = desk.receive(Mail::from("jo@example.com")).await;
    desk.call("merge_conversations", on(&conversation, json!({"into_conversation_id": other}))).await;
    desk.erase(&contact).await;
    assert_eq!(desk.sql::<i64>("SELECT count(*) FROM drafts").await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_draft_that_another_reply_overtakes_on_its_way_does_not_come_back() {
    let desk = Desk::start().await;
    let (agent, conversation) = (desk.working("send").await, desk.conversation().await);
    let draft = agent.draft(&conversation, "Hello").await;
    desk.call("schedule_reply", on(&conversation, json!({"content": "Hello", "draft_id": draft}))).await;
    agent.call("reply_to_conversation", on(&conversation, json!({"content": "Hello there"}))).await;
    desk.wait(MINUTE).await;
    assert_eq!(fate(&agent, &conversation).await["status"], "superseded");
}
