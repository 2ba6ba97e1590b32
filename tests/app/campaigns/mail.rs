use super::*;

async fn mailed() -> (Desk, Relay, Value) {
    let (desk, relay) = Desk::with_relay(json!({"acknowledgement": "We have your mail"})).await;
    let people = json!([{"name": "Maya <b>", "email": "maya@example.com"}, {"email": "jo@example.com"}]);
    let campaign = desk
        .campaign(
            &desk.integration().await["id"],
            people,
            json!({"subject": "For {{name|you}}\nBcc: x@example.com"}),
        )
        .await;
    desk.launch(&campaign).await;
    (desk, relay, campaign)
}

#[tokio::test(flavor = "multi_thread")]
async fn one_click_unsubscribes_from_campaigns_alone_and_a_look_at_the_link_does_not() {
    let (desk, relay, campaign) = mailed().await;
    let mail = &relay.sent()[0];
    assert_eq!(
        (mail.header("Subject"), &mail.envelope[..]),
        ("For Maya b Bcc: x@example.com".to_owned(), &["maya@example.com".to_owned()][..])
    );
    assert_eq!(mail.header("List-Unsubscribe-Post"), "List-Unsubscribe=One-Click");
    let link = mail.header("List-Unsubscribe").trim_matches(['<', '>']).to_owned();
    assert_has(mail.body("text/html"), &link);
    let would_get = async || {
        let again = desk
            .campaign(&desk.integration().await["id"], json!([{"email": "Maya@Example.com"}]), json!({}))
            .await;
        desk.look(&again).await["preview"]["recipients"].take()
    };
    assert_eq!((Browser::send(http().get(&link)).await.status, would_get().await), (200, json!(1)));
    assert_eq!(
        Browser::send(http().post(&link).form(&[("List-Unsubscribe", "One-Click")])).await.status,
        200
    );
    assert_eq!(
        (would_get().await, desk.results(&campaign).await),
        (json!(0), completed(json!({"sent": 2, "unsubscribed": 1})))
    );
    assert_eq!(desk.reply(&desk.conversation().await, "Still answered").await["delivered"], true);
    Browser::send(http().post(format!("{link}/undo"))).await;
    assert_eq!(would_get().await, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn answers_become_their_own_conversations_and_bounces_stay_out_of_the_inbox() {
    let (desk, relay, campaign) = mailed().await;
    let [to_maya, to_jo] = &relay.sent()[..] else { panic!("it did not send two") };
    let answer = |from: &str| Mail::from(from).answering_ours(to_maya).body("Tell me more");
    let first = desk.receive(answer("maya@example.com")).await;
    assert_eq!(desk.receive(answer("maya@example.com")).await, first);
    assert_ne!(desk.receive(answer("friend@example.com")).await, first);
    assert_eq!(desk.read(&first).await["conversation"]["campaign_id"], campaign["campaign_id"]);

    let report = "Content-Type: message/delivery-status\n\nReporting-MTA: dns; mx.example\n\nFinal-Recipient: rfc822; jo@example.com\nAction: failed\nStatus: 5.1.1\n";
    let returned = format!("Content-Type: message/rfc822\n\n{}", to_jo.raw);
    let bounce = Mail::from("MAILER-DAEMON@mx.example")
        .multipart("report; report-type=delivery-status", &["\nNo such user", report, &returned]);
    assert_eq!(desk.state(&desk.receive(bounce).await).await["status"], "resolved");
    assert_eq!(desk.results(&campaign).await, completed(json!({"sent": 1, "failed": 1, "answered": 1})));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_address_that_is_put_off_is_tried_later_without_holding_up_the_rest() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    relay.refuse("RCPT TO:<full@", "452 mailbox full");
    relay.refuse("RCPT TO:<gone@", "550 no such user");
    let people = json!(["full", "gone", "fine"].map(|name| json!({"email": format!("{name}@example.com")})));
    let campaign = desk.campaign(&desk.integration().await["id"], people, json!({"per_minute": 600})).await;
    desk.launch(&campaign).await;
    assert_eq!(
        desk.results(&campaign).await,
        ("running".to_owned(), json!({"waiting": 1, "sent": 1, "failed": 1}))
    );
    relay.recover();
    desk.wait(HOUR).await;
    assert_eq!(desk.results(&campaign).await, completed(json!({"sent": 2, "failed": 1})));
}
