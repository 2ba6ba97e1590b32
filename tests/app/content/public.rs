use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn it_opens_with_the_first_publishing_and_shows_no_draft_anywhere() {
    let desk = Desk::start().await;
    let (picture, hidden) = (desk.picture("box.png").await, desk.picture("plan.png").await);
    let secret = json!({"title": "Zebrafinch", "body": format!("Zebrafinch ![](asset:{hidden})")});
    let category = desk.document_of("category", json!({"title": "Zebrafinch"})).await;
    desk.document_of("article", secret.clone()).await;
    assert_eq!([desk.visit("/help").await.status, desk.visit("/help/sitemap.xml").await.status], [404, 404]);

    let article = desk
        .publish(
            "article",
            json!({"title": "Returns", "body": format!("![A box](asset:{picture})"), "category": category}),
        )
        .await;
    desk.redraft(&article, secret).await;
    for path in ["/help", "/help?q=zebrafinch+returns", "/help/sitemap.xml", "/help/articles/returns"] {
        let page = desk.visit(path).await;
        assert!(
            page.status == 200 && !page.body.contains("Zebrafinch") && !page.body.contains("/zebrafinch"),
            "{path}: {}",
            page.body
        );
    }
    let image = desk.visit(desk.visit("/help/articles/returns").await.between("<img src=\"", "\"")).await;
    assert_eq!((image.header("content-type"), &*image.body), ("image/png", "box.png"));
    for path in [
        "/help/articles/zebrafinch",
        "/help/categories/zebrafinch",
        "/help/xx",
        &format!("/help/files/{hidden}"),
    ] {
        assert_eq!(desk.visit(path).await.status, 404, "{path}");
    }
    assert_eq!(desk.visit(&format!("/content/assets/{hidden}")).await.status, 303);
}

