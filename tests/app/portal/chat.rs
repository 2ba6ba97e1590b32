use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_chat_is_live_both_ways_and_whole_after_a_reload() {
    let desk = Desk::start().await;
    let chat = desk.chat().await;
    let mut stream = chat.stream().await;
    assert_eq!(stream.next().await.unwrap()["lines"], json!([]));
    assert_eq!(desk.metrics().await["contacts"]["total"], 0);

    let conversation = chat.say("Is the <b>Tarn</b> waterproof?").await;
    assert_eq!(stream.next().await.unwrap()["lines"][0]["text"], "Is the <b>Tarn</b> waterproof?");
    let state = desk.state(&conversation).await;
    assert_eq!((&state["channel"], &state[UNTRUSTED]["subject"]), (&json!("web_widget"), &Value::Null));
    let reply = desk.reply(&conversation, "It is **not** <img src=x onerror=alert(1)>").await;
    assert_eq!(
        (&reply["delivered"], &reply["channel"], reply.get("reason")),
        (&json!(true), &json!("web_widget"), None)
    );
    let news = stream.next().await.unwrap();
    assert_eq!(
        (each(&news["lines"], "/from"), each(&news["lines"], "/name")),
        (json!(["team"]), json!(["Sam"]))
    );
    assert_has(text(&news["lines"][0]["html"]), "<strong>not</strong> &lt;img");
    desk.resolve(&conversation).await;
    assert_eq!(stream.next().await.unwrap()["state"]["is_resolved"], true);

    assert_eq!(each(&chat.view().await["lines"], "/from"), json!(["visitor", "team"]));
    assert_eq!(desk.chat().await.view().await["lines"], json!([]));
    assert_eq!(chat.say("One more thing").await, conversation);
    desk.resolve(&conversation).await;
    desk.wait(days(4)).await;
    assert_ne!(chat.say("Something new").await, conversation);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_message_sent_twice_is_stored_once() {
    let desk = Desk::start().await;
    let chat = desk.chat().await;
    for nonce in ["a", "a", "b", "a"] {
        chat.say_with(&[("message", "Hello?"), ("nonce", nonce)]).await;
    }
    assert_eq!(each(&chat.view().await["lines"], "/nonce"), json!(["a", "b"]));
    assert_eq!(desk.metrics().await["conversations"]["total"], 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_of_the_teams_reaches_a_visitor_not_even_its_moment() {
    let (desk, _relay) = Desk::with_relay(json!({})).await;
    let chat = desk.chat().await;
    let conversation = chat.say("Hello there, about my order").await;
    let others = desk.receive(Mail::from("zebrafinch@example.com").body("zebrafinch")).await;
    desk.reply(&others, "zebrafinch").await;
    desk.merge_as_one_persons(&others, &conversation).await;
    let mut stream = chat.stream().await;
    stream.next().await;
    let on = |mut input: Value| {
        input["conversation_id"] = conversation.clone();
        input
    };
    desk.call("add_conversation_note", on(json!({"content": "zebrafinch"}))).await;
    desk.call("reply_to_conversation", on(json!({"content": "zebrafinch", "private": true}))).await;
    desk.call(
        "update_conversation",
        on(json!({"add_tags": ["zebrafinch"], "assignee": "me", "priority": "high"})),
    )
    .await;
    desk.call("schedule_reply", on(json!({"content": "zebrafinch", "send_at": "2036-01-01"}))).await;
    let message = &desk.read(&conversation).await["messages"][0]["id"];
    desk.call(
        "forward_message",
        json!({"message_id": message, "to": ["zebrafinch@example.com"], "content": "zebrafinch"}),
    )
    .await;
    let unsent = [("kind", "reply"), ("content", "zebrafinch")];
    assert_eq!(
        desk.browser(OWNER).await.post(&format!("{}/unsent", path(&conversation)), &unsent).await.status,
        200
    );

    let nameless = desk.add_member("Lee", Role::Agent).await;
    desk.try_as(&nameless, "update_profile", json!({"name": "zebrafinch@example.com"})).await.unwrap();
    desk.try_as(&nameless, "reply_to_conversation", on(json!({"content": "Here I am"}))).await.unwrap();
    assert_eq!(each(&stream.next().await.unwrap()["lines"], "/html"), json!(["<p>Here I am</p>\n"]));
    let view = chat.view().await.to_string();
    assert!(!view.contains("zebrafinch") && !view.contains("@example.com"), "{view}");
}

#[tokio::test(flavor = "multi_thread")]
async fn files_go_both_ways_and_are_only_ever_downloads() {
    let desk = Desk::start().await;
    let (chat, owner) = (desk.chat().await, desk.browser(OWNER).await);
    assert_eq!(chat.post(&[], &[("page.html", b"<script>alert(1)</script>")]).await.status, 204);
    let conversation = desk.newest_conversation().await;
    let form = [("kind", "reply"), ("content", "The label")];
    assert_eq!(
        owner
            .post_files(&format!("{}/messages", path(&conversation)), &form, &[("label.png", b"png")])
            .await
            .status,
        303
    );
    let files = each(&chat.view().await["lines"], "/files/0");
    assert_eq!(
        (each(&files, "/name"), each(&files, "/is_image")),
        (json!(["page.html", "label.png"]), json!([false, true]))
    );
    let download = Browser::new(&desk.url).get(text(&files[0]["url"])).await;
    assert_eq!(
        (download.header("content-type"), &*download.body),
        ("application/octet-stream", "<script>alert(1)</script>")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn each_side_sees_the_other_type() {
    let desk = Desk::start().await;
    let (chat, owner) = (desk.chat().await, desk.browser(OWNER).await);
    let page = path(&chat.say("About my order").await);
    Browser::send(chat.request(Method::POST, "typing").json(&json!({"is_typing": true}))).await;
    assert_has(owner.get(&page).await.body, "The visitor is typing");
    chat.say("It is late").await;
    assert!(!owner.get(&page).await.body.contains("is typing"));

    let mut stream = chat.stream().await;
    stream.next().await;
    for (doing, is_typing) in [("replying", true), ("viewing", false)] {
        owner.post(&format!("{page}/presence"), &[("doing", doing)]).await;
        assert_eq!(stream.next().await.unwrap()["state"]["is_typing"], is_typing);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_pre_chat_form_is_enforced_and_fills_the_visitors_own_contact() {
    let desk = Desk::start().await;
    let options = json!({"require_name": true, "questions": ["Order number", "Town"]});
    desk.call(
        "configure_widget_behavior",
        json!({"pre_chat_form_enabled": true, "pre_chat_form_options": options}),
    )
    .await;
    let chat = desk.chat().await;
    for (fields, fault) in
        [(&[("email", "jo@example.com")], "name is missing"), (&[("name", "Jo")], "email is missing")]
    {
        assert_has(chat.post(&[fields[0], ("message", "Hi")], &[]).await.body, fault);
    }
    assert_has(
        chat.post(&[("name", "Jo"), ("email", "jo@example"), ("message", "Hi")], &[]).await.body,
        "not an email",
    );
    let conversation = chat
        .say_with(&[
            ("name", "Jo"),
            ("email", " Jo@Example.com"),
            ("answer", "48213"),
            ("answer", ""),
            ("message", "Hi"),
        ])
        .await;
    let read = desk.read(&conversation).await;
    assert_eq!(read["conversation"][UNTRUSTED]["unconfirmed_email"], "jo@example.com");
    let details = desk.call("get_contact", json!({"contact_id": read["contact"]["id"]})).await["contact"]
        [UNTRUSTED]
        .take();
    assert_eq!(
        (&details["name"], &details["email"], &details["custom_attributes"]),
        (&json!("Jo"), &Value::Null, &json!({"Order number": "48213"}))
    );
    assert_eq!(
        each(
            &desk.call("search_conversations", json!({"query": "jo@example.com"})).await["conversations"],
            "/id"
        ),
        json!([conversation])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_team_is_called_to_a_waiting_visitor_until_someone_answers() {
    let desk = Desk::start().await;
    desk.add_member("Noor", Role::Agent).await;
    desk.add_member("Vic", Role::Viewer).await;
    let conversation = desk.chat().await.say("Anyone there?").await;
    let unread = "SELECT count(*) FROM notifications WHERE kind = 'chat' AND NOT is_read";
    assert_eq!(desk.sql::<i64>(unread).await, 2);
    desk.reply(&conversation, "Yes").await;
    assert_eq!(desk.sql::<i64>(unread).await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_blocked_visitor_writes_into_spam_and_cannot_tell() {
    let desk = Desk::start().await;
    desk.stock().await;
    let chat = desk.chat().await;
    let first = chat.say("Hello").await;
    desk.call(
        "update_contact",
        json!({"contact_id": desk.read(&first).await["contact"]["id"], "blocked": true}),
    )
    .await;
    let second = chat.say(SURE).await;
    assert_eq!(
        (&desk.state(&second).await["status"], &chat.last_line().await["from"]),
        (&json!("spam"), &json!("visitor"))
    );
    assert_eq!((chat.say("Again").await, &chat.state().await["is_resolved"]), (second, &json!(false)));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_chat_goes_on_through_a_split_and_a_merge() {
    let desk = Desk::start().await;
    let chat = desk.chat().await;
    let first = chat.say("My tent leaks").await;
    chat.say("And my invoice is wrong").await;
    let message = &desk.read(&first).await["messages"][1]["id"];
    let second =
        desk.call("split_conversation", json!({"message_id": message})).await["conversation"]["id"].take();
    assert_eq!(chat.say("It is number 7").await, second);
    desk.reply(&first, "About the tent").await;
    assert_eq!(chat.say("Yes?").await, first);
    desk.call("merge_conversations", json!({"conversation_id": first, "into_conversation_id": second})).await;
    assert_eq!(chat.say("Hello?").await, second);
    assert_eq!(chat.view().await["lines"].as_array().unwrap().len(), 6);
}
