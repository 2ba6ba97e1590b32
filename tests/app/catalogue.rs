//! Promises that hold for every operation. A new one is covered by being declared, once its inputs have samples.

mod rest;
mod samples;

use std::fmt::Write;

use helpdesk::access::Actor;
use helpdesk::channels::texting::PROVIDERS;
use helpdesk::operation::{Audience, Class, Operation};

use self::samples::{MARKER, input_for, samples};
use crate::support::*;

/// Calls it, and confirms the call if it asks.
async fn results(
    desk: &Desk,
    actor: &Actor,
    operation: &Operation,
    mut input: Value,
) -> Result<Vec<Value>, Value> {
    let first = desk.try_as(actor, operation.name, input.clone()).await?;
    let Some(token) = first.get("confirm_token") else { return Ok(vec![first]) };
    input["confirm_token"] = token.clone();
    Ok(vec![desk.try_as(actor, operation.name, input).await?, first])
}

async fn desk() -> Desk {
    Desk::with_model(&format!("network.allow_private_pages = ['127.0.0.2/32']\n{UNLIMITED}")).await.0
}

async fn newest_event(desk: &Desk) -> i64 {
    desk.sql("SELECT max(id) FROM events").await
}

#[tokio::test(flavor = "multi_thread")]
async fn each_role_and_tier_can_call_just_what_it_is_shown_and_nothing_of_another_workspace() {
    let desk = desk().await;
    let neighbour = desk.neighbour("Neighbour", "neighbour@example.com").await;
    let mut callers = Vec::new();
    for role in Role::ALL {
        let person = desk.add_member(role.as_str(), *role).await;
        callers.push((format!("{role}"), person.clone()));
        for tier in ["read", "draft", "send"] {
            let agent =
                desk.agent_with(json!({"tier": tier, "scopes": ["all"], "member": person.member_id()})).await;
            callers.push((format!("{role}/{tier}"), desk.actor_of(&agent).await));
        }
    }

    let mut allowed = String::new();
    for operation in desk.dispatcher.operations() {
        write!(allowed, "\n{}:", operation.name).unwrap();
        let foreign = samples(&neighbour, &neighbour.owner, operation).await;
        let owners = samples(&desk, &desk.owner, operation).await;
        for (label, actor) in &callers {
            let context = format!("{} as {label}", operation.name);
            let is_permitted = operation.permit(actor).is_ok();
            let own = if is_permitted { &samples(&desk, actor, operation).await } else { &owners };
            let input = input_for(operation, own);
            let events_before = newest_event(&desk).await;
            let outcome = results(&desk, actor, operation, input).await;
            let is_listed = desk.dispatcher.tools_for(actor).any(|tool| tool.name == operation.name);
            assert_eq!(is_listed, outcome.is_ok() && operation.is_tool(), "{context}: {outcome:?}");
            if outcome.is_err() || operation.class == Class::Read {
                assert_eq!(newest_event(&desk).await, events_before, "{context} changed something");
            }
            match outcome {
                Ok(_) => {
                    write!(allowed, " {label}").unwrap();
                    assert_foreign_ids_are_unknown(&desk, actor, operation, &foreign).await;
                }
                Err(error) => assert_eq!(error["code"], expected_refusal(operation, actor), "{context}"),
            }
        }
    }
    insta::assert_snapshot!("who_may_call_what", allowed);
}

fn expected_refusal(operation: &Operation, actor: &Actor) -> &'static str {
    match operation.audience {
        Audience::Tool { tier, .. } if actor.tier() < tier => "insufficient_tier",
        Audience::Tool { scope, .. }
            if actor.credential.is_some() && scope.is_some_and(|it| !actor.may(it)) =>
        {
            "insufficient_scope"
        }
        _ => "forbidden",
    }
}

