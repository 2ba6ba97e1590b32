//! What happens between writing a reply and its leaving.

use crate::support::*;

async fn send(browser: &Browser, id: &Value, more: &[(&str, &str)]) -> Page {
    let form = [&[("kind", "reply"), ("content", "On its way.")], more].concat();
    submit(browser, &browser.get(&path(id)).await, "messages", &form).await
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
    let form = [("kind", "note"), ("content", "Half a\r\nthought"), ("note", "Ask Noor")];
    desk.browser(OWNER)
        .await
        .post_files(&format!("{}/unsent", path(&id)), &form, &[("plan.txt", b"plan")])
        .await;
    let phone = desk.browser(OWNER).await;
    let page = phone.get(&path(&id)).await;
    for part in ["value=\"note\" checked", "name=\"note_upload_ids\"", "plan.txt", "Ask Noor", "Your draft"] {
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

/// Posts the page's composer as a browser would, with these fields filled in.
async fn submit(browser: &Browser, page: &Page, action: &str, filled: &[(&str, &str)]) -> Page {
    let hidden = ["nonce", "based_on", "last_seen_message_id", "expected_to", "replies_waiting"]
        .map(|name| (name, page.field(name)));
    let address = page.between("data-keep=\"", "\"").replace("unsent", action);
    browser.post(&address, &[&hidden, filled].concat()).await
}

#[tokio::test(flavor = "multi_thread")]
async fn no_tab_overwrites_what_another_wrote_and_a_merge_keeps_both_texts() {
    let desk = Desk::start().await;
    let (id, other, browser) =
        (desk.conversation().await, desk.conversation().await, desk.browser(OWNER).await);
    let (laptop, phone) = (browser.get(&path(&id)).await, browser.get(&path(&id)).await);
    for content in ["A frist try", "A first try"] {
        submit(&browser, &laptop, "unsent", &[("content", content)]).await;
    }
    assert_eq!(composed(&browser, &id).await, "A first try");
    submit(&browser, &phone, "messages", &[("kind", "note"), ("note", "Seen")]).await;
    assert_eq!(composed(&browser, &id).await, "A first try");

    submit(&browser, &browser.get(&path(&other)).await, "unsent", &[("content", "Elsewhere")]).await;
    desk.call("merge_conversations", json!({"conversation_id": id, "into_conversation_id": other})).await;
    assert_eq!(composed(&browser, &other).await, "Elsewhere\n\nA first try");
    let kept = submit(&browser, &laptop, "unsent", &[("content", "Typed late")]).await;
    assert_has(kept.body, "Elsewhere\n\nA first try\n\nTyped late");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_goes_only_to_whom_the_page_showed_and_only_from_one_tab() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let (id, browser) = (desk.conversation().await, desk.browser(OWNER).await);
    let reply = [("kind", "reply"), ("content", "For Maya"), ("note", "For the team")];
    let give_to = async |email| {
        desk.call("change_conversation_contact", json!({"conversation_id": id, "email": email})).await
    };
    let stale = browser.get(&path(&id)).await;
    give_to("jo@example.com").await;
    assert_has(submit(&browser, &stale, "messages", &reply).await.body, "would now go to someone else");

    let (one, other) = (browser.get(&path(&id)).await, browser.get(&path(&id)).await);
    assert_eq!(submit(&browser, &one, "messages", &reply).await.status, 303);
    assert_has(submit(&browser, &other, "messages", &reply).await.body, "already on its way");
    give_to("maya@example.com").await;
    desk.wait(UNDO_TIME).await;
    assert_has(browser.get(&path(&id)).await.body, "reply was not sent, but returned");

    submit(&browser, &browser.get(&path(&id)).await, "messages", &reply).await;
    desk.call("update_conversation", json!({"conversation_id": id, "status": "spam"})).await;
    desk.wait(UNDO_TIME).await;
    assert_eq!((relay.sent().len(), &*composed(&browser, &id).await), (0, "For Maya"));
    assert_has(browser.get(&path(&id)).await.body, "For the team</textarea>");
}

#[tokio::test(flavor = "multi_thread")]
async fn one_reply_to_many_leaves_out_whoever_wrote_after_the_preview() {
    let ((desk, relay), first) = (Desk::with_relay(json!({})).await, Mail::from("jo@example.com"));
    let (ids, browser) =
        ([desk.conversation().await, desk.receive(first.clone()).await], desk.browser(OWNER).await);
    let mut form =
        [ids.each_ref().map(|id| ("conversation_ids", text(id))), [("content", "Hi"), ("previewed", "Hi")]]
            .concat();
    let preview = browser.post("/bulk/reply", &form).await;
    desk.receive(Mail::from("jo@example.com").answering(&first)).await;
    form.extend(["previewed_at_event", "idempotency_key"].map(|name| (name, preview.field(name))));
    form.push(("send", "true"));
    assert_has(browser.post("/bulk/reply", &form).await.body, "changed since the preview");
    assert_eq!((relay.sent().len(), relay.last().envelope), (1, vec!["maya@example.com".to_owned()]));
}
