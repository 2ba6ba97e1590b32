use std::sync::Arc;

use helpdesk::access::members::{self, NewMember};
use helpdesk::access::passwords::{self, PasswordHash};
use helpdesk::access::{Actor, credentials};
use helpdesk::channels::mail::intake::Arrival;
use helpdesk::channels::mail::receipts::Via;
use helpdesk::desk::webhooks::fan_out;
use helpdesk::desk::workspaces::{self, NewWorkspace};
use helpdesk::operation::Dispatcher;
use helpdesk::platform::Platform;
use helpdesk::platform::clock::{Clock, Time};
use helpdesk::platform::config::Config;
use helpdesk::platform::config::ai::EmbeddingModel;
use helpdesk::platform::jobs::Lane;
use helpdesk::server::{Server, automate, job_runner};
use rusqlite::types::FromSql;
use tempfile::TempDir;
use tokio::sync::OnceCell;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::*;

pub const OWNER: &str = "sam@example.com";
pub const UNLIMITED: &str = "rate_limits.enabled = false\nnetwork.allow_private = ['127.0.0.1/32']";
pub const PASSWORD: &str = "correct horse battery staple";

/// A server in this process, seen from one of its workspaces.
#[derive(Clone)]
pub struct Desk {
    pub url: String,
    pub mail_listener: Option<std::net::SocketAddr>,
    pub dispatcher: Arc<Dispatcher>,
    pub platform: Arc<Platform>,
    pub owner: Actor,
    running: Arc<(DropGuard, JoinHandle<anyhow::Result<()>>, TempDir, String)>,
}

impl Desk {
    pub async fn start() -> Self {
        Self::with_config(UNLIMITED).await
    }

    pub async fn with_config(toml: &str) -> Self {
        Self::serve(TempDir::new().unwrap(), toml, Clock::default(), None).await
    }

    /// Stops the server, lets time pass, and starts it again on the same data.
    pub async fn restart(self, downtime: SignedDuration) -> Self {
        let (guard, server, folder, toml) = Arc::into_inner(self.running).expect("no clone of it is left");
        drop(guard);
        server.await.unwrap().unwrap();
        let clock = self.platform.clock.clone();
        drop((self.dispatcher, self.platform));
        clock.advance(downtime);
        Self::serve(folder, &toml, clock, Some(self.owner)).await
    }

    async fn serve(folder: TempDir, toml: &str, clock: Clock, owner: Option<Actor>) -> Self {
        let mut config = Config::parse(toml).unwrap();
        (config.listen, config.data_dir) = ("127.0.0.1:0".parse().unwrap(), folder.path().join("data"));
        config.executable = Some(env!("CARGO_BIN_EXE_helpdesk").into());
        if !toml.contains("embedding_model") {
            config.ai.embedding_model = EmbeddingModel::Off;
        }
        let server = Server::bind(config, clock).await.unwrap();
        let (dispatcher, stop) = (server.dispatcher.clone(), CancellationToken::new());
        let mail_listener = server.mail_listener.as_ref().map(|listener| listener.address().unwrap());
        let server = tokio::spawn(server.run(stop.clone()));
        let platform = dispatcher.platform.clone();
        let owner = match owner {
            Some(owner) => owner,
            None => found(&platform, "Main", OWNER, "Sam").await,
        };
        let url = format!("http://{}", platform.config.listen);
        Self {
            url,
            mail_listener,
            dispatcher,
            platform,
            owner,
            running: Arc::new((stop.drop_guard(), server, folder, toml.to_owned())),
        }
    }

    /// A second workspace on the same server.
    pub async fn neighbour(&self, name: &str, owner_email: &str) -> Self {
        Self { owner: found(&self.platform, name, owner_email, name).await, ..self.clone() }
    }

    pub async fn add_member(&self, name: &str, role: Role) -> Actor {
        let email = format!("{}@example.com", name.to_lowercase().replace(' ', "."));
        let new = NewMember { email: &email, name, role, password: password_hash().await };
        self.platform
            .store
            .write(|tx| Actor::of_member(tx, members::add(tx, &self.owner, &new)?))
            .await
            .unwrap()
    }

    pub async fn remove_member(&self, member: &Actor) {
        let remove = |tx: &helpdesk::platform::store::Tx| {
            helpdesk::desk::team::change::remove(tx, &self.owner, member.member()?)
        };
        self.platform.store.write(remove).await.unwrap();
    }

    /// The result, or the envelope's `error`.
    pub async fn try_as(&self, actor: &Actor, operation: &str, input: Value) -> Result<Value, Value> {
        let result = self.dispatcher.call(actor, operation, input).await;
        result.map(|json| json.to_value().unwrap()).map_err(|failure| failure.envelope()["error"].take())
    }

    pub async fn call(&self, operation: &str, input: Value) -> Value {
        self.try_as(&self.owner, operation, input)
            .await
            .unwrap_or_else(|error| panic!("{operation}: {error}"))
    }

