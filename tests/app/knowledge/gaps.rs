use super::*;

async fn gaps(desk: &Desk) -> Value {
    each(&desk.call("list_knowledge_gaps", json!({})).await["gaps"], &format!("/{UNTRUSTED}/wordings"))
}

#[tokio::test(flavor = "multi_thread")]
async fn unanswered_questions_are_grouped_ranked_and_forgotten_in_time() {
    let desk = Desk::start().await;
    for question in ["Gift cards?", "Do you rent kayaks?", "do you rent a kayak", "DO YOU RENT KAYAKS?"] {
        desk.ask(question).await;
    }
    assert_eq!(gaps(&desk).await, json!([["Do you rent kayaks?", "do you rent a kayak"], ["Gift cards?"]]));
    desk.wait(days(60)).await;
    desk.ask("Gift cards?").await;
    desk.wait(days(31)).await;
    assert_eq!(gaps(&desk).await, json!([["Gift cards?"]]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gap_closes_by_a_new_entry_by_one_click_on_the_nearest_source_or_by_dismissal() {
    let desk = Desk::start().await;
    desk.stock().await;
    let (browser, near) = (desk.browser(OWNER).await, "Can a parcel reach Norway by Friday?");
    desk.ask(near).await;
    let page = browser.get("/knowledge/gaps").await;
    assert_has(&page.body, "Add to <bdi class=\"clip\">Shipping");
    browser
        .post(
            "/knowledge/gaps",
            &[
                ("operation", "add_knowledge_questions"),
                ("source_id", page.field("source_id")),
                ("questions", page.field("questions")),
            ],
        )
        .await;
    assert_eq!((gaps(&desk).await, &desk.ask(near).await["sources"]), (json!([]), &json!(["Shipping"])));

    desk.ask("Do you rent kayaks?").await;
    let form = browser
        .get(&format!("/knowledge/new?gap={}", browser.get("/knowledge/gaps").await.field("gap_id")))
        .await;
    let questions = form.between("name=\"lines_of_questions\" rows=\"4\" dir=\"auto\">", "</textarea>");
    browser
        .post(
            "/knowledge/new",
            &[
                ("operation", "add_knowledge_text"),
                ("name", "Hire"),
                ("body", "Yes."),
                ("lines_of_questions", questions),
            ],
        )
        .await;
    assert_eq!(
        (gaps(&desk).await, &desk.ask("Do you rent kayaks?").await["response"]),
        (json!([]), &json!("Yes."))
    );

    desk.ask("xylophone").await;
    browser
        .post(
            "/knowledge/gaps",
            &[
                ("operation", "dismiss_knowledge_gap"),
                ("gap_id", browser.get("/knowledge/gaps").await.field("gap_id")),
            ],
        )
        .await;
    browser.get("/knowledge/try?q=harpsichord").await;
    assert_eq!(gaps(&desk).await, json!([]));
}
