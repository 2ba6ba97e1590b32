use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_fault_that_hits_every_message_pauses_it_whatever_its_code() {
    let unlisted = Trouble::Refuses(400, json!({"code": 99999}));
    for (trouble, fate) in [(unlisted, "failed"), (Trouble::LosesAnswer, "unknown")] {
        let line = Desk::start().await.line("sms").await;
        let (desk, campaign) =
            (&line.desk, line.desk.campaign(&line.id, numbered(14), json!({"per_minute": 1})).await);
        line.provider.expect(vec![trouble; 11]);
        desk.launch(&campaign).await;
        for _ in 0..12 {
            desk.wait(2 * MINUTE).await;
        }
        assert_eq!(desk.results(&campaign).await, ("paused".to_owned(), json!({fate: 10, "waiting": 4})));
        assert_has(&desk.look(&campaign).await["reason"], "10 messages in a row");
        desk.launch(&campaign).await;
        for _ in 0..4 {
            desk.wait(2 * MINUTE).await;
        }
        assert_eq!(desk.results(&campaign).await, completed(json!({fate: 11, "sent": 3})));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn so_does_one_that_only_receipts_tell_of_unless_some_arrive() {
    let line = Desk::start().await.line("sms").await;
    let (desk, campaign) =
        (&line.desk, line.desk.campaign(&line.id, numbered(40), json!({"per_minute": 1})).await);
    desk.launch(&campaign).await;
    for number in 0..29 {
        assert_eq!(desk.results(&campaign).await.0, "running");
        line.report(
            &line.provider.last(),
            if number == 3 { "delivered" } else { "undelivered" },
            Some(30034),
        )
        .await;
        desk.wait(2 * MINUTE).await;
    }
    assert_eq!(
        desk.results(&campaign).await,
        ("paused".to_owned(), json!({"delivered": 1, "failed": 28, "waiting": 11}))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_opt_out_holds_in_each_form_that_whatsapp_gives_it() {
    let line = Desk::start().await.line("whatsapp").await;
    let desk = &line.desk;
    let post = async |news: Value| assert_eq!(line.post(&line.envelope(news)).await.status, 200);
    let text = |id: &str, mut sender: Value, words: &str| {
        (sender["id"], sender["type"], sender["text"]) = (json!(id), json!("text"), json!({"body": words}));
        json!({"messages": [sender]})
    };
    let prefers = |number: &str, value: &str| json!({"user_preferences": [{"wa_id": number, "category": "marketing_messages", "value": value}]});
    for number in ["5215512345678", "551187654321", "5491112345678", "447911123456", "15550000001"] {
        line.say(number, "STOP").await;
    }
    post(text("late", json!({"from": "15550000001", "timestamp": "1000"}), "yes")).await;
    post(text("both", json!({"from": "15550000002", "from_user_id": "US.2"}), "Hello")).await;
    post(text("hidden", json!({"from_user_id": "US.2"}), "STOP")).await;
    post(json!({"messages": [{"id": "button", "from": "15550000003", "type": "button", "button": {"text": "Stop promotions"}}]})).await;
    for (number, value) in [
        ("15550000004", "stop"),
        ("15550000005", "stop"),
        ("15550000005", "resume"),
        ("15550000001", "resume"),
    ] {
        post(prefers(number, value)).await;
    }
    let numbers = [
        "+525512345678",
        "+5511987654321",
        "+541112345678",
        "+44 07911 123456",
        "+15550000001",
        "+15550000002",
        "+15550000003",
        "+15550000004",
        "+15550000005",
        "+39 06 1234567",
    ];
    let people = json!(numbers.map(|number| json!({"phone_number": number})));
    let content = "Hi {{first_name|dear, your order guest}}, your order 7 is ready.";
    desk.launch(&desk.campaign(&line.id, people, json!({"content": content})).await).await;
    let mut reached: Vec<String> = serde_json::from_value(each(&line.provider.sent(), "/to")).unwrap();
    reached.sort();
    assert_eq!(reached, ["15550000005", "39061234567"]);
    assert_eq!(
        each(&line.provider.last()["wire"]["template"]["components"][0]["parameters"], "/text"),
        json!(["dear, your order guest", "7"])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn people_who_share_a_number_stay_apart_and_a_local_number_gets_its_code() {
    let line = Desk::start().await.line("sms").await;
    let desk = &line.desk;
    desk.call("create_contact", json!({"email": "ann@example.com", "phone_number": "(555) 700-0001"})).await;
    let people = json!(
        ["ann", "bob", "cy", "ann"]
            .map(|name| json!({"email": format!("{name}@example.com"), "phone_number": "+15557000001"}))
    );
    let list = desk.look(&desk.campaign(&line.id, people, json!({})).await).await["list_id"].take();
    let draft = json!({"name": "Again", "list_id": list, "channel_id": line.id, "content": "Hello"});
    let preview = desk.call("create_campaign_draft", draft).await["campaign"]["preview"].take();
    assert_eq!(
        json!([preview["recipients"], preview["skipped"]]),
        json!([1, {"The contact has no phone number.": 2}])
    );
}
