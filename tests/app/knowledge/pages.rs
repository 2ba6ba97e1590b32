use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn each_uploaded_file_stands_or_fails_alone_and_one_of_the_same_name_is_a_new_version() {
    let desk = Desk::start().await;
    let browser = desk.browser(OWNER).await;
    let files: [(&str, &[u8]); 3] =
        [("care.md", b"# Care\n\nWax the zips."), ("scan.pdf", b"not a PDF"), ("photo.jpg", b"pixels")];
    assert_has(
        browser.post_files("/knowledge/files", &[("audience", "")], &files).await.body,
        "photo.jpg is not a PDF",
    );
    desk.wait(NOW).await;
    let sources = desk.call("list_knowledge_sources", json!({})).await["sources"].take();
    assert_eq!(
        [each(&sources, "/status"), each(&sources, "/audience")],
        [json!(["failed", "completed"]), json!(["team", "team"])]
    );

    browser.post_files("/knowledge/files", &[("audience", "customers")], &[("care.md", b"Caf\xe9")]).await;
    assert_eq!(desk.source(&sources[1]["id"]).await["audience"], "team", "the old text is not published");
    browser
        .post_files("/knowledge/files", &[("audience", "customers")], &[("care.md", b"Oil the zips.")])
        .await;
    let care = desk.source(&sources[1]["id"]).await;
    assert_eq!(
        (&care["body"], &care["audience"], &care["version"]),
        (&json!("Oil the zips."), &json!("customers"), &json!(2))
    );
    browser.post_files("/knowledge/files", &[], &[("care.md", b"\xff\xfe\xff")]).await;
    assert_eq!(
        (&desk.source(&care["id"]).await["status"], desk.finds("oil").await),
        (&json!("failed"), json!(["care.md"]))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_spreadsheet_becomes_entries_once_and_a_faulty_one_changes_nothing() {
    let desk = Desk::start().await;
    let browser = desk.browser(OWNER).await;
    let import = async |csv: &str| {
        browser.post_files("/knowledge/files", &[], &[("FAQ.CSV", csv.as_bytes())]).await.body
    };
    let csv = "\u{feff}Question;Answer;Variants;Visibility\r\nGift cards?;Yes.;voucher|present;Public\r\n\r\nMargin?;Forty.;;\r\n";
    assert_has(import(csv).await, "2 added, 0 updated, 0 unchanged");
    let answer = desk.ask("voucher").await;
    desk.call(
        "add_knowledge_questions",
        json!({"source_id": answer["citations"][0]["id"], "questions": ["coupon"]}),
    )
    .await;
    assert_has(import(&csv.replace("Yes.", "No.")).await, "0 added, 1 updated, 1 unchanged");
    assert_eq!(desk.ask("coupon").await["response"], "No.");

    assert_has(import(&format!("{csv}Hours?;Nine.;;friends")).await, "In line 5, the audience");
    assert_has(
        import(&format!("{csv}Hours?;Nine.;{};", "x".repeat(501))).await,
        "Correct the entry “Hours?”",
    );
    assert_has(import(&format!("{csv}Margin?;Fifty.;;")).await, "is there twice");
    let sources = desk.call("list_knowledge_sources", json!({"type": "faq"})).await["sources"].take();
    assert_eq!(
        (each(&sources, "/audience"), &desk.ask("coupon").await["response"]),
        (json!(["team", "customers"]), &json!("No."))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn matching_articles_stand_beside_a_conversation_and_a_team_one_cannot_be_inserted() {
    let desk = Desk::start().await;
    let (id, browser) = (
        desk.receive(Mail::from("jo@example.com").body("I want a refund for my gear.")).await,
        desk.browser(OWNER).await,
    );
    let address = format!("{}/knowledge", path(&id));
    assert!(!browser.get(&path(&id)).await.body.contains(&address));
    desk.stock().await;
    assert_has(browser.get(&path(&id)).await.body, &address);
    let beside = browser.get(&address).await;
    assert!(beside.body.contains("Goodwill") && !beside.body.contains("Shipping"), "{}", beside.body);
    assert_eq!(
        (beside.body.matches("data-insert").count(), beside.between("data-insert=\"", " gear")),
        (1, "Send unused")
    );
    desk.neighbour("Other", "other@example.com").await;
    assert_eq!(desk.browser("other@example.com").await.get(&address).await.status, 404);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sources_text_stays_text_and_a_viewer_changes_nothing() {
    let desk = Desk::start().await;
    desk.add_member("Vic", Role::Viewer).await;
    let script = "</textarea>\"><script>alert(1)</script>";
    let input = json!({"name": script, "body": format!("{script} [x](javascript:alert(1))"), "questions": [script], "tags": [script], "audience": "customers"});
    let source =
        format!("/knowledge/{}", text(&desk.call("add_knowledge_text", input).await["source"]["id"]));
    desk.ask("<script>harpsichord tuning in winter and other matters entirely").await;
    let beside =
        format!("{}/knowledge", path(&desk.receive(Mail::from("jo@example.com").body(script)).await));
    let (owner, viewer) = (desk.browser(OWNER).await, desk.browser("vic@example.com").await);
    for address in ["/knowledge", &source, "/knowledge/gaps", "/knowledge/try?q=script+alert", &beside] {
        for page in [owner.get(address).await, viewer.get(address).await] {
            assert!(
                page.body.contains("script&")
                    && !page.body.contains("<script>")
                    && !page.body.contains("href=\"javascript"),
                "{address}"
            );
        }
        assert!(!viewer.get(address).await.body.contains("name=\"operation\""), "{address}");
    }
    assert_eq!(viewer.post_files("/knowledge/files", &[], &[("a.txt", b"a")]).await.status, 403);
}
