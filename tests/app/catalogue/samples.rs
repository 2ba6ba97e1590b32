use helpdesk::access::Actor;
use helpdesk::desk::attachments::NewAttachment;
use helpdesk::desk::uploads;
use helpdesk::operation::Operation;
use helpdesk::platform::id::DeliveryId;
use helpdesk::platform::secret::random_hex;
use helpdesk::platform::store::Tx;

use crate::support::*;

/// Stands in everything that the customer of a sample could have written.
pub const MARKER: &str = "zebrafinch";
/// Optional inputs that make a result show more.
const REVEALING: [&str; 6] = ["include_quoted", "query", "format", "add_tags", "create_preview", "name"];

/// Fresh records of every kind, as a value for each input's name.
pub async fn samples(desk: &Desk, actor: &Actor, operation: &Operation) -> Value {
    let unique = random_hex::<4>();
    if ["content", "asset"].iter().any(|part| operation.name.contains(part)) {
        return of_content(desk, actor, &unique).await;
    }
    if operation.name.contains("widget") {
        return of_widgets(desk, &unique).await;
    }
    if ["campaign", "contact_list"].iter().any(|part| operation.name.contains(part)) {
        return of_campaigns(desk, operation, &unique).await;
    }
    if ["response", "workflow", "routine", "assist"].iter().any(|part| operation.name.contains(part)) {
        return of_automation(desk, actor, operation, &unique).await;
    }
    match ["knowledge", "a2a_", "ai_budget"].iter().any(|part| operation.name.contains(part)) {
        true => of_knowledge(desk, actor, &unique).await,
        false => of_the_inbox(desk, actor, &unique).await,
    }
}

async fn of_the_inbox(desk: &Desk, actor: &Actor, unique: &str) -> Value {
    let attachment = format!("Content-Type: text/{MARKER}; name={MARKER}.txt\n\n{MARKER}");
    let mail = || {
        let text = format!("\n{MARKER}\n\nOn 1 May at 10:00, {MARKER} wrote:\n> {MARKER}");
        Mail::from(&format!("{MARKER} <{MARKER}{unique}@example.com>"))
            .header("Subject", MARKER)
            .multipart("mixed", &[&text, &attachment])
    };
    let (conversation, other) = (desk.receive(mail()).await, desk.receive(mail()).await);
    let tag = desk
        .call("update_conversation", json!({"conversation_id": conversation, "add_tags": ["sample"]}))
        .await["conversation"]["tags"][0]["id"]
        .take();
    let read = desk.read(&conversation).await;
    let (contact, message) = (&read["contact"]["id"], &read["messages"][0]);
    let details = json!({
        "contact_id": contact,
        "organization": MARKER,
        "identifier": format!("{MARKER}{unique}"),
        "custom_attributes": {MARKER: MARKER},
        "identities": [{"kind": "email", "address": format!("{MARKER}.{unique}@example.com")}],
    });
    desk.call("update_contact", details).await;
    let token = json!({"label": "Sample", "tier": "read", "member": actor.member_id()});
    let (webhook, delivery) = webhook_with_delivery(desk).await;
    let owner = json!(desk.owner.member_id());
    let reply =
        desk.call("reply_to_conversation", json!({"conversation_id": other, "content": "Hello"})).await;
    desk.deliver(format!("X-Unreadable: {unique}")).await;
    let receipts = desk.call("list_mail_receipts", json!({"outcome": "failed"})).await;
    let later = json!({"conversation_id": other, "content": "Hello", "send_at": "2036-01-01"});
    let channel = mailbox(desk, unique).await;
    let draft = desk.call("draft_reply", json!({"conversation_id": conversation, "content": "Hello"})).await;
    let request_id = own_change(desk, actor, &other).await;
    json!({
        "scheduled_id": desk.call("schedule_reply", later).await["scheduled_id"],
        "request_id": request_id,
        "change_id": desk.sql::<i64>("SELECT max(id) FROM events WHERE kind = 'conversation.priority_changed'").await,
        "draft_id": draft["draft"]["id"],
        "source_ids": [desk.call("add_knowledge_text", json!({"name": "Sample", "body": "Hello"})).await["source"]["id"]],
        "undo_changes": {"since": "2020-01-01"},
        "paused": true,
        "response_id": only_response(desk).await,
        "split_conversation": {"message_id": reply["message_id"]},
        "into_contact_id": desk.call("create_contact", json!({"name": unique})).await["contact"]["id"],
        "tag_id": tag,
        "update_tag": {"name": unique},
        "channel_ids": [channel],
        "create_workspace": {"name": unique},
        "invite_member": {"email": format!("invited.{unique}@example.com")},
        "upload_ids": [upload(desk, actor, "sample.txt").await],
        "receipt_id": receipts["receipts"][0]["id"],
        "resend_message": {"message_id": reply["message_id"]},
        "type": "email",
        "connect_channel": {"address": format!("support.{unique}@shop.example")},
        "email": "jo@example.com",
        "conversation_id": conversation,
        "conversation_ids": [conversation],
        "into_conversation_id": other,
        "contact_id": contact,
        "contact_ids": [contact],
        "attachment_id": message["attachments"][0]["id"],
        "channel_id": channel,
        "credential_id": desk.call("create_agent_token", token).await["credential"]["id"],
        "search_preview_id": desk.call("search_conversations", json!({"create_preview": true, "status": "spam"})).await["search_preview_id"],
        "campaign_id": "camp_0000000001",
        "webhook_id": webhook,
        "delivery_id": delivery,
        "message_id": message["id"],
        "last_seen_message_id": message["id"],
        "before": message["id"],
        "forward_message": {"to": ["supplier@example.com"]},
        "label_id": tag,
        "tags": [tag],
        "add_tags": [tag],
        "remove_tags": [tag],
        "assignee_id": owner,
        "assignee": owner,
        "agent_id": owner,
        "member": desk.add_member(unique, Role::Agent).await.member_id(),
        "enabled": true,
        "mode": "off",
        "content": "Hello",
        "note": "Hello",
        "label": "Sample",
        "name": "Sample",
        "query": MARKER,
        "priority": "high",
        "tier": "read",
        "role": "viewer",
        "sentiment": "happy",
        "until": "2036-01-01",
        "report_type": "full",
        "format": "json",
        "url": format!("{}/healthz", desk.url),
        "events": ["contact.deleted"],
        "idempotency_key": unique,
        "include_quoted": true,
        "create_preview": true,
    })
}

