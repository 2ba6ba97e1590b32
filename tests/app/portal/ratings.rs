use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_chat_can_be_rated_only_once_ratings_are_on_and_it_is_answered_and_resolved() {
    let desk = Desk::start().await;
    let (chat, unanswered) = (desk.chat().await, desk.chat().await);
    let (conversation, rate) = (
        chat.say("My tent leaks").await,
        |score| json!({"act": "rate", "score": score, "comment": "Quick!"}),
    );
    desk.reply(&conversation, "A new one is on its way").await;
    desk.resolve(&conversation).await;
    desk.resolve(&unanswered.say("Hello?").await).await;
    assert_eq!((&chat.state().await["may_rate"], chat.act(rate(5)).await), (&json!(false), 409));
    desk.call("set_ratings", json!({"enabled": true})).await;
    assert_eq!(
        (unanswered.act(rate(1)).await, chat.act(rate(6)).await, chat.act(rate(0)).await),
        (409, 400, 400)
    );
    assert_eq!(
        (&desk.metrics().await["csat"], chat.act(rate(2)).await, chat.act(rate(4)).await),
        (&Value::Null, 204, 204)
    );

    assert_eq!(desk.metrics().await["csat"], json!({"average": 4.0, "responses": 1}));
    let read = desk.read(&conversation).await;
    assert_eq!(
        (&read["conversation"]["rating"], &read[UNTRUSTED]["rating_comment"]),
        (&json!(4), &json!("Quick!"))
    );
    assert_eq!(read["conversation"]["status"], "resolved");

    desk.wait(SignedDuration::from_mins(1)).await;
    desk.resolve(&chat.say("It leaks too").await).await;
    assert_eq!(
        (&chat.state().await["rating"], chat.act(json!({"act": "rate", "score": 1})).await),
        (&Value::Null, 204)
    );
    assert_eq!(desk.read(&conversation).await.get(UNTRUSTED), None);
}

#[tokio::test(flavor = "multi_thread")]
async fn following_a_mails_links_records_nothing_until_the_button_is_pressed() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let (conversation, customer) = (desk.conversation().await, Browser::new(&desk.url));
    desk.reply(&conversation, "Before").await;
    assert!(!relay.last().everything().contains("/rate/"));
    desk.call("set_ratings", json!({"enabled": true})).await;
    desk.call("assign_conversation", json!({"conversation_id": conversation, "assignee_id": "me"})).await;
    desk.reply(&conversation, "It comes tomorrow").await;
    let good = link(&relay.last(), "Good");
    assert_has(relay.last().body("text/html"), &good);
    for label in ["Bad", "Great"] {
        assert_eq!(customer.get(&link(&relay.last(), label)).await.status, 200);
    }
    assert_has(customer.get(&good).await.body, "value=\"4\" checked");
    assert_eq!(desk.metrics().await["csat"], Value::Null);

    assert_eq!(customer.post(&good, &[("score", "4"), ("comment", "")]).await.status, 200);
    assert_eq!(
        desk.call("get_agent_performance", json!({})).await["agents"][0]["stats"]["csat"],
        json!({"average": 4.0, "responses": 1})
    );
    let owner = desk.browser(OWNER).await;
    assert_has(
        owner.get("/reports.csv").await.body.replace('"', ""),
        "Rating,Total,This period,out of 5,4.00",
    );
    for (score, rows) in [(0, 1), (4, 1), (5, 0)] {
        assert_eq!(owner.get(&format!("/inbox?view=all&rating={score}")).await.rows(), rows);
    }

    let message = &desk.read(&conversation).await["messages"][0]["id"];
    desk.call("forward_message", json!({"message_id": message, "to": ["supplier@example.com"]})).await;
    let suppliers = format!("/rate/{}", relay.last().header("X-Helpdesk-Token"));
    assert_eq!(
        (
            relay.last().everything().contains("/rate/"),
            customer.post(&suppliers, &[("score", "1")]).await.status
        ),
        (false, 404)
    );
    desk.wait(days(31)).await;
    assert_eq!(customer.post(&good, &[("score", "1")]).await.status, 404);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_quality_score_explains_itself_and_follows_reopenings_and_the_rating() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    desk.call("set_ratings", json!({"enabled": true})).await;
    let conversation = desk.conversation().await;
    let quality = async || desk.read(&conversation).await["quality"].take();
    desk.wait(SignedDuration::from_hours(2)).await;
    desk.call(
        "schedule_reply",
        json!({"conversation_id": conversation, "content": "Tomorrow", "resolve": true}),
    )
    .await;
    assert_eq!(quality().await, Value::Null);
    desk.wait(UNDO_TIME).await;
    assert_eq!(quality().await["score"], 88);

    desk.receive(Mail::from("maya@example.com").answering_ours(&relay.last()).body("It did not come")).await;
    assert_eq!(quality().await, Value::Null);
    desk.resolve(&conversation).await;
    Browser::new(&desk.url).post(&link(&relay.last(), "Poor"), &[("score", "2")]).await;
    let parts = quality().await["parts"].take();
    assert_eq!(each(&parts, "/reason"), json!(["First reply within 4 h", "Reopened once", "Rated 2 of 5"]));
    assert_eq!(
        (each(&parts, "/points"), &desk.metrics().await["quality_score"]),
        (json!([75, 60, 25]), &json!(46.0))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_figures_follow_a_rating_through_spam_merging_and_erasure() {
    let desk = Desk::start().await;
    desk.stock().await;
    desk.call("set_ratings", json!({"enabled": true})).await;
    let (chat, other) = (desk.chat().await, desk.conversation().await);
    let conversation = chat.say(SURE).await;
    for act in [json!({"act": "confirm"}), json!({"act": "rate", "score": 5})] {
        assert_eq!(chat.act(act).await, 204);
    }
    let figures = async || {
        let metrics = desk.metrics().await;
        json!([metrics["csat"]["responses"], metrics["first_answers"]["confirmed"], metrics["quality_score"]])
    };
    for (status, expected) in [("spam", json!([null, 0, null])), ("resolved", json!([1, 1, 100.0]))] {
        desk.call("update_conversation", json!({"conversation_id": conversation, "status": status})).await;
        assert_eq!(figures().await, expected);
    }
    desk.call("update_workspace", json!({"timezone": "Pacific/Pago_Pago"})).await;
    desk.wait(NOW).await;
    desk.call("merge_conversations", json!({"conversation_id": conversation, "into_conversation_id": other}))
        .await;
    assert_eq!(figures().await, json!([1, 0, null]));
    desk.erase(&desk.read(&other).await["contact"]["id"]).await;
    assert_eq!(
        desk.sql::<i64>("SELECT count(*) FROM daily_counts WHERE count <> 0 AND figure <> 'visitor'").await,
        0
    );
}
