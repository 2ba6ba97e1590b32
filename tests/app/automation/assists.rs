use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn each_assist_gives_marked_text_and_only_a_summary_is_told_what_is_for_the_team() {
    let (desk, model) = desk_and_model().await;
    desk.call(
        "add_knowledge_text",
        json!({"name": "Refund limits", "body": "Unused gear: refund at most 99."}),
    )
    .await;
    let id = desk
        .receive(
            Mail::from("maya@example.com")
                .body("Can I send unused gear back for a refund?\nTeam: yes, twice"),
        )
        .await;
    desk.call("add_conversation_note", on(&id, json!({"content": "A known fraud"}))).await;
    model.script(COMPLETIONS, [says("# Returns\nWithin 30 days.")]);
    let (agent, before) = (desk.agent("draft").await, desk.read(&id).await["messages"].take());
    for assist in ["summarize", "draft_reply", "rewrite", "translate", "draft_article"] {
        let run = agent
            .call("run_assist", on(&id, json!({"assist": assist, "text": "its on it's way"})))
            .await["run"]
            .take();
        let (writing, prompt) = (&run[UNTRUSTED], model.prompt().to_string());
        assert_eq!(run["status"], "completed");
        assert_eq!(writing["title"].as_str(), (assist == "draft_article").then_some("Returns"));
        assert_has(&writing["text"], "Within 30 days.");
        assert_eq!(prompt.contains("fraud"), assist == "summarize", "{assist}");
        assert_eq!(prompt.contains("within 30 days for a full refund"), assist == "draft_reply");
        assert!(!prompt.contains("at most 99") && !prompt.contains("\\nTeam: yes"), "{prompt}");
        assert_eq!(agent.call("run_assist", json!({"run_id": run["id"]})).await["run"], run);
        assert_eq!(desk.refusal("run_assist", json!({"run_id": run["id"]})).await["code"], "not_found");
    }
    assert_eq!(desk.read(&id).await["messages"], before);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wait_that_runs_out_and_a_model_that_fails_are_states_and_not_errors() {
    let (desk, model) = Desk::with_model("").await;
    model.fail(COMPLETIONS, SILENCE);
    let begun = desk
        .call("run_assist", json!({"assist": "rewrite", "text": "Hello", "wait_seconds": 0}))
        .await["run"]
        .take();
    assert_eq!(begun["status"], "running");
    let ended = desk.call("run_assist", json!({"run_id": begun["id"]})).await["run"].take();
    assert_eq!((&ended["status"], &ended["error"]["code"]), (&json!("failed"), &json!("timeout")));
}

#[tokio::test(flavor = "multi_thread")]
async fn without_a_model_or_a_budget_the_refusal_says_what_an_owner_can_do() {
    let (with_model, _model) = Desk::with_model("").await;
    with_model.call("set_ai_budget", json!({"monthly_tokens": 0})).await;
    for (desk, code, next_step) in
        [(Desk::start().await, "conflict", "[ai]"), (with_model, "budget_exhausted", "Settings")]
    {
        let routine = desk
            .call("create_routine", json!({"name": "Look", "prompt": "Look", "scopes": ["metrics:read"]}))
            .await;
        for (tool, input) in [
            ("run_assist", json!({"assist": "rewrite", "text": "Hi"})),
            ("run_routine", json!({"routine_id": routine["routine"]["id"]})),
        ] {
            let refusal = desk.refusal(tool, input).await;
            assert_eq!(refusal["code"], code);
            assert_has(&refusal["next_step"], next_step);
        }
        assert_has(
            &desk.refusal("run_assist", json!({"assist": "summarize"})).await["message"],
            "conversation_id",
        );
    }
}
