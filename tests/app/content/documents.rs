use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn an_update_merges_down_to_one_locale_and_leaves_the_published_copy() {
    let desk = Desk::start().await;
    desk.speak_german().await;
    let article = desk.publish("article", returns()).await;
    let changed = desk.redraft(&article, json!({"title": {"de": "Rückgabe"}, "position": "2"})).await;
    assert_eq!(changed["draft"]["title"], json!({"en": "Returns and refunds", "de": "Rückgabe"}));
    assert_eq!(changed["published"]["title"], json!({"en": "Returns and refunds"}));
    assert_eq!(json!([changed["status"], changed["draft"]["position"]]), json!(["changed", 2]));
    assert_eq!(changed["locales"]["de"], json!({"status": "partial", "missing": ["body"]}));
    let lacking = async |code| {
        each(&desk.call("list_content_documents", json!({"missing_locale": code})).await["documents"], "/id")
    };
    assert_eq!([lacking("de").await, lacking("en").await], [json!([changed["id"]]), json!([])]);
    assert_eq!(
        desk.redraft(&article, json!({"title": {"de": null}, "position": null})).await["status"],
        "published"
    );
    assert_has(
        desk.refusal("update_content_document", with(&article, json!({"draft": {"titel": "x"}}))).await,
        "Did you mean `title`",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_invalid_draft_is_saved_and_neither_it_nor_a_stale_version_is_published() {
    let desk = Desk::start().await;
    let article = desk
        .document_of(
            "article",
            json!({"title": "Returns", "position": "first", "category": "doc_0000000000"}),
        )
        .await;
    assert_eq!(
        each(&desk.document(&article).await["issues"], "/field"),
        json!(["body", "category", "position"])
    );
    assert_eq!(desk.release(&article).await.unwrap_err()["code"], "validation_error");
    desk.redraft(&article, json!({"body": "Within 30 days", "position": null, "category": null})).await;
    assert_eq!(
        desk.refusal("publish_content_document", with(&article, json!({"base_version": 1}))).await["code"],
        "conflict"
    );
    assert_eq!(
        desk.refusal("update_content_document", with(&article, json!({"base_version": 1, "draft": {}})))
            .await["code"],
        "conflict"
    );
    assert_eq!(
        desk.release(&article).await.unwrap()["document"]["url"],
        format!("{}/help/articles/returns", desk.url)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_revision_is_restored_into_the_draft_and_saves_never_push_out_what_was_live() {
    let desk = Desk::start().await;
    let article = desk.publish("article", returns()).await;
    for number in 0..55 {
        desk.redraft(&article, json!({"body": format!("Try {number}")})).await;
    }
    let revisions = desk.call("list_content_revisions", article.clone()).await["revisions"].take();
    assert_eq!(json!([revisions[50]["step"], revisions[51]]), json!(["publish", null]));
    let restored = desk
        .call("restore_content_revision", with(&article, json!({"revision_id": revisions[50]["id"]})))
        .await;
    assert_eq!(
        json!([restored["document"]["status"], restored["document"]["draft"]["body"]["en"]]),
        json!(["published", returns()["body"]])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn what_a_published_document_refers_to_is_guarded() {
    let desk = Desk::start().await;
    let (category, picture) =
        (desk.publish("category", json!({"title": "Orders"})).await, desk.picture("box.png").await);
    let article = desk
        .publish(
            "article",
            json!({"title": "Returns", "body": format!("![](asset:{picture})"), "category": category}),
        )
        .await;
    for operation in ["unpublish_content_document", "delete_content_document"] {
        assert_eq!(
            desk.refusal(operation, category.clone()).await["details"]["referring_document_ids"],
            json!([article["document_id"]])
        );
    }
    assert_eq!(desk.refusal("delete_asset", json!({"asset_id": picture})).await["code"], "conflict");
    desk.call("unpublish_content_document", with(&category, json!({"force": true}))).await;
    let home = desk.visit("/help").await.body;
    assert!(home.contains("/help/articles/returns") && !home.contains("Orders"), "{home}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_teams_own_type_is_versioned_checked_and_shown() {
    let desk = Desk::start().await;
    let mut fields = json!([
        {"name": "version", "type": "text"},
        {"name": "day", "type": "date"},
        {"name": "kinds", "type": "list", "of": "choice", "options": ["new", "fixed"]},
        {"name": "see", "type": "list", "of": "reference", "to": ["article"]},
        {"name": "owner", "type": "text"},
    ]);
    desk.call("create_content_type", json!({"name": "release", "title": "Releases", "fields": fields})).await;
    let note = desk
        .document_of("release", json!({"version": 2, "day": "2027-02-30", "kinds": ["old"], "owner": "Zed"}))
        .await;
    assert_eq!(each(&desk.document(&note).await["issues"], "/field"), json!(["day", "kinds"]));
    let see = [
        desk.publish("article", returns()).await,
        desk.document_of("article", json!({"title": "Secret plan"})).await,
    ];
    desk.redraft(&note, json!({"day": "2027-02-28", "kinds": ["fixed"], "see": see})).await;
    desk.release(&note).await.unwrap();
    let page = desk.visit("/help/articles/2").await.body;
    assert!(
        ["2027-02-28", "fixed", "Returns and refunds", "Zed"].iter().all(|it| page.contains(it))
            && !page.contains("Secret"),
        "{page}"
    );

    fields.as_array_mut().unwrap().pop();
    let change = json!({"content_type_id": "release", "base_version": 1, "fields": fields});
    assert_eq!(desk.call("update_content_type", change.clone()).await["content_type"]["version"], 2);
    assert_eq!(desk.refusal("update_content_type", change).await["code"], "conflict");
    assert_has(
        &desk.call("get_content_type", json!({"content_type_id": "release", "version": 1})).await,
        "owner",
    );
    assert!(!desk.visit("/help/articles/2").await.body.contains("Zed"));
    assert_eq!(desk.call("search_knowledge", json!({"query": "\"Zed\""})).await["results"], json!([]));
    for name in ["release", "article"] {
        assert_eq!(
            desk.refusal("delete_content_type", json!({"content_type_id": name})).await["code"],
            "conflict"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn locales_that_repeat_or_fall_back_in_a_circle_are_refused() {
    let desk = Desk::start().await;
    for (locales, reason) in [
        (json!([{"code": "en"}, {"code": "EN"}]), "twice"),
        (json!([{"code": "de"}]), "`en` is not one of the locales"),
        (json!([{"code": "en", "fallback": "de"}, {"code": "de", "fallback": "en"}]), "lead back"),
        (json!([{"code": "en"}, {"code": "articles"}]), "not a code"),
    ] {
        assert_has(desk.refusal("update_content_settings", json!({"locales": locales})).await, reason);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_long_document_fits_a_result_and_is_read_whole_in_parts() {
    let (desk, body) = (Desk::start().await, "ü\"".repeat(50_000));
    let article = desk.publish("article", json!({"title": "Long", "body": body})).await;
    let shown = desk.document(&article).await;
    assert!(shown.to_string().len() < 45_000 && shown["truncated"].is_string());
    let (mut read, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let mut part = desk
            .call("get_content_document", with(&article, json!({"field": "body", "offset": offset})))
            .await;
        (read, offset) = (read + text(&part["part"]), part["next_offset"].take());
    }
    assert!(read == body);
}

#[tokio::test(flavor = "multi_thread")]
async fn publishing_starts_a_routine_and_saving_does_not() {
    let (desk, _model) = Desk::with_model("").await;
    desk.routine(json!({"events": ["document.publish", "document.unpublish"]})).await;
    let runs = async || {
        desk.wait(HOUR).await;
        desk.sql::<i64>("SELECT count(*) FROM routine_runs").await
    };
    let article = desk.document_of("article", returns()).await;
    assert_eq!(runs().await, 0);
    desk.release(&article).await.unwrap();
    assert_eq!(runs().await, 1);
    desk.call("unpublish_content_document", article).await;
    assert_eq!(runs().await, 2);
}
