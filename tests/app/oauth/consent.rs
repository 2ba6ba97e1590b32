use helpdesk::access::permissions::Scope;
use reqwest::Method;

use crate::support::*;

async fn granted(app: &App, request: Fields<'_>, answer: Fields<'_>) -> (String, String) {
    let tokens = app.connect(request, answer).await;
    let tier = app.agent(&tokens).call("whoami", json!({})).await["credential"]["tier"].take();
    (text(&tier).to_owned(), text(&tokens["scope"]).to_owned())
}

#[tokio::test(flavor = "multi_thread")]
async fn with_no_scope_asked_for_every_area_is_offered_and_the_drastic_ones_start_unticked() {
    let app = App::start().await;
    for scope in ["", "openid offline_access"] {
        let form = app.ask(&[("scope", scope)]).await;
        assert_eq!(form.boxes().len(), Scope::ALL.len());
        let unticked: Vec<_> =
            form.boxes().into_iter().filter(|(_, ticked)| !ticked).map(|(scope, _)| scope).collect();
        assert_eq!(
            unticked,
            [
                "routines:read",
                "contacts:delete",
                "knowledge:delete",
                "routines:write",
                "campaigns:launch",
                "content:delete"
            ]
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_choices_on_the_page_decide_the_tier_and_the_scopes() {
    let app = App::start().await;
    let request = [("scope", "conversations:write contacts:delete offline_access")];
    let everyday = "conversations:read conversations:write contacts:read";
    for (answer, tier, scopes) in [
        (&[][..], "send", everyday),
        (&[("hold_for_approval", "on")], "draft", everyday),
        (&[("access", "read")], "read", "conversations:read contacts:read"),
        (&[("access", "")], "read", "conversations:read contacts:read"),
        (&[("scope", "contacts:read")], "read", "contacts:read"),
        (&[("scope", "contacts:delete")], "send", "contacts:read contacts:delete"),
    ] {
        assert_eq!(granted(&app, &request, answer).await, (tier.to_owned(), scopes.to_owned()), "{answer:?}");
    }
    let form = app.ask(&request).await;
    assert_eq!(app.answer(&form, &[("decision", "deny")]).await.returned()["error"], "access_denied");
    assert_has(app.answer(&form, &[("scope", "")]).await.body, "That would allow nothing.");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_forged_form_gets_no_more_than_was_asked_for_and_the_role_allows() {
    let app = App::start().await;
    app.desk.add_member("Noor", Role::Agent).await;
    app.desk.add_member("Vic", Role::Viewer).await;
    let everything: Vec<_> = Scope::ALL.iter().map(|scope| ("scope", scope.as_str())).collect();
    let request = [("scope", "conversations:write contacts:delete settings:write routines:read")];
    for (email, tier, scopes) in [
        ("noor@example.com", "send", "conversations:read conversations:write contacts:read settings:read"),
        ("vic@example.com", "read", "conversations:read contacts:read settings:read"),
    ] {
        let app = app.clone().used_by(email).await;
        assert_eq!(app.ask(&request).await.boxes().len(), scopes.split(' ').count());
        assert_eq!(granted(&app, &request, &everything).await, (tier.to_owned(), scopes.to_owned()));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_member_of_several_workspaces_chooses_one_and_has_their_role_there() {
    let app = App::start().await;
    let second = app.desk.neighbour("Second", "other@example.com").await;
    let there = second.add_member("Sam", Role::Viewer).await.member_id().unwrap().to_string();
    let form = app.ask(&[]).await;
    assert_has(&form.body, "Second (viewer)");
    let identity =
        app.agent(&app.connect(&[], &[("member_id", &there)]).await).call("whoami", json!({})).await;
    assert_eq!(
        (&identity["workspace"]["name"], &identity["credential"]["tier"]),
        (&json!("Second"), &json!("read"))
    );
    assert_eq!(
        app.answer(&form, &[("member_id", &second.owner.member_id().unwrap().to_string())]).await.status,
        404
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_form_works_only_for_its_own_session_and_request_whatever_the_origin() {
    let app = App::start().await;
    let (form, wider) = (app.ask(&[("scope", "metrics:read")]).await, app.authorize_path(&[]));
    assert_eq!(app.answer(&form, &[("csrf_token", "")]).await.status, 403);
    assert_eq!(app.answer(&form, &[("request", wider.split_once('?').unwrap().1)]).await.status, 403);
    assert_eq!(app.clone().used_by(OWNER).await.answer(&form, &[]).await.status, 403);

    let request = form.field("request").replace("&#38;", "&");
    let fields = [
        ("request", &*request),
        ("csrf_token", form.field("csrf_token")),
        ("decision", "allow"),
        ("scope", "metrics:read"),
    ];
    let post = app.browser.request(Method::POST, "/oauth/authorize").header("origin", "null").form(&fields);
    assert!(Browser::send(post).await.returned().contains_key("code"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_page_says_who_and_where_as_text_and_cannot_be_framed() {
    let desk = Desk::start().await;
    let (_, client) =
        register(&desk, json!({"client_name": "<b>Claude</b>", "redirect_uris": ["http://127.0.0.1:1/cb"]}))
            .await;
    let page = App::known(&desk, text(&client["client_id"]), "http://127.0.0.1:1/cb").await.ask(&[]).await;
    for says in [
        "&#60;b&#62;Claude",
        "<strong>127.0.0.1</strong>",
        "on this computer",
        "chose its own name",
        "<strong>Main</strong>",
    ] {
        assert_has(&page.body, says);
    }
    assert_has(page.header("content-security-policy"), "frame-ancestors 'none'");
    assert_eq!((page.header("x-frame-options"), page.header("cross-origin-opener-policy")), ("DENY", ""));
}

#[tokio::test(flavor = "multi_thread")]
async fn members_see_their_own_apps_and_owners_see_and_revoke_all() {
    let owners = App::start().await;
    owners.desk.add_member("Noor", Role::Agent).await;
    let noors = owners.clone().used_by("noor@example.com").await;
    let (kept, revoked) = (owners.connect(&[], &[]).await, noors.connect(&[], &[]).await);
    let (all, own) = (owners.browser.get("/settings/apps").await, noors.browser.get("/settings/apps").await);
    assert_eq!([&all, &own].map(|page| page.body.matches("/revoke").count()), [2, 1]);
    assert_eq!(owners.desk.call("list_agent_tokens", json!({})).await["credentials"], json!([]));

    owners
        .browser
        .post(&format!("/settings/apps/{}", own.between("action=\"/settings/apps/", "\"")), &[])
        .await;
    assert_eq!([owners.agent(&kept).status().await, noors.agent(&revoked).status().await], [200, 401]);
    assert_eq!(noors.refresh(&revoked).await["error"], "invalid_grant");
    while owners.desk.call("list_connected_apps", json!({})).await["credentials"][0]["last_used_at"].is_null()
    {
        tokio::task::yield_now().await;
    }
    assert_has(owners.browser.get("/settings/apps").await.body, "last used");
}

#[tokio::test(flavor = "multi_thread")]
async fn demoting_or_removing_a_member_counts_on_their_apps_next_call() {
    let app = App::start().await;
    app.desk.add_member("Noor", Role::Agent).await;
    let app = app.used_by("noor@example.com").await;
    let (tokens, close) =
        (app.connect(&[], &[]).await, json!({"conversation_id": app.desk.conversation().await}));
    app.agent(&tokens).call("close_conversation", close.clone()).await;
    app.desk.call("set_member_role", json!({"member": "Noor", "role": "viewer"})).await;
    assert_eq!(app.agent(&tokens).refusal("close_conversation", close).await["code"], "forbidden");
    let tokens = app.refresh(&tokens).await;
    assert!(!text(&tokens["scope"]).contains(":write"));
    app.desk.call("remove_member", json!({"member": "Noor"})).await;
    assert_eq!(app.agent(&tokens).status().await, 401);
    assert_eq!(app.refresh(&tokens).await["error"], "invalid_grant");
}

#[tokio::test(flavor = "multi_thread")]
async fn read_only_grants_no_reading_that_was_unticked() {
    let answer = [("access", "read"), ("scope", "metrics:read"), ("scope", "conversations:write")];
    assert_eq!(granted(&App::start().await, &[], &answer).await.1, "metrics:read");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_answer_given_after_the_session_ended_begins_the_request_again() {
    let app = App::start().await;
    let form = app.ask(&[("scope", "metrics:read,contacts:read")]).await;
    assert_eq!(form.boxes().len(), 2);
    app.browser.post("/logout", &[]).await;
    assert_eq!(
        app.answer(&form, &[]).await.header("location"),
        app.authorize_path(&[("scope", "metrics:read,contacts:read")])
    );
}
