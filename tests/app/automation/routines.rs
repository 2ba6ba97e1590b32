use super::*;

impl Desk {
    pub async fn routine(&self, mut settings: Value) -> Value {
        let name =
            format!("Routine {}", self.sql::<i64>("SELECT coalesce(max(id), 0) + 1 FROM routines").await);
        (settings["name"], settings["prompt"], settings["scopes"]) =
            (json!(name), json!("Triage"), json!(["conversations:write"]));
        json!({"routine_id": self.call("create_routine", settings).await["routine"]["id"]})
    }

    /// Newest first.
    async fn runs_of(&self, routine: &Value) -> Value {
        self.settle().await;
        self.call("get_routine", routine.clone()).await["routine"]["runs"].take()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_routine_triages_a_desk_through_malformed_and_refused_calls_and_can_be_undone() {
    let (desk, model) = Desk::with_model("").await;
    let (relay, ids) = (
        desk.relay(json!({})).await,
        [desk.conversation().await, desk.receive(Mail::from("jo@example.com")).await],
    );
    let recipe = desk.call("list_routine_recipes", json!({})).await["recipes"][0].take();
    let routine = json!({"name": "Triage", "prompt": recipe["prompt"], "scopes": recipe["scopes"], "recipe_id": recipe["id"]});
    let routine = json!({"routine_id": desk.call("create_routine", routine).await["routine"]["id"]});
    let mistakes = [
        ("update_conversation", json!("{\"conversation_id\": ")),
        ("update_conversation", on(&ids[0], json!({"priorty": "high"}))),
        ("update_convo", json!({})),
        ("reply_to_conversation", on(&ids[0], json!({"content": "Hi"}))),
        ("list_contacts", json!({})),
        ("create_routine", json!({})),
        ("create_agent_token", json!({"label": "Mine", "tier": "send"})),
    ];
    let work = [
        ("update_conversation", on(&ids[0], json!({"priority": "high"}))),
        ("draft_reply", on(&ids[1], json!({"content": "Hi"}))),
    ];
    model.script(
        COMPLETIONS,
        [
            calls(&[("triage_inbox", json!(""))]),
            calls(&mistakes),
            calls(&work),
            says("#1 is <b>pressing</b>."),
        ],
    );

    let run = desk.call("run_routine", routine.clone()).await["run"].take();
    assert_eq!(
        json!([run["status"], run["tool_calls"], run["tokens"], run[UNTRUSTED]["summary"]]),
        json!(["completed", 10, 428, "#1 is <b>pressing</b>."])
    );
    let prompt = model.prompt();
    let results = prompt["messages"].as_array().unwrap().iter().filter(|message| message["role"] == "tool");
    let results: Value =
        results.map(|it| serde_json::from_str::<Value>(text(&it["content"])).unwrap()).collect();
    assert_eq!(results[0]["total"], 2);
    assert_eq!(
        each(&results, "/error/code"),
        json!([
            null,
            "validation_error",
            "validation_error",
            "not_found",
            "insufficient_tier",
            "insufficient_scope",
            "insufficient_tier",
            "forbidden",
            null,
            null
        ])
    );
    assert_eq!(prompt["messages"][4]["tool_calls"][0]["function"]["arguments"], "{}");
    let offered = each(&prompt["tools"], "/function/name").to_string();
    assert!(
        offered.contains("\"draft_reply\"") && !offered.contains("reply_to") && !offered.contains("routine"),
        "{offered}"
    );
    assert_eq!((&desk.state(&ids[0]).await["priority"], relay.sent().len()), (&json!("high"), 0));
    assert_eq!(desk.sql::<i64>("SELECT count(*) FROM credentials WHERE revoked_at IS NULL").await, 0);

    let page = desk.browser(OWNER).await.get(&format!("/settings/routines/runs/{}", text(&run["id"]))).await;
    assert_eq!((page.body.matches(">Refused<").count(), page.body.contains("<b>")), (7, false));
    let undone = desk
        .call("undo_changes", json!({"credential_id": run["credential_id"], "since": "2020-01-01"}))
        .await;
    assert_eq!((&undone["undone"], &desk.state(&ids[0]).await["priority"]), (&json!(2), &json!("none")));

    let blind = desk.agent_with(json!({"tier": "read", "scopes": ["routines:read"]})).await;
    assert!(!blind.call("get_routine", routine).await.to_string().contains("pressing</b>"));
    desk.erase(&desk.read(&ids[1]).await["contact"]["id"]).await;
    assert_eq!(desk.sql::<i64>("SELECT count(*) FROM routine_turns").await, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_routine_never_has_more_than_its_creator_nor_any_right_to_routines() {
    let desk = Desk::start().await;
    let agent = desk.agent_with(json!({"tier": "send", "scopes": ["routines:write", "metrics:read"]})).await;
    let routine =
        |name: &str, scope| json!({"name": name, "prompt": "Look", "scopes": ["metrics:read", scope]});
    assert_eq!(
        agent.refusal("create_routine", routine("A", "contacts:write")).await["details"]["required_scope"],
        "contacts:write"
    );
    assert_eq!(desk.refusal("create_routine", routine("A", "routines:read")).await["code"], "forbidden");
    let wider = desk.routine(json!({})).await;
    for tool in ["update_routine", "run_routine"] {
        assert_eq!(agent.refusal(tool, wider.clone()).await["code"], "insufficient_scope");
    }
    for (field, value) in [
        ("schedule_tz", "EST"),
        ("schedule_tz", "+02:00"),
        ("schedule_cron", "0 0 9 * * *"),
        ("schedule_cron", "0 9 30 2 *"),
    ] {
        let mut input = wider.clone();
        input[field] = value.into();
        assert_eq!(desk.refusal("update_routine", input).await["details"]["field"], field, "{value}");
    }
    for number in 1..20 {
        assert_eq!(
            agent.call("create_routine", routine(&number.to_string(), "metrics:read")).await["routine"]["tier"],
            "draft"
        );
    }
    assert_has(
        &agent.refusal("create_routine", routine("Z", "metrics:read")).await["message"],
        "20 routines",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_schedule_keeps_to_its_zone_and_runs_once_on_the_days_when_the_clocks_change() {
    let (desk, _model) = Desk::with_model("").await;
    for (start, slots) in [
        ("2036-03-28T12:00:00Z", ["2036-03-29T01:30", "2036-03-30T01:00", "2036-03-31T00:30"]),
        ("2036-10-24T12:00:00Z", ["2036-10-25T00:30", "2036-10-26T00:30", "2036-10-27T01:30"]),
    ] {
        desk.set_clock(start).await;
        let mut routine = desk.routine(json!({"schedule_cron": "30 2 * * *"})).await;
        for slot in slots {
            assert_has(&desk.call("get_routine", routine.clone()).await["routine"]["next_run_at"], slot);
            desk.set_clock(&format!("{slot}:01Z")).await;
        }
        assert_eq!(each(&desk.runs_of(&routine).await, "/status"), json!(vec!["completed"; 3]));
        routine["schedule_cron"] = Value::Null;
        assert_eq!(desk.call("update_routine", routine).await["routine"]["next_run_at"], Value::Null);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_event_runs_it_with_no_more_tier_than_its_cause_and_its_own_changes_set_nothing_off() {
    let (desk, model) = Desk::with_model("").await;
    let (relay, id) = (desk.relay(json!({})).await, desk.conversation().await);
    let routine = desk
        .routine(json!({"tier": "send", "events": ["conversation.tagged", "conversation.created"]}))
        .await;
    for (tier, sent) in [("draft", 0), ("send", 1)] {
        let work = [
            ("reply_to_conversation", on(&id, json!({"content": "Hi"}))),
            ("update_conversation", on(&id, json!({"add_tags": [format!("after {tier}")]}))),
        ];
        model.script(COMPLETIONS, [calls(&work), says("Done.")]);
        desk.working(tier).await.update(&id, json!({"add_tags": [tier]})).await;
        assert_eq!((&desk.runs_of(&routine).await[0]["tier"], relay.sent().len()), (&json!(tier), sent));
        assert_has(&model.prompt()["messages"][1]["content"], text(&id));
    }
    desk.receive(Mail::from("robot@example.com").header("Auto-Submitted", "auto-generated")).await;
    assert_eq!(each(&desk.runs_of(&routine).await, "/tier"), json!(["draft", "send", "draft"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_ends_at_its_limit_when_stopped_and_after_a_crash_and_only_three_run_at_once() {
    let (desk, model) = Desk::with_model("").await;
    let mut routine = desk.routine(json!({"enabled": false})).await;
    model.script(COMPLETIONS, [calls(&[("whoami", json!({}))])]);
    let run = desk.call("run_routine", routine.clone()).await["run"].take();
    assert_eq!((&run["status"], model.requests().len()), (&json!("failed"), 25));
    assert_has(&run["reason"], "25 steps");

    let crash = "UPDATE routine_runs SET status = 'running', finished_at = NULL; INSERT INTO jobs (kind, payload, lane, run_at) VALUES ('routine', json_quote(?), 'routines', 0)";
    let (reset, requeue) = crash.split_once(';').unwrap();
    desk.platform
        .store
        .write(|tx| tx.execute(reset, []).and(tx.execute(requeue, [text(&run["id"])])))
        .await
        .unwrap();
    assert_has(&desk.runs_of(&routine).await[0]["reason"], "stopped during this run");
    assert_eq!(model.requests().len(), 25);

    model.fail(COMPLETIONS, SILENCE);
    routine["wait_seconds"] = 0.into();
    let mut last = Value::Null;
    for _ in 0..3 {
        last = desk.call("run_routine", routine.clone()).await["run"]["id"].take();
    }
    assert_has(&desk.refusal("run_routine", routine.clone()).await["message"], "3 runs");
    assert_eq!(desk.call("stop_routine_run", json!({"run_id": last})).await["run"]["status"], "stopped");
    desk.call("run_routine", routine).await;
}
