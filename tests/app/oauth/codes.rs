use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_code_comes_back_with_state_and_issuer_and_becomes_working_tokens() {
    let app = App::registered(&Desk::start().await, "https://app.example/callback?tenant=1").await;
    let form = app.ask(&[("prompt", "consent"), ("ui_locales", "de")]).await;
    let returned = app.answer(&form, &[]).await.returned();
    assert_eq!([&*returned["state"], &returned["iss"], &returned["tenant"]], ["a b&c", &app.desk.url, "1"]);
    let (_, tokens) = app.redeem(&returned["code"], &[]).await;
    assert_eq!((&tokens["token_type"], &tokens["expires_in"]), (&json!("Bearer"), &json!(3600)));

    let id = app.desk.conversation().await;
    app.agent(&tokens).call("close_conversation", json!({"conversation_id": id})).await;
    assert_eq!(app.desk.read(&id).await["timeline"][0]["by"], "Sam via Helper");
    let answer = Browser::send(http().post(format!("{}/oauth/token", app.desk.url))).await;
    assert_eq!(answer.header("cache-control"), "no-store");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_parameter_without_a_value_counts_as_left_out() {
    let app = App::start().await;
    let without = app.authorize_path(&[("redirect_uri", ""), ("state", "")]);
    let form = app.browser.get(&format!("{without}&redirect_uri=&state=&resource=")).await;
    let returned = app.answer(&form, &[]).await.returned();
    assert_eq!((returned.contains_key("code"), returned.contains_key("state")), (true, false));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_verifier_is_refused() {
    let app = App::start().await;
    let code = app.code(&[], &[]).await;
    assert_eq!(app.redeem(&code, &[("code_verifier", &"x".repeat(43))]).await.1["error"], "invalid_grant");
    assert_eq!(app.redeem(&code, &[("code_verifier", "")]).await.1["error"], "invalid_request");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_plain_or_missing_challenge_is_refused_and_only_a_signed_in_person_is_redirected() {
    let app = App::start().await;
    for change in [
        ("code_challenge_method", "plain"),
        ("code_challenge_method", ""),
        ("code_challenge", ""),
        ("code_challenge", "short"),
    ] {
        let returned = app.ask(&[change]).await.returned();
        assert_eq!(
            [&*returned["error"], &returned["state"], &returned["iss"]],
            ["invalid_request", "a b&c", &app.desk.url]
        );
        let stranger = Browser::new(&app.desk.url).get(&app.authorize_path(&[change])).await;
        assert_eq!((stranger.status, stranger.header("location")), (400, ""));
    }
    assert_eq!(app.ask(&[("response_type", "token")]).await.returned()["error"], "unsupported_response_type");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_foreign_redirect_or_an_unknown_client_gets_a_page_and_never_a_redirect() {
    let app = App::start().await;
    let foreign = [
        "https://other.example/callback",
        "https://app.example/callback/",
        "https://app.example:8443/callback",
        "https://app.example/callback?x",
    ];
    let paths = foreign.map(|uri| app.authorize_path(&[("redirect_uri", uri)]));
    for path in paths
        .into_iter()
        .chain([app.authorize_path(&[("client_id", "nobody")]), app.authorize_path(&[]) + "&client_id=muse"])
    {
        let page = app.browser.get(&path).await;
        assert_eq!((page.status, page.header("location")), (400, ""), "{path}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn on_loopback_only_the_port_may_differ_and_the_code_is_bound_to_it() {
    let app = App::registered(&Desk::start().await, "http://localhost/callback").await;
    for other in [
        "http://127.0.0.1:5000/callback",
        "http://localhost:5000/other",
        "http://localhost:5000/x/../callback",
        "http://localhost.example/callback",
    ] {
        assert_eq!(app.ask(&[("redirect_uri", other)]).await.status, 400);
    }
    let busy_port = [("redirect_uri", "http://localhost:5000/callback")];
    let code = app.code(&busy_port, &[]).await;
    assert_eq!(app.redeem(&code, &[]).await.1["error"], "invalid_grant");
    assert_eq!(app.redeem(&code, &busy_port).await.0, 200);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_foreign_resource_is_refused_and_ours_is_taken_in_any_spelling() {
    let app = App::start().await;
    let code = app.code(&[], &[]).await;
    for foreign in ["https://other.example/mcp", &format!("{}/other", app.desk.url), "mcp"] {
        assert_eq!(app.ask(&[("resource", foreign)]).await.returned()["error"], "invalid_target");
        assert_eq!(app.redeem(&code, &[("resource", foreign)]).await.1["error"], "invalid_target");
    }
    let spelled = format!("{}/mcp/?x=1", app.desk.url.to_uppercase());
    assert_eq!(app.ask(&[("resource", &spelled)]).await.status, 200);
    assert_eq!(app.redeem(&code, &[("resource", &spelled)]).await.0, 200);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_code_expires_and_belongs_to_one_client() {
    let app = App::start().await;
    let code = app.code(&[], &[]).await;
    assert_eq!(
        App::registered(&app.desk, CALLBACK).await.redeem(&code, &[]).await.1["error"],
        "invalid_grant"
    );
    app.desk.wait(SignedDuration::from_mins(5)).await;
    assert_has(app.redeem(&code, &[]).await.1, "expired");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replayed_code_revokes_what_it_issued_but_not_without_the_verifier() {
    let app = App::start().await;
    let code = app.code(&[], &[]).await;
    let tokens = app.refresh(&app.redeem(&code, &[]).await.1).await;
    app.redeem(&code, &[("code_verifier", &"x".repeat(43))]).await;
    assert_eq!(app.agent(&tokens).status().await, 200);
    assert_eq!(app.redeem(&code, &[]).await.1["error"], "invalid_grant");
    assert_eq!(app.agent(&tokens).status().await, 401);
    assert_eq!(app.refresh(&tokens).await["error"], "invalid_grant");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_code_dies_with_its_members_removal_even_if_they_return() {
    let app = App::start().await;
    let noor = app.desk.add_member("Noor", Role::Agent).await;
    let code = app.clone().used_by("noor@example.com").await.code(&[], &[]).await;
    app.desk.remove_member(&noor).await;
    app.desk.wait(SignedDuration::from_secs(1)).await;
    app.desk.add_member("Noor", Role::Agent).await;
    assert_eq!(app.redeem(&code, &[]).await.1["error"], "invalid_grant");
}
