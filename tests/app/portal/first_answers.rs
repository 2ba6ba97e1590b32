use super::*;

async fn stocked() -> (Desk, Chat) {
    let desk = Desk::start().await;
    desk.stock().await;
    let chat = desk.chat().await;
    (desk, chat)
}

#[tokio::test(flavor = "multi_thread")]
async fn an_article_is_offered_as_automatic_and_only_the_customers_word_resolves() {
    let (desk, chat) = stocked().await;
    chat.say("Hi there!").await;
    assert_has(&chat.last_line().await["html"], "What can we help you with");
    let conversation = chat.say(SURE).await;
    let (line, state) = (chat.last_line().await, chat.state().await);
    assert_has(&line["html"], "<strong>Returns</strong></p>\\n<p>Send unused gear back within 30 days");
    assert_eq!(
        (&line["from"], &state["may_confirm"], &state["offers_person"]),
        (&json!("automatic"), &json!(true), &json!(true))
    );
    assert_eq!(desk.read(&conversation).await["messages"][3]["sender_type"], "ai");

    desk.wait(days(30)).await;
    let (state, metrics) = (desk.state(&conversation).await, desk.metrics().await);
    assert_eq!((&state["status"], state["waiting_since"].is_string()), (&json!("open"), true));
    assert_eq!(metrics["first_answers"], json!({"confirmed": 0, "silence": 1, "handed_over": 0}));
    assert_eq!((&metrics["first_response_seconds"], &metrics["messages"]["ai"]), (&Value::Null, &json!(2)));
    assert_eq!(chat.act(json!({"act": "confirm"})).await, 204);
    assert_eq!(desk.state(&conversation).await["status"], "resolved");
    assert_eq!(
        desk.metrics().await["first_answers"],
        json!({"confirmed": 1, "silence": 0, "handed_over": 0})
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn it_hands_over_on_request_frustration_repetition_or_doubt_and_resolving_closes_the_escalation() {
    let (desk, _) = stocked().await;
    for (said, reason, priority) in [
        ("Can I talk to a real person?", "requested", "none"),
        ("No, that didn’t help.", "requested", "none"),
        ("This is ridiculous", "frustration", "high"),
        ("Could I send my unused gear back and get a refund?", "repetition", "none"),
        (UNKNOWN, "doubt", "none"),
    ] {
        let chat = desk.chat().await;
        chat.say(SURE).await;
        let conversation = chat.say(said).await;
        let state = desk.state(&conversation).await;
        assert_eq!((&state["escalation"], &state["priority"]), (&json!(reason), &json!(priority)), "{said}");
        assert_has(&chat.last_line().await["html"], "a person on our team");
        chat.say("How long does a parcel take to reach Ireland?").await;
        assert_eq!(
            (&chat.last_line().await["from"], &chat.state().await["may_give_email"]),
            (&json!("visitor"), &json!(true))
        );
        desk.resolve(&conversation).await;
        assert_eq!(desk.state(&conversation).await.get("escalation"), None);
    }
    assert_eq!(
        desk.metrics().await["first_answers"],
        json!({"confirmed": 0, "silence": 0, "handed_over": 5})
    );
    assert_eq!(
        each(
            &desk.call("list_knowledge_gaps", json!({})).await["gaps"],
            "/untrusted_customer_content/wordings/0"
        ),
        json!([UNKNOWN])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_button_hands_over_once_and_calls_the_team() {
    let (desk, chat) = stocked().await;
    let conversation = chat.say(SURE).await;
    assert_eq!(desk.sql::<i64>("SELECT count(*) FROM notifications").await, 0);
    for _ in 0..2 {
        assert_eq!(chat.act(json!({"act": "ask_for_person"})).await, 204);
    }
    assert_eq!(each(&chat.view().await["lines"], "/from"), json!(["visitor", "automatic", "automatic"]));
    assert_eq!(
        each(&desk.read(&conversation).await["timeline"], "/change"),
        json!(["Handed to the team, as they asked for a person"])
    );
    assert_eq!(desk.sql::<i64>("SELECT count(*) FROM notifications").await, 1);
    chat.act(json!({"act": "confirm"})).await;
    assert_eq!(desk.state(&conversation).await["status"], "open");
}

#[tokio::test(flavor = "multi_thread")]
async fn it_is_silent_after_a_person_with_no_knowledge_for_customers_and_where_it_is_off() {
    let desk = Desk::start().await;
    let is_answered = async |chat: &Chat| {
        chat.say(SURE).await;
        chat.last_line().await["from"] == "automatic"
    };
    desk.write("Returns, internally", "Send unused gear back for a refund.", "team").await;
    assert!(!is_answered(&desk.chat().await).await);
    desk.stock().await;
    let chat = desk.chat().await;
    desk.reply(&chat.say("Hello").await, "Hello, Sam here").await;
    assert!(!is_answered(&chat).await && is_answered(&desk.chat().await).await);
    desk.call("set_first_answers", json!({"channel_id": desk.channel("web_widget").await, "mode": "off"}))
        .await;
    assert!(!is_answered(&desk.chat().await).await);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_teams_knowledge_is_never_offered() {
    let (desk, _) = stocked().await;
    for question in
        ["Goodwill", "We may refund used gear up to 200 euros without asking the", "\"zebrafinch\""]
    {
        let chat = desk.chat().await;
        chat.say(question).await;
        let html = chat.last_line().await["html"].to_string();
        assert!(!html.contains("zebrafinch") && !html.contains("Goodwill"), "{html}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_it_remembers_is_shown_spares_a_repeat_and_goes_with_the_contact() {
    let (desk, chat) = stocked().await;
    let first = chat.say(SURE).await;
    let contact = json!({"contact_id": desk.read(&first).await["contact"]["id"]});
    let remembered = desk.call("get_contact", contact.clone()).await["remembered"].take();
    assert_eq!(
        (&remembered[0][UNTRUSTED]["question"], &remembered[0]["offered"]),
        (&json!(SURE), &json!(["Returns"]))
    );
    assert_has(
        desk.browser(OWNER).await.get(&format!("/contacts/{}", contact["contact_id"])).await.body,
        "Offered Returns",
    );
    let ask_anew = async |earlier: &Value| {
        desk.resolve(earlier).await;
        desk.wait(days(4)).await;
        chat.say(SURE).await
    };
    let second = ask_anew(&first).await;
    assert_eq!(desk.state(&second).await["escalation"], "repetition");
    desk.call("forget_contact_memory", contact.clone()).await;
    assert_eq!(desk.state(&ask_anew(&second).await).await["first_answer"], "silence");

    let mut delete = contact.clone();
    delete["confirm_token"] = desk.call("delete_contact", contact).await["confirm_token"].take();
    desk.call("delete_contact", delete).await;
    assert_eq!(
        (desk.sql::<i64>("SELECT count(*) FROM contact_memories").await, &chat.view().await["lines"]),
        (0, &json!([]))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn by_mail_it_is_off_by_default_answers_once_and_never_answers_a_machine() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    desk.stock().await;
    let receive = async |mail: Mail| {
        let conversation = desk.receive(mail).await;
        desk.wait(NOW).await;
        conversation
    };
    let asking = |sender| Mail::from(sender).header("Subject", "Refund").body(SURE);
    receive(asking("early@example.com")).await;
    desk.call("set_first_answers", json!({"channel_id": desk.channel("email").await, "mode": "answers"}))
        .await;
    receive(asking("robot@example.com").header("Auto-Submitted", "auto-generated")).await;
    receive(Mail::from("ida@example.com").body(UNKNOWN)).await;
    assert!(relay.sent().is_empty());

    let mayas = receive(asking("maya@example.com")).await;
    let answer = relay.last();
    assert_eq!(answer.header("Auto-Submitted"), "auto-replied");
    assert_has(answer.body("text/plain"), "This answer is automatic. To reach a person, reply");
    receive(Mail::from("maya@example.com").answering_ours(&answer).body("But mine is used")).await;
    assert_eq!((&desk.state(&mayas).await["escalation"], relay.sent().len()), (&json!("requested"), 1));

    let (jos, stranger) = (receive(asking("jo@example.com")).await, Browser::new(&desk.url));
    let solved = link(&relay.last(), "That solved it");
    assert_eq!(
        (stranger.get(&solved).await.status, &desk.state(&jos).await["status"]),
        (200, &json!("open"))
    );
    assert_eq!(
        (stranger.post(&solved, &[]).await.status, &desk.state(&jos).await["status"]),
        (200, &json!("resolved"))
    );
    receive(asking("jo@example.com")).await;
    assert_eq!(relay.sent().len(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rehearsal_shows_what_would_be_said_and_changes_nothing() {
    let (desk, _) = stocked().await;
    let answered = desk.receive(Mail::from("maya@example.com").without("Subject").body(SURE)).await;
    desk.reply(&answered, "Yes, you can").await;
    desk.wait(SignedDuration::from_mins(1)).await;
    desk.receive(Mail::from("jo@example.com").body(UNKNOWN)).await;
    let traces = "SELECT (SELECT max(id) FROM events) + (SELECT count(*) FROM knowledge_gaps) + (SELECT sum(citations) FROM knowledge_sources)";
    let (owner, before) = (desk.browser(OWNER).await, desk.sql::<i64>(traces).await);
    let scenes = desk.call("rehearse_first_answers", json!({})).await["conversations"].take();
    assert_eq!(each(&scenes, "/handover"), json!(["doubt", null]));
    assert_has(&scenes[1][UNTRUSTED]["answer"], "within 30 days");
    let page =
        owner.post("/settings/answers", &[("operation", "rehearse_first_answers"), ("stay", "")]).await;
    assert_has(&page.body, "You wrote: <bdi>Yes, you can");
    assert_eq!(desk.sql::<i64>(traces).await, before);
}

#[tokio::test(flavor = "multi_thread")]
async fn pleasantries_and_calm_questions_are_no_cause_to_hand_over() {
    let (desk, _) = stocked().await;
    for (said, outcome) in [
        ("That worked, thanks!", "confirmed"),
        ("Thank you, have a nice day", "confirmed"),
        ("No, that's all, thanks", "silence"),
        ("Got it, makes sense", "silence"),
        ("👍", "silence"),
        ("Hello, is anyone there?", "silence"),
        ("Hi, I have a question about my order", "silence"),
        ("That didn't help, thanks", "handed_over"),
    ] {
        let chat = desk.chat().await;
        chat.say(SURE).await;
        assert_eq!(desk.state(&chat.say(said).await).await["first_answer"], outcome, "{said}");
    }
    assert_eq!(desk.call("list_knowledge_gaps", json!({})).await["gaps"], json!([]));
    for question in [
        "Can I send unused gear back for a refund if I am unhappy?",
        "In the worst case, how many days until a parcel reaches Ireland?",
    ] {
        assert_ne!(desk.state(&desk.chat().await.say(question).await).await["escalation"], "frustration");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn thanks_leave_the_button_and_reopen_nothing() {
    let (desk, chat) = stocked().await;
    chat.say(SURE).await;
    let conversation = chat.say("ok thanks").await;
    assert_eq!(
        (&chat.state().await["may_confirm"], &desk.state(&conversation).await["status"]),
        (&json!(true), &json!("open"))
    );
    chat.act(json!({"act": "confirm"})).await;
    assert_eq!(desk.state(&chat.say("Thanks again!").await).await["status"], "resolved");
}

#[tokio::test(flavor = "multi_thread")]
async fn it_does_not_pretend_to_answer_an_earlier_message_or_what_a_member_split_off() {
    let desk = Desk::start().await;
    let chat = desk.chat().await;
    let conversation = chat.say("My tent leaks").await;
    chat.say("And another thing").await;
    desk.stock().await;
    let state = chat.state().await;
    assert_eq!((&state["is_typing"], &state["may_give_email"]), (&json!(false), &json!(true)));
    desk.call(
        "split_conversation",
        json!({"message_id": desk.read(&conversation).await["messages"][1]["id"]}),
    )
    .await;
    chat.say(SURE).await;
    assert_eq!(chat.last_line().await["from"], "visitor");
}
