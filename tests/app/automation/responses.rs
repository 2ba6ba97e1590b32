use super::*;

async fn saved(desk: &Desk, name: &str, content: &str) -> Value {
    desk.call("create_response", json!({"name": name, "content": content})).await["response"]["id"].take()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_response_is_sent_by_reference_with_its_variables_filled_in_and_is_counted_once() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let id =
        saved(&desk, "Hello", "Hi {{ first_name|there }}, #{{number}} is with {{agent}} at {{workspace}}.")
            .await;
    let named = desk.receive(Mail::from("\"Lind, [Maya](x)\" <maya@example.com>")).await;
    let input = on(&named, json!({"response_id": id, "idempotency_key": "once"}));
    assert_eq!(desk.call("send_saved_response", input.clone()).await["delivered"], true);
    assert_eq!(desk.call("send_saved_response", input).await["replayed"], true);
    assert_has(relay.last().body("text/plain"), "Hi Maya(x), #1 is with Sam at Main.");

    let nameless = desk.receive(Mail::from("jo@example.com")).await;
    desk.call("send_saved_response", on(&nameless, json!({"response_id": id}))).await;
    assert_has(relay.last().body("text/plain"), "Hi there, #2");
    assert_eq!(desk.call("get_response", json!({"response_id": id})).await["response"]["use_count"], 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn nobody_is_greeted_with_a_gap_and_an_unknown_variable_is_refused_when_it_is_saved() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let refusal =
        desk.refusal("create_response", json!({"name": "Typo", "content": "Hi {{frist_name}}"})).await;
    assert_has(&refusal["message"], "no variable `frist_name`");
    assert_eq!(desk.call("list_responses", json!({})).await["responses"], json!([]));

    let id = saved(&desk, "Hello", "Hi {{first_name}}").await;
    let ids = [desk.conversation().await, desk.receive(Mail::from("jo@example.com")).await];
    let preview =
        desk.call("search_conversations", json!({"create_preview": true})).await["search_preview_id"].take();
    let mut input = json!({"response_id": id, "search_preview_id": preview, "idempotency_key": "all", "conversation_ids": []});
    assert_eq!(desk.refusal("bulk_send_saved_response", input.clone()).await["code"], "validation_error");
    input["conversation_ids"] = Value::Null;
    let report = desk.call("bulk_send_saved_response", input).await;
    assert_eq!((&report["conversation_ids"], relay.sent().len()), (&json!([ids[0]]), 1), "{report}");

    let typed = on(&ids[1], json!({"response_id": id, "content": "Hi {{first_name}}"}));
    assert_has(&desk.refusal("schedule_reply", typed).await["message"], "still has {{first_name}}");
    assert_eq!(desk.call("get_response", json!({"response_id": id})).await["response"]["use_count"], 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn groups_follow_their_responses_and_a_delete_says_what_loses_one() {
    let desk = Desk::start().await;
    let (refund, size) =
        (saved(&desk, "Refund", "It is on its way").await, saved(&desk, "Größe", "No refund needed").await);
    assert_eq!(
        desk.refusal("create_response", json!({"name": "REFUND", "content": "x"})).await["code"],
        "conflict"
    );
    let found = async |query: &str| {
        each(&desk.call("list_responses", json!({"query": query})).await["responses"], "/name")
    };
    assert_eq!(
        (found("refund").await, found("grosse").await),
        (json!(["Refund", "Größe"]), json!(["Größe"]))
    );

    let group = desk.call("create_response_group", json!({"name": "Money", "response_ids": [refund]})).await
        ["group"]["id"]
        .take();
    let swap = json!({"group_id": group, "add_response_ids": [size], "remove_response_ids": [refund]});
    assert_eq!(
        each(&desk.call("update_response_group", swap).await["group"]["responses"], "/id"),
        json!([size])
    );
    desk.call("update_response", json!({"response_id": refund, "group_ids": [group]})).await;
    assert_eq!(desk.call("list_response_groups", json!({})).await["groups"][0]["response_count"], 2);

    let workflow =
        desk.workflow(Value::Null, json!([{"action": "send_response", "response_id": refund}])).await;
    let first = desk.call("delete_response", json!({"response_id": refund})).await;
    assert_eq!(each(&first["preview"]["workflows"], "/id"), json!([workflow]));
    desk.call("delete_response", json!({"response_id": refund, "confirm_token": first["confirm_token"]}))
        .await;
    assert_has(&desk.call("list_workflows", json!({})).await["workflows"][0]["problem"], "gone");

    let token = desk.call("delete_response_group", json!({"group_id": group})).await["confirm_token"].take();
    desk.call("delete_response_group", json!({"group_id": group, "confirm_token": token})).await;
    assert_eq!(found("").await, json!(["Größe"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_first_name_is_never_a_title_a_company_or_an_address_and_a_lost_brace_is_refused() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let id = saved(&desk, "Hello", "Hi {{first_name|there}}!").await;
    let names = [
        ("Jo Doe, PhD", "Jo"),
        ("Acme, Inc.", "there"),
        ("Dr. Ann Lee", "Ann"),
        ("Dr Lee", "there"),
        ("x@example.org", "there"),
        ("van Berg, Jan", "Jan"),
        ("Jo Doe, Sales", "Jo"),
        ("Ana", "Ana"),
    ];
    for (number, (name, greeted)) in names.into_iter().enumerate() {
        let conversation = desk.receive(Mail::from(&format!("\"{name}\" <p{number}@example.com>"))).await;
        desk.call("send_saved_response", on(&conversation, json!({"response_id": id}))).await;
        assert_has(relay.last().body("text/plain"), &format!("Hi {greeted}!"));
    }
    for content in ["Hi {first_name}", "Hi {{name}", "Hi {name|you}}"] {
        assert_has(
            &desk.refusal("create_response", json!({"name": "Slip", "content": content})).await["message"],
            "two braces",
        );
    }
}
