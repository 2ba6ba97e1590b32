use crate::support::*;

async fn retag(desk: &Desk, id: &Value, field: &str, names: Value) -> Result<Value, Value> {
    let updated =
        desk.try_as(&desk.owner, "update_conversation", json!({"conversation_id": id, field: names})).await?;
    Ok(each(&updated["conversation"]["tags"], "/name"))
}

#[tokio::test(flavor = "multi_thread")]
async fn a_name_matches_the_one_tag_that_differs_only_in_case() {
    let desk = Desk::start().await;
    let id = desk.conversation().await;
    assert_eq!(
        retag(&desk, &id, "add_tags", json!(["Rückgabe", " RÜCKGABE "])).await,
        Ok(json!(["Rückgabe"]))
    );
    assert_eq!(retag(&desk, &id, "remove_tags", json!(["rückgabe"])).await, Ok(json!([])));
    assert_eq!(
        each(&desk.call("list_tags", json!({"query": "ÜCK"})).await["tags"], "/name"),
        json!(["Rückgabe"])
    );
    assert_eq!(desk.call("list_tags", json!({"query": "%"})).await["tags"], json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn of_two_tags_that_differ_only_in_case_one_must_be_spelled_exactly() {
    let desk = Desk::start().await;
    let id = desk.conversation().await;
    retag(&desk, &id, "add_tags", json!(["refund"])).await.unwrap();
    desk.call("create_tag", json!({"name": "Refund"})).await;
    assert_has(retag(&desk, &id, "add_tags", json!(["REFUND"])).await.unwrap_err(), "refund, Refund");
    assert_eq!(retag(&desk, &id, "remove_tags", json!(["Refund"])).await, Ok(json!(["refund"])));
}

#[tokio::test(flavor = "multi_thread")]
async fn removing_an_unknown_tag_lists_the_real_ones() {
    let desk = Desk::start().await;
    let id = desk.conversation().await;
    retag(&desk, &id, "add_tags", json!(["billing", "vip"])).await.unwrap();
    assert_has(
        retag(&desk, &id, "remove_tags", json!(["biling"])).await.unwrap_err(),
        "The tags are: billing, vip.",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn add_label_takes_only_an_existing_tag() {
    let desk = Desk::start().await;
    let (first, second) = (desk.conversation().await, desk.conversation().await);
    retag(&desk, &first, "add_tags", json!(["vip"])).await.unwrap();
    let tag = desk.call("list_tags", json!({})).await["tags"][0]["id"].take();
    let label = |label: &Value| json!({"conversation_id": second, "label_id": label});
    assert_eq!(desk.call("add_label", label(&tag)).await["already_exists"], false);
    assert_eq!(desk.call("add_label", label(&json!("VIP"))).await["already_exists"], true);
    assert_eq!(desk.refusal("add_label", label(&json!(7))).await["code"], "not_found");
}

#[tokio::test(flavor = "multi_thread")]
async fn names_and_the_number_of_tags_have_limits() {
    let desk = Desk::start().await;
    let id = desk.conversation().await;
    for name in [" ".to_owned(), "x".repeat(65)] {
        assert_has(retag(&desk, &id, "add_tags", json!([name])).await.unwrap_err(), "1 to 64 characters");
    }
    retag(&desk, &id, "add_tags", (0..50).collect()).await.unwrap();
    assert_has(retag(&desk, &id, "add_tags", json!(["one more"])).await.unwrap_err(), "at most 50 tags");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_group_is_a_single_choice() {
    let desk = Desk::start().await;
    let id = desk.conversation().await;
    desk.call("create_tag", json!({"name": "gold", "group": "Plan"})).await;
    assert_eq!(
        desk.call("create_tag", json!({"name": "free", "group": "plan"})).await["tag"]["group"],
        "Plan"
    );
    assert_eq!(desk.call("create_tag", json!({"name": "free"})).await["already_exists"], true);
    assert_eq!(
        desk.refusal("create_tag", json!({"name": "free", "group": "Other"})).await["code"],
        "conflict"
    );
    retag(&desk, &id, "add_tags", json!(["gold", "vip"])).await.unwrap();
    assert_eq!(retag(&desk, &id, "add_tags", json!(["free"])).await, Ok(json!(["free", "vip"])));
    assert_has(
        retag(&desk, &id, "add_tags", json!(["free", "gold"])).await.unwrap_err(),
        "Only one tag of the group",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn using_one_kind_of_tag_as_the_other_is_an_error_that_says_so() {
    let desk = Desk::start().await;
    let id = desk.conversation().await;
    let spring =
        desk.call("create_tag", json!({"name": "spring", "kind": "campaign"})).await["tag"]["id"].take();
    desk.call("create_tag", json!({"name": "vip"})).await;
    assert_has(retag(&desk, &id, "add_tags", json!(["Spring"])).await.unwrap_err(), "is a campaign tag");
    assert_has(desk.refusal("search_conversations", json!({"tags": [spring]})).await, "is a campaign tag");
    assert_has(
        desk.refusal("search_conversations", json!({"campaign_tags": ["vip"]})).await,
        "is a conversation tag",
    );
    assert_eq!(
        each(&desk.call("list_tags", json!({"kind": "campaign"})).await["tags"], "/name"),
        json!(["spring"])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_renamed_tag_stays_on_its_conversations_and_a_deleted_one_leaves_them() {
    let desk = Desk::start().await;
    let id = desk.conversation().await;
    desk.call("update_conversation", json!({"conversation_id": id, "add_tags": ["billing", "bug"]})).await;
    let tag = desk.state(&id).await["tags"][0]["id"].take();
    assert_eq!(desk.refusal("update_tag", json!({"tag_id": tag, "name": "Bug"})).await["code"], "conflict");
    desk.call("update_tag", json!({"tag_id": tag, "name": "accounts"})).await;
    let found = desk.call("search_conversations", json!({"tags": ["accounts"]})).await;
    assert_eq!(each(&found["conversations"], "/id"), json!([id]));
    desk.call("delete_tag", json!({"tag_id": tag})).await;
    assert_eq!(each(&desk.state(&id).await["tags"], "/name"), json!(["bug"]));
}
