use reqwest::Method;

use crate::support::*;

fn request(desk: &Desk, agent: &Agent, method: Method, path: &str) -> reqwest::RequestBuilder {
    http().request(method, format!("{}/api/v1{path}", desk.url)).bearer_auth(&agent.token)
}

#[tokio::test(flavor = "multi_thread")]
async fn rest_mcp_and_a_direct_call_give_the_same_result() {
    let desk = Desk::start().await;
    let (id, agent) = (desk.conversation().await, desk.agent("read").await);
    let (status, over_rest) = json_of(request(
        &desk,
        &agent,
        Method::GET,
        &format!("/conversations/{}?include_quoted=true", text(&id)),
    ))
    .await;
    assert_eq!((status, &over_rest), (200, &desk.read(&id).await));
    assert_eq!(
        over_rest,
        agent.call("get_conversation", json!({"conversation_id": id, "include_quoted": true})).await
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn each_kind_of_failure_has_its_status_and_the_envelope() {
    let desk = Desk::with_config("").await;
    let (id, agent, reader) = (desk.conversation().await, desk.agent("send").await, desk.agent("read").await);
    let notes = format!("/conversations/{}/notes", text(&id));
    let post = |path: &str, body: &str| request(&desk, &agent, Method::POST, path).body(body.to_owned());
    let note =
        |content: &str| post(&notes, &json!({"content": content}).to_string()).header("Idempotency-Key", "k");
    assert_eq!(json_of(note("One")).await.0, 201);
    for (request, status, code) in [
        (note("Two"), 409, "idempotency_conflict"),
        (post(&notes, "{"), 400, "validation_error"),
        (post(&notes, "[]"), 400, "validation_error"),
        (post(&notes, r#"{"content": "x", "conversation_id": "conv_0000000000"}"#), 400, "validation_error"),
        (post(&notes, &" ".repeat((1 << 20) + 1)), 413, "too_large"),
        (post("/conversations/nothing/close", ""), 404, "not_found"),
        (post("/nothing", ""), 404, "not_found"),
        (post("/me", ""), 405, "method_not_allowed"),
        (request(&desk, &reader, Method::POST, &notes).body("{"), 403, "insufficient_tier"),
        (request(&desk, &agent, Method::GET, "/conversations?stauts=all"), 400, "validation_error"),
    ] {
        let (actual, failure) = json_of(request).await;
        assert_eq!(
            (actual, &failure["status"], &failure["error"]["code"]),
            (status, &json!(status), &json!(code))
        );
    }
    let bulk =
        || Browser::send(post("/conversations/bulk/close", &json!({"conversation_ids": [id]}).to_string()));
    for _ in 0..5 {
        assert_eq!(bulk().await.status, 200);
    }
    let limited = bulk().await;
    assert_eq!((limited.status, limited.header("retry-after").parse::<u8>().is_ok()), (429, true));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_list_in_a_query_is_a_repeated_name() {
    let desk = Desk::start().await;
    let (both, one, agent) = (desk.conversation().await, desk.conversation().await, desk.agent("read").await);
    desk.call("bulk_tag_conversations", json!({"conversation_ids": [both, one], "add_tags": ["7"]})).await;
    desk.call("update_conversation", json!({"conversation_id": both, "add_tags": ["b"]})).await;
    for (query, expected) in [("tags=7", json!([one, both])), ("tags=7&tags=b", json!([both]))] {
        let found =
            json_of(request(&desk, &agent, Method::GET, &format!("/search/conversations?{query}"))).await.1;
        assert_eq!(each(&found["conversations"], "/id"), expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_attachment_comes_inline_if_small_and_by_a_link_that_ends_after_a_day() {
    let desk = Desk::start().await;
    let long = "é".repeat(30_000);
    let parts = [
        format!("Content-Disposition: attachment; filename=log.txt\n\n{long}"),
        "Content-Type: image/png\nContent-Transfer-Encoding: base64\n\niVBORw==".to_owned(),
        "Content-Type: application/pdf\n\n%PDF".to_owned(),
    ];
    let files = desk.read(&desk.receive(Mail::from("jo@example.com").multipart("mixed", &parts)).await).await
        ["messages"][0]["attachments"]
        .take();
    let agent = desk.agent("read").await;
    let get = async |index: usize| {
        agent.result("get_attachment", json!({"attachment_id": files[index]["id"]})).await
    };
    let (log, image, pdf) =
        (get(0).await["structuredContent"]["attachment"].take(), get(1).await, get(2).await);
    assert!(long.starts_with(text(&log[UNTRUSTED]["text"])) && log["truncated"].is_string());
    assert_eq!(image["content"][1], json!({"type": "image", "data": "iVBORw==", "mimeType": "image/png"}));
    assert_eq!(pdf["structuredContent"]["attachment"][UNTRUSTED], json!({"filename": "attachment.pdf"}));

    let link = text(&log["download_url"]);
    assert_eq!(Browser::send(http().get(link)).await.body, long);
    assert_eq!(
        Browser::send(http().get(link.replace(text(&files[0]["id"]), text(&files[1]["id"])))).await.status,
        404
    );
    desk.wait(days(1)).await;
    assert_eq!(Browser::send(http().get(link)).await.status, 404);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_manual_answers_ordinary_questions() {
    let desk = Desk::start().await;
    for (question, heading) in [
        ("How do I verify a webhook signature?", "Webhooks"),
        ("what are tiers", "Tiers and scopes"),
        ("rotating the signing key", "Keys"),
        ("merge two conversations", "merge_conversations"),
    ] {
        let found = desk.call("search_docs", json!({"query": question})).await;
        assert!(
            each(&found["results"], "/heading").as_array().unwrap()[..2].contains(&json!(heading)),
            "{question}: {}",
            each(&found["results"], "/heading")
        );
    }
    assert_eq!(desk.call("search_docs", json!({"query": "xylophone"})).await["results"], json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_caller_learns_of_its_workspace_and_only_the_names_of_its_members_others() {
    let desk = Desk::start().await;
    desk.neighbour("Second", OWNER).await;
    desk.neighbour("Foreign", "other@example.com").await;
    let agent = desk.agent("read").await;
    let named = |name, is_current| json!({"name": name, "organization": name, "is_current": is_current});
    assert_eq!(
        agent.call("list_workspaces", json!({})).await["workspaces"],
        json!([named("Main", true), named("Second", false)])
    );
    assert_eq!(
        agent.call("list_workspaces", json!({"organization": "second"})).await["workspaces"],
        json!([named("Second", false)])
    );
    let settings = agent.call("get_organization_settings", json!({})).await["organization"].take();
    assert_eq!(
        json!([settings["name"], settings["plan"], settings["status"]]),
        json!(["Main", "self_hosted", "active"])
    );
    desk.conversation().await;
    let channels = agent.call("list_integrations", json!({})).await["integrations"].take();
    assert_eq!(
        (each(&channels, "/type"), channels[0]["last_received_at"].is_string()),
        (json!(["email", "web_widget"]), true)
    );
}
