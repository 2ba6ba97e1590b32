use crate::support::*;

async fn create(desk: &Desk, fields: Value) -> Value {
    desk.call("create_contact", fields).await["contact"]["id"].take()
}

#[tokio::test(flavor = "multi_thread")]
async fn any_part_of_a_name_address_number_or_organization_finds_a_contact() {
    let desk = Desk::start().await;
    let zoe = create(&desk, json!({"name": "Zoë O'Brien", "email": "ZB@Example.com", "phone_number": "+1 (555) 014-2000", "organization": "50% Off"})).await;
    create(&desk, json!({"name": "李明"})).await;
    desk.neighbour("Other", "other@example.com")
        .await
        .call("create_contact", json!({"name": "Zoe Elsewhere"}))
        .await;
    for part in ["zoe", "Ë O'B", "zb@ex", "555-0142", "5550142000", "0%", "zb"] {
        let found = desk.call("list_contacts", json!({"search": part})).await;
        assert_eq!((each(&found["contacts"], "/id"), &found["total"]), (json!([zoe]), &json!(1)), "{part}");
    }
    assert_eq!(desk.call("list_contacts", json!({"search": "明"})).await["total"], 1);
    assert_eq!(desk.call("list_contacts", json!({"search": "z_e"})).await["total"], 0);
    desk.call("update_contact", json!({"contact_id": zoe, "name": "Ada"})).await;
    assert_eq!(desk.call("list_contacts", json!({"search": "brien"})).await["total"], 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_page_of_the_longest_contacts_fits_and_the_total_counts_them_all() {
    let desk = Desk::start().await;
    for _ in 0..51 {
        create(&desk, json!({"name": "🙂".repeat(200), "organization": "🙂".repeat(200)})).await;
    }
    for (search, page, rows) in [("", 1, 50), ("🙂🙂🙂", 1, 50), ("", 2, 1), ("", 3, 0)] {
        let listed = desk.call("list_contacts", json!({"search": search, "page": page})).await;
        assert_eq!((listed["contacts"].as_array().unwrap().len(), &listed["total"]), (rows, &json!(51)));
        assert!(listed.to_string().len() < 45_000);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_update_changes_what_it_names_and_merges_attributes() {
    let desk = Desk::start().await;
    let id = create(&desk, json!({"name": "Jo", "email": "jo@example.com", "identifier": "c-1", "custom_attributes": {"plan": "free", "seats": 2, "old": 1}})).await;
    let change = json!({"contact_id": id.to_string(), "identifier": "", "type": "customer", "custom_attributes": {"plan": "gold", "old": null}});
    let contact = desk.call("update_contact", change).await["contact"].take();
    let details = &contact[UNTRUSTED];
    assert_eq!(
        json!([contact["type"], details["name"], details["identifier"]]),
        json!(["customer", "Jo", null])
    );
    assert_eq!(details["custom_attributes"], json!({"plan": "gold", "seats": 2}));
    for (fields, says) in [
        (json!({"identifier": "only"}), "at least one of"),
        (json!({"email": "Jo <jo@example.com>"}), "one email address"),
        (json!({"phone_number": "call me"}), "a phone number"),
        (json!({"name": "A", "custom_attributes": {"a": "x".repeat(8_000)}}), "8000 bytes"),
        (json!({"email": "JO@example.com"}), "Contact 1 already has that email"),
    ] {
        assert_has(desk.refusal("create_contact", fields).await, says);
    }
    assert_eq!(desk.call("list_contacts", json!({})).await["total"], 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn mail_from_a_further_address_reaches_the_same_contact() {
    let desk = Desk::start().await;
    let identities = json!([{"kind": "email", "address": "Work@example.com"}, {"kind": "phone", "address": "+44 20 7946 0000"}]);
    let id = create(&desk, json!({"email": "home@example.com", "identities": identities})).await;
    let conversation = desk.receive(Mail::from("work@example.com")).await;
    let history = desk.call("get_contact", json!({"contact_id": id})).await;
    assert_eq!(each(&history["conversations"], "/id"), json!([conversation]));
    assert!(history["contact"]["last_activity_at"].is_string());
    assert_eq!(
        desk.refusal("create_contact", json!({"phone_number": "+442079460000"})).await["details"]["contact_id"],
        id
    );

    let narrow = desk
        .agent_with(json!({"tier": "read", "scopes": ["contacts:read"]}))
        .await
        .call("get_contact", json!({"contact_id": id}))
        .await;
    assert_eq!(narrow.get("conversations"), None);
    assert_has(&narrow["omitted"], "conversations:read");
}

#[tokio::test(flavor = "multi_thread")]
async fn notes_come_newest_first_and_all_can_be_read() {
    let desk = Desk::start().await;
    let (id, agent) = (create(&desk, json!({"name": "Jo"})).await, desk.agent("draft").await);
    let mut written = Vec::new();
    for length in [1, 1, 1, 1, 1, 1, 5_000, 5_000, 5_000] {
        written.insert(0, agent.call("add_contact_note", json!({"contact_id": id, "content": "🙂".repeat(length)})).await["note"].take());
    }
    assert_eq!(written[0]["written_by_agent_token"]["label"], "Triage agent");
    let (mut read, mut before) = (Vec::new(), Value::Null);
    while read.is_empty() || !before.is_null() {
        let mut page = desk.call("get_contact", json!({"contact_id": id, "notes_before": before})).await;
        assert!(page.to_string().len() < 45_000 && page["notes"].as_array().unwrap().len() <= 5);
        read.append(page["notes"].as_array_mut().unwrap());
        before = page["next_notes_before"].take();
    }
    assert_eq!(read, written);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_blocked_contacts_mail_goes_to_spam_and_reopens_nothing() {
    let (desk, first) = (Desk::start().await, Mail::from("jo@example.com"));
    let id = desk.receive(first.clone()).await;
    let contact = desk.read(&id).await["contact"]["id"].take();
    desk.call("close_conversation", json!({"conversation_id": id})).await;
    desk.call("update_contact", json!({"contact_id": contact, "blocked": true})).await;
    let again = Mail::from("JO@example.com").answering(&first);
    let spam = desk.deliver(again.clone()).await;
    assert_eq!(
        (&spam["outcome"], &desk.deliver(again.clone()).await["outcome"]),
        (&json!("spam"), &json!("duplicate"))
    );
    for (status, expected) in
        [("open", json!([])), ("all", json!([id])), ("spam", json!([spam["conversation_id"]]))]
    {
        assert_eq!(
            each(&desk.call("list_conversations", json!({"status": status})).await["conversations"], "/id"),
            expected
        );
    }
    desk.call("update_contact", json!({"contact_id": contact, "blocked": false})).await;
    assert_ne!(desk.receive(Mail::from("jo@example.com").answering(&again)).await, spam["conversation_id"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bulk_delete_is_confirmed_for_exactly_its_ids() {
    let desk = Desk::start().await;
    let conversation = desk.conversation().await;
    let (maya, jo, kept) = (
        desk.read(&conversation).await["contact"]["id"].take(),
        create(&desk, json!({"name": "Jo"})).await,
        create(&desk, json!({"name": "Al"})).await,
    );
    desk.call("add_contact_note", json!({"contact_id": jo, "content": "Hi"})).await;
    let token =
        desk.call("bulk_delete_contacts", json!({"contact_ids": [maya, jo, 999]})).await["confirm_token"]
            .take();
    let wider = json!({"contact_ids": [maya, jo, kept], "confirm_token": token});
    assert_eq!(desk.refusal("bulk_delete_contacts", wider).await["code"], "preview_expired");
    let done = desk
        .call(
            "bulk_delete_contacts",
            json!({"contact_ids": [maya.to_string(), jo, 999], "confirm_token": token}),
        )
        .await;
    assert_eq!(
        json!([done["deleted"], done["requested"], done["processed"], done["conversations_kept"]]),
        json!([true, 3, 2, 1])
    );
    assert_eq!(each(&desk.call("list_contacts", json!({})).await["contacts"], "/id"), json!([kept]));
    assert_eq!(
        desk.sql::<i64>(
            "SELECT (SELECT count(*) FROM contact_notes) + (SELECT count(*) FROM contact_identities)"
        )
        .await,
        0
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_conversation_can_be_started_with_a_contact_who_has_an_address() {
    let desk = Desk::start().await;
    let start =
        |contact: Value| json!({"contact_id": contact, "subject": "Your\r\norder", "content": "It is late."});
    assert_has(
        desk.refusal("start_conversation", start(create(&desk, json!({"name": "Al"})).await)).await,
        "no email address",
    );
    let started =
        desk.call("start_conversation", start(create(&desk, json!({"email": "jo@example.com"})).await)).await;
    let read = desk.read(&started["conversation_id"]).await;
    assert_eq!(
        json!([
            started["delivered"],
            read["conversation"][UNTRUSTED]["subject"],
            read["messages"][0]["content"]
        ]),
        json!([false, "Your order", "It is late."])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_visitor_who_gives_an_address_is_a_lead_whom_only_readers_of_contacts_can_write_to_first() {
    let desk = Desk::start().await;
    let id = desk.call("create_contact", json!({"name": "Jo"})).await["contact"]["id"].take();
    let updated = desk.call("update_contact", json!({"contact_id": id, "email": "jo@example.com"})).await;
    assert_eq!(updated["contact"]["type"], "lead");
    assert_has(
        desk.refusal("add_contact_note", json!({"contact_id": id, "content": "\u{1}"})).await,
        "must not be empty",
    );

    let agent = desk.agent_with(json!({"tier": "send", "scopes": ["conversations:write"]})).await;
    let start = json!({"contact_id": id, "content": "Hello"});
    assert_has(agent.refusal("start_conversation", start.clone()).await, "Required scope: contacts:read");
    desk.call("start_conversation", start.clone()).await;
    agent.call("start_conversation", start).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn saving_a_contacts_page_leaves_what_a_colleague_changed_meanwhile() {
    let desk = Desk::start().await;
    desk.conversation().await;
    desk.call("update_contact", json!({"contact_id": 1, "phone_number": "+353 20 912 0142"})).await;
    let form = [
        ("operation", "update_contact"),
        ("contact_id", "1"),
        ("phone_number", ""),
        ("was_phone_number", ""),
        ("name", ""),
        ("was_name", "Maya"),
    ];
    desk.browser(OWNER).await.post("/contacts/1", &form).await;
    let contact = desk.call("get_contact", json!({"contact_id": 1})).await["contact"][UNTRUSTED].take();
    assert_eq!((&contact["phone_number"], &contact["name"]), (&json!("+353 20 912 0142"), &Value::Null));
}
