use crate::support::*;

const NOOR: &str = "noor.haddad@example.com";

async fn headlines(browser: &Browser) -> Vec<String> {
    let page = browser.get("/notifications").await;
    let unread = page.body.split("class=\"row unread\"").skip(1);
    unread
        .map(|row| row.split_once("<strong class=\"clip\">").unwrap().1.split('<').next().unwrap().to_owned())
        .collect()
}

async fn assign(desk: &Desk, id: &Value) {
    desk.call("assign_conversation", json!({"conversation_id": id, "assignee_id": NOOR})).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_member_is_told_of_assignments_mentions_and_answers_until_they_look() {
    let (desk, first) = (Desk::start().await, Mail::from("maya@example.com"));
    let noor = desk.add_member("Noor Haddad", Role::Agent).await;
    let (id, browser) = (desk.receive(first.clone()).await, desk.browser(NOOR).await);
    let note = |content: &str| json!({"conversation_id": id, "content": content});
    desk.call("add_conversation_note", note("Write to sales@noor.example or @Noorani")).await;
    desk.try_as(&noor, "add_conversation_note", note("@Noor, remember")).await.unwrap();
    assert_eq!(headlines(&browser).await, [""; 0]);

    assign(&desk, &id).await;
    desk.agent("draft").await.call("add_conversation_note", note("Yours, @noor?")).await;
    for _ in 0..2 {
        desk.receive(Mail::from("maya@example.com").answering(&first)).await;
    }
    assert_eq!(
        headlines(&browser).await,
        ["New message in #1", "Sam via Triage agent mentioned you in #1", "Sam assigned #1 to you"]
    );
    browser.get(&path(&id)).await;
    assert_eq!(headlines(&browser).await, [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn what_is_unread_after_a_minute_goes_as_one_mail_as_each_has_chosen() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let noor = desk.add_member("Noor Haddad", Role::Agent).await;
    let (browser, read) = (desk.browser(NOOR).await, desk.conversation().await);
    for id in [&read, &desk.conversation().await, &desk.conversation().await] {
        assign(&desk, id).await;
    }
    browser.get(&path(&read)).await;
    desk.wait(MINUTE).await;
    assert_eq!(
        (relay.sent().len(), &*relay.last().header("Subject")),
        (1, "Sam assigned #3 to you, and 1 more")
    );

    for choice in [json!({"is_away": true}), json!({"is_away": false, "by_mail": ["mentioned"]})] {
        desk.try_as(&noor, "update_profile", choice).await.unwrap();
        assign(&desk, &desk.conversation().await).await;
        desk.wait(MINUTE).await;
    }
    assert_eq!((relay.sent().len(), headlines(&browser).await.len()), (1, 4));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_answer_to_a_notification_never_reaches_the_customer_or_changes_their_conversation() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    desk.add_member("Noor Haddad", Role::Agent).await;
    let id = desk.conversation().await;
    assign(&desk, &id).await;
    desk.call("close_conversation", json!({"conversation_id": id})).await;
    desk.wait(MINUTE).await;
    let notice = relay.last();
    assert_eq!(
        [notice.header("Auto-Submitted"), notice.header("X-Auto-Response-Suppress")],
        ["auto-generated", "All"]
    );

    let before = desk.read(&id).await;
    desk.deliver(Mail::from(NOOR).answering_ours(&notice).body("I am on holiday.")).await;
    desk.deliver(
        Mail::from(NOOR).answering_ours(&notice).header("Subject", "Fwd: #1").body(notice.body("text/plain")),
    )
    .await;
    desk.wait(MINUTE).await;
    assert_eq!((desk.read(&id).await, relay.sent().len()), (before, 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_open_page_hears_of_its_own_workspace_only_and_not_after_signing_out() {
    let desk = Desk::start().await;
    desk.add_member("Noor Haddad", Role::Agent).await;
    let (neighbour, browser) = (desk.neighbour("Other", "other@example.com").await, desk.browser(NOOR).await);
    let id = desk.conversation().await;
    let mut stream = browser.request(reqwest::Method::GET, "/live").send().await.unwrap();
    let mut next =
        async || stream.chunk().await.unwrap().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert_has(next().await.unwrap(), "\"alerts\":[]");

    neighbour.conversation().await;
    assign(&desk, &id).await;
    assert_has(next().await.unwrap(), "Sam assigned #1 to you");
    browser.post("/logout", &[]).await;
    assert_eq!(next().await, None);
}
