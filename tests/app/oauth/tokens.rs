use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use helpdesk::oauth::signing_keys::SigningKey;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation};

use crate::support::*;

async fn published_keys(app: &App) -> Value {
    json_of(http().get(format!("{}/.well-known/jwks.json", app.desk.url))).await.1["keys"].take()
}

#[tokio::test(flavor = "multi_thread")]
async fn only_a_token_signed_by_us_for_this_resource_is_taken() {
    let (app, key) = (App::start().await, shared_key().await);
    let token = app.connect(&[], &[]).await["access_token"].take();
    let public = serde_json::from_value(published_keys(&app).await[0].take()).unwrap();
    let mut rules = Validation::new(Algorithm::RS256);
    rules.set_audience(&[format!("{}/mcp", app.desk.url)]);
    let genuine =
        jsonwebtoken::decode::<Value>(text(&token), &DecodingKey::from_jwk(&public).unwrap(), &rules)
            .unwrap();
    let status = async |token: &str| Agent::new(&app.desk.url, token).status().await;

    for (claim, value, expected) in [
        ("scope", Some(json!("")), 200),
        ("aud", None, 401),
        ("aud", Some(json!("https://other.example/mcp")), 401),
        ("iss", None, 401),
        ("iss", Some(json!("https://other.example")), 401),
        ("exp", None, 401),
        ("jti", Some(json!("of another connection")), 401),
    ] {
        let mut claims = genuine.claims.as_object().unwrap().clone();
        claims.remove(claim);
        claims.extend(value.map(|value| (claim.to_owned(), value)));
        assert_eq!(
            status(&jsonwebtoken::encode(&genuine.header, &claims, &key.private).unwrap()).await,
            expected,
            "{claim}"
        );
    }

    let encode = |part: Value| BASE64_URL_SAFE_NO_PAD.encode(part.to_string());
    let parts: Vec<_> = text(&token).split('.').collect();
    let public_as_secret = EncodingKey::from_secret(json!(public).to_string().as_bytes()).unwrap();
    let symmetric = Header { kid: Some(key.id.clone()), ..Header::new(Algorithm::HS256) };
    for forged in [
        format!("{}.{}.", encode(json!({"alg": "none", "kid": key.id})), parts[1]),
        format!("{}.{}.", parts[0], parts[1]),
        format!("{}.{}.{}", parts[0], encode(json!({"exp": 9_000_000_000_u64})), parts[2]),
        jsonwebtoken::encode(&symmetric, &genuine.claims, &public_as_secret).unwrap(),
    ] {
        assert_eq!(status(&forged).await, 401, "{forged}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_access_token_lasts_an_hour_and_a_refresh_token_thirty_days() {
    let app = App::start().await;
    let mut tokens = app.connect(&[], &[]).await;
    app.desk.wait(SignedDuration::from_mins(59)).await;
    assert_eq!(app.agent(&tokens).status().await, 200);
    app.desk.wait(SignedDuration::from_mins(1)).await;
    assert_has(
        Browser::send(app.agent(&tokens).post()).await.header("www-authenticate"),
        "error=\"invalid_token\"",
    );
    for _ in 0..2 {
        app.desk.wait(days(29)).await;
        tokens = app.refresh(&tokens).await;
        assert_eq!(app.agent(&tokens).status().await, 200);
    }
    assert_eq!(Agent::new(&app.desk.url, text(&tokens["refresh_token"])).status().await, 401);
    app.desk.wait(days(30)).await;
    assert_eq!(app.refresh(&tokens).await["error"], "invalid_grant");
    assert_eq!(app.desk.call("list_connected_apps", json!({})).await["credentials"], json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_repeat_gets_the_same_pair_and_a_late_one_is_refused_without_ending_the_connection() {
    for (config, grace) in [("", 15), ("[oauth]\nrefresh_grace_seconds = 120", 120)] {
        let app = App::registered(&Desk::with_config(config).await, CALLBACK).await;
        let first = app.connect(&[], &[]).await;
        let second = app.refresh(&first).await;
        assert_ne!(first["refresh_token"], second["refresh_token"]);
        app.desk.wait(SignedDuration::from_secs(grace - 8)).await;
        assert_eq!(app.refresh(&first).await, second);
        app.desk.wait(SignedDuration::from_secs(8)).await;
        assert_eq!(app.refresh(&first).await["error"], "invalid_grant");
        assert_eq!(app.agent(&app.refresh(&second).await).status().await, 200);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn concurrent_refreshes_all_get_one_pair() {
    let app = App::start().await;
    let tokens = app.connect(&[], &[]).await;
    let refreshes = (0..12).map(|_| (app.clone(), tokens.clone()));
    let refreshes: tokio::task::JoinSet<_> =
        refreshes.map(async |(app, tokens)| app.refresh(&tokens).await).collect();
    let mut pairs = refreshes.join_all().await;
    pairs.dedup();
    assert_eq!(pairs.len(), 1);
    assert_eq!(app.agent(&app.refresh(&pairs[0]).await).status().await, 200);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_token_used_after_the_connection_refreshed_again_is_theft() {
    let app = App::start().await;
    let (stolen, unrelated) = (app.connect(&[], &[]).await, app.connect(&[], &[]).await);
    let current = app.refresh(&app.refresh(&stolen).await).await;
    let forged = json!({"refresh_token": text(&current["refresh_token"]).replace(".2.", ".0.")});
    assert_eq!(app.refresh(&forged).await["error"], "invalid_grant");
    assert_eq!(App::registered(&app.desk, CALLBACK).await.refresh(&current).await["error"], "invalid_grant");
    assert_eq!(app.agent(&current).status().await, 200);

    assert_has(app.refresh(&stolen).await, "stolen");
    assert_eq!([app.agent(&current).status().await, app.agent(&unrelated).status().await], [401, 200]);
    assert_eq!(app.refresh(&current).await["error"], "invalid_grant");
}

#[tokio::test(flavor = "multi_thread")]
async fn either_token_revokes_its_connection_but_only_for_its_own_client() {
    let app = App::start().await;
    let other = App::registered(&app.desk, CALLBACK).await;
    for kind in ["access_token", "refresh_token"] {
        let tokens = app.connect(&[], &[]).await;
        for (client, answer, status) in [(&other, 400, 200), (&app, 200, 401), (&app, 200, 401)] {
            assert_eq!(client.post("revoke", &[("token", text(&tokens[kind]))], &[]).await.0, answer);
            assert_eq!(app.agent(&tokens).status().await, status);
        }
        assert_eq!(app.refresh(&tokens).await["error"], "invalid_grant");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_rotation_old_tokens_work_for_the_overlap_and_apps_carry_on() {
    let app = App::start().await;
    let old = app.connect(&[], &[]).await;
    let next = SigningKey { id: "next".to_owned(), private: shared_key().await.private.clone() };
    next.install(&app.desk.platform, SignedDuration::from_mins(10)).await.unwrap();
    assert_eq!(each(&published_keys(&app).await, "/kid"), json!(["next", shared_key().await.id]));
    assert_eq!(app.agent(&old).status().await, 200);
    app.desk.wait(SignedDuration::from_mins(10)).await;
    assert_eq!(each(&published_keys(&app).await, "/kid"), json!(["next"]));
    assert_eq!(
        [app.agent(&old).status().await, app.agent(&app.refresh(&old).await).status().await],
        [401, 200]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn the_database_holds_neither_a_token_nor_the_private_key() {
    let app = App::start().await;
    let tokens = app.connect(&[], &[]).await;
    let stored = ["helpdesk.db", "helpdesk.db-wal"]
        .map(|name| std::fs::read(app.desk.platform.config.data_dir.join(name)).unwrap())
        .concat();
    let signature = |kind: &str| text(&tokens[kind]).rsplit('.').next().unwrap().as_bytes();
    for secret in [
        signature("access_token"),
        signature("refresh_token"),
        &shared_key().await.private.as_bytes()[600..640],
    ] {
        assert_eq!(memchr::memmem::find(&stored, secret), None);
    }
}
