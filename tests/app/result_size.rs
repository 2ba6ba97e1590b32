//! A result stays under 45 KB, and what it leaves out can still be read.

use helpdesk::operation::MAX_RESULT_BYTES;

use crate::support::*;

async fn small(desk: &Desk, tool: &str, input: Value) -> Value {
    let result = desk.call(tool, input).await;
    assert!(result.to_string().len() < MAX_RESULT_BYTES, "{tool} gave {} bytes", result.to_string().len());
    result
}

#[tokio::test(flavor = "multi_thread")]
async fn a_page_of_the_longest_texts_still_has_fifty_rows() {
    let (desk, long) = (Desk::start().await, "🙂\"".repeat(600));
    let assignee = desk.add_member(&"名".repeat(80), Role::Agent).await.member_id();
    for number in 0..50 {
        let from = format!("{} <{number}{}@example.com>", "🙂".repeat(300), "a".repeat(200));
        let id = desk.receive(Mail::from(&from).header("Subject", &long).body(&*long)).await;
        let change = json!({"conversation_id": id, "assignee": assignee, "priority": "medium", "snooze_until": "next_week"});
        desk.call("update_conversation", change).await;
    }
    let page = small(&desk, "list_conversations", json!({"status": "snoozed"})).await;
    assert_eq!(page["conversations"].as_array().unwrap().len(), 50);
    assert_has(&page["truncated"], "cut to fit");
}

#[tokio::test(flavor = "multi_thread")]
async fn paging_back_through_a_long_thread_gives_each_message_once() {
    let desk = Desk::start().await;
    let (id, agent) = (desk.conversation().await, desk.agent("send").await);
    let mut written = vec![desk.read(&id).await["messages"][0]["id"].take()];
    for number in 0..120 {
        let reply = json!({"conversation_id": id, "content": "\"é\n".repeat(1 + number * 7)});
        written.push(agent.call("reply_to_conversation", reply).await["message_id"].take());
    }
    let (mut read, mut before) = (Vec::new(), Value::Null);
    loop {
        let mut page =
            small(&desk, "get_conversation", json!({"conversation_id": id, "before": before, "limit": 100}))
                .await;
        assert!(!page["messages"].to_string().contains("truncated"));
        read.splice(0..0, each(&page["messages"], "/id").as_array().unwrap().clone());
        before = page["next_before"].take();
        if page["has_more"] == false {
            break;
        }
    }
    assert_eq!((read, before), (written, Value::Null));

    let concise = small(&desk, "get_conversation", json!({"conversation_id": id, "detail": "concise"})).await;
    assert_eq!(concise["messages"].as_array().unwrap().len(), 20);
    assert_has(&concise["messages"][19]["truncated"], "detail full");
}

#[tokio::test(flavor = "multi_thread")]
async fn before_also_takes_a_time() {
    let desk = Desk::start().await;
    let id = desk.conversation().await;
    desk.wait(SignedDuration::from_secs(1)).await;
    let note = desk.call("add_conversation_note", json!({"conversation_id": id, "content": "Later"})).await;
    let page =
        desk.call("get_conversation", json!({"conversation_id": id, "before": note["created_at"]})).await;
    assert_eq!(each(&page["messages"], "/sender_type"), json!(["contact"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn one_huge_message_can_be_read_whole_by_following_what_it_says() {
    let desk = Desk::start().await;
    let (new, quoted) = (
        "日本語 \"text\"\n".repeat(5_000) + "end",
        format!("At 10:00 Jo wrote:\n{}> end", "> old\n".repeat(9_000)),
    );
    let mut parts = vec![format!("\n{new}\n\n{quoted}")];
    parts.extend(
        (0..300).map(|number| format!("Content-Type: image/png; name={number}{}.png\n\nx", "n".repeat(150))),
    );
    let id = desk.receive(Mail::from("jo@example.com").multipart("mixed", &parts)).await;

    let (mut input, mut whole, mut files) =
        (json!({"conversation_id": id, "include_quoted": true}), String::new(), 0);
    loop {
        let message = small(&desk, "get_conversation", input.clone()).await["messages"][0].take();
        whole.extend(["content", "quoted_text"].map(|field| text(&message[UNTRUSTED][field])));
        files += message["attachments"].as_array().map_or(0, Vec::len);
        let Some(notice) = message["truncated"].as_str() else { break };
        for name in ["message_id", "offset", "attachment_offset"] {
            let (_, rest) = notice.split_once(&format!(" {name} ")).unwrap();
            input[name] = rest.split([',', ' ', '.']).next().into();
        }
    }
    assert_eq!((whole, files), (new + &quoted, 300));
}
