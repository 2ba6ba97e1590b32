use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn the_form_is_closed_until_it_is_opened_and_each_workspace_has_its_own() {
    let desk = Desk::start().await;
    let (neighbour, stranger) =
        (desk.neighbour("Café Süd", "ada@example.com").await, Browser::new(&desk.url));
    let message = [("email", "jo@example.com"), ("message", "Hello")];
    assert_eq!(
        (stranger.get("/contact").await.status, stranger.post("/contact", &message).await.status),
        (404, 404)
    );
    neighbour.open_form().await;
    neighbour.call("update_workspace", json!({"name": "Renamed"})).await;
    assert_eq!(stranger.get("/contact").await.status, 404);
    assert_eq!(
        stranger.post("/w/cafe-sud/contact", &message).await.header("location"),
        "/w/cafe-sud/contact?sent"
    );
    assert_eq!(
        (
            &desk.metrics().await["conversations"]["total"],
            &neighbour.metrics().await["conversations"]["total"]
        ),
        (&json!(0), &json!(1))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_form_with_files_and_further_fields_arrives_once_and_is_answered_by_mail() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let contact = desk.read(&desk.receive(Mail::from("maya@example.com")).await).await["contact"].take();
    let stranger = desk.open_form().await;
    let form = [
        ("name", "Zebrafinch"),
        ("email", "Maya@Example.com "),
        ("subject", "Zebrafinch"),
        ("message", "Zebrafinch\r\nline"),
        ("Order", "48213"),
        ("_csrf", "x"),
    ];
    for _ in 0..2 {
        assert_eq!(
            stranger.post_files("/contact", &form, &[("photo.png", b"png"), ("", b"")]).await.status,
            303
        );
    }
    assert_eq!(desk.metrics().await["conversations"]["total"], 2);
    let conversation = desk.newest_conversation().await;
    let read = desk.read(&conversation).await;
    let message = &read["messages"][0];
    assert_eq!((&read["contact"], &read["conversation"]["channel"]), (&contact, &json!("web_form")));
    assert_eq!(
        (&message[UNTRUSTED]["content"], &message["cautions"]),
        (&json!("Zebrafinch\nline\n\nOrder: 48213"), &json!(["unconfirmed_sender"]))
    );
    assert_eq!(each(&message["attachments"], "/content_type"), json!(["image/png"]));

    assert_eq!(desk.reply(&conversation, "Thanks").await["delivered"], true);
    assert!(!relay.last().everything().contains("Zebrafinch"));
    assert_eq!(
        desk.receive(Mail::from("maya@example.com").answering_ours(&relay.last())).await,
        conversation
    );
    assert_eq!(desk.state(&conversation).await[UNTRUSTED].get("unconfirmed_email"), None);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mistyped_address_can_be_corrected_on_the_contact() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    desk.open_form().await.post("/contact", &[("email", "jo@exmaple.com"), ("message", "Hello")]).await;
    let conversation = desk.newest_conversation().await;
    desk.call(
        "update_contact",
        json!({"contact_id": desk.read(&conversation).await["contact"]["id"], "email": "jo@example.com"}),
    )
    .await;
    desk.reply(&conversation, "Hello").await;
    assert_eq!(relay.last().envelope, ["jo@example.com"]);
    desk.receive(Mail::from("jo@example.com").answering_ours(&relay.last())).await;
    assert_eq!(desk.read(&conversation).await["contact"][UNTRUSTED]["email"], "jo@example.com");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refused_form_comes_back_with_what_was_typed() {
    let desk = Desk::start().await;
    let page = desk
        .open_form()
        .await
        .post("/contact", &[("email", "jo@"), ("message", "</textarea>My long story"), ("Order", "7")])
        .await;
    assert_eq!((page.status, page.field("name")), (400, ""));
    assert_has(&page.body, "not an email address");
    assert_has(page.between("<textarea", "</textarea>"), "My long story\n\nOrder: 7");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_trap_leads_to_spam_and_looks_like_success() {
    let desk = Desk::start().await;
    let page = desk
        .open_form()
        .await
        .post("/contact", &[("email", "bot@example.com"), ("message", "Buy"), ("leave_empty", "x")])
        .await;
    assert_eq!(page.header("location"), "/contact?sent");
    assert_eq!(desk.state(&desk.newest_conversation().await).await["status"], "spam");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sites_own_form_leads_back_only_to_that_site() {
    let desk = Desk::start().await;
    let stranger = desk.open_form().await;
    for (next, location) in [
        ("/thanks", "https://shop.example/thanks"),
        ("https://evil.example/", "/contact?sent"),
        ("//evil.example", "/contact?sent"),
        ("javascript:alert(1)", "/contact?sent"),
    ] {
        let request = stranger
            .request(Method::POST, "/contact")
            .header("origin", "https://shop.example")
            .header("sec-fetch-site", "cross-site");
        let page =
            Browser::send(request.form(&[("email", "jo@example.com"), ("message", "Hello"), ("next", next)]))
                .await;
        assert_eq!(page.header("location"), location);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_typed_name_gives_way_to_the_one_on_a_real_mail() {
    let desk = Desk::start().await;
    desk.open_form()
        .await
        .post("/contact", &[("name", "Win a prize"), ("email", "vic@example.com"), ("message", "Hello")])
        .await;
    for sender in ["Vic <vic@example.com>", "V. <vic@example.com>"] {
        assert_eq!(
            desk.read(&desk.receive(Mail::from(sender)).await).await["contact"][UNTRUSTED]["name"],
            "Vic"
        );
    }
}
