//! Signing in to a mail server: with a password, or with a token from Google or Microsoft (XOAUTH2).

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use reqwest::Method;
use serde::Deserialize;
use url::Url;

use super::providers::Provider;
use super::servers::{STEP_TIMEOUT, Server};
use super::{Mailbox, Secrets};
use crate::desk::channels::health::{Direction, Fault};
use crate::platform::config::Config;
use crate::platform::config::mail::OAuthClient;
use crate::platform::error::{Code, Error, Result};
use crate::platform::secret::{Secret, sha256};
use crate::platform::store::Tx;
use crate::platform::{Platform, outbound};

pub const CALLBACK_PATH: &str = "/settings/channels/callback";
const MAX_ANSWER_BYTES: usize = 64 * 1024;
/// A token this close to its end is not worth connecting with.
const MARGIN_SECONDS: i64 = 120;
const SIGN_IN_AGAIN: &str = "An owner has to sign in to the mail provider.";

pub enum Proof {
    Password(Secret),
    Token(Secret),
}

impl Mailbox {
    pub fn username<'a>(&'a self, server: &'a Server) -> &'a str {
        server.username.as_deref().unwrap_or(self.address())
    }

    /// `None` for a server that wants no sign-in.
    pub async fn proof(&self, platform: &Platform, direction: Direction) -> Result<Option<Proof>, Fault> {
        let Secrets { imap_password, smtp_password, refresh_token, access_token } = &self.secrets;
        let Some(provider) = self.settings.provider.filter(|_| self.settings.uses_oauth) else {
            let password = if direction == Direction::Receiving { imap_password } else { smtp_password };
            return Ok(password.clone().map(Proof::Password));
        };
        let now = platform.clock.now().as_second();
        if let Some((token, _)) = access_token.as_ref().filter(|(_, end)| now < *end) {
            return Ok(Some(Proof::Token(token.clone())));
        }
        let refresh_token = refresh_token.as_ref().ok_or_else(|| Fault::new(SIGN_IN_AGAIN))?;
        let oauth = OAuth::of(&platform.config, provider).map_err(|error| Fault::new(error.message))?;
        let grant = [("grant_type", "refresh_token"), ("refresh_token", refresh_token.expose())];
        let tokens = oauth.request(platform, &grant).await?;
        self.change_secrets(platform, |secrets| {
            secrets.access_token =
                Some((tokens.access_token.clone(), now + tokens.expires_in - MARGIN_SECONDS));
            // Microsoft sends a new one each time, and Google none.
            secrets.refresh_token = tokens.refresh_token.or(secrets.refresh_token.take());
        })
        .await?;
        Ok(Some(Proof::Token(tokens.access_token)))
    }

    /// After a refusal, so that the next attempt asks for a new one.
    pub async fn forget_access_token(&self, platform: &Platform) -> Result<()> {
        if self.settings.uses_oauth {
            self.change_secrets(platform, |it| it.access_token = None).await
        } else {
            Ok(())
        }
    }

    async fn change_secrets(&self, platform: &Platform, change: impl FnOnce(&mut Secrets)) -> Result<()> {
        let write = |tx: &Tx| {
            let current = Self::of(tx, &platform.vault, self.channel.clone())?;
            let Some(mut current) = current.filter(|current| current.revision == self.revision) else {
                return Ok(());
            };
            change(&mut current.secrets);
            current.save(tx, &platform.vault)
        };
        platform.store.write(write).await
    }
}

/// The installation's OAuth client at a provider.
pub struct OAuth<'a> {
    client: &'a OAuthClient,
    authorize_url: Url,
    token_url: Url,
    /// The scopes, and what else it takes to be given a refresh token.
    wishes: &'static [(&'static str, &'static str)],
    redirect_uri: String,
}

#[derive(Deserialize)]
struct Tokens {
    access_token: Secret,
    #[serde(default)]
    expires_in: i64,
    refresh_token: Option<Secret>,
}

#[derive(Deserialize)]
struct Refusal {
    error: String,
    #[serde(default)]
    error_description: String,
}

