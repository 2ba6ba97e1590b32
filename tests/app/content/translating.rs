use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn it_writes_only_the_draft_and_keeps_what_people_wrote_unless_told_otherwise() {
    let (desk, model) = Desk::with_model(UNLIMITED).await;
    desk.speak_german().await;
    let article = desk
        .publish("article", json!({"title": {"en": "Returns", "de": "Von Hand"}, "body": "Within 30 days"}))
        .await;
    let translate = async |mode: &str, answer: &str| {
        model.script(COMPLETIONS, [says(answer)]);
        desk.call("translate_content_document", with(&article, json!({"locales": ["de"], "mode": mode})))
            .await;
        let draft = desk.document(&article).await["draft"].take();
        json!([draft["title"]["de"], draft["body"]["de"]])
    };
    assert_eq!(translate("outdated", "Erst").await, json!(["Von Hand", "Erst"]));
    assert_eq!(desk.document(&article).await["published"]["body"], json!({"en": "Within 30 days"}));

    let changed = desk.redraft(&article, json!({"title": "Sending back", "body": "Within 60 days"})).await;
    assert_eq!(changed["locales"]["de"], json!({"status": "outdated", "outdated": ["body"]}));
    assert_eq!(translate("missing", "Nie").await, json!(["Von Hand", "Erst"]));
    assert_eq!(translate("outdated", "Dann").await, json!(["Von Hand", "Dann"]));
    desk.redraft(&article, json!({"body": {"en": "Within 90 days", "de": "Verbessert"}})).await;
    assert_eq!(translate("outdated", "Nie").await, json!(["Von Hand", "Verbessert"]));
    assert_eq!(translate("all", "Alles").await, json!(["Alles", "Alles"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_translation_that_loses_a_picture_is_not_kept_and_publishing_can_set_one_off() {
    let (desk, _model) = Desk::with_model("").await;
    desk.speak_german().await;
    let pictured = desk
        .document_of("article", json!({"body": format!("![](asset:{})", desk.picture("a.png").await)}))
        .await;
    assert_has(desk.refusal("translate_content_document", pictured).await, "left part of the text out");

    desk.call("update_content_settings", json!({"translation": {"auto_translate_on_publish": true}})).await;
    let article = desk.publish("article", returns()).await;
    desk.wait(MINUTE).await;
    let shown = desk.document(&article).await;
    assert_eq!(json!([shown["status"], shown["draft"]["body"]["de"]]), json!(["changed", "Done."]));
}
