use helpdesk::platform::outbound::Guard;

use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn registration_keeps_what_it_can_use_and_leaves_out_nulls() {
    let desk = Desk::start().await;
    let usable = [
        "cursor://anysphere.cursor-mcp/oauth/callback",
        "http://[::1]/cb",
        "com.example.app:/cb",
        "https://claude.ai/api/mcp/auth_callback",
        "https://chatgpt.com/connector_platform_oauth_redirect",
        "https://vscode.dev/redirect",
        "http://127.0.0.1/",
        CALLBACK,
    ];
    let unusable = [
        "javascript:alert(1)",
        "data:text/html,x",
        "file:///x",
        "microsoft-edge:https://a.example/",
        "x-safari-https://a.example/",
        "http://app.example/cb",
        "https://a.example/#x",
        "https://a.example@b.example/",
        "cb",
    ];
    let metadata = json!({
        "redirect_uris": ([&unusable[..], &usable].concat()),
        "client_name": " Cur\u{202e}sor\n",
        "grant_types": ["authorization_code", "urn:ietf:params:oauth:grant-type:device_code"],
        "token_endpoint_auth_method": "private_key_jwt",
        "logo_uri": null,
    });
    let (status, client) = register(&desk, metadata).await;
    assert_eq!(
        (status, &client["redirect_uris"], &client["client_name"]),
        (201, &json!(usable), &json!("Cursor"))
    );
    assert_eq!((&client["token_endpoint_auth_method"], client.get("client_secret")), (&json!("none"), None));

    for (metadata, expected) in [
        (json!({"redirect_uris": unusable}), (400, "invalid_redirect_uri")),
        (json!({}), (400, "invalid_redirect_uri")),
        (json!({"redirect_uris": CALLBACK}), (400, "invalid_client_metadata")),
        (
            json!({"redirect_uris": [CALLBACK], "client_name": "x".repeat(70_000)}),
            (413, "invalid_client_metadata"),
        ),
    ] {
        let (status, error) = register(&desk, metadata).await;
        assert_eq!((status, text(&error["error"])), expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_confidential_client_proves_itself_in_the_body_or_the_header() {
    let desk = Desk::start().await;
    let (_, client) = register(
        &desk,
        json!({"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "client_secret_post"}),
    )
    .await;
    assert_eq!(client["client_secret_expires_at"], 0);
    let (app, secret) =
        (App::known(&desk, text(&client["client_id"]), CALLBACK).await, text(&client["client_secret"]));
    let code = app.code(&[], &[]).await;
    for wrong in ["", "wrong"] {
        let (status, error) = app.redeem(&code, &[("client_secret", wrong)]).await;
        assert_eq!((status, text(&error["error"])), (401, "invalid_client"));
    }
    let (_, tokens) = app.redeem(&code, &[("client_secret", secret)]).await;
    let refresh = || {
        http()
            .post(format!("{}/oauth/token", desk.url))
            .form(&[("grant_type", "refresh_token"), ("refresh_token", text(&tokens["refresh_token"]))])
    };
    assert_eq!(json_of(refresh()).await.0, 401);
    assert_eq!(json_of(refresh().basic_auth(&app.id, Some(secret))).await.0, 200);
}

#[tokio::test(flavor = "multi_thread")]
async fn strangers_cannot_pile_up_clients_and_a_used_one_is_never_purged() {
    let used = App::start().await;
    let (desk, metadata) = (&used.desk, json!({"redirect_uris": [CALLBACK]}));
    used.connect(&[], &[]).await;
    let unused = App::registered(desk, CALLBACK).await;
    for _ in 1..100 {
        assert_eq!(register(desk, metadata.clone()).await.0, 201);
    }
    assert_eq!(register(desk, metadata.clone()).await.0, 429);

    let from_elsewhere = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 6000)
        INSERT INTO oauth_clients (id, name, created_at, expires_at, redirect_uris) SELECT i, '', i, 9e12, '[]' FROM n";
    desk.platform.store.write(|tx| tx.execute(from_elsewhere, [])).await.unwrap();
    desk.wait(SignedDuration::from_hours(1)).await;
    assert_eq!(register(desk, metadata).await.0, 201);
    assert_eq!(desk.sql::<i64>("SELECT count(*) FROM oauth_clients").await, 5_001);

    desk.wait(days(8)).await;
    assert_eq!((used.ask(&[]).await.status, unused.ask(&[]).await.status), (200, 400));
    assert_eq!(unused.redeem("any", &[]).await.1["error"], "invalid_client");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_configured_client_can_be_approved_on_sign_in_but_not_for_anything_drastic() {
    let client = |id, approved| {
        format!(
            "[[oauth.clients]]\nid = '{id}'\nname = 'Ours'\nredirect_uris = ['{CALLBACK}']\napproved_on_sign_in = {approved}\n"
        )
    };
    let desk = Desk::with_config(&(client("asks", false) + &client("trusted", true))).await;
    assert_has(App::known(&desk, "asks", CALLBACK).await.ask(&[]).await.body, "Allow access");

    let app = App::known(&desk, "trusted", CALLBACK).await;
    assert_has(
        Browser::new(&desk.url).get(&app.authorize_path(&[])).await.header("location"),
        "/login?next=",
    );
    let code = &app.ask(&[("scope", "conversations:write contacts:delete")]).await.returned()["code"];
    assert_eq!(
        app.redeem(code, &[]).await.1["scope"],
        "conversations:read conversations:write contacts:read"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_metadata_document_is_never_fetched_unless_allowed_or_from_a_private_address() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let on = "[oauth]\nclient_id_metadata_documents = true\n";
    for (config, host, says) in [
        ("", "127.0.0.1", "not known here"),
        (on, "127.0.0.1", "private address"),
        (on, "localhost", "private address"),
    ] {
        let app = App::known(
            &Desk::with_config(config).await,
            &format!("https://{host}:{port}/client.json"),
            CALLBACK,
        )
        .await;
        assert_has(app.ask(&[]).await.body, says);
    }
    let desk = Desk::with_config(&format!("{on}[network]\nallow_private_pages = ['127.0.0.1/32']")).await;
    let app = App::known(&desk, &format!("https://127.0.0.1:{port}/client.json"), CALLBACK).await;
    assert_has(Browser::new(&desk.url).get(&app.authorize_path(&[])).await.header("location"), "/login");
    assert_eq!(listener.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[test]
fn the_guard_knows_private_addresses_in_every_spelling() {
    let guard = Guard::new(&["10.1.0.0/16".parse().unwrap()]);
    let allows = |host: &str| guard.check_literal(&format!("https://{host}/").parse().unwrap()).is_ok();
    let private = [
        "127.0.0.1",
        "0x7f.1",
        "2130706433",
        "0.0.0.0",
        "10.2.0.1",
        "192.168.0.1",
        "169.254.0.1",
        "100.64.0.1",
    ];
    let private_v6 =
        ["[::1]", "[::ffff:127.0.0.1]", "[64:ff9b::a02:1]", "[2002:c0a8:1::]", "[fd00::1]", "[fe80::1]"];
    assert_eq!(private.iter().chain(&private_v6).find(|host| allows(host)), None);
    assert!(["10.1.2.3", "93.184.216.34", "[2606:2800:220:1::1]"].into_iter().all(allows));
}
