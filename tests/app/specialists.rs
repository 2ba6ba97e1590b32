use helpdesk::desk::specialists::MAX_TASK_CHARS;

use crate::support::*;

async fn ask(desk: &Desk, specialist: &str, task: &str) -> Value {
    desk.call(&format!("a2a_{specialist}_agent"), json!({"task_description": task})).await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_task_gets_a_real_tool_with_its_real_inputs() {
    let desk = Desk::start().await;
    for (task, tool, inputs) in [
        ("Please close this ticket", "close_conversation", json!({})),
        ("Don't close it, just assign it to me", "assign_conversation", json!({"assignee_id": "me"})),
        ("The customer replied, so go ahead and close", "close_conversation", json!({})),
        ("This needs reopening", "reopen_conversation", json!({})),
        ("Lower the priority from urgent to medium", "set_priority", json!({"priority": "medium"})),
        ("Lower the priority, it's marked urgent", "set_priority", json!({"priority": "low"})),
        ("Snooze until next week", "update_conversation", json!({"snooze_until": "next_week"})),
        ("Mark as spam", "update_conversation", json!({"status": "spam"})),
        ("It is spam", "update_conversation", json!({"status": "spam"})),
        ("Tag this as billing", "update_conversation", json!({})),
        ("Remove the VIP label", "update_conversation", json!({})),
        ("Leave a note that we should close this", "add_conversation_note", json!({})),
        ("Add a note to the contact", "add_contact_note", json!({})),
        ("Instead of closing it reply to her", "reply_to_conversation", json!({})),
        ("Merge these two", "merge_conversations", json!({})),
        ("Reach out to Dana", "start_conversation", json!({})),
        ("Create a contact for Dana", "create_contact", json!({})),
        ("Change her email", "update_contact", json!({})),
        ("Find tickets about refunds", "search_conversations", json!({})),
        ("Look up the customer", "list_contacts", json!({})),
    ] {
        let action = &ask(&desk, "action", task).await["actions"][0];
        assert_eq!((&action["tool"], &action["inputs"]), (&json!(tool), &inputs), "{task}");
        let operation = desk.dispatcher.operations().iter().find(|operation| operation.name == tool).unwrap();
        let missing = action["missing_inputs"].as_array().unwrap().iter().map(text);
        let named: Vec<_> = missing.chain(inputs.as_object().unwrap().keys().map(String::as_str)).collect();
        let schema = operation.input_schema();
        assert!(
            operation.is_tool() && named.iter().all(|name| schema["properties"][name].is_object()),
            "{task}"
        );
        assert!(schema["required"].as_array().into_iter().flatten().all(|name| named.contains(&text(name))));
    }
    for task in [
        "No need to close this",
        "The enclosed invoice is close to 90",
        "Close this account",
        "Who is it assigned to?",
    ] {
        assert_eq!(ask(&desk, "action", task).await["answered"], false, "{task}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_problem_is_placed_in_its_area_or_more_detail_is_asked_for() {
    let desk = Desk::start().await;
    for (task, area) in [
        ("I can’t log in", "signing in"),
        ("Logging in gives an error", "signing in"),
        ("You charged me twice", "payments"),
        ("I never received the confirmation email", "email"),
        ("Our webhooks stopped working", "integrations"),
        ("It isn't slow, but the app keeps crashing", "errors"),
        ("Reports take forever", "speed"),
    ] {
        assert_has(&ask(&desk, "diagnostic", task).await["response"], &format!("problem with {area}"));
    }
    for task in [
        "Can I pay by card?",
        "No problems with the login",
        "My parcel is late",
        "Delivery is slow",
        "It doesn't work",
    ] {
        let advice = ask(&desk, "diagnostic", task).await;
        assert_eq!((&advice["answered"], &advice["confidence"]), (&json!(false), &json!(0.0)), "{task}");
        assert_has(&advice["response"], "What were you trying to do");
    }
    let input =
        json!({"task_description": "It still fails", "history": [{"content": "My card was declined"}]});
    assert_has(&desk.call("a2a_diagnostic_agent", input).await["response"], "payments");
}

#[tokio::test(flavor = "multi_thread")]
async fn only_a_real_sign_escalates_and_more_signs_raise_the_priority() {
    let desk = Desk::start().await;
    for (message, priority) in [
        ("Can I talk to a real person?", Some("high")),
        ("Why can't I speak with someone", Some("high")),
        ("no I want a human", Some("high")),
        ("Is there a human I can talk to?", Some("high")),
        ("Can I talk to customer service", Some("high")),
        ("Is there a human there?", Some("high")),
        ("I'm going to contact a lawyer", Some("urgent")),
        ("I need an agent seat", None),
        ("How do I add a live agent to my widget?", None),
        ("AGENT!", Some("high")),
        ("This is so frustrating", Some("medium")),
        ("I'm not very happy", Some("medium")),
        ("Ridiculous. Get me a manager", Some("urgent")),
        ("Refund me or I will dispute the charge", Some("urgent")),
        ("No need for a human, thanks", None),
        ("I don't want to talk to a real person", None),
        ("I don't think I need a human", None),
        ("I'm not angry, just curious", None),
        ("I need a personal plan for our human resources team", None),
        ("How do I add an agent?", None),
        ("I talked to someone and it's fixed", None),
        ("Terribly sorry, can I upgrade or cancel at any time?", None),
    ] {
        let advice = ask(&desk, "escalation", message).await;
        assert_eq!(advice["actions"][0]["inputs"]["priority"].as_str(), priority, "{message}");
        assert_eq!([&advice["answered"], &advice["should_escalate"]], [priority.is_some(); 2]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_repeated_question_escalates_with_an_action_that_can_be_called_and_echoes_nothing() {
    let desk = Desk::start().await;
    let (conversation, message) = (desk.conversation().await, "Where is my zebra order?");
    let after = async |role: &str, earlier: &str| {
        let history = json!([{"role": role, "content": earlier}, {"role": "user", "content": message}]);
        let context = json!({"conversation_id": conversation, "page": "zebra"});
        let input = json!({"task_description": message, "history": history, "context": context});
        desk.call("a2a_escalation_agent", input).await
    };
    assert_eq!(after("user", "Do you sell hats?").await["answered"], false);
    assert_eq!(after("assistant", "You ordered a zebra").await["answered"], false);
    let advice = after("user", "I ordered a zebra").await;
    assert!(!advice.to_string().contains("zebra"));
    desk.call(text(&advice["actions"][0]["tool"]), advice["actions"][0]["inputs"].clone()).await;
    assert_eq!(desk.state(&conversation).await["priority"], "medium");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_empty_or_overlong_task_is_refused() {
    let desk = Desk::start().await;
    for task in [" ".to_owned(), "a".repeat(MAX_TASK_CHARS + 1)] {
        assert_eq!(
            desk.refusal("a2a_action_agent", json!({"task_description": task})).await["code"],
            "validation_error"
        );
    }
}
