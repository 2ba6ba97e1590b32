use crate::support::*;

fn record() -> Value {
    let message = |direction, author: Option<&str>, body, minute| json!({"direction": direction, "author": author, "body": body, "created_at": format!("2026-05-01T10:{minute}:00Z")});
    json!({
        "subject": "Late parcel",
        "status": "pending",
        "priority": "high",
        "channel": "web_form",
        "assignee": "noor@example.com",
        "tags": ["shipping"],
        "contact": {"name": "Jo", "email": "jo@example.com"},
        "created_at": "2026-05-01T10:10:00Z",
        "messages": [message("out", Some("noor@example.com"), "Sorry", 20), message("in", None, "Where is it?", 10), message("note", None, "By whom?", 30)],
    })
}

#[test]
fn an_import_keeps_what_the_file_says_and_adds_nothing_twice() {
    let installation = Installation::with_workspace();
    installation.write("desk.jsonl", format!("{}\n", record()));
    assert_has(installation.ok("import jsonl desk.jsonl", ""), "Imported 1 conversations with 3 messages");
    let mut respelled = record();
    respelled.sort_all_objects();
    installation.write("again.jsonl", format!("\u{feff}\r\n{}  \r\n\r\n", respelled));
    assert_has(installation.ok("import jsonl again.jsonl", ""), "0 messages; 1 were there already.");

    let found =
        installation.json("call search_conversations {\"query\":\"sorry\"}", "")["conversations"][0].take();
    let facts = ["status", "priority", "channel", "assignee_name", "created_at", "last_activity_at"]
        .map(|field| &found[field]);
    assert_eq!(
        json!(facts),
        json!([
            "pending",
            "high",
            "web_form",
            "noor",
            "2026-05-01T10:10:00.000Z",
            "2026-05-01T10:30:00.000Z"
        ])
    );
    let messages = installation
        .json(&format!("call get_conversation {}", json!({"conversation_id": found["id"]})), "")["messages"]
        .take();
    assert_eq!(each(&messages, "/content"), json!([null, "Sorry", null]));
    assert_eq!(each(&messages, &format!("/{UNTRUSTED}/content")), json!(["Where is it?", null, "By whom?"]));
    assert_eq!(each(&messages, "/is_private"), json!([false, false, true]));
}

#[test]
fn a_bad_line_is_reported_by_number_leaves_nothing_behind_and_stops_no_other() {
    let installation = Installation::with_workspace();
    let with = |pointer: &str, value: Value| {
        let mut record = record();
        record["contact"]["email"] = "bad@example.com".into();
        *record.pointer_mut(pointer).unwrap() = value;
        record.to_string()
    };
    let bad = [
        ("{\"subject\": ".to_owned(), "line 1: it is not one conversation"),
        (with("/status", json!("closed")), "line 2: `status` is \"closed\"; expected one of: open"),
        (
            with("/created_at", json!("01/02/2026")),
            "line 3: `created_at` is \"01/02/2026\"; expected ISO 8601",
        ),
        (with("/messages/0/direction", json!("private")), "line 4: `direction`"),
        (with("/tags", json!(["x".repeat(65)])), "line 5: A tag's name"),
        (with("/messages/0/created_at", json!("2962-05-01")), "line 6: `created_at` is in the future"),
        (with("/messages/1/body", json!(7)), "line 7: messages[1].body"),
        (json!([record()]).to_string(), "no array around them"),
    ];
    installation.write(
        "desk.jsonl",
        bad.iter().map(|(line, _)| format!("{line}\n")).collect::<String>() + &record().to_string(),
    );
    let output = installation.run("import jsonl desk.jsonl", "");
    assert_eq!(output.code, 1);
    assert_has(&output.stdout, "Imported 1 conversations");
    bad.iter().for_each(|(_, report)| assert_has(&output.stderr, report));
    assert_eq!(installation.json("call list_contacts", "")["total"], 1);

    installation.write("pretty.json", format!("{:#}", json!([record()])));
    assert_has(installation.run("import jsonl pretty.json", "").stderr, "this is not JSON Lines");
    installation.write("wide.jsonl", [0xff, 0xfe, b'{', 0, b'}', 0]);
    assert_has(installation.run("import jsonl wide.jsonl", "").stderr, "line 1: it is not UTF-8");
    installation.write(
        "late.jsonl",
        format!("{}\n", with("/status", json!("closed"))).repeat(600) + &with("/subject", json!("Late")),
    );
    assert_has(installation.run("import jsonl late.jsonl", "").stdout, "Imported 1 conversations");
}

#[test]
fn lines_that_differ_only_in_a_field_that_is_left_out_are_both_imported() {
    let installation = Installation::with_workspace();
    let line = |id: u8| {
        let mut record = record();
        record["id"] = id.into();
        record["messages"][0]["body"] = Value::Null;
        format!("{record}\n")
    };
    installation.write("desk.jsonl", line(1) + &line(2));
    let report = installation.ok("import jsonl desk.jsonl", "");
    assert_has(
        report,
        "2 conversations with 6 messages; 0 were there already.\nThese fields were left out: id.",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn someone_known_only_from_an_import_has_no_access_until_they_are_added() {
    let desk = Desk::start().await;
    desk.neighbour("Hers", "noor@example.com").await;
    desk.import(&[record()]).await;
    let noor = desk.call("list_team_members", json!({"role": "agent"})).await["members"][0].take();
    assert_eq!(noor["invited"], false);
    let (browser, switch) =
        (desk.browser("noor@example.com").await, [("member_id", text(&noor["member_id"]))]);
    assert_eq!(browser.post("/workspace", &switch).await.status, 404);
    assert_has(
        desk.refusal("create_agent_token", json!({"label": "x", "tier": "read", "member": "noor"})).await,
        "no access",
    );

    assert_eq!(json!(desk.add_member("Noor", Role::Agent).await.member_id()), noor["member_id"]);
    assert_eq!(browser.post("/workspace", &switch).await.status, 303);
}
