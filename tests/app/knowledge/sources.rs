use super::*;

async fn add_page(desk: &Desk, url: &str) -> Value {
    desk.call("add_knowledge_url", json!({"url": url})).await["source"]["id"].take()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_page_is_read_each_day_and_a_failed_refresh_keeps_what_it_said() {
    let (desk, site) = (Desk::with_config(LOCAL_PAGES).await, Site::start().await);
    let url = site.redirect("/old", &site.page("/returns", "Returns", "Send it back within thirty days."));
    let added = desk.call("add_knowledge_url", json!({"url": format!(" {url}#top ")})).await["source"].take();
    assert_eq!([&added["status"], &added["name"], &added["audience"]], ["pending", &url, "customers"]);
    let (id, read) = (&added["id"], desk.source(&added["id"]).await);
    assert_eq!(
        [&read["status"], &read["name"], &read["body"]],
        ["completed", "Returns", "Send it back within thirty days."]
    );

    site.fail("/returns", 503);
    desk.wait(days(1)).await;
    let failed = desk.source(id).await;
    assert_eq!(
        [&failed["status"], &failed["error"]],
        ["failed", "The site did not give the page (503 Service Unavailable)."]
    );
    assert_eq!(desk.finds("thirty days").await, json!(["Returns"]));

    site.page("/returns", "Returns", "Send it back within sixty days.");
    desk.wait(SignedDuration::from_hours(1)).await;
    desk.wait(days(1)).await;
    let mended = desk.source(id).await;
    assert_eq!(each(&mended["scans"], "/outcome"), json!(["unchanged", "changed", "failed", "changed"]));
    assert_eq!(
        (&mended["error"], &mended["version"], desk.finds("\"thirty\"").await),
        (&Value::Null, &json!(2), json!([]))
    );
    assert_eq!(&add_page(&desk, &url).await, id);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_url_replaces_the_text_and_keeps_the_name_that_someone_gave() {
    let (desk, site) = (Desk::with_config(LOCAL_PAGES).await, Site::start().await);
    let id = add_page(&desk, &site.page("/a", "Tents", "Pitch it taut.")).await;
    desk.wait(NOW).await;
    let update = async |mut change: Value| {
        change["source_id"] = id.clone();
        desk.try_as(&desk.owner, "update_knowledge_source", change).await
    };
    assert_eq!(
        update(json!({"name": "Guide", "questions": ["How taut?"], "source_url": site.url.clone() + "/a"}))
            .await
            .unwrap()["reprocessing"],
        false
    );
    assert_eq!(update(json!({"body": "Mine"})).await.unwrap_err()["details"]["field"], "body");
    assert_eq!(update(json!({"source_url": site.url.clone() + "/b"})).await.unwrap()["reprocessing"], true);
    assert_has(&desk.source(&id).await["error"], "There is no page at this address");
    assert_eq!(desk.finds("taut").await, json!([]));

    site.serve("/b", "text/plain; charset=iso-8859-1", b"Z\xe4hne putzen".to_vec());
    desk.call("rescan_knowledge_source", json!({"source_id": id})).await;
    let read = desk.source(&id).await;
    assert_eq!([&read["name"], &read["body"]], ["Guide", "Zähne putzen"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn no_fetch_reaches_a_private_address_by_number_by_name_or_by_redirect() {
    let (strict, lenient) = (Desk::start().await, Desk::with_config(LOCAL_PAGES).await);
    let (allowed, private) = (Site::start().await, Site::at("127.0.0.2").await);
    let secret = private.page("/secret", "Secret", "Hidden");
    for operation in ["add_knowledge_url", "add_knowledge_site"] {
        assert_has(strict.refusal(operation, json!({"url": allowed.url})).await, "private address");
        for url in ["file:///etc/hostname", "https://jo:secret@example.invalid/", "two words"] {
            assert_eq!(
                strict.refusal(operation, json!({"url": url})).await["code"],
                "validation_error",
                "{url}"
            );
        }
    }
    let by_name = add_page(&strict, &allowed.url.replace("127.0.0.1", "localhost")).await;
    assert_has(&strict.source(&by_name).await["error"], "private address");
    assert_eq!(allowed.requests().len(), 0);

    let by_redirect = add_page(&lenient, &allowed.redirect("/away", &secret)).await;
    lenient.call("add_knowledge_site", json!({"url": allowed.url.clone() + "/away"})).await;
    assert_has(&lenient.source(&by_redirect).await["error"], "private address");
    assert_eq!(private.requests().len(), 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn what_cannot_be_read_fails_its_own_source_in_plain_words() {
    let (desk, site) = (Desk::with_config(LOCAL_PAGES).await, Site::start().await);
    for (url, words) in [
        (site.redirect("/loop", "/loop"), "redirects without end"),
        (site.fail("/members", 403), "wants a sign-in"),
        (site.serve("/logo", "image/png", "pixels"), "It is not a web page"),
        (site.serve("/broken.pdf", "application/pdf", "%PDF-1.4 and no more"), "damaged"),
        (site.serve("/huge", "text/plain", vec![b'x'; 26 << 20]), "larger than"),
        (
            site.serve("/app", "text/html", "<div id=root></div><a href=/x></a><script>draw()</script>"),
            "no text",
        ),
    ] {
        let source = desk.source(&add_page(&desk, &url).await).await;
        assert_eq!(source["status"], "failed", "{url}");
        assert_has(&source["error"], words);
    }
    assert_eq!(
        desk.call("get_metrics", json!({})).await["knowledge"],
        json!({"total": 6, "completed": 0, "processing": 0, "failed": 6})
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_edit_makes_a_version_that_can_be_restored_and_a_stale_one_is_refused() {
    let desk = Desk::start().await;
    assert_eq!(
        desk.refusal("add_knowledge_text", json!({"name": "Empty", "body": " "})).await["details"]["field"],
        "body"
    );
    let id = desk
        .call("add_knowledge_text", json!({"name": "Hours", "body": "Nine to five.", "tags": ["Shop"]}))
        .await["source"]["id"]
        .take();
    let edit = json!({"source_id": id, "body": "Ten to six.", "questions": ["When  are you open?", "when are you open?"], "base_version": 1});
    desk.agent("send").await.call("update_knowledge_source", edit.clone()).await;
    assert_eq!(desk.refusal("update_knowledge_source", edit).await["code"], "conflict");
    let edited = desk.source(&id).await;
    assert_eq!([&edited["type"], &edited["audience"], &edited["status"]], ["faq", "team", "completed"]);
    assert_eq!(
        (&edited["questions"], each(&edited["versions"], "/author")),
        (&json!(["When are you open?"]), json!(["Sam via Triage agent", "Sam"]))
    );

    desk.call("restore_knowledge_version", json!({"source_id": id, "version": 1})).await;
    assert_eq!([desk.finds("nine").await, desk.finds("six").await], [json!(["Hours"]), json!([])]);
    for (filter, total) in [
        (json!({"type": "manual", "tag": "SHOP"}), 1),
        (json!({"type": "faq"}), 0),
        (json!({"tag": "other"}), 0),
    ] {
        assert_eq!(desk.call("list_knowledge_sources", filter).await["total"], total);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deleted_source_is_gone_from_search_at_once_and_its_gaps_stay() {
    let desk = Desk::start().await;
    let id = desk.write("Tents", "Pitch the tent taut.", "team").await;
    desk.ask("May I pitch on a beach in Portugal?").await;
    let preview = desk.call("delete_knowledge_source", json!({"source_id": id})).await;
    assert_eq!(desk.finds("tent").await, json!(["Tents"]));
    let deleted = desk
        .call("delete_knowledge_source", json!({"source_id": id, "confirm_token": preview["confirm_token"]}))
        .await;
    assert_eq!((&deleted["deleted"], desk.finds("tent").await), (&json!(true), json!([])));
    assert_eq!(
        each(&desk.call("list_knowledge_gaps", json!({})).await["gaps"], "/nearest_source_id"),
        json!([null])
    );
    assert_eq!(
        desk.sql::<i64>(
            "SELECT (SELECT count(*) FROM knowledge_passages) + (SELECT count(*) FROM knowledge_versions)"
        )
        .await,
        0
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_largest_sources_still_give_results_that_fit_and_can_be_read_to_the_end() {
    let desk = Desk::start().await;
    let (name, body) = ("題".repeat(300), "語。".repeat(100_000));
    let questions: Vec<_> = (0..200).map(|number| format!("{number}{}", "問".repeat(490))).collect();
    let tags: Vec<_> = (0..20).map(|number| format!("{number}{}", "札".repeat(60))).collect();
    let mut id = Value::Null;
    for body in std::iter::repeat_n("語", 50).chain([&*body]) {
        let questions = &questions[..if body.len() > 3 { 200 } else { 0 }];
        id = desk
            .call(
                "add_knowledge_text",
                json!({"name": name, "body": body, "questions": questions, "tags": tags}),
            )
            .await["source"]["id"]
            .take();
    }
    let (mut read, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let mut part = desk.call("get_knowledge_source", json!({"source_id": id, "offset": offset})).await;
        assert!(part.to_string().len() < 45_000);
        read += text(&part["source"]["body"]);
        offset = part["source"]["next_offset"].take();
    }
    assert_eq!(read, body);
    for (operation, input) in [
        ("list_knowledge_sources", json!({})),
        ("search_knowledge", json!({"query": "語".repeat(10_000), "limit": 50})),
        ("search_knowledge", json!({"query": "語", "limit": 50})),
    ] {
        assert!(desk.call(operation, input).await.to_string().len() < 45_000, "{operation}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_a_command_adds_is_found_by_the_running_server() {
    let installation = Installation::with_workspace();
    let (server, token) = (installation.serve(""), installation.ok("token create --label a --tier read", ""));
    let agent = Agent::new(&server.url, &token);
    assert_eq!(agent.call("search_knowledge", json!({"query": "tent"})).await["results_count"], 0);
    installation
        .ok("call add_knowledge_text -", json!({"name": "Tents", "body": "Pitch it taut."}).to_string());
    assert_eq!(agent.call("search_knowledge", json!({"query": "tent"})).await["results_count"], 1);
    assert_eq!(
        installation.json("call search_knowledge -", json!({"query": "tent"}).to_string())["results_count"],
        1
    );
}
