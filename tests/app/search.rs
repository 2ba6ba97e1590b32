use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use crate::support::*;

async fn ids(desk: &Desk, input: Value) -> Value {
    each(&desk.call("search_conversations", input).await["conversations"], "/id")
}

async fn saying(desk: &Desk, body: &str) -> Value {
    desk.receive(Mail::from("x@y.example").without("Subject").body(body)).await
}

#[tokio::test(flavor = "multi_thread")]
async fn words_are_found_in_any_form_and_script_and_each_hit_shows_why() {
    let desk = Desk::start().await;
    for (written, found_by, not_found_by) in [
        (
            "They refunded the shipping",
            &["REFUNDS", "shipped refund", "shippi*", "\"the shipping\"", "“refunded the ship*”"][..],
            &["\"shipping the\"", "\"refunds\"", "refund parcel"][..],
        ),
        ("Café Straße Łódź İzmir", &["cafe", "STRASSE", "lodz", "izmir", "cafe\u{301}"], &[]),
        (
            "Order ORD-48213, sent to jo.bloggs@mail.example.",
            &["48213", "ord48213", "#48213", "ORD-482*", "Jo.Bloggs@mail.example"],
            &["48214", "ORD-4821", "jo@mail.example"],
        ),
        (
            "O'Brien has a 27\" monitor, broken",
            &["27\" broken monitor", "O’Brien’s monitor's"],
            &["\"monitor's\""],
        ),
        ("我的订单还没有到达", &["订单", "没有到", "单", "订单？到达"], &["单订"]),
        ("注文したバッグが届きません", &["バッグ", "届き", "ﾊﾞｯｸﾞ"], &["バック"]),
        ("Где мой ЗАКАЗ?", &["заказ"], &[]),
    ] {
        let id = saying(&desk, written).await;
        for query in found_by {
            let found = desk.call("search_conversations", json!({"query": query})).await;
            assert_eq!(
                (each(&found["conversations"], "/id"), found.get("approximate")),
                (json!([id]), None),
                "{query}"
            );
            assert_eq!(found["conversations"][0]["matches"][0][UNTRUSTED]["snippet"], written, "{query}");
        }
        for query in not_found_by {
            assert_eq!(ids(&desk, json!({"query": query})).await, json!([]), "{query}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_part_of_a_conversation_is_searched_as_soon_as_it_is_written() {
    let desk = Desk::start().await;
    let parts = [
        format!("\n{} walrus {}", "before ".repeat(50), "after ".repeat(50)),
        "Content-Type: application/pdf; name=tax_return.pdf\n\nx".to_owned(),
    ];
    let id = desk
        .receive(
            Mail::from("Ingrid <i@example.com>").header("Subject", "Broken zip").multipart("mixed", &parts),
        )
        .await;
    let evidence = async |query: &str| {
        desk.call("search_conversations", json!({"query": query})).await["conversations"][0]["matches"].take()
    };
    desk.call("add_conversation_note", json!({"conversation_id": id, "content": "Ask the narwhal"})).await;
    for (query, places) in [
        ("zip", json!(["subject"])),
        ("ingrid", json!(["contact"])),
        ("narwhal", json!(["note"])),
        ("tax", json!(["attachment"])),
        ("zip narwhal", json!(["subject", "note"])),
    ] {
        assert_eq!(each(&evidence(query).await, "/found_in"), places, "{query}");
    }
    let snippet = evidence("walrus").await[0][UNTRUSTED]["snippet"].take();
    assert!(
        text(&snippet).starts_with("…before")
            && text(&snippet).ends_with("after…")
            && text(&snippet).len() < 200
    );
    assert_eq!(ids(&desk, json!({"query": "#1"})).await, json!([id]));

    let contact = desk.read(&id).await["contact"]["id"].take();
    desk.call("update_contact", json!({"contact_id": contact, "name": "Solveig"})).await;
    assert_eq!(ids(&desk, json!({"query": "solveig"})).await, json!([id]));
    let token = desk.call("delete_contact", json!({"contact_id": contact})).await["confirm_token"].take();
    desk.call("delete_contact", json!({"contact_id": contact, "confirm_token": token})).await;
    assert_eq!(ids(&desk, json!({"query": "solveig"})).await, json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_typo_gets_a_second_try_only_if_the_word_is_nowhere() {
    let desk = Desk::start().await;
    let (warranty, tent) =
        (saying(&desk, "The warranty on my double-charged tent").await, saying(&desk, "I sent it").await);
    for query in ["waranty", "warrnaty tent", "warr", "double-charges"] {
        let found = desk.call("search_conversations", json!({"query": query})).await;
        assert_eq!(
            (each(&found["conversations"], "/id"), &found["approximate"]),
            (json!([warranty]), &json!(true)),
            "{query}"
        );
        assert_has(&found["conversations"][0]["matches"], "warranty");
    }
    desk.call("close_conversation", json!({"conversation_id": tent})).await;
    assert_eq!(ids(&desk, json!({"query": "tent", "status": "resolved"})).await, json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn no_query_is_an_error() {
    let (desk, mut runner) = (Desk::start().await, TestRunner::new(seeded()));
    saying(&desk, "a é 1 語 b-c").await;
    for _ in 0..300 {
        let query =
            "[abcé1語ﷺ\u{301}\"*#()\\[\\]:+^~\\\\/' -]{0,12}".new_tree(&mut runner).unwrap().current();
        desk.call(
            "search_conversations",
            json!({"query": query, "sort": if query.len() % 2 == 0 { "newest" } else { "relevance" }}),
        )
        .await;
        desk.call("list_contacts", json!({"search": query})).await;
    }
    assert_eq!(ids(&desk, json!({"query": "***"})).await, json!([]));
}

fn record(number: usize) -> Value {
    let at = format!("2026-03-{:02}T{:02}:{:02}:00Z", 1 + number / 100, number % 100 / 10, number % 10);
    let body = if number == 7 { "parcel parcel parcel" } else { "my parcel is late again today" };
    json!({
        "subject": number.to_string(),
        "status": if number % 1_000 == 3 { "open" } else { "resolved" },
        "channel": if number == 5 { "web_form" } else { "email" },
        "priority": if number == 6 { "high" } else { "low" },
        "tags": if number < 3 { json!(["early", number.to_string()]) } else { json!([]) },
        "assignee": (number == 4).then_some(OWNER),
        "created_at": at,
        "messages": [{"direction": "in", "body": body, "created_at": at}],
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn filters_orders_and_pages_agree_with_and_without_words() {
    let desk = Desk::start().await;
    // Two imports, so that the index has more than one segment.
    for half in [0, 1] {
        desk.import(&(0..2_500).filter(|number| number % 2 == half).map(record).collect::<Vec<_>>()).await;
        ids(&desk, json!({"query": "parcel"})).await;
    }
    for query in ["", "parcel"] {
        for (mut input, expected) in [
            (json!({"status": "open"}), vec![2003, 1003, 3]),
            (json!({"tags": ["early"]}), vec![2, 1, 0]),
            (json!({"tags": ["early", "1"]}), vec![1]),
            (json!({"assignee": "me"}), vec![4]),
            (json!({"channel": "web_form"}), vec![5]),
            (json!({"priority": "high"}), vec![6]),
            (json!({"since": "2026-03-02T09:05:00Z", "until": "2026-03-02"}), (195..200).rev().collect()),
            (json!({"until": "2026-03-01T00:05:00Z", "sort": "oldest"}), (0..5).collect()),
        ] {
            (input["query"], input["limit"]) = (json!(query), json!(2));
            let mut numbers = Vec::new();
            loop {
                let mut page = desk.call("search_conversations", input.clone()).await;
                numbers.extend(
                    page["conversations"]
                        .as_array()
                        .unwrap()
                        .iter()
                        .map(|row| text(&row[UNTRUSTED]["subject"]).parse::<usize>().unwrap()),
                );
                input["cursor"] = page["next_cursor"].take();
                if input["cursor"].is_null() {
                    break;
                }
            }
            assert_eq!(numbers, expected, "{input}");
        }
    }
    let best = desk
        .call("search_conversations", json!({"query": "parcel", "sort": "relevance", "limit": 100}))
        .await;
    assert_eq!(best["conversations"][0][UNTRUSTED]["subject"], "7");
    assert!(best.to_string().len() < 45_000 && best["next_cursor"].is_string());
}

#[tokio::test]
async fn a_missing_or_damaged_index_is_rebuilt_and_reindex_works_beside_the_server() {
    let installation = Installation::with_workspace();
    let token = installation.ok("token create --label T --tier read", "");
    let count = |result: Value| result["conversations"].as_array().unwrap().len();
    let deliver = || installation.ok("mail deliver", Mail::from("jo@example.com"));
    let folder = installation.path("helpdesk-data/search");
    let damage = |extension: &str| {
        for path in folder
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.extension().is_some_and(|it| it == extension))
        {
            let mut bytes = std::fs::read(&path).unwrap();
            bytes[..4].iter_mut().for_each(|byte| *byte ^= 0x55);
            std::fs::write(path, bytes).unwrap();
        }
    };
    let mishaps: [&dyn Fn(); 4] =
        [&|| {}, &|| std::fs::remove_dir_all(&folder).unwrap(), &|| damage("term"), &|| damage("json")];
    for (round, mishap) in mishaps.into_iter().enumerate() {
        deliver();
        mishap();
        let server = installation.serve("");
        let agent = Agent::new(&server.url, &token);
        assert_eq!(
            count(agent.call("search_conversations", json!({"query": "parcel"})).await),
            2 * round + 1
        );
        deliver();
        assert_eq!(
            count(installation.json("call search_conversations {\"query\":\"parcel\"}", "")),
            2 * round + 2
        );
        installation.ok("reindex", "");
        assert_eq!(
            count(agent.call("search_conversations", json!({"query": "parcel"})).await),
            2 * round + 2
        );
    }
    deliver();
    assert_eq!(count(installation.json("call search_conversations {\"query\":\"parcel\"}", "")), 9);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_index_that_is_lost_or_overwritten_under_a_running_server_fails_no_search() {
    let desk = Desk::start().await;
    let (folder, search) = (desk.platform.config.data_dir.join("search"), json!({"query": "walrus"}));
    let first = saying(&desk, "A walrus").await;
    assert_eq!(ids(&desk, search.clone()).await, json!([first]));

    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "term")) {
        let mut file = std::fs::File::options().write(true).open(path).unwrap();
        let half = vec![0xff; file.metadata().unwrap().len() as usize / 2];
        std::io::Write::write_all(&mut file, &half).unwrap();
    }
    assert_eq!(ids(&desk, search.clone()).await, json!([first]));

    std::fs::remove_dir_all(&folder).unwrap();
    let second = saying(&desk, "Another walrus").await;
    assert_eq!(ids(&desk, search).await, json!([second, first]));
}
