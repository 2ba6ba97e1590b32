use helpdesk::channels::mail::MAX_MAIL_BYTES;

use super::*;

fn too_deep() -> Mail {
    let nest: String = (0..60)
        .map(|level| format!("--b{level}\nContent-Type: multipart/mixed; boundary=b{}\n\n", level + 1))
        .collect();
    jo().header("Content-Type", "multipart/mixed; boundary=b0").body(nest)
}

#[tokio::test(flavor = "multi_thread")]
async fn every_mail_has_a_receipt_that_says_what_became_of_it() {
    let (desk, mail) = (Desk::start().await, maya());
    let id = desk.receive(mail.clone()).await;
    for other in [mail, jo().header("X-Spam-Flag", "YES"), too_deep(), jo().body(vec![b'x'; MAX_MAIL_BYTES])]
    {
        desk.deliver(other).await;
    }
    let receipts = desk.call("list_mail_receipts", json!({})).await["receipts"].take();
    assert_eq!(each(&receipts, "/outcome"), json!(["failed", "failed", "spam", "duplicate", "stored"]));
    assert_eq!(each(&receipts, "/can_retry"), json!([false, true, false, false, false]));
    assert_eq!((&receipts[3]["conversation_id"], &receipts[4]["conversation_id"]), (&id, &id));
    assert_eq!(receipts[0][UNTRUSTED], json!({"sender": "jo@example.com", "subject": "My order"}));
    assert_has(&receipts[0]["reason"], "larger than 50 MB");
    assert_has(&receipts[1]["reason"], "nested");
    let hers =
        desk.call("list_mail_receipts", json!({"sender": " Maya@example.com", "outcome": "stored"})).await;
    assert_eq!(each(&hers["receipts"], "/id"), json!([receipts[4]["id"]]));

    let browser = desk.browser(OWNER).await;
    assert_has(browser.get("/settings/mail?outcome=spam").await.body, "The mail provider took it for spam.");
    assert_has(
        browser.get(&format!("/settings/mail/{}", text(&receipts[3]["id"]))).await.body,
        "Where is my parcel?",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_retry_of_an_unreadable_mail_makes_a_conversation_with_the_original_attached() {
    let (desk, mail) = (Desk::start().await, too_deep());
    for _ in 0..2 {
        desk.deliver(mail.clone()).await;
    }
    let receipts = async || desk.call("list_mail_receipts", json!({})).await["receipts"].take();
    desk.call("retry_mail", json!({"receipt_id": receipts().await[0]["id"]})).await;
    desk.wait(SignedDuration::ZERO).await;
    let after = receipts().await;
    assert_eq!(each(&after, "/outcome"), json!(["stored"]));
    let message = last_message(&desk, &after[0]["conversation_id"]).await;
    assert_eq!(
        (&message[UNTRUSTED]["from_name"], &message["attachments"][0]["size"]),
        (&json!("Jo"), &json!(Vec::from(mail.clone()).len()))
    );
    assert_eq!(desk.deliver(mail).await["outcome"], "duplicate");
}