async fn of_automation(desk: &Desk, actor: &Actor, operation: &Operation, unique: &str) -> Value {
    for table in ["workflows", "routines", "response_groups"] {
        let sql = format!("DELETE FROM {table} WHERE workspace_id = ?");
        desk.platform.store.write(|tx| tx.execute(&sql, [desk.owner.workspace.id])).await.unwrap();
    }
    let conversation = desk
        .receive(Mail::from(&format!("{MARKER} <{MARKER}{unique}@example.com>")).header("Subject", MARKER))
        .await;
    let response = only_response(desk).await;
    let group = desk.call("create_response_group", json!({"name": "Old"})).await["group"]["id"].take();
    let steps = json!([{"action": "note", "content": "For {{name}}"}]);
    let (workflow, routine) =
        (desk.workflow(Value::Null, steps.clone()).await, desk.routine(json!({})).await);
    let assist = json!({"assist": "rewrite", "text": "Hello", "wait_seconds": 0});
    let run = match operation.name {
        "get_workflow_run" => {
            desk.call("apply_workflow", on(&conversation, json!({"workflow_id": workflow}))).await
        }
        "stop_routine_run" => desk.call("run_routine", routine.clone()).await,
        "run_assist" if operation.permit(actor).is_ok() => {
            desk.try_as(actor, "run_assist", assist).await.unwrap()
        }
        _ => json!({"run": {"id": "none"}}),
    };
    json!({
        "name": format!("New {unique}"),
        "content": "Hello",
        "query": "Hello",
        "prompt": "Look",
        "scopes": ["metrics:read"],
        "steps": steps,
        "idempotency_key": unique,
        "conversation_id": conversation,
        "conversation_ids": [conversation],
        "bulk_send_saved_response": {"conversation_ids": [conversation]},
        "search_preview_id": desk.call("search_conversations", json!({"create_preview": true, "status": "spam"})).await["search_preview_id"],
        "response_id": response,
        "response_ids": [response],
        "add_response_ids": [response],
        "remove_response_ids": [response],
        "group_id": group,
        "group_ids": [group],
        "workflow_id": workflow,
        "routine_id": routine["routine_id"],
        "recipe_id": "-",
        "run_id": run["run"]["id"],
        "run_assist": {"assist": "summarize", "conversation_id": conversation},
    })
}

