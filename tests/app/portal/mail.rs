use super::*;

const PITCH: &str = "Visit zebrafinch.example to claim your prize";

async fn stranger_names(desk: &Desk, address: &str) -> (Chat, Value) {
    let chat = desk.chat().await;
    let conversation = chat.say_with(&[("name", "Zebrafinch"), ("email", address), ("message", PITCH)]).await;
    (chat, conversation)
}

#[tokio::test(flavor = "multi_thread")]
async fn unread_replies_go_in_one_mail_that_repeats_nothing_of_the_visitors() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let (chat, conversation) = stranger_names(&desk, "jo@example.com").await;
    desk.reply(&conversation, "Seen in time").await;
    assert_eq!(chat.act(json!({"act": "read", "until": 999})).await, 204);
    desk.wait(PATIENCE).await;
    assert!(relay.sent().is_empty());

    for content in ["First thought", "Second thought"] {
        desk.reply(&conversation, content).await;
    }
    desk.wait(PATIENCE).await;
    desk.wait(PATIENCE).await;
    let [mail] = &relay.sent()[..] else { panic!("{} mails", relay.sent().len()) };
    assert_eq!(
        (&mail.envelope, mail.header("Subject")),
        (&vec!["jo@example.com".to_owned()], "Re: Your message to Main".to_owned())
    );
    assert!(mail.body("text/plain").starts_with("First thought\n\nSecond thought\n"));
    assert!(!mail.everything().to_lowercase().contains("zebrafinch"));
    assert_eq!(chat.act(json!({"act": "give_email", "email": "victim@example.com"})).await, 409);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_visitor_cannot_set_off_a_mail_by_themselves() {
    let (desk, relay) = Desk::with_relay(json!({"acknowledgement": "We have your mail"})).await;
    desk.stock().await;
    let chat = desk.chat().await;
    chat.say_with(&[("email", "victim@example.com"), ("message", SURE)]).await;
    chat.say("I want a human").await;
    desk.open_form().await.post("/contact", &[("email", "victim@example.com"), ("message", SURE)]).await;
    desk.wait(days(1)).await;
    assert!(relay.sent().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mailed_answer_takes_the_conversation_out_of_an_anonymous_chat() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let contact = desk.read(&desk.conversation().await).await["contact"]["id"].take();
    let (chat, conversation) = stranger_names(&desk, "maya@example.com").await;
    desk.reply(&conversation, "Who is this?").await;
    desk.wait(PATIENCE).await;
    let answer = |body| Mail::from("maya@example.com").answering_ours(&relay.last()).body(body);

    assert_eq!(
        desk.receive(answer("Away in kingfisher").header("Auto-Submitted", "auto-replied")).await,
        conversation
    );
    assert_eq!(desk.state(&conversation).await[UNTRUSTED]["unconfirmed_email"], "maya@example.com");
    assert_eq!(desk.receive(answer("My PIN is kingfisher")).await, conversation);
    let read = desk.read(&conversation).await;
    assert_eq!((&read["contact"]["id"], &read["contact"][UNTRUSTED]["name"]), (&contact, &json!("Maya")));
    assert_eq!(desk.reply(&conversation, "Thanks, kingfisher it is").await["delivered"], true);
    assert_has(relay.last().body("text/plain"), "> My PIN is kingfisher");
    assert!(!relay.last().everything().to_lowercase().contains("zebrafinch"));

    assert_ne!(chat.say("And?").await, conversation);
    assert!(!chat.view().await.to_string().contains("kingfisher"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_signed_user_can_go_on_by_mail_and_in_the_chat() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let chat = identity::user(&desk, json!({"email": "maya@example.com"})).await;
    let conversation = chat.say("Where is my parcel?").await;
    desk.reply(&conversation, "Which order?").await;
    desk.wait(PATIENCE).await;
    desk.receive(Mail::from("maya@example.com").answering_ours(&relay.last()).body("48213")).await;
    desk.receive(Mail::from("boss@example.com").answering_ours(&relay.last()).body("zebrafinch")).await;
    desk.reply(&conversation, "Tomorrow").await;
    assert_eq!(
        each(&chat.view().await["lines"], "/text"),
        json!(["Where is my parcel?", null, "48213", null])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn mail_to_an_unconfirmed_address_is_capped_in_all_its_spellings_until_a_person_vouches() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let mut conversation = Value::Null;
    for address in [
        "jo@example.com",
        "jo+1@example.com",
        "JO@example.com",
        "j.o@example.com",
        "jo+2@example.com",
        "jo+3@example.com",
    ] {
        (_, conversation) = stranger_names(&desk, address).await;
        desk.reply(&conversation, "Hello").await;
        desk.wait(PATIENCE).await;
    }
    assert_eq!(relay.sent().len(), 5);
    assert_has(&desk.read(&conversation).await["messages"][1]["delivery"], "not confirmed");
    desk.call(
        "change_conversation_contact",
        json!({"conversation_id": conversation, "email": "jo+3@example.com"}),
    )
    .await;
    assert_eq!(
        (&desk.reply(&conversation, "Hello again").await["delivered"], relay.sent().len()),
        (&json!(true), 6)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_team_is_told_of_a_reply_that_is_unread_and_cannot_be_mailed() {
    let desk = Desk::start().await;
    let chat = desk.chat().await;
    let conversation = chat.say("Back in a moment").await;
    desk.reply(&conversation, "Hello").await;
    desk.wait(PATIENCE).await;
    let delivery = async || desk.read(&conversation).await["messages"][1]["delivery"].take();
    assert_has(delivery().await, "has not read it yet");
    chat.act(json!({"act": "read", "until": 2})).await;
    assert_eq!(delivery().await, json!({"status": "sent"}));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_unread_reply_reaches_its_own_visitor_through_a_merge_or_a_split() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let (mayas, (_, bobs)) = (desk.conversation().await, stranger_names(&desk, "bob@example.com").await);
    let refusal = desk
        .refusal("merge_conversations", json!({"conversation_id": mayas, "into_conversation_id": bobs}))
        .await;
    assert_has(refusal, "anonymous visitor");
    desk.reply(&bobs, "For Bob").await;
    desk.call("merge_conversations", json!({"conversation_id": bobs, "into_conversation_id": mayas})).await;
    desk.wait(PATIENCE).await;
    assert_eq!(
        (relay.last().envelope, relay.last().header("Subject")),
        (vec!["bob@example.com".to_owned()], "Re: Your message to Main".to_owned())
    );

    let (chat, idas) = stranger_names(&desk, "ida@example.com").await;
    chat.say("Another thing").await;
    desk.reply(&idas, "For Ida").await;
    desk.call("split_conversation", json!({"message_id": desk.read(&idas).await["messages"][1]["id"]})).await;
    desk.wait(PATIENCE).await;
    assert_eq!((relay.sent().len(), relay.last().envelope), (2, vec!["ida@example.com".to_owned()]));
}

#[tokio::test(flavor = "multi_thread")]
async fn only_the_address_itself_confirms_and_erasing_it_then_reaches_the_visitor() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let (chat, conversation) = stranger_names(&desk, "erin@example.com").await;
    desk.reply(&conversation, "Hello").await;
    desk.wait(PATIENCE).await;
    desk.receive(Mail::from("other@example.org").answering_ours(&relay.last())).await;
    assert_eq!(desk.state(&conversation).await[UNTRUSTED]["unconfirmed_email"], "erin@example.com");
    assert_eq!(chat.state().await.get("is_resolved"), None);
    desk.receive(Mail::from("erin@example.com").answering_ours(&relay.last())).await;
    desk.erase(&desk.read(&conversation).await["contact"]["id"]).await;
    assert_eq!(desk.sql::<i64>("SELECT count(*) FROM contacts").await, 0);
}
