use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn two_writers_never_overwrite_each_other_unseen() {
    let desk = Desk::start().await;
    let (article, browser) = (
        desk.document_of("article", json!({"title": "A", "body": "One\nTwo"})).await,
        desk.browser(OWNER).await,
    );
    let path = format!("/content/{}/draft", text(&article["document_id"]));
    let save = async |title, (was, body), more: &[(&str, &str)]| {
        let fields = [
            ("base_version", "1"),
            ("was.title", "A"),
            ("now.title", title),
            ("was.body", was),
            ("now.body", body),
        ];
        browser.post(&path, &[&fields, more].concat()).await
    };
    let state = async || {
        let shown = desk.document(&article).await;
        json!([shown["draft"]["title"]["en"], shown["draft"]["body"]["en"], shown["status"]])
    };
    desk.redraft(&article, json!({"body": "Theirs"})).await;
    assert_has(
        save("B", ("One\r\nTwo", "One\r\nTwo"), &[("publish", "true")]).await.body,
        "saved but not published",
    );
    assert_eq!(state().await, json!(["B", "Theirs", "draft"]));

    let clash = save("A", ("One\r\nTwo", "Mine"), &[]).await;
    assert_eq!(
        (clash.status, clash.field("was.body"), clash.between("data-markdown>", "<").trim()),
        (409, "Theirs", "Mine")
    );
    assert_eq!(state().await, json!(["B", "Theirs", "draft"]));
    assert_eq!(save("A", ("Theirs", "Mine"), &[]).await.status, 303);
    assert_eq!(state().await, json!(["B", "Mine", "draft"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_document_is_made_once_and_a_viewer_only_reads() {
    let desk = Desk::start().await;
    let (browser, form) =
        (desk.browser(OWNER).await, [("key", "once"), ("now.question", "Why?"), ("publish", "true")]);
    for _ in 0..2 {
        assert_has(browser.post("/content/new?type=faq", &form).await.body, "Answer is required.");
    }
    let ids = each(&desk.call("list_content_documents", json!({})).await["documents"], "/id");
    assert_eq!(ids.as_array().unwrap().len(), 1);

    for path in [format!("/content/{}/draft", text(&ids[0])), "/content/doc_0000000000/draft".to_owned()] {
        assert_has(browser.post(&path, &[("now.removed", "An hour of work")]).await.body, "An hour of work");
    }

    desk.add_member("Vi", Role::Viewer).await;
    let (viewer, path) = (desk.browser("vi@example.com").await, format!("/content/{}", text(&ids[0])));
    assert!(!viewer.get(&path).await.body.contains("Save draft"));
    assert_eq!(viewer.post(&format!("{path}/draft"), &[("now.answer", "Because")]).await.status, 403);
}
