//! The little of IMAP that fetching needs.
//!
//! Commands go through `ask`, because the library's own take a refusal or a dropped connection for an empty answer.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Duration;

use async_imap::imap_proto::{
    AttributeValue, Capability, MailboxDatum, NameAttribute, Response, ResponseCode, Status,
};
use async_imap::{Authenticator, Client, Session};
use jiff::Timestamp;
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::Stream;
use super::mailbox::Mailbox;
use super::mailbox::servers::{STEP_TIMEOUT, Security, Server, Step};
use super::mailbox::sign_in::Proof;
use crate::desk::channels::health::{Direction, Fault};
use crate::platform::Platform;
use crate::platform::clock::Time;

pub const INBOX: &str = "INBOX";
const DETAILS: &str = "FLAGS RFC822.SIZE INTERNALDATE";
const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);
/// A download is given this long for each byte, on top of that.
const SLOWEST_BYTE: Duration = Duration::from_micros(20);
/// For servers that do not say which folder is theirs.
const JUNK_NAMES: [&str; 5] = ["junk", "spam", "junk email", "inbox.junk", "inbox.spam"];

pub struct Connection {
    session: Session<Box<dyn Stream>>,
    /// The server has announced mail since the last listing.
    has_news: bool,
    /// An answer was lost or is late, so the next one to come would be taken for another command's.
    is_out_of_step: bool,
}

#[derive(Default)]
pub struct Folder {
    pub uid_validity: u32,
    pub next_uid: Option<u32>,
    pub is_empty: bool,
}

#[derive(Default)]
pub struct Entry {
    pub uid: u32,
    pub size: Option<u32>,
    pub received_at: Option<Time>,
    pub is_deleted: bool,
    pub is_answered: bool,
    content: Option<Vec<u8>>,
}

impl Connection {
    pub async fn open(platform: &Platform, mailbox: &Mailbox) -> Result<Self, Fault> {
        let server = mailbox
            .settings
            .imap
            .as_ref()
            .ok_or_else(|| Fault::new("The mailbox has no incoming server."))?;
        let proof = mailbox.proof(platform, Direction::Receiving).await?;
        let proof =
            proof.ok_or_else(|| Fault::new("The incoming server's password has to be entered again."))?;
        let (client, username) = (greeted(platform, server).await?, mailbox.username(server));
        let signing_in = async {
            let (mechanism, response) = match proof {
                Proof::Password(password) if password.expose().is_ascii() && username.is_ascii() => {
                    return client.login(username, password.expose()).await;
                }
                Proof::Password(password) => ("PLAIN", format!("\0{username}\0{}", password.expose())),
                Proof::Token(token) => {
                    ("XOAUTH2", format!("user={username}\x01auth=Bearer {}\x01\x01", token.expose()))
                }
            };
            client.authenticate(mechanism, Once(response)).await
        };
        let session = take(Step::SignIn, async { signing_in.await.map_err(|(error, _)| said(&error)) }).await;
        if session.is_err() {
            mailbox.forget_access_token(platform).await?;
        }
        Ok(Self { session: session?, has_news: false, is_out_of_step: false })
    }

    pub async fn can_idle(&mut self) -> Result<bool, Fault> {
        let is_idle =
            |it: &Capability| matches!(it, Capability::Atom(name) if name.eq_ignore_ascii_case("IDLE"));
        let mut can_idle = false;
        self.ask("CAPABILITY", ANSWER_TIMEOUT, |response| {
            can_idle |= matches!(response, Response::Capabilities(all) if all.iter().any(is_idle));
        })
        .await?;
        Ok(can_idle)
    }

    pub async fn junk_folder(&mut self) -> Result<Option<String>, Fault> {
        let (mut declared, mut named) = (None, None);
        self.ask("LIST \"\" *", ANSWER_TIMEOUT, |response| match response {
            Response::MailboxData(MailboxDatum::List(it))
                if it.name_attributes.contains(&NameAttribute::Junk) =>
            {
                declared = Some(it.name.to_string());
            }
            Response::MailboxData(MailboxDatum::List(it))
                if JUNK_NAMES.contains(&&*it.name.to_lowercase()) =>
            {
                named = Some(it.name.to_string());
            }
            _ => {}
        })
        .await?;
        Ok(declared.or(named))
    }

