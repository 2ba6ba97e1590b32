use super::*;

async fn read(desk: &Desk, token: &Value, path: &str) -> (u16, Value) {
    json_of(
        http().get(format!("{}/delivery/v1/documents{path}", desk.url)).bearer_auth(text(&token["token"])),
    )
    .await
}

#[tokio::test(flavor = "multi_thread")]
async fn only_a_preview_token_reads_a_draft() {
    let desk = Desk::start().await;
    let (article, draft) = (
        desk.publish("article", returns()).await,
        desk.document_of("faq", json!({"question": "Soon"})).await,
    );
    desk.redraft(&article, json!({"title": "Newer"})).await;
    let token =
        async |mode| desk.call("create_content_delivery_token", json!({"name": "Site", "mode": mode})).await;
    let (published, preview, path) =
        (token("published").await, token("preview").await, format!("/{}", text(&draft["document_id"])));
    let titles = async |token| {
        each(&read(&desk, token, "?type=article&locale=en").await.1["documents"], "/fields/title")
    };
    assert_eq!(
        [titles(&published).await, titles(&preview).await],
        [json!(["Returns and refunds"]), json!(["Newer"])]
    );
    assert_eq!(read(&desk, &published, &path).await.0, 404);
    assert_eq!(
        read(&desk, &preview, &path).await.1["document"]["fields"],
        json!({"question": {"en": "Soon"}})
    );

    let foreign = desk
        .neighbour("Other", "other@example.com")
        .await
        .call("create_content_delivery_token", json!({"name": "x", "mode": "preview"}))
        .await;
    assert_eq!(read(&desk, &foreign, &path).await.0, 404);
    assert_eq!(Agent::new(&desk.url, text(&preview["token"])).status().await, 401);
    desk.call("revoke_content_delivery_token", json!({"delivery_token_id": preview["delivery_token"]["id"]}))
        .await;
    assert_eq!(
        [read(&desk, &preview, "").await.0, desk.visit("/delivery/v1/documents").await.status],
        [401, 401]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_token_is_never_replayed_and_pauses_with_the_credential_that_made_it() {
    let desk = Desk::start().await;
    let agent = desk.agent_with(json!({"tier": "send", "scopes": ["all"]})).await;
    let input = json!({"name": "Site", "idempotency_key": "once"});
    let token = agent.call("create_content_delivery_token", input.clone()).await;
    assert_eq!(agent.call("create_content_delivery_token", input).await["token"], Value::Null);
    assert_eq!(read(&desk, &token, "").await.0, 200);
    desk.call(
        "revoke_credential",
        json!({"credential_id": desk.actor_of(&agent).await.credential.unwrap().id}),
    )
    .await;
    assert_eq!(read(&desk, &token, "").await.0, 401);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_asset_is_copied_through_the_guard_and_its_link_expires() {
    let (desk, site) = (
        Desk::with_config("network.allow_private_pages = ['127.0.0.2/32']").await,
        Site::at("127.0.0.2").await,
    );
    let barred = Site::start().await;
    let inside = barred.serve("/a.png", "image/png", "inside");
    for url in [
        inside.clone(),
        site.redirect("/away.png", &inside),
        site.serve("/a.svg", "image/svg+xml", "<svg/>"),
        site.fail("/gone.png", 404),
    ] {
        assert_eq!(
            desk.refusal("upload_asset", json!({"url": url})).await["code"],
            "validation_error",
            "{url}"
        );
    }
    assert_eq!(barred.visits("/a.png"), 0);
    let asset = desk
        .call("upload_asset", json!({"url": site.serve("/my%20box.png", "image/png", "pixels")}))
        .await["asset"]
        .take();
    assert_eq!(asset["filename"], "my box.png");
    desk.publish("article", json!({"title": "Box", "body": format!("![](asset:{})", text(&asset["id"]))}))
        .await;
    let token = desk.call("create_content_delivery_token", json!({"name": "Site"})).await;
    assert_has(
        &read(&desk, &token, "?locale=en").await.1["documents"][0]["fields"]["body"],
        &format!("![]({}/media/", desk.url),
    );

    let link = text(&asset["download_url"]);
    assert_eq!(desk.visit(link).await.body, "pixels");
    assert_eq!(desk.visit(&link.replace("/media/", "/files/")).await.status, 404);
    desk.wait(days(1)).await;
    assert_eq!(desk.visit(link).await.status, 404);
}
