use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_manual_workflow_takes_its_steps_in_order_as_the_caller_and_once_for_a_key() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let hook = Site::start().await;
    let webhook = desk
        .call(
            "create_webhook",
            json!({"url": hook.serve("/", "text/plain", ""), "events": ["contact.deleted"]}),
        )
        .await;
    let steps = json!([
        tag("refund"), tag("refund"), {"action": "set_priority", "priority": "High"}, {"action": "assign", "assignee": "Sam"},
        {"action": "note", "content": "For {{name}}"}, reply("On its way, {{first_name}}."),
        {"action": "webhook", "webhook_id": webhook["webhook"]["id"]}, {"action": "resolve"},
    ]);
    let (workflow, id) = (desk.workflow(Value::Null, steps).await, desk.conversation().await);
    let input = on(&id, json!({"workflow_id": workflow, "idempotency_key": "once"}));
    let run = desk.call("apply_workflow", input.clone()).await["run"].take();
    assert_eq!(outcomes(&run), json!(["done", "unchanged", "done", "done", "done", "done", "done", "done"]));
    assert_eq!((&run["status"], &run["steps"][5]["delivered"]), (&json!("completed"), &json!(true)));
    assert_eq!(desk.call("apply_workflow", input).await["run"]["id"], run["id"]);

    desk.settle().await;
    let thread = desk.read(&id).await;
    let state = &thread["conversation"];
    assert_eq!(
        json!([state["status"], state["priority"], state["assignee_name"]]),
        json!(["resolved", "high", "Sam"])
    );
    assert_eq!(each(&thread["messages"], "/content"), json!([null, "For Maya", "On its way, Maya."]));
    assert_eq!(thread["messages"][2]["written_by_workflow"], "Flow 1");
    assert_eq!((relay.sent().len(), relay.last().header("Auto-Submitted")), (1, String::new()));
    assert_has(
        desk.browser(OWNER).await.get(&path(&id)).await.body,
        "Resolved by Sam with the workflow Flow 1",
    );
    let [call] = &hook.requests()[..] else { panic!("the webhook was not called once") };
    let body: Value = serde_json::from_str(&call.body).unwrap();
    assert_eq!((&body["type"], &body["data"]["run"]["id"]), (&json!("workflow.step"), &run["id"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn what_get_workflow_gives_can_be_given_back_and_follows_a_renamed_tag() {
    let desk = Desk::start().await;
    let id = desk
        .workflow(
            when("no_reply 4h", &["tag is vip", "assignee is Sam", "channel is Email"]),
            json!([tag("late")]),
        )
        .await;
    let vip = desk.call("list_tags", json!({"query": "vip"})).await["tags"][0]["id"].take();
    desk.call("update_tag", json!({"tag_id": vip, "name": "gold"})).await;
    let shown = desk.call("get_workflow", json!({"workflow_id": id})).await["workflow"].take();
    assert_eq!(
        shown["description"],
        "When a customer has had no reply for 4h and it has the tag gold and the assignee is Sam and the channel is email: add the tag late."
    );
    let again = desk
        .call(
            "update_workflow",
            json!({"workflow_id": id, "trigger": shown["trigger"], "steps": shown["steps"]}),
        )
        .await;
    assert_eq!(
        (&again["workflow"]["trigger"], &again["workflow"]["steps"]),
        (&shown["trigger"], &json!([tag("late")]))
    );

    let listed =
        async |flags| desk.call("list_workflows", flags).await["workflows"].as_array().unwrap().len();
    assert_eq!((listed(json!({})).await, listed(json!({"include_automated": true})).await), (0, 1));
    desk.call("update_workflow", json!({"workflow_id": id, "trigger": null, "active": false})).await;
    assert_eq!((listed(json!({})).await, listed(json!({"include_inactive": true})).await), (0, 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_unsound_workflow_is_refused_with_the_place_and_leaves_nothing() {
    let desk = Desk::start().await;
    for (trigger, step, cause) in [
        (Value::Null, json!({"action": "reply"}), "`steps[1].content` is required"),
        (Value::Null, json!({"action": "resolve", "content": "Bye"}), "does not go with"),
        (Value::Null, json!({"action": "set_priority", "priority": "top"}), "one of: urgent"),
        (Value::Null, json!({"action": "snooze", "duration": "3"}), "30m, 4h or 2d"),
        (Value::Null, wait("1h"), "needs a step after it"),
        (Value::Null, reply("{{order}}"), "no variable"),
        (when("no_reply", &[]), tag("x"), "`trigger.duration` is required"),
        (when("message.received 1h", &[]), tag("x"), "goes only with"),
        (when("message.received", &["tag contains x"]), tag("x"), "one of: is, is_not"),
        (when("message.received", &["assignee is Nobody Here"]), tag("x"), "not found"),
    ] {
        let refusal = desk
            .refusal(
                "create_workflow",
                json!({"name": "Bad", "trigger": trigger, "steps": [tag("new"), step]}),
            )
            .await;
        assert_has(&refusal["message"], cause);
    }
    assert_eq!(
        desk.sql::<i64>("SELECT (SELECT count(*) FROM tags) + (SELECT count(*) FROM workflows)").await,
        0
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn each_condition_holds_for_just_the_conversations_that_it_names() {
    let desk = Desk::start().await;
    desk.call("set_business_hours", json!({"monday": "9-17"})).await;
    desk.set_clock("2036-06-02T08:00:00Z").await;
    let cases = [
        ("subject contains RÜCKGABE", [true, false]),
        ("subject does_not_contain rückgabe", [false, true]),
        ("message contains money back", [true, false]),
        ("message contains_any parcel, , nothing", [false, true]),
        ("email is MAYA@example.com", [true, false]),
        ("email contains @big.example", [false, true]),
        ("business_hours is closed", [false, true]),
        ("channel is_not email", [false, false]),
        ("assignee is none", [true, true]),
        ("priority at_least low", [false, false]),
        ("rating at_most 2", [false, false]),
        ("tag is_not 0", [true, true]),
    ];
    for (index, (condition, _)) in cases.iter().enumerate() {
        desk.workflow(when("conversation.created", &[condition]), json!([tag(&index.to_string())])).await;
    }
    let first = desk
        .receive(Mail::from("maya@example.com").header("Subject", "Ruckgabe").body("I want my money\r\nback"))
        .await;
    desk.wait(12 * HOUR).await;
    let tags = [desk.tags(&first).await, desk.tags(&desk.receive(Mail::from("jo@big.example")).await).await];
    for (index, (condition, expected)) in cases.into_iter().enumerate() {
        assert_eq!(
            tags.each_ref().map(|tags| tags.as_array().unwrap().contains(&json!(index.to_string()))),
            expected,
            "{condition}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_event_fires_once_and_nothing_from_before_it_was_switched_on_does() {
    let desk = Desk::start().await;
    desk.call("set_ratings", json!({"enabled": true})).await;
    let (earlier, mut workflows) = (desk.conversation().await, Vec::new());
    for (event, conditions) in [
        ("conversation.created", &[][..]),
        ("message.received", &[]),
        ("conversation.tagged", &["tag is refund"]),
        ("conversation.status_changed", &["status is resolved"]),
        ("conversation.assigned", &[]),
        ("conversation.rated", &["rating at_most 2"]),
    ] {
        workflows.push(
            desk.workflow(when(event, conditions), json!([{"action": "note", "content": event}])).await,
        );
    }
    let chat = desk.chat().await;
    let id = chat.say("Hello").await;
    chat.say("Anyone?").await;
    desk.reply(&id, "Yes").await;
    for change in [
        json!({"add_tags": ["refund"], "assignee": "me"}),
        json!({"add_tags": ["other"], "status": "resolved"}),
    ] {
        desk.update(&id, change).await;
    }
    assert_eq!(chat.act(json!({"act": "rate", "score": 1})).await, 204);
    desk.call(
        "start_conversation",
        json!({"contact_id": desk.read(&earlier).await["contact"]["id"], "content": "Hello"}),
    )
    .await;
    for (workflow, count) in workflows.iter().zip([1, 2, 1, 1, 1, 1]) {
        assert_eq!(each(&json!(desk.runs(workflow).await), "/conversation_id"), json!(vec![&id; count]));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn workflows_do_not_set_each_other_off_even_through_a_snooze() {
    let desk = Desk::start().await;
    let snooze = desk
        .workflow(
            when("conversation.status_changed", &["status is open"]),
            json!([{"action": "snooze", "duration": "1h"}, tag("a")]),
        )
        .await;
    let echo = desk.workflow(when("conversation.tagged", &[]), json!([tag("b")])).await;
    let id = desk.conversation().await;
    desk.update(&id, json!({"snooze_until": "tomorrow_morning"})).await;
    for _ in 0..3 {
        desk.wait(days(2)).await;
    }
    assert_eq!((desk.runs(&snooze).await.len(), desk.runs(&echo).await.len()), (1, 0));
    assert_eq!(desk.state(&id).await["status"], "open");
}

#[tokio::test(flavor = "multi_thread")]
async fn no_machine_is_answered_and_a_person_only_once_a_day() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let first = desk
        .workflow(when("conversation.created", &[]), json!([reply("Welcome"), {"action": "resolve"}]))
        .await;
    for (name, value) in [
        ("Auto-Submitted", "auto-replied"),
        ("List-Id", "<news.example.com>"),
        ("Precedence", "bulk"),
        ("From", "no-reply@example.com"),
    ] {
        let id = desk.receive(Mail::from("robot@example.com").header(name, value)).await;
        assert_eq!(
            outcomes(&desk.runs(&first).await.pop().unwrap()),
            json!(["skipped", "skipped"]),
            "{name}"
        );
        assert_eq!(desk.state(&id).await["status"], "open");
    }
    desk.call(
        "update_workflow",
        json!({"workflow_id": first, "trigger": when("message.received", &[]), "steps": [reply("Noted")]}),
    )
    .await;
    let mail = Mail::from("maya@example.com");
    let id = desk.receive(mail.clone()).await;
    desk.receive(Mail::from("maya@example.com").answering(&mail)).await;
    desk.settle().await;
    assert_eq!((relay.sent().len(), relay.last().header("Auto-Submitted")), (1, "auto-replied".into()));
    assert!(desk.state(&id).await["waiting_since"].is_string(), "it is no answer from the team");

    for _ in 0..10 {
        desk.conversation().await;
    }
    desk.settle().await;
    assert_eq!(
        relay.sent().len(),
        5,
        "a machine that begins a conversation each time is not answered for ever"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn conversations_are_shared_out_among_those_who_are_available() {
    let desk = Desk::start().await;
    let (noor, ada) = (desk.add_member("Noor", Role::Agent).await, desk.add_member("Ada", Role::Agent).await);
    desk.add_member("Vic", Role::Viewer).await;
    let workflow = desk
        .workflow(when("conversation.created", &[]), json!([{"action": "assign", "assignee": "round_robin"}]))
        .await;
    let next = async |count| {
        let mut names = Vec::new();
        for _ in 0..count {
            let id = desk.conversation().await;
            desk.settle().await;
            names.push(desk.state(&id).await["assignee_name"].take());
        }
        json!(names)
    };
    let set_away = async |member, is_away| {
        desk.try_as(member, "update_profile", json!({"is_away": is_away})).await.unwrap()
    };
    assert_eq!(next(4).await, json!(["Sam", "Noor", "Ada", "Sam"]));
    set_away(&noor, true).await;
    assert_eq!(next(3).await, json!(["Ada", "Sam", "Ada"]));

    set_away(&noor, false).await;
    desk.call(
        "update_workflow",
        json!({"workflow_id": workflow, "steps": [{"action": "assign", "assignee": "least_busy"}]}),
    )
    .await;
    assert_eq!(next(4).await, json!(["Noor", "Noor", "Ada", "Sam"]));
    for member in [&noor, &ada, &desk.owner] {
        set_away(member, true).await;
    }
    assert_eq!(next(1).await, json!([null]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_failed_step_ends_the_run_and_a_reply_that_cannot_leave_stays_in_view() {
    let (desk, resolve) = (Desk::start().await, json!({"action": "resolve"}));
    let workflow = desk.workflow(Value::Null, json!([tag("seen"), reply("Hi {{name}}"), resolve])).await;
    let ids = [desk.receive(Mail::from("jo@example.com")).await, desk.conversation().await];
    let report = desk
        .call(
            "bulk_apply_workflow",
            json!({"conversation_ids": ids, "workflow_id": workflow, "idempotency_key": "k"}),
        )
        .await;
    assert_has(&report["results"][0]["reason"], "no name");
    let runs = desk.runs(&workflow).await;
    assert_eq!(
        (outcomes(&runs[0]), &runs[0]["status"]),
        (json!(["done", "failed", "pending"]), &json!("failed"))
    );
    assert_has(&runs[1]["steps"][1]["reason"], "no outgoing server");
    assert_eq!(desk.state(&ids[1]).await["has_failed_to_send"], true);

    let many: Vec<_> = (0..26).map(|number| format!("conv_{number:010}")).collect();
    let input = json!({"conversation_ids": many, "workflow_id": workflow, "idempotency_key": "many"});
    assert_has(&desk.refusal("bulk_apply_workflow", input).await["message"], "at most 25");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rehearsal_finds_what_the_workflow_then_does_and_changes_nothing() {
    let desk = Desk::start().await;
    let mut workflows = Vec::new();
    for trigger in [
        when("conversation.created", &["status is open", "tag is_not vip"]),
        when("message.received", &["tag is vip"]),
        when("conversation.tagged", &["tag is vip", "priority is none"]),
        when("conversation.status_changed", &["status is pending"]),
        when("no_reply 3h", &["assignee is none"]),
        when("no_customer_reply 3h", &[]),
    ] {
        workflows.push(desk.workflow(trigger, json!([{"action": "note", "content": "Seen"}])).await);
    }
    desk.relay(json!({})).await;
    let changes = [
        json!({"add_tags": ["vip"]}),
        json!({"priority": "high"}),
        json!({"status": "pending"}),
        json!({"assignee": "me"}),
    ];
    for round in 0..4 {
        let mail = Mail::from("maya@example.com");
        let id = desk.receive(mail.clone()).await;
        for (index, change) in changes.iter().cycle().skip(round).take(4).enumerate() {
            desk.wait(100 * MINUTE).await;
            desk.update(&id, change.clone()).await;
            desk.wait(MINUTE).await;
            match (index + round) % 4 {
                1 => drop(desk.reply(&id, "Yes?").await),
                3 => drop(desk.receive(Mail::from("maya@example.com").answering(&mail)).await),
                _ => {}
            }
            desk.wait(80 * MINUTE).await;
        }
        desk.update(&id, json!({"status": "resolved", "remove_tags": ["vip"]})).await;
    }
    let events = desk.sql::<i64>("SELECT max(id) FROM events").await;
    for workflow in &workflows {
        let (rehearsal, runs) = (
            desk.call("rehearse_workflow", json!({"workflow_id": workflow})).await,
            desk.runs(workflow).await,
        );
        assert!(!runs.is_empty(), "{workflow} never ran");
        assert_eq!(
            (&rehearsal["examined"], &rehearsal["runs"]),
            (&json!(4), &json!(runs.len())),
            "{}",
            runs[0]["event"]
        );
    }
    assert_eq!(desk.sql::<i64>("SELECT max(id) FROM events").await, events);

    let blind = desk.agent_with(json!({"tier": "read", "scopes": ["workflows:read"]})).await;
    let counts = blind.call("rehearse_workflow", json!({"workflow_id": workflows[0]})).await;
    assert_eq!((&counts["matched"], &counts["conversations"]), (&json!(4), &json!([])));
}