#[tokio::test(flavor = "multi_thread")]
async fn search_and_answers_follow_publishing_at_once_and_a_miss_is_a_gap() {
    let desk = Desk::with_config("").await;
    desk.publish("faq", json!({"question": "When are you open?", "answer": "From nine."})).await;
    desk.call("add_knowledge_text", json!({"name": "Inside", "body": "A refund above 100 needs Sam."})).await;
    let (article, search) =
        (desk.publish("article", returns()).await, "/help?q=How+do+I+get+a+refund+for+unused+gear");
    let page = desk.visit(search).await.body;
    assert!(page.contains("/help/articles/returns-and-refunds") && !page.contains("needs Sam"), "{page}");
    let found = async || {
        desk.call("search_knowledge", json!({"query": "\"unused gear\"", "audience": "customers"})).await["results"].to_string()
    };
    assert_has(found().await, "/help/articles/returns-and-refunds");

    desk.call("unpublish_content_document", article).await;
    assert_eq!(found().await, "[]");
    for _ in 0..2 {
        assert_has(desk.visit(search).await.body, "Nothing was found");
    }
    assert_eq!(each(&desk.call("list_knowledge_gaps", json!({})).await["gaps"], "/times_asked"), json!([1]));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_address_outlives_a_rename_and_each_language_names_the_others() {
    let desk = Desk::start().await;
    desk.speak_german().await;
    let (article, path) = (desk.publish("article", returns()).await, "articles/returns-and-refunds");
    let canonical = async |locale| {
        desk.visit(&format!("/help/{locale}/{path}"))
            .await
            .between("canonical\" href=\"", "\"")
            .replace(&desk.url, "")
    };
    assert_eq!(canonical("de").await, format!("/help/{path}"));

    desk.redraft(&article, json!({"title": {"en": "Sending back", "de": "Rückgabe"}})).await;
    desk.release(&article).await.unwrap();
    assert_eq!(canonical("de-AT").await, format!("/help/de/{path}"));
    let page = desk.visit(&format!("/help/de-AT/{path}")).await.body;
    for wanted in [
        "<h1>Rückgabe</h1>",
        "within 30 days",
        "War das hilfreich?",
        &format!("hreflang=\"en\" href=\"{}/help/{path}\"", desk.url),
    ] {
        assert_has(&page, wanted);
    }
    let sitemap = desk.visit("/help/sitemap.xml").await.body;
    assert!(
        sitemap.contains(&format!("/help/de/{path}</loc>")) && !sitemap.contains("de-AT/articles"),
        "{sitemap}"
    );
    let twin = desk.publish("article", returns()).await;
    assert_has(&desk.document(&twin).await["url"], &format!("{path}-2"));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_article_stays_text_and_a_reader_votes_once() {
    let desk = Desk::with_config("").await;
    let body = "<script>alert(1)</script>\n\n[a](javascript:alert(1)) ![b](https://tracker.example/b.png)";
    let article = desk.publish("article", json!({"title": "返品 <b>", "body": body})).await;
    let address = text(&desk.document(&article).await["url"]).replace(&desk.url, "");
    let page = desk.visit(&address).await;
    let shown = page.between("<article", "</article>");
    assert!(!["<script", "<b>", "javascript:", "<img"].iter().any(|it| shown.contains(it)), "{shown}");
    for vote in ["true", "false"] {
        let voted = Browser::new(&desk.url).post(&address, &[("helpful", vote)]).await;
        assert_has(desk.visit(voted.header("location")).await.body, "Thank you");
    }
    let counted = desk.document(&article).await;
    assert_eq!([&counted["helpful"], &counted["unhelpful"]], [1, 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn each_workspace_has_its_own() {
    let desk = Desk::start().await;
    let neighbour = desk.neighbour("Next Door", "next@example.com").await;
    let article = neighbour.publish("article", returns()).await;
    assert_eq!(
        neighbour.document(&article).await["url"],
        format!("{}/w/next-door/help/articles/returns-and-refunds", desk.url)
    );
    assert_has(desk.visit("/w/next-door/help").await.body, "Returns and refunds");
    desk.publish("article", json!({"title": "Ours", "body": "Hello"})).await;
    assert_eq!(desk.visit("/help/articles/returns-and-refunds").await.status, 404);
}

#[test]
fn relinking_changes_destinations_and_nothing_that_only_looks_like_one() {
    let source = "[a.md](a.md \"a.md\") [![x](<a.md>)](a.md) `[b](a.md)` [c][d]\n\n[d]: a.md\n";
    let relinked =
        helpdesk::platform::markdown::relinked(source, |old| (old == "a.md").then(|| "new".to_owned()));
    assert_eq!(relinked, "[a.md](new \"a.md\") [![x](<new>)](new) `[b](a.md)` [c][d]\n\n[d]: new\n");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_link_reaches_a_heading_and_a_translated_body_alone_is_in_the_sitemap() {
    let desk = Desk::start().await;
    desk.speak_german().await;
    desk.publish(
        "article",
        json!({"title": "A", "body": {"en": "[Go](#set-up-1)\n\n## Set *up*!\n## Set up", "de": "Hallo"}}),
    )
    .await;
    let page = desk.visit("/help/articles/a").await.body;
    assert!(
        page.contains("href=\"#section-set-up-1\"") && page.contains("<h2 id=\"section-set-up-1\">Set up<"),
        "{page}"
    );
    assert_has(desk.visit("/help/sitemap.xml").await.body, "/help/de/articles/a<");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_change_of_locales_neither_blanks_a_page_nor_shows_what_was_hidden_at_publishing() {
    let desk = Desk::start().await;
    desk.speak_german().await;
    let article =
        desk.document_of("article", json!({"title": {"en": "A", "de": "Ungelesen"}, "body": "Hello"})).await;
    desk.call("update_content_settings", json!({"locales": [{"code": "en"}]})).await;
    desk.release(&article).await.unwrap();
    desk.speak_german().await;
    assert_has(desk.visit("/help/de/articles/a").await.body, "<h1>A</h1>");
    assert_eq!(
        desk.refusal("update_content_settings", json!({"default_locale": "de"})).await["code"],
        "conflict"
    );
    desk.redraft(&article, json!({"body": {"de": "Hallo"}})).await;
    desk.release(&article).await.unwrap();
    desk.call("update_content_settings", json!({"default_locale": "de"})).await;
    assert_has(desk.visit("/help/articles/a").await.body, "Hallo");
}

#[tokio::test(flavor = "multi_thread")]
async fn its_ways_to_ask_outlast_an_unpublishing_and_it_cannot_be_added_as_a_site() {
    let desk = Desk::start().await;
    let article = desk.publish("article", returns()).await;
    let source = desk.call("list_knowledge_sources", json!({})).await["sources"][0]["id"].take();
    desk.call(
        "add_knowledge_questions",
        json!({"source_id": source, "questions": ["Does the zebrafinch fly home?"]}),
    )
    .await;
    desk.call("unpublish_content_document", article.clone()).await;
    desk.release(&article).await.unwrap();
    assert_has(desk.visit("/help?q=Does+the+zebrafinch+fly+home").await.body, "Returns and refunds");
    assert_has(
        desk.refusal("add_knowledge_site", json!({"url": format!("{}/help", desk.url)})).await,
        "own help centre",
    );
}
