use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn each_id_has_its_own_result_and_one_refusal_stops_no_other() {
    let desk = Desk::start().await;
    let (plain, tagged, full) =
        (desk.conversation().await, desk.conversation().await, desk.conversation().await);
    desk.call("update_conversation", json!({"conversation_id": tagged, "add_tags": ["vip"]})).await;
    desk.call(
        "update_conversation",
        json!({"conversation_id": full, "add_tags": (0..50).collect::<Value>()}),
    )
    .await;
    let report = desk
        .call(
            "bulk_tag_conversations",
            json!({"conversation_ids": [full, plain, "junk", tagged, plain], "add_tags": ["vip"]}),
        )
        .await;
    assert_eq!(each(&report["results"], "/outcome"), json!(["refused", "changed", "not_found", "unchanged"]));
    assert_eq!((&report["processed"], &report["conversation_ids"]), (&json!(2), &json!([plain, tagged])));
    assert_eq!(desk.read(&full).await["conversation"]["tags"].as_array().unwrap().len(), 50);
    desk.call("bulk_tag_conversations", json!({"conversation_ids": ["junk", full], "add_tags": ["unused"]}))
        .await;
    assert_eq!(desk.call("list_tags", json!({"query": "unused"})).await["tags"], json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn each_bulk_tool_does_its_job_within_its_cap() {
    let desk = Desk::start().await;
    let id = desk.conversation().await;
    for (tool, cap, mut input, pointer, expected) in [
        ("bulk_close_conversations", 100, json!({}), "/conversation/status", "resolved"),
        ("bulk_reopen_conversations", 100, json!({}), "/conversation/status", "open"),
        (
            "bulk_assign_conversations",
            100,
            json!({"assignee_id": "me"}),
            "/conversation/assignee_name",
            "Sam",
        ),
        ("bulk_snooze_conversations", 25, json!({"until": "next_week"}), "/conversation/status", "snoozed"),
        (
            "bulk_tag_with_sentiment",
            25,
            json!({"sentiment": "frustrated"}),
            "/conversation/tags/0/name",
            "frustrated",
        ),
        ("bulk_tag_with_sentiment", 25, json!({"sentiment": "happy"}), "/conversation/tags/0/name", "happy"),
        (
            "bulk_tag_conversations",
            100,
            json!({"add_tags": ["z"], "remove_tags": ["happy"]}),
            "/conversation/tags/0/name",
            "z",
        ),
        ("bulk_add_note", 25, json!({"note": "Noted"}), "/messages/1/content", "Noted"),
        (
            "bulk_reply_to_conversations",
            25,
            json!({"content": "Sorry", "idempotency_key": "k"}),
            "/messages/2/content",
            "Sorry",
        ),
    ] {
        input["conversation_ids"] = json!(vec![&id; cap + 1]);
        assert_has(desk.refusal(tool, input.clone()).await, &format!("at most {cap} items"));
        input["conversation_ids"] = json!(vec![&id; cap]);
        assert_eq!(desk.call(tool, input).await["processed"], 1);
        assert_eq!(desk.read(&id).await.pointer(pointer).unwrap(), expected, "{tool}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_to_many_needs_a_key_and_its_replay_claims_no_delivery() {
    let desk = Desk::start().await;
    let mut input = json!({"conversation_ids": [desk.conversation().await], "content": "Sorry"});
    assert_has(
        desk.refusal("bulk_reply_to_conversations", input.clone()).await,
        "`idempotency_key` is required",
    );
    for no_key in [Value::Null, json!("")] {
        input["idempotency_key"] = no_key;
        assert_eq!(
            desk.refusal("bulk_reply_to_conversations", input.clone()).await["code"],
            "validation_error"
        );
    }
    input["idempotency_key"] = "k".into();
    let (first, again) = (
        desk.call("bulk_reply_to_conversations", input.clone()).await,
        desk.call("bulk_reply_to_conversations", input).await,
    );
    assert_eq!(
        (&first["results"][0]["delivered"], &again["results"][0]["delivered"]),
        (&json!(false), &Value::Null)
    );
    assert_eq!(first["results"][0]["message_id"], again["results"][0]["message_id"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_preview_is_frozen_private_and_loud_when_stale() {
    let desk = Desk::start().await;
    let (agent, found) = (desk.agent("draft").await, [desk.conversation().await, desk.conversation().await]);
    let search = agent
        .call(
            "search_conversations",
            json!({"query": "parcel", "limit": 1, "create_preview": true, "preview_ttl_seconds": 600}),
        )
        .await;
    assert_eq!(search["search_preview_count"], 2);
    let later = desk.conversation().await;
    let close =
        |ids: Value| json!({"conversation_ids": ids, "search_preview_id": search["search_preview_id"]});

    let refusal = agent.refusal("bulk_close_conversations", close(json!([found[0], later]))).await;
    assert_eq!(refusal["details"]["outside_preview"], json!([later]));
    assert_eq!(desk.read(&found[0]).await["conversation"]["status"], "open");
    assert_eq!(
        desk.agent("draft").await.refusal("bulk_close_conversations", close(json!(found))).await["code"],
        "not_found"
    );
    assert_eq!(agent.call("bulk_close_conversations", close(json!(found))).await["processed"], 2);
    desk.wait(SignedDuration::from_hours(2)).await;
    assert_eq!(
        agent.refusal("bulk_reopen_conversations", close(json!(found))).await["code"],
        "preview_expired"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn no_cell_of_an_export_is_a_formula() {
    let desk = Desk::start().await;
    let id = desk
        .receive(Mail::from("\"@SUM(1)\" <+jo@example.com>").header("Subject", "=1+1, \"two\"").body("-2;=3"))
        .await;
    let export = desk.call("bulk_export_conversations", json!({"conversation_ids": [id, "junk"]})).await;
    assert_eq!((&export["row_count"], &export["not_found"]), (&json!(1), &json!(["junk"])));
    let row = csv::Reader::from_reader(text(&export[UNTRUSTED]["csv"]).as_bytes())
        .into_records()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(
        [&row[6], &row[7], &row[8], &row[10]],
        ["'@SUM(1)", "'+jo@example.com", "'=1+1, \"two\"", "'-2;=3"]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sentiment_replaces_one_that_was_tagged_by_hand_and_ignores_campaign_tags() {
    let desk = Desk::start().await;
    let id = desk.conversation().await;
    desk.call("create_tag", json!({"name": "neutral", "kind": "campaign"})).await;
    desk.call("update_conversation", json!({"conversation_id": id, "add_tags": ["Happy", "vip"]})).await;
    desk.call("bulk_tag_with_sentiment", json!({"conversation_ids": [id], "sentiment": "neutral"})).await;
    assert_eq!(each(&desk.read(&id).await["conversation"]["tags"], "/name"), json!(["neutral", "vip"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_to_many_leaves_spam_out() {
    let desk = Desk::start().await;
    let ids = [desk.conversation().await, desk.conversation().await];
    desk.call("update_conversation", json!({"conversation_id": ids[0], "status": "spam"})).await;
    let input = json!({"conversation_ids": ids, "content": "Sorry", "idempotency_key": "k"});
    let report = desk.call("bulk_reply_to_conversations", input).await;
    assert_eq!(each(&report["results"], "/outcome"), json!(["refused", "changed"]));
}
