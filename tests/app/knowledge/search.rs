use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn words_alone_forgive_endings_and_typos_in_many_languages() {
    let desk = Desk::start().await;
    desk.stock().await;
    for (name, body) in [
        ("Rücksendung", "Das Rücksendeetikett liegt jedem Paket bei."),
        ("Garantía", "Las reparaciones están cubiertas durante dos años."),
        ("Доставка", "Посылки доставляются курьером за неделю."),
        ("配送料", "五千円以上のご注文は送料無料です。"),
        ("الدفع", "نقبل البطاقات الائتمانية والتحويل المصرفي."),
    ] {
        desk.write(name, body, "customers").await;
    }
    let long = format!(
        "{} When will my parcel reach the continent?",
        "We had a lovely summer, thank you. ".repeat(200)
    );
    for (question, name) in [
        ("returning things", "Returns"),
        ("shiping to irland", "Shipping"),
        (&long, "Shipping"),
        ("Wo finde ich das Etikett?", "Rücksendung"),
        ("reparacion cubierta", "Garantía"),
        ("где посылка", "Доставка"),
        ("送料はいくらですか", "配送料"),
        ("بطاقات ائتمانية", "الدفع"),
    ] {
        assert_eq!(desk.finds(question).await[0], name, "{question}");
    }
    assert_eq!(desk.finds("xylophone").await, json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn every_passage_that_holds_the_query_is_found_and_quotes_ask_for_only_those() {
    let (desk, mut runner) = (Desk::start().await, TestRunner::new(seeded()));
    let mut passages = Vec::new();
    for number in 0..12 {
        let body = "((ab|cab|Éa|bc7|語|€|-)[ .\n]?){20,400}".new_tree(&mut runner).unwrap().current();
        let id = desk.write(&format!("Text {number}"), &body, "team").await;
        let all = desk.call("search_knowledge", json!({"query": "Text", "source_id": id, "limit": 50})).await
            ["results"]
            .take();
        let mut own = all.as_array().unwrap().clone();
        own.sort_by_key(|passage| passage["chunk_index"].as_i64());
        let whole: String = own.iter().map(|passage| text(&passage["content_preview"])).collect();
        assert_eq!(whole.replace([' ', '\n'], ""), body.replace([' ', '\n'], ""), "cutting loses nothing");
        passages.extend(own);
    }
    let plain = |text: &str| text.to_lowercase().replace('é', "e").replace('\n', " ");
    for _ in 0..150 {
        let (which, start, length) =
            (0..passages.len(), 0..400_usize, 1..14_usize).new_tree(&mut runner).unwrap().current();
        let query: String =
            text(&passages[which]["content_preview"]).chars().cycle().skip(start).take(length).collect();
        let query = query.trim().to_uppercase();
        if query.is_empty() {
            continue;
        }
        let holding = passages
            .iter()
            .filter(|passage| plain(text(&passage["content_preview"])).contains(&plain(&query)));
        let mut expected: Vec<_> = holding.map(|passage| passage["chunk_id"].to_string()).collect();
        expected.sort();
        for (typed, limit) in [(format!("“{query}”"), 50), (query.clone(), expected.len().max(1))] {
            let results =
                desk.call("search_knowledge", json!({"query": typed, "limit": limit})).await["results"]
                    .take();
            let results = results.as_array().unwrap().iter().filter(|_| !expected.is_empty() || limit == 50);
            let mut found: Vec<_> = results.map(|passage| passage["chunk_id"].to_string()).collect();
            found.sort();
            assert_eq!(found, expected, "{typed:?}");
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_long_text_gives_the_passage_that_answers_and_an_entry_its_answer() {
    let desk = Desk::start().await;
    let section = |title, text: &str| format!("## {title}\n\n{}\n\n", format!("{text} ").repeat(5));
    let manual = section("Zips", "Rub the teeth with wax.")
        + &section("Poles", "Splint a snapped pole with a peg.")
        + &section("Seams", "Seal them every second year.");
    desk.write("Tent care", &manual, "team").await;
    desk.call(
        "add_knowledge_text",
        json!({"name": "Opening hours", "body": "Nine to five.", "questions": ["When do you close?"]}),
    )
    .await;
    for (question, start) in
        [("my pole snapped", "## Poles"), ("when do you close on Friday", "Nine to five.")]
    {
        let found = desk.call("search_knowledge", json!({"query": question})).await;
        assert!(text(&found["results"][0]["content_preview"]).starts_with(start), "{found}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_meant_for_the_team_is_found_for_a_customer_from_the_moment_it_is() {
    let desk = Desk::start().await;
    desk.stock().await;
    let for_customers = async |query: &str| {
        let found =
            desk.call("search_knowledge", json!({"query": query, "audience": "customers"})).await["results"]
                .take();
        let mut answer =
            desk.call("a2a_knowledge_agent", json!({"question": query, "audience": "customers"})).await;
        json!([found, answer["response"].take(), answer["sources"].take()]).to_string()
    };
    assert_eq!(desk.finds("refund used gear zebrafinch").await[0], "Goodwill");
    for query in ["refund used gear zebrafinch", "\"zebrafinch\"", "Goodwill"] {
        assert!(!for_customers(query).await.contains("200 euros"), "{query}");
    }
    let id =
        desk.call("search_knowledge", json!({"query": "parcel"})).await["results"][0]["source"]["id"].take();
    desk.call(
        "add_knowledge_questions",
        json!({"source_id": id, "questions": ["I am Jo, where is my parcel?"]}),
    )
    .await;
    assert!(!for_customers("where is my parcel").await.contains("I am Jo"));
    assert_has(for_customers("parcel to Ireland").await, "two days");
    desk.call("update_knowledge_source", json!({"source_id": id, "audience": "team"})).await;
    assert!(!for_customers("parcel to Ireland").await.contains("two days"));
    assert_eq!(desk.neighbour("Other", "other@example.com").await.finds("refund").await, json!([]));
}
