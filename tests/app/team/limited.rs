//! A member who is limited to some channels.

use helpdesk::access::Actor;

use crate::support::*;

const HIDDEN: &str = "kingfisher";

struct Scene {
    desk: Desk,
    noor: Actor,
    seen: Value,
    unseen: Value,
}

/// Noor sees support@, and not billing@.
async fn scene() -> Scene {
    let desk = Desk::start().await;
    let connect = async |address| {
        desk.call("connect_channel", json!({"type": "email", "address": address})).await["channel"]["id"]
            .take()
    };
    let (support, _) = (connect("support@shop.example").await, connect("billing@shop.example").await);
    let seen = desk.receive(Mail::from("maya@example.com").body("refund")).await;
    let secret = |from| {
        let parts =
            [format!("\nrefund {HIDDEN}"), format!("Content-Type: image/png; name={HIDDEN}.png\n\npixels")];
        Mail::from(from)
            .header("To", "billing@shop.example")
            .header("Subject", HIDDEN)
            .multipart("mixed", &parts)
    };
    desk.receive(secret("maya@example.com")).await;
    let unseen = desk.receive(secret("kingfisher@example.com")).await;
    desk.add_member("Noor", Role::Agent).await;
    desk.call("assign_conversation", json!({"conversation_id": unseen, "assignee_id": "Noor"})).await;
    desk.call("set_member_channels", json!({"member": "Noor", "channel_ids": [support]})).await;
    let member = |tx: &helpdesk::platform::store::Tx| {
        Actor::of_member(tx, helpdesk::access::members::find(tx, &desk.owner, "Noor")?)
    };
    Scene { noor: desk.platform.store.read(member).await.unwrap(), desk, seen, unseen }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_page_shows_or_counts_anything_of_another_channel() {
    let Scene { desk, seen, unseen, .. } = scene().await;
    let (browser, owner) = (desk.browser("noor@example.com").await, desk.browser(OWNER).await);
    let maya = format!("/contacts/{}", desk.read(&seen).await["contact"]["id"]);
    for address in [
        "/inbox",
        "/inbox?view=all",
        "/search?q=refund",
        "/search?q=kingfishr",
        "/contacts",
        "/contacts?q=king",
        "/settings/mail",
        &maya,
        &path(&seen),
    ] {
        assert_has(owner.get(address).await.body, HIDDEN);
        let page = browser.get(address).await;
        assert!(page.status == 200 && !page.body.contains(HIDDEN), "{address}: {}", page.body);
    }
    assert!(!browser.get("/notifications").await.body.contains(HIDDEN));
    assert_has(browser.get("/inbox").await.between("<h1", "</h1>"), ">1<");
    assert_has(
        browser.get("/reports.csv").await.body.replace('"', ""),
        "New conversations,Total,This period,conversations,1",
    );

    let read = desk.read(&unseen).await;
    let (message, contact) = (&read["messages"][0], &read["contact"]["id"]);
    let (message, attachment) = (text(&message["id"]), text(&message["attachments"][0]["id"]));
    for address in [
        path(&unseen),
        format!("/contacts/{contact}"),
        format!("/attachments/{attachment}"),
        format!("/attachments/{attachment}/view"),
        format!("/messages/{message}/original"),
    ] {
        assert_eq!(
            [owner.get(&address).await.status, browser.get(&address).await.status],
            [200, 404],
            "{address}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_operation_that_reads_shows_anything_of_another_channel() {
    let Scene { desk, noor, seen, .. } = scene().await;
    let contact = desk.read(&seen).await["contact"]["id"].take();
    let known = json!({"conversation_id": seen, "contact_id": contact, "query": "refund", "status": "all", "report_type": "full", "period": "this_month"});
    let mut answered = 0;
    for operation in desk.dispatcher.operations() {
        let names = operation.input_schema()["properties"].as_object().unwrap().keys();
        let input: Value = names
            .filter_map(|name| Some((name.clone(), known.get(name)?.clone())))
            .collect::<serde_json::Map<_, _>>()
            .into();
        if operation.class == helpdesk::operation::Class::Read
            && let Ok(result) = desk.try_as(&noor, operation.name, input).await
        {
            assert!(!result.to_string().contains(HIDDEN), "{}: {result}", operation.name);
            answered += 1;
        }
    }
    assert!(answered > 15, "{answered}");
}

#[tokio::test(flavor = "multi_thread")]
async fn they_are_not_assigned_what_they_cannot_see_and_hold_no_credential() {
    let Scene { desk, noor, seen, unseen } = scene().await;
    assert_eq!(desk.state(&unseen).await["assignee_id"], Value::Null);
    let assign = |id| json!({"conversation_id": id, "assignee_id": "Noor"});
    assert_has(&desk.refusal("assign_conversation", assign(&unseen)).await["message"], "Noor");
    desk.call("assign_conversation", assign(&seen)).await;

    let grant = json!({"label": "Mine", "tier": "read", "member": "Noor"});
    assert_eq!(
        desk.try_as(&noor, "create_agent_token", grant.clone()).await.unwrap_err()["code"],
        "forbidden"
    );
    desk.call("set_member_channels", json!({"member": "Noor", "channel_ids": []})).await;
    let agent = desk.agent_with(grant).await;
    desk.call("set_member_channels", json!({"member": "Noor", "channel_ids": noor.channels()})).await;
    assert_eq!(agent.status().await, 401);
}

#[tokio::test(flavor = "multi_thread")]
async fn they_cannot_redirect_or_block_a_contact_who_also_writes_elsewhere() {
    let Scene { desk, noor, seen, .. } = scene().await;
    let contact = desk.read(&seen).await["contact"]["id"].take();
    for (field, value, is_allowed) in [
        ("email", json!("noor@home.example"), false),
        ("blocked", json!(true), false),
        ("name", json!("Maya"), true),
    ] {
        let outcome =
            desk.try_as(&noor, "update_contact", json!({"contact_id": contact, field: value})).await;
        assert_eq!(outcome.is_ok(), is_allowed, "{field}");
    }
    assert!(
        !desk
            .browser("noor@example.com")
            .await
            .get("/inbox")
            .await
            .between("item-bell", "</a>")
            .contains("count")
    );
}
