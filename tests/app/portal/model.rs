use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn the_model_writes_a_cited_answer_from_customers_knowledge_and_the_visitors_own_words() {
    let (desk, model) = desk_and_model().await;
    model.script(COMPLETIONS, [says("Yes, within 30 days [1].")]);
    let chat = desk.chat().await;
    let conversation = chat.say("Hello").await;
    desk.call("add_conversation_note", json!({"conversation_id": conversation, "content": "zebrafinch"}))
        .await;
    let others = desk.receive(Mail::from("jo@example.com").body("zebrafinch")).await;
    desk.merge_as_one_persons(&others, &conversation).await;
    chat.say(SURE).await;
    assert_eq!(chat.last_line().await["html"], "<p>Yes, within 30 days [1].</p>\n<p>[1] Returns</p>\n");
    let [request] = &model.requests()[..] else { panic!("not one call") };
    assert!(request.body.contains("Hello") && !request.body.contains("zebrafinch"), "{}", request.body);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_model_that_declines_or_cites_nothing_hands_over_and_one_that_fails_leaves_the_articles() {
    let (desk, model) = desk_and_model().await;
    for (answer, expected) in [
        (says("NO_ANSWER"), "a person on our team"),
        (says("Here is a poem, as you asked."), "a person on our team"),
        (answers(400, json!({})), "Send unused gear back"),
    ] {
        model.script(COMPLETIONS, [answer]);
        let chat = desk.chat().await;
        chat.say(SURE).await;
        assert_has(&chat.last_line().await["html"], expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn visitors_spend_only_a_share_of_the_budget_in_a_day() {
    let (desk, model) = desk_and_model().await;
    model.script(COMPLETIONS, [says("Yes [1].")]);
    // A twentieth leaves room to book one call, and each then costs 107 tokens.
    desk.call("set_ai_budget", json!({"monthly_tokens": 20 * 2_000})).await;
    let is_by_model = async || {
        let chat = desk.chat().await;
        chat.say(SURE).await;
        text(&chat.last_line().await["html"]).contains("Yes [1]")
    };
    let mut written = Vec::new();
    for _ in 0..6 {
        written.push(is_by_model().await);
    }
    assert!(written[0] && !written[5], "{written:?}");
    assert_eq!(desk.ask(SURE).await["is_written_by_model"], true);
    desk.wait(days(1)).await;
    assert!(is_by_model().await);
}

#[tokio::test(flavor = "multi_thread")]
async fn what_is_mailed_to_an_unconfirmed_address_is_never_the_models() {
    let ((desk, model), relay) = (desk_and_model().await, Relay::start().await);
    desk.call(
        "connect_channel",
        json!({"type": "email", "address": "support@shop.example", "smtp": relay.server()}),
    )
    .await;
    let stranger = desk.open_form().await;
    desk.call("set_first_answers", json!({"channel_id": desk.channel("web_form").await, "mode": "answers"}))
        .await;
    stranger.post("/contact", &[("email", "victim@example.com"), ("message", SURE)]).await;
    desk.wait(NOW).await;
    assert_has(relay.last().body("text/plain"), "within 30 days");
    assert_eq!(
        (model.requests().len(), desk.sql::<i64>("SELECT count(*) FROM contact_memories").await),
        (0, 0)
    );
}
