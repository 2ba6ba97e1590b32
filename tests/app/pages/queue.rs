//! Working through the list.

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_change_to_many_is_undone_except_where_someone_has_changed_it_since() {
    let desk = Desk::start().await;
    let noor = desk.add_member("Noor", Role::Agent).await;
    let (ids, browser) = ([desk.conversation().await, desk.conversation().await], desk.browser(OWNER).await);
    let before = desk.state(&ids[0]).await;
    let [one, other] = ids.each_ref().map(|id| ("conversation_ids", text(id)));
    browser.post("/bulk", &[one, other, ("status", "spam"), ("assignee", "me"), ("add_tags", "junk")]).await;
    desk.try_as(&noor, "close_conversation", json!({"conversation_id": ids[1]})).await.unwrap();

    let offer = browser.get("/inbox").await;
    assert_has(&offer.body, "2 conversations: ");
    let undo = [("operation", "undo_my_change"), ("request_id", offer.field("request_id"))];
    assert_eq!(desk.browser("noor@example.com").await.post("/undo", &undo).await.status, 404);
    assert_eq!(browser.post("/undo", &undo).await.status, 303);
    let after = desk.state(&ids[0]).await;
    for field in ["status", "assignee_id", "tags", "waiting_since"] {
        assert_eq!(after[field], before[field], "{field}");
    }
    assert_eq!(desk.state(&ids[1]).await["status"], "resolved");
    assert!(!browser.get("/inbox").await.body.contains("action=\"/undo\""));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_conversation_is_unread_for_each_member_until_they_open_it() {
    let (desk, first) = (Desk::start().await, Mail::from("jo@example.com"));
    desk.add_member("Noor", Role::Viewer).await;
    desk.wait(SignedDuration::from_secs(1)).await;
    let (id, sam, noor) = (
        desk.receive(first.clone()).await,
        desk.browser(OWNER).await,
        desk.browser("noor@example.com").await,
    );
    let is_unread = async |browser: &Browser| browser.get("/inbox").await.body.contains("row unread");
    sam.get(&path(&id)).await;
    assert_eq!([is_unread(&sam).await, is_unread(&noor).await], [false, true]);

    desk.wait(SignedDuration::from_secs(1)).await;
    desk.receive(Mail::from("jo@example.com").answering(&first).body("And another thing")).await;
    assert!(is_unread(&sam).await);
    assert_has(sam.get(&path(&id)).await.between("first-unread", "</article>"), "And another thing");
    sam.post(&format!("{}/unread", path(&id)), &[]).await;
    assert!(is_unread(&sam).await);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_filter_saved_as_a_view_is_counted_and_its_members_own() {
    let desk = Desk::start().await;
    desk.add_member("Noor", Role::Viewer).await;
    let (sam, noor) = (desk.browser(OWNER).await, desk.browser("noor@example.com").await);
    for priority in ["high", "low", "high"] {
        sam.post(&path(&desk.conversation().await), &[("priority", priority)]).await;
    }
    let address = noor
        .post("/views?view=open&priority=high", &[("name", "Pressing")])
        .await
        .header("location")
        .to_owned();
    let page = noor.get(&address).await;
    assert_eq!((page.rows(), page.between("Pressing</span> <span class=\"count\">", "<")), (2, "2"));
    assert!(!sam.get("/inbox").await.body.contains("Pressing"));

    let delete = format!("/views/{}/delete", page.between("action=\"/views/", "/"));
    sam.post(&delete, &[]).await;
    assert_has(noor.get("/inbox").await.body, "Pressing");
    noor.post(&delete, &[]).await;
    assert!(!noor.get("/inbox").await.body.contains("Pressing"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_longest_wait_comes_first_and_the_answered_last() {
    let desk = Desk::start().await;
    let mut ids = Vec::new();
    for _ in 0..3 {
        ids.push(desk.conversation().await);
        desk.wait(SignedDuration::from_mins(1)).await;
    }
    desk.call("reply_to_conversation", json!({"conversation_id": ids[0], "content": "Done."})).await;
    let page = desk.browser(OWNER).await.get("/inbox").await;
    let listed: Vec<_> =
        page.body.split(" id=\"row-").skip(1).map(|row| row.split('"').next().unwrap()).collect();
    assert_eq!(listed, [&ids[1], &ids[2], &ids[0]].map(text));
}

#[tokio::test(flavor = "multi_thread")]
async fn colleagues_and_agents_on_a_conversation_are_shown_until_they_fall_silent() {
    let desk = Desk::start().await;
    desk.add_member("Noor", Role::Agent).await;
    let (id, sam, noor) =
        (desk.conversation().await, desk.browser(OWNER).await, desk.browser("noor@example.com").await);
    noor.post(&format!("{}/presence", path(&id)), &[("doing", "replying")]).await;
    desk.agent("read").await.call("get_conversation", json!({"conversation_id": id})).await;
    assert_has(sam.get("/inbox").await.body, "Noor is replying");
    let page = noor.get(&path(&id)).await;
    assert_has(page.between("class=\"visits", "</p>"), "Triage agent is ");
    assert!(!page.body.contains("Noor is"));
    desk.wait(SignedDuration::from_mins(5)).await;
    assert!(!sam.get(&path(&id)).await.body.contains("class=\"visit\""));
}

#[tokio::test(flavor = "multi_thread")]
async fn only_files_that_can_hold_no_script_are_shown_in_the_browser() {
    let desk = Desk::start().await;
    let kinds = [
        "image/png",
        "audio/mpeg",
        "application/pdf",
        "image/svg+xml",
        "text/html",
        "application/xhtml+xml",
        "text/xml",
    ];
    let parts = kinds.map(|kind| {
        format!("Content-Type: {kind}\nContent-Disposition: attachment; filename=a.png\n\n<script>{kind}")
    });
    let read = desk.read(&desk.receive(Mail::from("jo@example.com").multipart("mixed", &parts)).await).await;
    let (browser, mut served) = (desk.browser(OWNER).await, Vec::new());
    for attachment in read["messages"][0]["attachments"].as_array().unwrap() {
        let page = browser.get(&format!("/attachments/{}/view", text(&attachment["id"]))).await;
        assert_eq!(page.header("x-content-type-options"), "nosniff");
        assert_has(page.header("content-security-policy"), "default-src 'none'");
        served.push(page.header("content-type").to_owned());
    }
    assert_eq!(served, [&kinds[..3], &["application/octet-stream"; 4]].concat());
}
