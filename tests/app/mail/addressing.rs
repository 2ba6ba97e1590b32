use super::*;

async fn recipients(desk: &Desk, relay: &Relay, conversation: &Value) -> String {
    assert_eq!(reply(desk, conversation, "Hello").await["delivered"], true);
    relay.last().envelope.join(" ").replace("@example.com", "")
}

#[tokio::test(flavor = "multi_thread")]
async fn copies_follow_the_latest_message_and_never_include_our_own_addresses() {
    let (desk, relay) = Desk::with_relay(json!({"aliases": ["help@shop.example"]})).await;
    let first = maya().header("Cc", "Jo <JO@example.com>, help@shop.example, support+x@shop.example");
    let id = desk.receive(first.clone()).await;
    assert_eq!(recipients(&desk, &relay, &id).await, "maya jo");
    desk.receive(jo().answering(&first).header("Cc", "maya@example.com, kim@example.com")).await;
    assert_eq!(recipients(&desk, &relay, &id).await, "maya jo kim");
    let page = desk.browser(OWNER).await.get(&format!("/conversations/{}", text(&id))).await;
    assert_eq!(page.field("cc"), "jo@example.com, kim@example.com");
    desk.receive(maya().answering(&first)).await;
    assert_eq!(recipients(&desk, &relay, &id).await, "maya");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_quotes_only_what_the_customer_has_seen() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let first = maya().header("Cc", "jo@example.com");
    let id = desk.receive(first.clone()).await;
    desk.receive(jo().answering(&first).body("Between us: zebrafinch")).await;
    assert_eq!(recipients(&desk, &relay, &id).await, "maya jo");
    assert!(!relay.last().everything().contains("zebrafinch"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_blind_copy_is_in_the_envelope_alone_and_is_not_carried_on_when_it_answers() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let id = desk.conversation().await;
    desk.call(
        "compose_reply",
        json!({"conversation_id": id, "content": "Hi", "cc": ["kim@example.com"], "bcc": ["jo@example.com"]}),
    )
    .await;
    let sent = relay.last();
    assert_eq!(sent.envelope, ["maya@example.com", "kim@example.com", "jo@example.com"]);
    assert!(!sent.everything().contains("jo@"));
    desk.receive(jo().answering_ours(&sent).body("zebrafinch")).await;
    assert_eq!(recipients(&desk, &relay, &id).await, "maya kim");
    assert!(!relay.last().everything().contains("jo@") && !relay.last().everything().contains("zebrafinch"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_sender_gets_replies_only_once_a_person_has_copied_them() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let first = maya();
    let id = desk.receive(first.clone()).await;
    desk.receive(
        jo().answering(&first).header("Cc", "kim@example.com").header("Reply-To", "thief@example.com"),
    )
    .await;
    assert_eq!(last_message(&desk, &id).await["cautions"], json!(["new_sender"]));
    assert_eq!(recipients(&desk, &relay, &id).await, "maya");
    let page = desk.browser(OWNER).await.get(&format!("/conversations/{}", text(&id))).await;
    assert_has(page.between("Also wrote", "</p>"), "jo@example.com");
    desk.call("compose_reply", json!({"conversation_id": id, "content": "Hi", "cc": ["jo@example.com"]}))
        .await;
    assert_eq!(recipients(&desk, &relay, &id).await, "maya jo");
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_change_of_contact_the_reply_goes_to_the_new_one_alone_and_quotes_nothing() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let id = desk.receive(maya().header("Cc", "kim@example.com").body("zebrafinch")).await;
    desk.call("change_conversation_contact", json!({"conversation_id": id, "email": "Jo@example.com"})).await;
    assert_eq!(recipients(&desk, &relay, &id).await, "jo");
    assert!(!relay.last().everything().contains("zebrafinch"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_first_reply_goes_where_the_mail_asks_unless_it_may_be_forged() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let many = (0..12).map(|number| format!("c{number}@example.com")).collect::<Vec<_>>().join(", ");
    let forged = "mx.example; spf=pass (dmarc=pass); dmarc=fail header.from=example.com";
    for (mail, expected) in [
        (Mail::from("no-reply@forms.example").header("Reply-To", "maya@example.com"), "maya"),
        (Mail::from("support@shop.example").header("Reply-To", "maya@example.com"), "maya"),
        (
            Mail::from("site@shop.example")
                .header("Reply-To", "maya@example.com")
                .header("Authentication-Results", forged),
            "maya",
        ),
        (maya().header("Reply-To", "home@example.com"), "home"),
        (maya().header("Reply-To", "Just a name"), "maya"),
        (
            maya()
                .header("Reply-To", "thief@example.com")
                .header("Cc", "jo@example.com")
                .header("Authentication-Results", forged),
            "maya",
        ),
        (maya().header("To", "unknown-alias@shop.example").header("Cc", "jo@example.com"), "maya jo"),
        (maya().header("Cc", &many), "maya"),
    ] {
        assert_eq!(recipients(&desk, &relay, &desk.receive(mail).await).await, expected);
    }
    let from_ourselves = desk.receive(Mail::from("support@shop.example")).await;
    assert_has(&reply(&desk, &from_ourselves, "Hello").await["reason"], "one of the desk's own");
}

#[tokio::test(flavor = "multi_thread")]
async fn only_a_members_forward_with_a_real_from_line_changes_the_customer_and_it_shows() {
    let (desk, relay) = Desk::with_relay(json!({"acknowledgement": "Got it"})).await;
    let block = "Ask kim@example.com.\n\n---------- Forwarded message ---------\nFrom: Maya <maya@example.com>\n\
                 Date: Mon, 4 Jan 2027 at 10:00\nSubject: Help\nTo: <sam@example.com>\n\nIt broke.";
    let forward = |sender, body| Mail::from(sender).header("Subject", "Fwd: Help").body(body);
    let contact = async |id: &Value| desk.read(id).await["contact"][UNTRUSTED]["email"].take();
    let id = desk.receive(forward(OWNER, block)).await;
    assert_eq!(
        (contact(&id).await, last_message(&desk, &id).await["cautions"].take()),
        (json!("maya@example.com"), json!(["forwarded_by_member"]))
    );
    assert_eq!(recipients(&desk, &relay, &id).await, "maya");
    assert_eq!((relay.sent().len(), relay.last().header("Subject")), (1, "Re: Help".into()));
    assert!(!relay.last().everything().contains("kim@"));
    assert_eq!(contact(&desk.receive(forward("jo@example.com", block)).await).await, "jo@example.com");
    assert_eq!(contact(&desk.receive(forward(OWNER, "Write to maya@example.com")).await).await, OWNER);
}

#[test]
fn addresses_are_read_however_they_were_typed_or_pasted() {
    for (typed, expected) in [
        ("a@x.com b@x.com;c@x.com,\n d@x.com,", vec!["a@x.com", "b@x.com", "c@x.com", "d@x.com"]),
        (
            "a@x.com, Doe, Jo <jo@x.com>; \"k@x.com\" <k@x.com>",
            vec!["a@x.com", "Doe, Jo <jo@x.com>", "\"k@x.com\" <k@x.com>"],
        ),
        (" ", vec![]),
    ] {
        assert_eq!(helpdesk::web::page::addresses(typed), expected);
    }
}