async fn of_campaigns(desk: &Desk, operation: &Operation, unique: &str) -> Value {
    // A workspace has room for only so many.
    for sql in [
        "DELETE FROM contact_lists WHERE workspace_id = ?",
        "DELETE FROM response_groups WHERE workspace_id = ?",
        "DELETE FROM campaigns WHERE workspace_id = ? AND status = 'draft'",
    ] {
        desk.platform.store.write(|tx| tx.execute(sql, [desk.owner.workspace.id])).await.unwrap();
    }
    let channel = mailbox(desk, unique).await;
    desk.call("update_channel", json!({"channel_id": channel, "smtp": Relay::start().await.server()})).await;
    let people = json!([{"name": MARKER, "email": format!("{MARKER}{unique}@example.com")}]);
    let campaign = desk.campaign(&channel, people.clone(), json!({"content": "Hello {{name}}"})).await;
    let list = desk.call("get_campaign", campaign.clone()).await["campaign"]["list_id"].take();
    if operation.name == "pause_campaign" {
        desk.call("start_campaign", json!({"campaign_id": campaign["campaign_id"], "idempotency_key": unique, "send_at": "2036-01-01"})).await;
    }
    let group = desk.call("create_response_group", json!({"name": unique})).await["group"]["id"].take();
    let contact = desk.call("list_contacts", json!({})).await["contacts"][0]["id"].take();
    json!({
        "campaign_id": campaign["campaign_id"],
        "create_campaign_draft": {"subject": "Sample"},
        "update_campaign_draft": {"subject": "Sample"},
        "name": format!("New {unique}"),
        "list_id": list,
        "channel_id": channel,
        "content": "Hello {{name}}",
        "response_ids": [only_response(desk).await],
        "response_group_ids": [group],
        "contact_ids": [contact],
        "people": people,
        "idempotency_key": format!("again {unique}"),
    })
}

async fn of_content(desk: &Desk, actor: &Actor, unique: &str) -> Value {
    for sql in [
        "DELETE FROM documents WHERE workspace_id = ?",
        "DELETE FROM content_types WHERE workspace_id = ? AND title = 'Sample'",
        "DELETE FROM delivery_tokens WHERE workspace_id = ?",
    ] {
        desk.platform.store.write(|tx| tx.execute(sql, [desk.owner.workspace.id])).await.unwrap();
    }
    let (fields, url) = (
        json!([{"name": "title", "type": "text"}]),
        Site::at("127.0.0.2").await.serve("/a.png", "image/png", unique),
    );
    let kind =
        desk.call("create_content_type", json!({"name": "old", "title": "Sample", "fields": fields})).await;
    let document = desk.document_of("article", json!({"title": "Sample", "body": "Hello"})).await;
    let asset =
        desk.call("add_asset", json!({"upload_id": upload(desk, &desk.owner, "sample.png").await})).await;
    json!({
        "idempotency_key": unique,
        "name": "new",
        "title": "Sample",
        "query": "Sample",
        "type": "article",
        "create_content_type": {"fields": fields},
        "draft": {"body": "Goodbye"},
        "publish_content_document": {"base_version": 1},
        "update_content_type": {"base_version": 1},
        "url": url,
        "content_type_id": kind["content_type"]["id"],
        "document_id": document["document_id"],
        "revision_id": desk.call("list_content_revisions", document).await["revisions"][0]["id"],
        "asset_id": asset["asset"]["id"],
        "upload_id": upload(desk, actor, "sample.png").await,
        "delivery_token_id": desk.call("create_content_delivery_token", json!({"name": "Old"})).await["delivery_token"]["id"],
    })
}

async fn only_response(desk: &Desk) -> Value {
    let sql = "DELETE FROM responses WHERE workspace_id = ?";
    desk.platform.store.write(|tx| tx.execute(sql, [desk.owner.workspace.id])).await.unwrap();
    desk.call("create_response", json!({"name": "Old", "content": "Hello {{name}}"})).await["response"]["id"]
        .take()
}

async fn of_widgets(desk: &Desk, unique: &str) -> Value {
    for old in desk.call("list_widgets", json!({})).await["widgets"].as_array().unwrap() {
        desk.call("delete_widget", json!({"widget_id": old["widget_id"]})).await;
    }
    let id = desk.call("create_widget", json!({})).await["widget"]["widget_id"].take();
    json!({"widget_id": id, "name": "Sample", "idempotency_key": unique})
}

async fn upload(desk: &Desk, actor: &Actor, filename: &str) -> Value {
    let upload = NewAttachment {
        filename: Some(filename),
        content_type: "",
        content_id: None,
        file: desk.platform.files.stage(b"").unwrap(),
    };
    json!(desk.platform.store.write(|tx| uploads::keep(tx, actor, &upload)).await.unwrap())
}