    pub async fn select(&mut self, name: &str) -> Result<Folder, Fault> {
        let (mut folder, quoted) = (Folder::default(), name.replace('\\', "\\\\").replace('"', "\\\""));
        self.ask(&format!("SELECT \"{quoted}\""), ANSWER_TIMEOUT, |response| match response {
            Response::MailboxData(MailboxDatum::Exists(count)) => folder.is_empty = *count == 0,
            Response::Data { outcome, .. } => match outcome.code {
                Some(ResponseCode::UidValidity(validity)) => folder.uid_validity = validity,
                Some(ResponseCode::UidNext(uid)) => folder.next_uid = Some(uid),
                _ => {}
            },
            _ => {}
        })
        .await?;
        self.has_news = false;
        Ok(folder)
    }

    /// In the order of their UIDs.
    pub async fn list_after(&mut self, last_uid: u32, in_detail: bool) -> Result<Vec<Entry>, Fault> {
        let range = format!("{}:*", last_uid.saturating_add(1));
        let entries = self.fetch(&range, if in_detail { DETAILS } else { "FLAGS" }, ANSWER_TIMEOUT).await?;
        // A range that ends in * always has the last mail, however low its UID (RFC 3501 section 6.4.8).
        Ok(entries.into_values().filter(|entry| entry.uid > last_uid).collect())
    }

    pub async fn describe(&mut self, entry: &Entry) -> Result<Option<Entry>, Fault> {
        Ok(self.fetch(&uids(&[entry]), DETAILS, ANSWER_TIMEOUT).await?.remove(&entry.uid))
    }

    /// By UID, without marking any as seen. `section` is empty for the whole mail.
    pub async fn download(
        &mut self,
        entries: &[&Entry],
        section: &str,
    ) -> Result<BTreeMap<u32, Vec<u8>>, Fault> {
        let largest = entries.iter().filter_map(|entry| entry.size).max().unwrap_or(0);
        let patience = ANSWER_TIMEOUT + SLOWEST_BYTE * largest;
        let fetched = self.fetch(&uids(entries), &format!("BODY.PEEK[{section}]"), patience).await?;
        Ok(fetched.into_iter().filter_map(|(uid, entry)| Some((uid, entry.content?))).collect())
    }

    pub async fn mark_seen(&mut self, entries: &[&Entry]) -> Result<(), Fault> {
        self.ask(&format!("UID STORE {} +FLAGS.SILENT (\\Seen)", uids(entries)), ANSWER_TIMEOUT, |_| {}).await
    }

    pub fn is_usable(&self) -> bool {
        !self.is_out_of_step
    }

    /// Returns when the server announces mail, or after `longest`.
    pub async fn idle(&mut self, longest: Duration) -> Result<(), Fault> {
        self.send("IDLE").await?;
        while !self.next(ANSWER_TIMEOUT, |response| matches!(response, Response::Continue(_))).await? {}
        let listening = async {
            while !self.has_news {
                self.next(longest * 2, |_| ()).await?;
            }
            Ok::<_, Fault>(())
        };
        timeout(longest, listening).await.unwrap_or(Ok(()))?;
        take(Step::Work, self.session.run_command_untagged("DONE")).await?;
        self.finish(ANSWER_TIMEOUT, |_| {}).await
    }

    async fn fetch(
        &mut self,
        uids: &str,
        items: &str,
        patience: Duration,
    ) -> Result<BTreeMap<u32, Entry>, Fault> {
        let mut entries = BTreeMap::<u32, Entry>::new();
        self.ask(&format!("UID FETCH {uids} (UID {items})"), patience, |response| {
            let Response::Fetch(_, attributes) = response else { return };
            let uid = attributes
                .iter()
                .find_map(|it| if let AttributeValue::Uid(uid) = it { Some(*uid) } else { None });
            let Some(uid) = uid else { return };
            let entry = entries.entry(uid).or_insert_with(|| Entry::unknown(uid));
            attributes.iter().for_each(|attribute| entry.learn(attribute));
        })
        .await?;
        Ok(entries)
    }

    async fn ask(
        &mut self,
        command: &str,
        patience: Duration,
        read: impl FnMut(&Response),
    ) -> Result<(), Fault> {
        self.send(command).await?;
        self.finish(patience, read).await
    }

    async fn send(&mut self, command: &str) -> Result<(), Fault> {
        if std::mem::replace(&mut self.is_out_of_step, true) {
            return Err(Step::Work.failed(Direction::Receiving, "an answer was lost"));
        }
        take(Step::Work, self.session.run_command(command)).await.map(drop)
    }

