use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use helpdesk::oauth::signing_keys::SigningKey;
use helpdesk::platform::secret::sha256;
use tokio::sync::OnceCell;

use super::*;

pub const CALLBACK: &str = "https://app.example/callback";
pub const VERIFIER: &str = "a.verifier~of-at-least_forty-three.characters";

pub type Fields<'a> = &'a [(&'a str, &'a str)];

/// An OAuth client, and the browser of the person who is connecting it.
#[derive(Clone)]
pub struct App {
    pub desk: Desk,
    pub id: String,
    pub callback: String,
    pub browser: Browser,
}

/// Making a key takes seconds, so the tests share one.
pub async fn shared_key() -> &'static SigningKey {
    static KEY: OnceCell<SigningKey> = OnceCell::const_new();
    KEY.get_or_init(async || SigningKey::generate().await.unwrap()).await
}

impl App {
    pub async fn known(desk: &Desk, id: &str, callback: &str) -> Self {
        if desk.sql::<i64>("SELECT count(*) FROM signing_keys").await == 0 {
            shared_key().await.install(&desk.platform, SignedDuration::ZERO).await.unwrap();
        }
        Self {
            desk: desk.clone(),
            id: id.to_owned(),
            callback: callback.to_owned(),
            browser: desk.browser(OWNER).await,
        }
    }

    pub async fn registered(desk: &Desk, callback: &str) -> Self {
        let (_, client) = register(desk, json!({"client_name": "Helper", "redirect_uris": [callback]})).await;
        Self::known(desk, text(&client["client_id"]), callback).await
    }

    pub async fn start() -> Self {
        Self::registered(&Desk::start().await, CALLBACK).await
    }

    pub async fn used_by(self, email: &str) -> Self {
        Self { browser: self.desk.browser(email).await, ..self }
    }

    pub fn authorize_path(&self, changes: Fields) -> String {
        let challenge = BASE64_URL_SAFE_NO_PAD.encode(sha256(VERIFIER.as_bytes()));
        let usual = [
            ("response_type", "code"),
            ("client_id", &self.id),
            ("redirect_uri", &self.callback),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
            ("state", "a b&c"),
        ];
        format!(
            "/oauth/authorize?{}",
            url::form_urlencoded::Serializer::new(String::new())
                .extend_pairs(changed(&usual, changes))
                .finish()
        )
    }

    pub async fn ask(&self, changes: Fields<'_>) -> Page {
        self.browser.get(&self.authorize_path(changes)).await
    }

    /// Posts the consent form as it was shown, but for `changes`.
    pub async fn answer(&self, form: &Page, changes: Fields<'_>) -> Page {
        let request = form.field("request").replace("&#38;", "&");
        let mut usual = vec![
            ("request", &*request),
            ("csrf_token", form.field("csrf_token")),
            ("decision", "allow"),
            ("access", "write"),
        ];
        usual.extend(
            form.boxes().into_iter().filter(|(_, ticked)| *ticked).map(|(scope, _)| ("scope", scope)),
        );
        self.browser.post("/oauth/authorize", &changed(&usual, changes)).await
    }

    pub async fn code(&self, request: Fields<'_>, answer: Fields<'_>) -> String {
        self.answer(&self.ask(request).await, answer).await.returned()["code"].clone()
    }

    pub async fn post(&self, endpoint: &str, usual: Fields<'_>, changes: Fields<'_>) -> (u16, Value) {
        let form = changed(&[usual, &[("client_id", &self.id)]].concat(), changes)
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value.to_owned()));
        json_of(http().post(format!("{}/oauth/{endpoint}", self.desk.url)).form(&form.collect::<Vec<_>>()))
            .await
    }

    pub async fn redeem(&self, code: &str, changes: Fields<'_>) -> (u16, Value) {
        let usual = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", VERIFIER),
            ("redirect_uri", &self.callback),
        ];
        self.post("token", &usual, changes).await
    }

    pub async fn connect(&self, request: Fields<'_>, answer: Fields<'_>) -> Value {
        let (status, tokens) = self.redeem(&self.code(request, answer).await, &[]).await;
        assert_eq!(status, 200, "{tokens}");
        tokens
    }

    /// The new tokens, or the error.
    pub async fn refresh(&self, tokens: &Value) -> Value {
        self.post(
            "token",
            &[("grant_type", "refresh_token"), ("refresh_token", text(&tokens["refresh_token"]))],
            &[],
        )
        .await
        .1
    }

    pub fn agent(&self, tokens: &Value) -> Agent {
        Agent::new(&self.desk.url, text(&tokens["access_token"]))
    }
}

/// An empty value takes a field away.
fn changed<'a>(usual: &[(&'a str, &'a str)], changes: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
    let kept = usual.iter().filter(|(name, _)| changes.iter().all(|(changed, _)| changed != name));
    kept.chain(changes).filter(|(_, value)| !value.is_empty()).copied().collect()
}

pub async fn register(desk: &Desk, metadata: Value) -> (u16, Value) {
    json_of(http().post(format!("{}/oauth/register", desk.url)).json(&metadata)).await
}

pub async fn json_of(request: reqwest::RequestBuilder) -> (u16, Value) {
    let answer = Browser::send(request).await;
    (
        answer.status,
        serde_json::from_str(&answer.body).unwrap_or_else(|_| panic!("{}: {}", answer.status, answer.body)),
    )
}

impl Page {
    /// The parameters with which the browser is sent back to the app.
    pub fn returned(&self) -> HashMap<String, String> {
        assert_eq!(self.status, 303, "{}", self.body);
        url::Url::parse(self.header("location")).unwrap().query_pairs().into_owned().collect()
    }

    /// Each permission on the consent page, and whether it is ticked.
    pub fn boxes(&self) -> Vec<(&str, bool)> {
        let boxes =
            self.body.split("name=\"scope\" value=\"").skip(1).map(|rest| rest.split_once('"').unwrap());
        boxes.map(|(scope, rest)| (scope, rest.starts_with(" checked"))).collect()
    }
}
