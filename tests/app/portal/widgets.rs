use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_new_workspace_has_one_widget_and_each_tool_changes_only_what_it_is_given() {
    let desk = Desk::start().await;
    let listed = desk.call("list_widgets", json!({})).await;
    assert_eq!((&listed["total"], &listed["widgets"][0]["is_default"]), (&json!(1), &json!(true)));
    let id = listed["widgets"][0]["widget_id"].to_string();
    desk.call(
        "update_widget_settings",
        json!({"widget_id": id, "widget_color": "#F0A", "reply_time": "in_a_day"}),
    )
    .await;
    desk.call(
        "configure_widget_appearance",
        json!({"logo_url": "https://shop.example/logo.png", "position": "left"}),
    )
    .await;
    let options = |options| json!({"pre_chat_form_options": options});
    desk.call("configure_widget_behavior", options(json!({"questions": ["Order number"]}))).await;
    let widget =
        desk.call("configure_widget_behavior", options(json!({"require_name": true}))).await["widget"].take();
    assert_eq!(
        ["/widget_color", "/reply_time", "/position", "/pre_chat_form_options/questions/0", "/welcome_title"]
            .map(|at| text(widget.pointer(at).unwrap())),
        ["#ff00aa", "in_a_day", "left", "Order number", "How can we help?"]
    );
    assert_eq!(
        desk.call("configure_widget_appearance", json!({"logo_url": ""})).await["widget"]["logo_url"],
        Value::Null
    );

    for (field, value) in
        [("widget_color", "red; x"), ("logo_url", "javascript:alert(1)"), ("welcome_title", " ")]
    {
        let refusal =
            desk.refusal("configure_widget_appearance", json!({field: value, "position": "right"})).await;
        assert_eq!(refusal["details"]["field"], field);
    }
    assert_eq!(desk.call("get_widget_settings", json!({})).await["widget"]["position"], "left");
}

#[tokio::test(flavor = "multi_thread")]
async fn several_widgets_must_be_named_and_share_no_chat() {
    let desk = Desk::start().await;
    let first = desk.chat().await;
    let second =
        desk.call("create_widget", json!({"website_url": "https://blog.example"})).await["widget"].take();
    assert_eq!(second["is_default"], false);
    assert_has(desk.refusal("get_widget_settings", json!({})).await, "list_widgets");
    first.say("Hello from the shop").await;
    let mut elsewhere = desk.chat_in(second["widget_id"].clone()).await;
    elsewhere.pass = first.pass.clone();
    assert_eq!(elsewhere.view().await["lines"], json!([]));

    let (conversation, mut stream) = (elsewhere.say("Hello from the blog").await, elsewhere.stream().await);
    stream.next().await;
    desk.call("delete_widget", json!({"widget_id": second["widget_id"]})).await;
    assert_eq!(stream.next().await, None);
    assert_eq!(elsewhere.post(&[("message", "Still there?")], &[]).await.status, 404);
    assert_eq!(desk.reply(&conversation, "Hello").await["delivered"], false);
}

#[tokio::test(flavor = "multi_thread")]
async fn only_allowed_sites_may_show_a_widget() {
    let desk = Desk::start().await;
    let chat = desk.chat().await;
    let frame = async || Browser::new(&desk.url).get(&format!("/chat/{}", chat.key)).await;
    let open = frame().await;
    assert!(
        open.header("x-frame-options").is_empty()
            && !open.header("content-security-policy").contains("frame-ancestors")
    );

    let sites = ["Shop.example/cart?x=1", "https://*.blog.example", "http://localhost:3000"];
    desk.call("update_widget", json!({"allowed_origins": sites})).await;
    assert_has(
        frame().await.header("content-security-policy"),
        "frame-ancestors 'self' https://shop.example https://*.blog.example http://localhost:3000",
    );
    for (origin, status) in [
        ("https://shop.example", 200),
        ("https://a.blog.example", 200),
        ("http://shop.example", 403),
        ("https://evilblog.example", 403),
        ("https://shop.example.evil.example", 403),
        ("null", 403),
    ] {
        let look = Browser::send(chat.request(Method::GET, "look").header("origin", origin)).await;
        assert_eq!((look.status, look.header("access-control-allow-origin")), (status, "*"), "{origin}");
        assert!(!look.body.contains("blog.example"));
    }
    for site in
        ["a.example; script-src *", "https://a.example,b", "ftp://a.example", "https://a.*.example", "*"]
    {
        assert_eq!(
            desk.refusal("update_widget", json!({"allowed_origins": [site]})).await["code"],
            "validation_error",
            "{site}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_open_chat_follows_the_settings_at_once() {
    let desk = Desk::start().await;
    let mut stream = desk.chat().await.stream().await;
    stream.next().await;
    desk.call("update_widget_settings", json!({"welcome_title": "Ahoy"})).await;
    assert_eq!(stream.next().await.unwrap()["state"]["look"]["welcome_title"], "Ahoy");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_settings_page_is_for_owners_and_saves_the_whole_form() {
    let desk = Desk::start().await;
    let id = desk.call("list_widgets", json!({})).await["widgets"][0]["widget_id"].to_string();
    let (owner, path) = (desk.browser(OWNER).await, format!("/settings/widgets/{id}"));
    let mut form = vec![
        ("operation", "update_widget"),
        ("widget_id", &id),
        ("name", "Shop"),
        ("pre_chat_form_enabled", "false"),
        ("pre_chat_form_enabled", "true"),
        ("pre_chat_form_options.require_email", "false"),
        ("lines_of_pre_chat_form_options.questions", "Order number\r\n\r\nTown\r\n"),
        ("lines_of_allowed_origins", ""),
    ];
    assert_eq!(owner.post(&path, &form).await.status, 303);
    let widget = desk.call("get_widget_settings", json!({})).await["widget"].take();
    assert_eq!((&widget["name"], &widget["pre_chat_form_enabled"]), (&json!("Shop"), &json!(true)));
    assert_eq!(
        (&widget["pre_chat_form_options"]["questions"], &widget["pre_chat_form_options"]["require_email"]),
        (&json!(["Order number", "Town"]), &json!(false))
    );
    form.push(("lines_of_allowed_origins", "not a site"));
    assert_has(
        owner.post(&path, &form).await.between("name=\"lines_of_allowed_origins\"", "</textarea>"),
        "not a site",
    );

    desk.add_member("Noor", Role::Agent).await;
    for page in [&path, "/settings/widgets", "/settings/answers"] {
        assert_eq!(desk.browser("noor@example.com").await.get(page).await.status, 403);
    }
}
