mod limited;
mod links;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn the_last_owner_stays_even_if_another_has_been_invited() {
    let desk = Desk::start().await;
    desk.call("invite_member", json!({"email": "ada@example.com", "name": "Ada", "role": "owner"})).await;
    let browser = desk.browser(OWNER).await;
    for operation in ["remove_member", "set_member_role"] {
        let form = [("operation", operation), ("member", OWNER), ("role", "agent")];
        let page = browser.post("/settings/members", &form).await;
        assert_eq!(page.status, 409);
        assert_has(page.body, "cannot lose its last owner");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_session_can_be_ended_from_another_and_a_new_password_ends_them_all() {
    let desk = Desk::start().await;
    desk.add_member("Noor", Role::Agent).await;
    let (mut laptop, phone) = (desk.browser(OWNER).await, desk.browser(OWNER).await);
    let end =
        format!("/settings/sessions/{}", laptop.get("/settings").await.between("/settings/sessions/", "\""));
    desk.browser("noor@example.com").await.post(&end, &[]).await;
    assert_eq!(phone.get("/inbox").await.status, 200, "only their own");
    laptop.post(&end, &[]).await;
    assert_eq!(phone.get("/inbox").await.status, 303);

    let (tablet, new) = (desk.browser(OWNER).await, ("password", "another long password"));
    assert_eq!(laptop.post("/settings/password", &[("current", "a wrong guess"), new]).await.status, 401);
    laptop.enter("/settings/password", &[("current", PASSWORD), new]).await;
    assert_eq!([laptop.get("/inbox").await.status, tablet.get("/inbox").await.status], [200, 303]);
    assert_eq!(Browser::new(&desk.url).sign_in(OWNER, new.1).await.status, 303);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_members_own_time_zone_shapes_what_they_see_and_type() {
    let desk = Desk::start().await;
    let (id, browser) = (desk.conversation().await, desk.browser(OWNER).await);
    let choose =
        async |zone| browser.post("/settings", &[("operation", "update_profile"), ("timezone", zone)]).await;
    assert_eq!([choose("Mars/Olympus").await.status, choose("Asia/Tokyo").await.status], [400, 303]);
    browser.post(&path(&id), &[("snooze_until", "2036-01-01T09:00")]).await;
    assert_eq!(desk.state(&id).await["snoozed_until"], "2036-01-01T00:00:00.000Z");
    assert_has(browser.get(&path(&id)).await.between("<dt>Until</dt>", "</dd>"), "09:00");
}

#[tokio::test(flavor = "multi_thread")]
async fn only_the_administrator_creates_a_workspace_and_switches_to_it() {
    let desk = Desk::start().await;
    desk.conversation().await;
    let other = desk.add_member("Ada", Role::Owner).await;
    let refusal = desk.try_as(&other, "create_workspace", json!({"name": "Hers"})).await.unwrap_err();
    assert_eq!(refusal["code"], "forbidden");

    let browser = desk.browser(OWNER).await;
    browser.post("/settings/workspace", &[("operation", "create_workspace"), ("name", "Wholesale")]).await;
    let place = browser.get("/settings/workspace").await.field("member_id").to_owned();
    assert_eq!(
        desk.browser("ada@example.com").await.post("/workspace", &[("member_id", &place)]).await.status,
        404
    );
    browser.post("/workspace", &[("member_id", &place)]).await;
    let inbox = browser.get("/inbox").await;
    assert_eq!((inbox.between("<title>", "</title>"), inbox.rows()), ("Open · Wholesale", 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_audit_log_tells_owners_who_changed_what_and_holds_no_customers_words() {
    let desk = Desk::start().await;
    let id =
        desk.receive(Mail::from("Zebra <zebra@example.com>").header("Subject", "zebra").body("zebra")).await;
    desk.add_member("Noor", Role::Agent).await;
    desk.call("set_member_role", json!({"member": "Noor", "role": "viewer"})).await;
    desk.call(
        "update_contact",
        json!({"contact_id": desk.read(&id).await["contact"]["id"], "organization": "zebra"}),
    )
    .await;
    desk.agent("send").await.call("set_priority", json!({"conversation_id": id, "priority": "high"})).await;

    let browser = desk.browser(OWNER).await;
    let (usual, all) =
        (browser.get("/settings/audit").await, browser.get("/settings/audit?with_conversations=true").await);
    assert_has(&usual.body, "member role changed: Noor, role agent → viewer");
    assert!(!usual.body.contains("Triage agent ·") && !all.body.to_lowercase().contains("zebra"));
    assert_has(&all.body, "Sam via Triage agent ·");
    assert_eq!(desk.browser("noor@example.com").await.get("/settings/audit").await.status, 403);
}
