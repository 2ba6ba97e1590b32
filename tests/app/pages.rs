mod queue;
mod reports;
mod writing;

use crate::support::*;

const SCRIPT: &str = "</textarea></title>\"><script>alert(1)</script>";

#[tokio::test(flavor = "multi_thread")]
async fn script_in_anything_that_anyone_wrote_stays_text() {
    let desk = Desk::start().await;
    let from = format!("\"{}\" <jo@example.com>", SCRIPT.replace('"', "\\\""));
    let file =
        "Content-Type: text/html\nContent-Disposition: attachment; filename=\"<script>.html\"\n\n<script>"
            .to_owned();
    let id = desk
        .receive(
            Mail::from(&from).header("Subject", SCRIPT).multipart("mixed", &[format!("\n{SCRIPT}"), file]),
        )
        .await;
    let token = desk.call("create_agent_token", json!({"label": SCRIPT, "tier": "draft"})).await;
    let agent = Agent::new(&desk.url, text(&token["token"]));
    agent.call("update_conversation", json!({"conversation_id": id, "add_tags": [SCRIPT]})).await;
    agent.call("add_conversation_note", json!({"conversation_id": id, "content": SCRIPT})).await;

    let browser = desk.browser(OWNER).await;
    let refused = browser.post(&format!("{}/messages", path(&id)), &[("note", &SCRIPT.repeat(2_000))]).await;
    for page in [
        browser.get("/inbox").await,
        browser.get(&path(&id)).await,
        browser.get("/settings/tokens").await,
        browser.get("/search?q=alert").await,
        refused,
    ] {
        assert_has(&page.body, "&#60;script&#62;alert(1)");
        assert!(!page.body.contains("<script>"));
        assert_has(page.header("content-security-policy"), "default-src 'self'");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn files_and_originals_download_unchanged_and_only_in_their_own_workspace() {
    let desk = Desk::start().await;
    desk.neighbour("Other", "other@example.com").await;
    let large = "<script>large</script>".repeat(10_000);
    let mail = Mail::from("jo@example.com")
        .multipart("mixed", &[format!("Content-Type: image/svg+xml; name=\"é;.svg\"\n\n{large}")]);
    let id = desk.receive(mail.clone()).await;
    let message = desk.read(&id).await["messages"][0].take();
    let attachment = format!("/attachments/{}", text(&message["attachments"][0]["id"]));
    let original = format!("/messages/{}/original", text(&message["id"]));

    let browser = desk.browser(OWNER).await;
    let download = browser.get(&attachment).await;
    assert_eq!((&*download.body, download.header("content-type")), (&*large, "application/octet-stream"));
    assert_eq!(download.header("content-disposition"), "attachment; filename*=UTF-8''%C3%A9%3B%2Esvg");
    assert_eq!(browser.get(&original).await.body.into_bytes(), Vec::from(mail));

    let stranger = desk.browser("other@example.com").await;
    for path in [attachment, original, path(&id)] {
        assert_eq!(
            (stranger.get(&path).await.status, Browser::new(&desk.url).get(&path).await.status),
            (404, 303)
        );
        let to_sign_in = Browser::new(&desk.url).get(&path).await;
        assert!(to_sign_in.header("location").ends_with(&path.replace('/', "%2F")));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_view_holds_its_conversations_and_counts_them() {
    let desk = Desk::start().await;
    let browser = desk.browser(OWNER).await;
    for change in [
        ("priority", "high"),
        ("assignee", "me"),
        ("status", "pending"),
        ("snooze_until", "next_week"),
        ("status", "resolved"),
    ] {
        assert_eq!(browser.post(&path(&desk.conversation().await), &[change]).await.status, 303);
    }
    for (view, count) in [
        ("mine", 1),
        ("open", 2),
        ("unassigned", 1),
        ("pending", 1),
        ("snoozed", 1),
        ("resolved", 1),
        ("all", 5),
    ] {
        let page = browser.get(&format!("/inbox?view={view}")).await;
        assert_eq!(page.rows(), count, "{view}");
        assert_has(page.between("<h1", "</h1>"), &format!(">{count}<"));
    }
    assert_eq!(browser.get("/inbox?view=all&priority=high").await.rows(), 1);
    assert_eq!(browser.get("/inbox?view=nonsense").await.status, 400);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_posted_twice_is_written_once_and_a_stale_one_is_stopped_with_its_text_kept() {
    let (desk, first) = (Desk::start().await, Mail::from("jo@example.com"));
    let (id, browser) = (desk.receive(first.clone()).await, desk.browser(OWNER).await);
    let send = async |page: &Page, content: &str| {
        let seen = ("last_seen_message_id", page.field("last_seen_message_id"));
        let form = [("kind", "reply"), ("content", content), ("nonce", page.field("nonce")), seen];
        browser.post(&format!("{}/messages", path(&id)), &form).await
    };
    let page = browser.get(&path(&id)).await;
    assert_eq!([send(&page, "Hello").await.status, send(&page, "Hello").await.status], [303, 303]);
    desk.wait(UNDO_TIME).await;

    let page = browser.get(&path(&id)).await;
    desk.receive(Mail::from("jo@example.com").answering(&first).body("Never mind")).await;
    let stopped = send(&page, "Long answer").await;
    assert_eq!((stopped.status, stopped.between("dir=\"auto\">\n", "</textarea>")), (409, "Long answer"));
    assert_has(&stopped.body, "Never mind");
    assert_eq!(send(&stopped, "Long answer").await.status, 303);
    desk.wait(UNDO_TIME).await;
    assert_eq!(
        each(&desk.read(&id).await["messages"], "/content"),
        json!([null, "Hello", null, "Long answer"])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_viewer_is_offered_no_change_and_cannot_post_one() {
    let desk = Desk::start().await;
    desk.add_member("Vic", Role::Viewer).await;
    let (path, browser) = (path(&desk.conversation().await), desk.browser("vic@example.com").await);
    assert!(!browser.get(&path).await.body.contains("action=\"/conversations"));
    assert_eq!(browser.post(&path, &[("status", "resolved")]).await.status, 403);
    assert_eq!(browser.post(&format!("{path}/messages"), &[("content", "Hi")]).await.status, 403);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_token_is_shown_once_with_lines_for_each_client_and_can_be_revoked() {
    let desk = Desk::start().await;
    let browser = desk.browser(OWNER).await;
    let blank = browser.get("/settings/tokens").await;
    let form = [
        ("label", "Night shift"),
        ("tier", "draft"),
        ("expires_in_days", ""),
        ("nonce", blank.field("nonce")),
    ];
    let created = browser.post("/settings/tokens", &form).await;
    let agent = Agent::new(&desk.url, created.between("<pre>", "</pre>"));
    for line in
        ["claude mcp add --transport http helpdesk http", "codex mcp add helpdesk --url http", "mcpServers"]
    {
        assert_has(&created.body, line);
    }
    assert_eq!(agent.status().await, 200);

    let reloaded = browser.post("/settings/tokens", &form).await;
    assert!(!reloaded.body.contains("hd_"));
    assert_eq!(reloaded.body.matches("/revoke").count(), 1);
    browser
        .post(&format!("/settings/tokens/{}", reloaded.between("action=\"/settings/tokens/", "\"")), &[])
        .await;
    assert_eq!(agent.status().await, 401);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_form_past_the_limit_is_refused_with_the_limit() {
    let desk = Desk::start().await;
    let page = Browser::new(&desk.url).sign_in(OWNER, &"x".repeat(1 << 20)).await;
    assert_eq!(page.status, 413);
    assert_has(page.body, "larger than 1 MB");
}
