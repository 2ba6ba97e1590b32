use super::*;

/// How many replies went out, and how many drafts wait.
async fn said(desk: &Desk, relay: &Relay) -> (usize, i64) {
    desk.settle().await;
    (relay.sent().len(), desk.sql("SELECT count(*) FROM drafts WHERE status = 'pending'").await)
}

#[tokio::test(flavor = "multi_thread")]
async fn what_a_draft_credential_sets_off_becomes_a_draft_and_what_others_do_is_sent() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let workflow = desk
        .workflow(
            when("conversation.tagged", &["tag is refund"]),
            json!([reply("Refunded"), {"action": "resolve"}]),
        )
        .await;
    let (id, change) = (desk.conversation().await, json!({"add_tags": ["refund"]}));
    let agent = desk.working("draft").await;
    agent.update(&id, change.clone()).await;
    assert_eq!(outcomes(&desk.runs(&workflow).await[0]), json!(["drafted", "skipped"]));
    assert_eq!(
        (said(&desk, &relay).await, &desk.read(&id).await["drafts"][0]["written_by"]),
        ((0, 1), &json!("the workflow Flow 1"))
    );
    assert_eq!(
        (agent.undo().await, said(&desk, &relay).await),
        (json!([2, 0, 0]), (0, 0)),
        "the draft goes with its cause"
    );

    desk.working("send").await.update(&id, change).await;
    assert_eq!(said(&desk, &relay).await, (1, 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn it_gets_no_further_by_a_wait_a_timer_a_snooze_a_target_a_later_message_or_a_second_workflow() {
    let tagged = json!({"add_tags": ["x"]});
    let cases = [
        (when("conversation.tagged", &[]), tagged.clone()),
        (when("no_reply 3h", &["tag is x"]), tagged.clone()),
        (when("message.received", &["tag is x"]), tagged.clone()),
        (when("message.received", &["tag is passed_on"]), tagged),
        (
            when("conversation.status_changed", &["status is open"]),
            json!({"snooze_until": "2036-06-02T10:30:00Z"}),
        ),
        (when("conversation.overdue", &[]), json!({"priority": "urgent"})),
        (when("conversation.assigned", &[]), json!({"assignee": "none"})),
    ];
    for (trigger, change) in cases {
        let (desk, relay) = Desk::with_relay(json!({})).await;
        desk.set_clock("2036-06-02T08:00:00Z").await;
        desk.call("set_response_targets", json!({"urgent": {"first_reply": "1h"}})).await;
        let mail = Mail::from("maya@example.com");
        let id = desk.receive(mail.clone()).await;
        desk.update(&id, json!({"assignee": "me"})).await;
        desk.workflow(when("conversation.tagged", &[]), json!([tag("passed_on")])).await;
        let steps = if trigger["event"] == "conversation.tagged" {
            json!([wait("1h"), reply("Hi")])
        } else {
            json!([reply("Hi")])
        };
        desk.workflow(trigger.clone(), steps).await;
        desk.working("draft").await.update(&id, change).await;
        desk.settle().await;
        desk.wait(4 * HOUR).await;
        desk.receive(Mail::from("maya@example.com").answering(&mail)).await;
        assert_eq!(said(&desk, &relay).await, (0, 1), "{trigger}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_credential_must_hold_all_that_a_workflow_uses() {
    let desk = Desk::start().await;
    let webhook = desk
        .call("create_webhook", json!({"url": "https://example.com/secret", "events": ["workflow.step"]}))
        .await["webhook"]["id"]
        .take();
    let hook = json!([{"action": "webhook", "webhook_id": webhook}]);
    let (sending, hooked) = (
        desk.workflow(Value::Null, json!([reply("Hi")])).await,
        desk.workflow(Value::Null, hook.clone()).await,
    );
    let (draft, send, id) = (desk.agent("draft").await, desk.agent("send").await, desk.conversation().await);
    assert_eq!(
        draft.refusal("apply_workflow", on(&id, json!({"workflow_id": sending}))).await["code"],
        "insufficient_tier"
    );
    for (tool, input) in [
        ("apply_workflow", on(&id, json!({"workflow_id": hooked}))),
        ("create_workflow", json!({"name": "Mine", "steps": hook})),
        ("update_workflow", json!({"workflow_id": hooked, "steps": [tag("x")]})),
    ] {
        assert_eq!(send.refusal(tool, input).await["code"], "forbidden", "{tool}");
    }
    assert!(!send.call("get_workflow", json!({"workflow_id": hooked})).await.to_string().contains("secret"));

    let narrow = desk.agent_with(json!({"tier": "send", "scopes": ["workflows:write"]})).await;
    for (tool, input) in [
        ("create_workflow", json!({"name": "Mine", "steps": [tag("x")]})),
        ("update_workflow", json!({"workflow_id": sending, "name": "Mine"})),
    ] {
        assert_eq!(narrow.refusal(tool, input).await["details"]["required_scope"], "conversations:write");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_a_credential_made_is_paused_with_it_unless_an_owner_keeps_it() {
    let desk = Desk::start().await;
    let mut made = Vec::new();
    for name in ["kept", "paused"] {
        let agent = desk.working("send").await;
        let workflow =
            json!({"name": name, "trigger": when("conversation.created", &[]), "steps": [tag(name)]});
        let workflow = agent.call("create_workflow", workflow).await["workflow"]["id"].take();
        agent.call("create_routine", json!({"name": name, "prompt": "Look", "scopes": ["metrics:read"], "schedule_cron": "@daily"})).await;
        made.push((agent.actor.credential_id().unwrap(), workflow));
    }
    let browser = desk.browser(OWNER).await;
    assert_has(
        browser.get("/settings/tokens").await.body,
        "Revoking it pauses the workflow kept, the routine kept.",
    );
    browser.post(&format!("/settings/tokens/{}/revoke", made[0].0), &[("keep_running", "true")]).await;
    let revoked = desk.call("revoke_credential", json!({"credential_id": made[1].0})).await;
    assert_eq!(revoked["paused"], json!(["the workflow paused", "the routine paused"]));
    let meanwhile = desk.conversation().await;
    assert_eq!(desk.tags(&meanwhile).await, json!(["kept"]));
    assert_eq!(
        each(&desk.call("list_routines", json!({})).await["routines"], "/enabled"),
        json!([true, false])
    );

    desk.call("update_workflow", json!({"workflow_id": made[1].1, "active": true})).await;
    assert_eq!(
        (desk.tags(&desk.conversation().await).await, desk.tags(&meanwhile).await),
        (json!(["kept", "paused"]), json!(["kept"]))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn what_a_draft_credential_set_still_lowers_after_a_merge_and_calls_no_webhook() {
    let ((desk, relay), hook) = (Desk::with_relay(json!({})).await, Site::start().await);
    let webhook = json!({"url": hook.serve("/", "text/plain", ""), "events": ["contact.deleted"]});
    let webhook = desk.call("create_webhook", webhook).await["webhook"]["id"].take();
    let (tagged, other) = (desk.conversation().await, desk.conversation().await);
    desk.working("draft").await.update(&tagged, json!({"add_tags": ["approved"]})).await;
    let steps = json!([reply("Refunded."), {"action": "webhook", "webhook_id": webhook}]);
    let workflow = desk.workflow(when("conversation.tagged", &["tag is approved"]), steps).await;
    desk.call("merge_conversations", on(&tagged, json!({"into_conversation_id": other}))).await;
    assert_eq!(outcomes(&desk.runs(&workflow).await[0]), json!(["drafted", "skipped"]));
    assert_eq!((relay.sent().len(), hook.requests().len()), (0, 0));

    let guard = json!({"tag_id": desk.state(&other).await["tags"][0]["id"]});
    assert_has(&desk.refusal("delete_tag", guard).await["message"], "the workflow Flow 1");
}