    async fn finish(&mut self, patience: Duration, mut read: impl FnMut(&Response)) -> Result<(), Fault> {
        let mut is_done = |response: &Response| {
            read(response);
            matches!(response, Response::Done { .. })
        };
        while !self.next(patience, &mut is_done).await? {}
        Ok(())
    }

    async fn next<T>(&mut self, patience: Duration, read: impl FnOnce(&Response) -> T) -> Result<T, Fault> {
        let lost = |detail: &str| Step::Work.failed(Direction::Receiving, detail);
        let response =
            timeout(patience, self.session.read_response()).await.map_err(|_| lost("no answer in time"))?;
        // The library's account of an answer that it cannot parse may quote a customer's mail.
        let response = response
            .map_err(|error| lost(&error.kind().to_string()))?
            .ok_or_else(|| lost("it closed the connection"))?;
        self.is_out_of_step &= !matches!(response.parsed(), Response::Done { .. });
        match response.parsed() {
            Response::Done { status: Status::No | Status::Bad, outcome, .. } => Err(Fault::saying(
                "The incoming server refused a request.",
                outcome.information.as_deref().unwrap_or_default(),
            )),
            parsed => {
                self.has_news |= matches!(parsed, Response::MailboxData(MailboxDatum::Exists(_)));
                Ok(read(parsed))
            }
        }
    }
}

impl Entry {
    pub fn unknown(uid: u32) -> Self {
        Self { uid, ..Self::default() }
    }

    fn learn(&mut self, attribute: &AttributeValue) {
        let has = |flags: &[Cow<str>], name| flags.iter().any(|flag| flag.eq_ignore_ascii_case(name));
        match attribute {
            AttributeValue::Rfc822Size(size) => self.size = Some(*size),
            AttributeValue::Flags(flags) => {
                (self.is_deleted, self.is_answered) = (has(flags, "\\Deleted"), has(flags, "\\Answered"))
            }
            AttributeValue::InternalDate(date) => {
                self.received_at =
                    Timestamp::strptime("%d-%b-%Y %H:%M:%S %z", date.trim()).ok().map(Time::from);
            }
            AttributeValue::BodySection { data, .. } => self.content = data.as_deref().map(<[u8]>::to_vec),
            _ => {}
        }
    }
}

async fn greeted(platform: &Platform, server: &Server) -> Result<Client<Box<dyn Stream>>, Fault> {
    let mut stream: Box<dyn Stream> =
        Box::new(take(Step::Reach, TcpStream::connect((&*server.host, server.port))).await?);
    if server.security == Security::Tls {
        stream = Box::new(take(Step::Encrypt, encrypted(platform, server, stream)).await?);
    }
    let mut client = Client::new(stream);
    let greeting = async { client.read_response().await.ok().flatten().ok_or("it is no IMAP greeting") };
    take(Step::Greet, greeting).await?;
    if server.security == Security::StartTls {
        take(Step::Encrypt, async {
            client.run_command_and_check_ok("STARTTLS", None).await.map_err(|error| said(&error))
        })
        .await?;
        client = Client::new(Box::new(
            take(Step::Encrypt, encrypted(platform, server, client.into_inner())).await?,
        ));
    }
    Ok(client)
}

async fn encrypted(
    platform: &Platform,
    server: &Server,
    stream: Box<dyn Stream>,
) -> anyhow::Result<impl Stream + use<>> {
    let connector = tokio::task::block_in_place(|| platform.trust.connector())?;
    Ok(connector.connect(server.host.clone().try_into()?, stream).await?)
}

async fn take<T, E: ToString>(step: Step, work: impl Future<Output = Result<T, E>>) -> Result<T, Fault> {
    let outcome = timeout(STEP_TIMEOUT, work)
        .await
        .map_err(|_| step.failed(Direction::Receiving, "no answer in time"))?;
    outcome.map_err(|error| step.failed(Direction::Receiving, error))
}

/// The server's own words, out of the library's debug print of them.
fn said(error: &async_imap::error::Error) -> String {
    let printed = error.to_string();
    printed
        .split_once("info: Some(\"")
        .map_or(&*printed, |(_, words)| words.trim_end_matches("\")"))
        .to_owned()
}

fn uids(entries: &[&Entry]) -> String {
    entries.iter().map(|entry| entry.uid.to_string()).collect::<Vec<_>>().join(",")
}

/// Answers a second challenge with nothing, which Gmail waits for before it says no.
struct Once(String);

impl Authenticator for Once {
    type Response = String;

    fn process(&mut self, _: &[u8]) -> String {
        std::mem::take(&mut self.0)
    }
}