    pub async fn refusal(&self, operation: &str, input: Value) -> Value {
        self.try_as(&self.owner, operation, input).await.expect_err(operation)
    }

    pub async fn read(&self, conversation: &Value) -> Value {
        self.call("get_conversation", json!({"conversation_id": conversation, "include_quoted": true})).await
    }

    /// Returns once the disk has been cleaned.
    pub async fn erase(&self, contact: &Value) -> Value {
        let preview = self.call("erase_contact", json!({"contact_id": contact})).await;
        let input = json!({"contact_id": contact, "confirm_token": preview["confirm_token"]});
        let erased = self.call("erase_contact", input).await;
        self.wait(SignedDuration::ZERO).await;
        erased
    }

    /// As get_conversation gives it, without its messages.
    pub async fn state(&self, conversation: &Value) -> Value {
        self.read(conversation).await["conversation"].take()
    }

    pub async fn agent(&self, tier: &str) -> Agent {
        self.agent_with(json!({"tier": tier, "scopes": ["all"]})).await
    }

    pub async fn agent_with(&self, mut grant: Value) -> Agent {
        grant["label"] = "Triage agent".into();
        Agent::new(&self.url, text(&self.call("create_agent_token", grant).await["token"]))
    }

    pub async fn actor_of(&self, agent: &Agent) -> Actor {
        self.platform
            .store
            .read(|tx| credentials::authenticate(tx, &agent.token.as_str().into()))
            .await
            .unwrap()
            .unwrap()
    }

    pub async fn browser(&self, email: &str) -> Browser {
        let mut browser = Browser::new(&self.url);
        assert_eq!(browser.sign_in(email, PASSWORD).await.status, 303);
        browser
    }

    pub async fn deliver(&self, raw: impl Into<Vec<u8>>) -> Value {
        let system = Actor::system(self.owner.workspace.clone());
        json!(Arrival::new(system, Via::Command, None).deliver(&self.platform, &raw.into()).await.unwrap())
    }

    /// Delivers a mail, and returns its conversation's id.
    pub async fn receive(&self, mail: impl Into<Vec<u8>>) -> Value {
        let mut delivered = self.deliver(mail).await;
        assert_eq!(delivered["outcome"], "stored", "{delivered}");
        delivered["conversation_id"].take()
    }

    pub async fn conversation(&self) -> Value {
        self.receive(Mail::from("Maya <maya@example.com>")).await
    }

    /// Moves the clock, and returns when every job that came due has been run.
    pub async fn wait(&self, time: SignedDuration) {
        self.platform.clock.advance(time);
        let runner = job_runner(&self.dispatcher);
        loop {
            for lane in Lane::ALL {
                while runner.run_next(*lane).await.unwrap() {}
            }
            // The server's own workers may hold a job, whose events are then still to be read.
            let (was_idle, store) = (!self.has_work().await, &self.platform.store);
            if automate(store).await.unwrap() || fan_out::step(store).await.unwrap() {
                continue;
            }
            if was_idle && !self.has_work().await {
                return;
            }
            tokio::task::yield_now().await;
        }
    }

    /// Imports conversations, and fails if any is refused.
    pub async fn import(&self, records: &[Value]) {
        let (lines, system): (String, _) = (
            records.iter().map(|record| format!("{record}\n")).collect(),
            Actor::system(self.owner.workspace.clone()),
        );
        helpdesk::transfer::import::from_jsonl(&self.platform, &system, lines.as_bytes(), |_, reason| {
            panic!("{reason}")
        })
        .await
        .unwrap();
    }

    async fn has_work(&self) -> bool {
        let sql = "SELECT EXISTS (SELECT 1 FROM jobs WHERE run_at <= ? OR (attempts > 0 AND error IS NULL))";
        self.platform.store.read(|tx| tx.value(sql, [tx.now])).await.unwrap()
    }

    pub async fn set_clock(&self, time: &str) {
        let time = Time::from(time.parse::<jiff::Timestamp>().unwrap());
        self.wait(time.since(self.platform.clock.now())).await;
    }

    pub async fn sql<T: FromSql>(&self, query: &str) -> T {
        self.platform.store.read(|tx| tx.value(query, [])).await.unwrap()
    }
}

async fn found(platform: &Platform, name: &str, owner_email: &str, owner_name: &str) -> Actor {
    let owner_password = password_hash().await;
    let new = NewWorkspace { name, timezone: "Europe/Berlin", owner_email, owner_name, owner_password };
    platform.store.write(|tx| Actor::of_member(tx, workspaces::create(tx, &new)?)).await.unwrap()
}

async fn password_hash() -> &'static PasswordHash {
    static HASH: OnceCell<PasswordHash> = OnceCell::const_new();
    HASH.get_or_init(async || passwords::hash(&PASSWORD.into()).await.unwrap()).await
}