/// Tries each input that names a record with one from elsewhere, and with one that never existed.
async fn assert_foreign_ids_are_unknown(desk: &Desk, actor: &Actor, operation: &Operation, foreign: &Value) {
    let is_a_providers =
        |name: &str| PROVIDERS.iter().flat_map(|it| it.card().fields).any(|field| field.name == name);
    let names = operation.input_schema()["properties"]
        .as_object()
        .unwrap()
        .keys()
        .filter(|name| !is_a_providers(name));
    for name in
        names.filter(|name| name.ends_with("_id") || name.ends_with("_ids") || foreign.get(name).is_some())
    {
        let sample = foreign[operation.name]
            .get(name)
            .or(foreign.get(name))
            .unwrap_or_else(|| panic!("{} needs a sample {name}", operation.name));
        let Some(absent) = never_existed(sample) else { continue };
        let (own, mut outcomes) = (samples(desk, actor, operation).await, Vec::new());
        let events_before = newest_event(desk).await;
        for id in [sample, &absent] {
            let mut input = input_for(operation, &own);
            input[name] = id.clone();
            input.get_mut("idempotency_key").into_iter().for_each(|key| *key = id.to_string().into());
            let outcome = results(desk, actor, operation, input)
                .await
                .map_or_else(|error| error, |mut all| all.remove(0));
            // A bulk tool skips the id and repeats it in its report.
            let is_skipped = outcome["processed"] == 0 || outcome["row_count"] == 0;
            assert!(
                outcome["code"] == "not_found" || is_skipped,
                "{} with {name}: {outcome}",
                operation.name
            );
            let shown = outcome.to_string().replace(&id.get(0).unwrap_or(id).to_string(), "ID");
            outcomes.push(shown);
        }
        assert_eq!(outcomes[0], outcomes[1], "{} tells a foreign {name} from an absent one", operation.name);
        let changes =
            "SELECT json_group_array(kind) FROM events WHERE kind <> 'operation.called' AND id > ".to_owned();
        assert_eq!(
            desk.sql::<String>(&(changes + &events_before.to_string())).await,
            "[]",
            "{} with {name}",
            operation.name
        );
    }
}

/// An id of the same kind as `sample`, if that is an id.
fn never_existed(sample: &Value) -> Option<Value> {
    match sample {
        Value::Number(_) => Some(json!(987_654_321)),
        Value::String(id) => id.split_once('_').map(|(prefix, _)| json!(format!("{prefix}_0123456789"))),
        Value::Array(ids) => never_existed(ids.first()?).map(|id| json!([id])),
        _ => None,
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_result_shows_anything_of_another_workspace() {
    let desk = desk().await;
    let neighbour = desk.neighbour("Kingfisher", "kingfisher@example.com").await;
    let theirs = neighbour
        .receive(Mail::from("kingfisher@example.com").header("Subject", "kingfisher").body("kingfisher"))
        .await;
    neighbour
        .call("update_conversation", json!({"conversation_id": theirs, "add_tags": ["kingfisher"]}))
        .await;
    neighbour.call("create_agent_token", json!({"label": "kingfisher", "tier": "read"})).await;
    for operation in desk.dispatcher.operations() {
        let input = input_for(operation, &samples(&desk, &desk.owner, operation).await);
        let shown = json!(results(&desk, &desk.owner, operation, input).await.unwrap()).to_string();
        assert!(!shown.to_lowercase().contains("kingfisher"), "{}: {shown}", operation.name);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn whatever_a_customer_wrote_is_marked_in_every_result() {
    fn unmarked(value: &Value) -> String {
        match value {
            Value::Object(fields) => fields
                .iter()
                .filter(|(name, _)| *name != UNTRUSTED)
                .map(|(name, value)| name.clone() + &unmarked(value))
                .collect(),
            Value::Array(items) => items.iter().map(unmarked).collect(),
            other => other.to_string(),
        }
    }
    let (desk, mut showing_it) = (desk().await, Vec::new());
    for operation in desk.dispatcher.operations() {
        let input = input_for(operation, &samples(&desk, &desk.owner, operation).await);
        let shown = json!(results(&desk, &desk.owner, operation, input).await.unwrap());
        assert!(!unmarked(&shown).contains(MARKER), "{}: {shown}", operation.name);
        showing_it.extend(shown.to_string().contains(MARKER).then_some(operation.name));
    }
    insta::assert_snapshot!("results_with_customer_text", showing_it.join("\n"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_tool_list_is_as_published_and_every_client_can_read_it() {
    let desk = desk().await;
    let tools = desk.agent("send").await.tools().await;
    for tool in tools.as_array().unwrap() {
        let schema = tool["inputSchema"].to_string();
        for unportable in
            ["$ref", "$defs", "oneOf", "anyOf", "allOf", "\"const\"", "\"type\":[", "null", "\"format\":\""]
        {
            assert!(!schema.contains(unportable), "{} has {unportable}", tool["name"]);
        }
        assert!((40..2048).contains(&text(&tool["description"]).len()), "{}", tool["name"]);
    }
    insta::assert_snapshot!("tools", format!("{tools:#}"));
}
