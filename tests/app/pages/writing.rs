//! What happens between writing a reply and its leaving.

use crate::support::*;

async fn send(browser: &Browser, id: &Value, more: &[(&str, &str)]) -> Page {
    let form = [&[("kind", "reply"), ("content", "On its way.")], more].concat();
    browser.post(&format!("{}/messages", path(id)), &form).await
}

async fn composed(browser: &Browser, id: &Value) -> String {
    browser.get(&path(id)).await.between("dir=\"auto\">\n", "</textarea>").to_owned()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_can_be_taken_back_for_ten_seconds_and_the_customers_wait_goes_on() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let (id, next, browser) =
        (desk.conversation().await, desk.conversation().await, desk.browser(OWNER).await);
    let waiting_since = desk.state(&id).await["waiting_since"].take();
    let sent = send(&browser, &id, &[("then", "resolve"), ("next", text(&next))]).await;
    assert!(sent.header("location").starts_with(&path(&next)));
    assert_eq!(desk.state(&id).await["status"], "resolved");

    let offer = browser.get(&path(&next)).await;
    let undo = [("operation", "take_back_reply"), ("scheduled_id", offer.field("scheduled_id"))];
    assert_eq!(browser.post("/undo", &undo).await.header("location"), path(&id));
    desk.wait(UNDO_TIME).await;
    let state = desk.state(&id).await;
    assert_eq!(
        (relay.sent().len(), &state["status"], &state["waiting_since"]),
        (0, &json!("open"), &waiting_since)
    );
    assert_eq!(composed(&browser, &id).await, "On its way.");

    send(&browser, &id, &[("then", "resolve")]).await;
    let offer = browser.get("/inbox").await;
    desk.wait(UNDO_TIME).await;
    assert_eq!((relay.sent().len(), &desk.state(&id).await["status"]), (1, &json!("resolved")));
    assert_eq!(
        browser.post("/undo", &[undo[0], ("scheduled_id", offer.field("scheduled_id"))]).await.status,
        404
    );
    assert_eq!(composed(&browser, &id).await, "");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_for_the_morning_goes_then_unless_someone_wrote_or_its_author_left() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    desk.set_clock("2036-03-03T20:00:00Z").await;
    let (noor, first) = (desk.add_member("Noor", Role::Agent).await, Mail::from("jo@example.com"));
    let (quiet, answered, orphaned) =
        (desk.conversation().await, desk.receive(first.clone()).await, desk.conversation().await);
    let (browser, later) = (desk.browser(OWNER).await, [("then", "tomorrow_morning")]);
    assert_eq!(send(&browser, &quiet, &[("then", "at"), ("send_at", "2030-01-01T09:00")]).await.status, 400);
    for id in [&quiet, &answered] {
        send(&browser, id, &later).await;
    }
    send(&desk.browser("noor@example.com").await, &orphaned, &later).await;
    desk.remove_member(&noor).await;
    desk.receive(Mail::from("jo@example.com").answering(&first).body("Never mind")).await;

    desk.set_clock("2036-03-04T07:59:00Z").await;
    assert_eq!(relay.sent().len(), 0);
    desk.set_clock("2036-03-04T08:00:00Z").await;
    assert_eq!((relay.sent().len(), relay.last().envelope), (1, vec!["maya@example.com".to_owned()]));
    assert_has(browser.get("/notifications").await.body, "Your message in #2 has not arrived");
    assert_eq!(composed(&browser, &answered).await, "On its way.");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_conversation_is_not_merged_away_from_under_a_waiting_reply() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let (from, into, browser) =
        (desk.conversation().await, desk.conversation().await, desk.browser(OWNER).await);
    send(&browser, &from, &[("then", "next_week")]).await;
    let merge = json!({"conversation_id": from, "into_conversation_id": into});
    assert_has(&desk.refusal("merge_conversations", merge).await["message"], "A reply is waiting");
    desk.wait(days(8)).await;
    assert_eq!(relay.sent().len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn what_is_being_written_is_there_on_another_device_and_for_nobody_else() {
    let desk = Desk::start().await;
    desk.add_member("Noor", Role::Agent).await;
    let id = desk.conversation().await;
    let form = [("kind", "note"), ("content", "Half a\r\nthought")];
    desk.browser(OWNER)
        .await
        .post_files(&format!("{}/unsent", path(&id)), &form, &[("plan.txt", b"plan")])
        .await;
    let phone = desk.browser(OWNER).await;
    let page = phone.get(&path(&id)).await;
    for part in ["value=\"note\" checked", "plan.txt", "Your draft"] {
        assert_has(&page.body, part);
    }
    assert_eq!(
        [composed(&phone, &id).await, composed(&desk.browser("noor@example.com").await, &id).await],
        ["Half a\nthought", ""]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn one_reply_to_many_is_sent_only_as_previewed_with_each_name_filled_in() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let ids = [
        desk.receive(Mail::from("Maya Lind <maya@example.com>")).await,
        desk.receive(Mail::from("jo@example.com")).await,
    ];
    let browser = desk.browser(OWNER).await;
    let post = async |content, previewed| {
        let [one, other] = ids.each_ref().map(|id| ("conversation_ids", text(id)));
        browser
            .post(
                "/bulk/reply",
                &[
                    one,
                    other,
                    ("content", content),
                    ("previewed", previewed),
                    ("send", "true"),
                    ("idempotency_key", "k"),
                ],
            )
            .await
    };
    let preview = post("Hi {{first_name}}", "Hello").await;
    assert_has(&preview.body, "<p>Hi Maya</p>");
    assert_has(&preview.body, "They get nothing.");
    assert_eq!(relay.sent().len(), 0);

    let content = "Hi {{ first_name | there }}";
    assert_eq!(post(content, content).await.body.matches(">Sent<").count(), 2);
    post(content, content).await;
    let mut greetings: Vec<_> =
        relay.sent().iter().map(|mail| mail.body("text/plain").lines().next().unwrap().to_owned()).collect();
    greetings.sort();
    assert_eq!(greetings, ["Hi Maya", "Hi there"]);
}