async fn of_knowledge(desk: &Desk, actor: &Actor, unique: &str) -> Value {
    // No page is ever fetched from it, since the tests allow none at a private address.
    let url = format!("{}/{unique}", desk.url.replace("127.0.0.1", "localhost"));
    let sql = "DELETE FROM knowledge_sites WHERE workspace_id = ?";
    desk.platform.store.write(|tx| tx.execute(sql, [desk.owner.workspace.id])).await.unwrap();
    let page = desk.call("add_knowledge_url", json!({"url": url})).await["source"]["id"].take();
    desk.call("add_knowledge_questions", json!({"source_id": page, "questions": ["Sample"]})).await;
    desk.call("a2a_knowledge_agent", json!({"question": MARKER})).await;
    json!({
        "source_id": page,
        "idempotency_key": unique,
        "upload_id": upload(desk, actor, "sample.txt").await,
        "name": "Sample",
        "site_id": desk.call("add_knowledge_site", json!({"url": url})).await["site"]["id"],
        "gap_id": desk.call("list_knowledge_gaps", json!({})).await["gaps"][0]["id"],
        "search_knowledge": {"query": "Sample"},
        "a2a_knowledge_agent": {"question": "Sample"},
        "add_knowledge_url": {"url": format!("{url}/more")},
        "add_knowledge_site": {"url": url},
        "add_knowledge_text": {"body": "Hello", "tags": []},
        "update_knowledge_source": {"tags": []},
        "restore_knowledge_version": {"version": 1},
        "set_ai_budget": {"monthly_tokens": 1_000_000_000},
        "entries": [{"name": "Sample", "body": "Hello"}],
        "questions": ["Hello"],
        "task_description": format!("Close this, {MARKER} wants a person and cannot log in"),
    })
}

/// The id of a change that the actor has made, if they can make one.
async fn own_change(desk: &Desk, actor: &Actor, conversation: &Value) -> String {
    let change = json!({"conversation_id": conversation, "priority": "low"});
    if desk.try_as(actor, "update_conversation", change.clone()).await.is_err() {
        desk.call("update_conversation", change).await;
    }
    desk.sql("SELECT request_id FROM events WHERE kind = 'conversation.priority_changed' ORDER BY id DESC")
        .await
}

async fn mailbox(desk: &Desk, unique: &str) -> Value {
    let sql = "DELETE FROM mailboxes WHERE channel_id IN (SELECT id FROM channels WHERE workspace_id = ?)";
    desk.platform.store.write(|tx| tx.execute(sql, [desk.owner.workspace.id])).await.unwrap();
    let sql =
        "UPDATE channels SET is_connected = FALSE, address = NULL WHERE workspace_id = ? AND kind = 'email'";
    desk.platform.store.write(|tx| tx.execute(sql, [desk.owner.workspace.id])).await.unwrap();
    desk.call("connect_channel", json!({"type": "email", "address": format!("{unique}@shop.example")})).await
        ["channel"]["id"]
        .take()
}

async fn webhook_with_delivery(desk: &Desk) -> (Value, DeliveryId) {
    let workspace = desk.owner.workspace.id;
    desk.platform
        .store
        .write(|tx| tx.execute("DELETE FROM webhooks WHERE workspace_id = ?", [workspace]))
        .await
        .unwrap();
    let webhook = json!({"url": format!("{}/healthz", desk.url), "events": ["conversation.untagged"]});
    let webhook = desk.call("create_webhook", webhook).await["webhook"]["id"].take();
    let deliver = |tx: &Tx| {
        tx.insert(
            "INSERT INTO webhook_deliveries (webhook_id, type, status, attempts, created_at, expires_at, body)
             SELECT id, 'conversation.untagged', 'failed', 1, 0, 9e12, '{}' FROM webhooks WHERE workspace_id = ?",
            [workspace],
        )
    };
    (webhook, DeliveryId(desk.platform.store.write(deliver).await.unwrap()))
}

pub fn input_for(operation: &Operation, samples: &Value) -> Value {
    let schema = operation.input_schema();
    let required = schema["required"].as_array().into_iter().flatten().map(text);
    let revealing = REVEALING.into_iter().filter(|name| schema["properties"].get(name).is_some());
    // An operation's own samples come first.
    let sample = |name: &str| {
        let found = samples[operation.name].get(name).or(samples.get(name));
        found.unwrap_or_else(|| panic!("{} needs a sample {name}", operation.name))
    };
    let own = samples[operation.name].as_object().into_iter().flatten().map(|(name, _)| &**name);
    required.chain(revealing).chain(own).map(|name| (name, sample(name).clone())).collect()
}