impl<'a> OAuth<'a> {
    pub fn of(config: &'a Config, provider: Provider) -> Result<Self> {
        let client = match provider {
            Provider::Google => config.mail.google.as_ref(),
            Provider::Microsoft => config.mail.microsoft.as_ref(),
            _ => None,
        };
        let client = client.ok_or_else(|| {
            let message = format!(
                "Signing in to {} needs a [mail.{provider}] section in the configuration.",
                provider.name()
            );
            Error::new(Code::Validation, message, "Add your OAuth client there, or give an app password.")
        })?;
        let microsoft = format!(
            "https://login.microsoftonline.com/{}/oauth2/v2.0",
            client.tenant.as_deref().unwrap_or("organizations")
        );
        let (authorize, token, wishes): (_, _, &[_]) = match provider {
            Provider::Google => (
                "https://accounts.google.com/o/oauth2/v2/auth".to_owned(),
                "https://oauth2.googleapis.com/token".to_owned(),
                &[("scope", "https://mail.google.com/"), ("access_type", "offline"), ("prompt", "consent")],
            ),
            _ => (
                format!("{microsoft}/authorize"),
                format!("{microsoft}/token"),
                &[(
                    "scope",
                    "offline_access https://outlook.office.com/IMAP.AccessAsUser.All https://outlook.office.com/SMTP.Send",
                )],
            ),
        };
        let or_usual = |set: &Option<Url>, usual: String| {
            set.clone().map_or_else(|| usual.parse().map_err(Error::internal), Ok)
        };
        Ok(Self {
            authorize_url: or_usual(&client.authorize_url, authorize)?,
            token_url: or_usual(&client.token_url, token)?,
            redirect_uri: format!("{}{CALLBACK_PATH}", config.public_url()),
            client,
            wishes,
        })
    }

    /// Where a person signs in. The verifier must be given again with the code (RFC 7636).
    pub fn consent_url(&self, address: &str, state: &str, verifier: &str) -> Url {
        let mut url = self.authorize_url.clone();
        url.query_pairs_mut().extend_pairs(self.wishes).extend_pairs([
            ("response_type", "code"),
            ("client_id", &self.client.client_id),
            ("redirect_uri", &self.redirect_uri),
            ("login_hint", address),
            ("state", state),
            ("code_challenge", &BASE64_URL_SAFE_NO_PAD.encode(sha256(verifier.as_bytes()))),
            ("code_challenge_method", "S256"),
        ]);
        url
    }

    /// Returns the refresh token.
    pub async fn redeem(&self, platform: &Platform, code: &str, verifier: &str) -> Result<Secret, Fault> {
        let grant = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("code_verifier", verifier),
            ("redirect_uri", &self.redirect_uri),
        ];
        let tokens = self.request(platform, &grant).await?;
        tokens.refresh_token.ok_or_else(|| Fault::new("The mail provider gave no lasting access."))
    }

    async fn request(&self, platform: &Platform, grant: &[(&str, &str)]) -> Result<Tokens, Fault> {
        let unreachable =
            |cause| Fault::saying("The mail provider's sign-in service cannot be reached.", cause);
        let form =
            [grant, &[("client_id", &self.client.client_id), ("client_secret", &self.client.client_secret)]]
                .concat();
        let request =
            platform.configured.request(Method::POST, &self.token_url, STEP_TIMEOUT).map_err(unreachable)?;
        let answer = outbound::fetch(request.form(&form), MAX_ANSWER_BYTES).await.map_err(unreachable)?;
        serde_json::from_slice(&answer.body).map_err(|_| {
            match serde_json::from_slice::<Refusal>(&answer.body) {
                Ok(Refusal { error, error_description }) if answer.status.is_client_error() => {
                    let reason = match &*error {
                        "invalid_grant" => SIGN_IN_AGAIN,
                        _ => {
                            "The mail provider refused the desk's OAuth client. Its secret may have expired."
                        }
                    };
                    Fault::saying(reason, format!("{error} {error_description}"))
                }
                _ => unreachable(anyhow::anyhow!("HTTP {}", answer.status)),
            }
        })
    }
}
