use helpdesk::desk::messages::signature::own_words;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn each_row_has_the_unanswered_words_the_wait_the_signs_the_draft_and_the_article() {
    let desk = Desk::start().await;
    desk.stock().await;
    let (agent, first) =
        (desk.working("draft").await, Mail::from("Maya <maya@example.com>").body("An answered question"));
    let mayas = desk.receive(first.clone()).await;
    desk.reply(&mayas, "An answer").await;
    let answered = desk.receive(Mail::from("ida@example.com").body("Do you sell socks?")).await;
    desk.reply(&answered, "We do").await;
    desk.wait(MINUTE).await;
    let jos = desk
        .receive(
            Mail::from("jo@example.com").without("Subject").body("Can I send unused gear back for a refund?"),
        )
        .await;
    let draft = agent.draft(&jos, "Yes").await;
    desk.wait(MINUTE * 30).await;
    let again = |body| Mail::from("maya@example.com").answering(&first).body(body);
    desk.receive(again("I was charged twice.\n\nKind regards,\nMaya\nTidewater Ltd\n\nOn 1 May at 10:00, Sam wrote:\n> An answer")).await;
    desk.receive(again("This is unacceptable, fix it by Friday.\n\nSent from my phone")).await;
    desk.call("close_conversation", on(&desk.conversation().await, json!({}))).await;

    let queue = agent.call("triage_inbox", json!({})).await;
    assert_eq!(
        (each(&queue["conversations"], "/id"), &queue["total"]),
        (json!([jos, mayas, answered]), &json!(3))
    );
    let [jo, maya, ida] = &queue["conversations"].as_array().unwrap()[..] else { unreachable!() };
    assert_eq!(
        (&jo["waiting_minutes"], &jo["draft"], &jo["article"]["name"]),
        (&json!(30), &json!({"id": draft, "stale": false}), &json!("Returns"))
    );
    assert_eq!(maya[UNTRUSTED]["wants"], "I was charged twice.\nThis is unacceptable, fix it by Friday.");
    assert_eq!(
        (&maya["urgency"], jo.get("urgency")),
        (&json!(["money_lost", "deadline", "upset", "wrote_again", "reply_failed"]), None)
    );
    assert_eq!(
        (&ida["waiting_since"], &ida[UNTRUSTED]["last_said"], ida[UNTRUSTED].get("wants")),
        (&Value::Null, &json!("Do you sell socks?"), None)
    );

    let narrow = desk
        .agent_with(json!({"tier": "read", "scopes": ["conversations:read"]}))
        .await
        .call("triage_inbox", json!({}))
        .await;
    assert!(
        narrow["conversations"][0].get("article").is_none()
            && text(&narrow["omitted"]).contains("knowledge:read")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn fifty_long_conversations_fit_one_call_and_the_cursor_holds_while_they_are_worked() {
    let desk = Desk::start().await;
    let long = "\"ü\\".repeat(2_000);
    let record = |number: i32| {
        let message = json!({"direction": "in", "body": long, "created_at": "2026-01-01T00:00:00Z"});
        let tags: Vec<_> = (0..8).map(|tag| format!("{tag}{}", "ü".repeat(63))).collect();
        json!({"subject": long[..900], "status": "open", "tags": tags, "contact": {"name": "ü".repeat(200), "email": format!("{number}@example.com")}, "created_at": "2026-01-01T00:00:00Z", "messages": [message]})
    };
    desk.import(&(0..60).map(record).collect::<Vec<_>>()).await;
    let agent = desk.working("draft").await;
    let first = agent.call("triage_inbox", json!({"assignee": "none"})).await;
    let ids = each(&first["conversations"], "/id");
    assert!(
        first.to_string().len() < 45_000
            && ids.as_array().unwrap().len() == 50
            && first["truncated"].is_string()
    );
    agent.call("bulk_assign_conversations", json!({"conversation_ids": ids, "assignee_id": "me"})).await;
    let second =
        agent.call("triage_inbox", json!({"assignee": "none", "cursor": first["next_cursor"]})).await;
    assert_eq!(
        (each(&second["conversations"], "/number"), &second["next_cursor"]),
        (json!((51..=60).collect::<Vec<_>>()), &Value::Null)
    );
    assert_has(desk.refusal("triage_inbox", json!({"cursor": "2"})).await, "next_cursor");
}

#[test]
fn a_signature_goes_and_nothing_that_asks_or_tells_does() {
    for (text, expected) in [
        ("Wo ist mein Paket?\n\nViele Grüße\nJonas Weber\n+49 30 1234", "Wo ist mein Paket?"),
        ("It broke.\n-- \nJo | Head of everything that there is to be head of | Need a quote?", "It broke."),
        ("It broke.\n\nThanks,\nJo\n\nP.S. The order is 48213", "It broke.\nP.S. The order is 48213"),
        (
            "It broke.\n\nThis email and any files sent with it are confidential and meant only for the addressee.",
            "It broke.",
        ),
        ("> Which size?\nLarge", "Large"),
    ] {
        assert_eq!(own_words(text), expected);
    }
    for whole in [
        "Thanks!",
        "It came.\nThanks!\nCould you also send the invoice?",
        "It is late.\nSent from Germany on Monday according to the tracking page, but nothing since",
        "Hello\nThis message keeps popping up",
        "Hello,\nThis email is to let you know that I was charged twice and the charger caught fire.\nPlease refund me.",
        "It came.\nThanks!\nThe replacement caught fire.\nBob",
        "Hi Sam,\nThanks!\ncancel order 1234\nBob",
        "My return:\nSent via DHL on Monday.",
    ] {
        assert_eq!(own_words(whole), whole);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn urgency_is_read_past_the_cut_and_a_reopened_customer_still_waits() {
    let desk = Desk::start().await;
    let story = "It is a long story. ".repeat(200) + "Then it caught fire.";
    let conversation = desk.receive(Mail::from("maya@example.com").body(story)).await;
    desk.wait(MINUTE).await;
    for operation in ["close_conversation", "reopen_conversation"] {
        desk.call(operation, on(&conversation, json!({}))).await;
    }
    let row = desk.call("triage_inbox", json!({})).await["conversations"][0].take();
    assert_eq!((&row["waiting_minutes"], &row["urgency"]), (&json!(1), &json!(["safety"])));
}
