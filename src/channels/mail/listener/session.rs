//! One SMTP conversation (RFC 5321).

use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use smtp_proto::Request;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufStream};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::Shared;
use super::data::Data;
use crate::channels::mail::intake::Arrival;
use crate::channels::mail::receipts::Via;
use crate::channels::mail::{MAX_MAIL_BYTES, Stream};
use crate::desk::channels::{self, addresses};
use crate::platform::error::Result;
use crate::platform::id::ChannelId;
use crate::platform::store::Tx;

const MAX_LINE_BYTES: u64 = 2048;
const MAX_RECIPIENTS: usize = 100;
/// Between one accepted mail and the next.
const MAX_COMMANDS: usize = 300;
const MAX_TIME_PER_MAIL: Duration = Duration::from_mins(15);
const COMMAND_TIMEOUT: Duration = Duration::from_mins(5);

const OK: &str = "250 2.0.0 OK";
const TRY_LATER: &str = "451 4.3.0 The mail cannot be taken now; try again later";
const TOO_LARGE: &str = "552 5.3.4 The mail is too large";

struct Session {
    shared: Arc<Shared>,
    stream: BufStream<Box<dyn Stream>>,
    peer: IpAddr,
    is_encrypted: bool,
    greeted_as: Option<String>,
    envelope: Option<Envelope>,
}

#[derive(Default)]
struct Envelope {
    /// Empty for a bounce.
    sender: String,
    declared_size: usize,
    recipients: usize,
    channels: Vec<ChannelId>,
}

enum Next {
    Mail,
    Encrypt,
    End,
}

pub async fn run(shared: Arc<Shared>, stream: TcpStream, peer: IpAddr) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut session = Session::new(shared.clone(), Box::new(stream), peer, false);
    session.say(&format!("220 {} ESMTP", shared.hostname)).await?;
    loop {
        match timeout(MAX_TIME_PER_MAIL, session.converse()).await?? {
            Next::Mail => {}
            Next::End => return timeout(COMMAND_TIMEOUT, session.stream.shutdown()).await?,
            Next::Encrypt => {
                // Whatever was sent after the command came in the clear, and is dropped with the buffer.
                let encrypted =
                    timeout(COMMAND_TIMEOUT, shared.tls.accept(session.stream.into_inner())).await??;
                session = Session::new(shared.clone(), Box::new(encrypted), peer, true);
            }
        }
    }
}

impl Session {
    fn new(shared: Arc<Shared>, stream: Box<dyn Stream>, peer: IpAddr, is_encrypted: bool) -> Self {
        Self { shared, stream: BufStream::new(stream), peer, is_encrypted, greeted_as: None, envelope: None }
    }

    /// Until a mail has been handed over, or the connection is to change.
    async fn converse(&mut self) -> io::Result<Next> {
        for _ in 0..MAX_COMMANDS {
            let mut line = Vec::new();
            timeout(COMMAND_TIMEOUT, (&mut self.stream).take(MAX_LINE_BYTES).read_until(b'\n', &mut line))
                .await??;
            if !line.ends_with(b"\n") {
                return self.say("500 5.5.2 The line is too long").await.map(|()| Next::End);
            }
            let answer = match Request::parse(&mut line.iter()) {
                Ok(Request::Quit) => return self.say("221 2.0.0 Goodbye").await.map(|()| Next::End),
                Ok(Request::StartTls) if !self.is_encrypted => {
                    return self.say("220 2.0.0 Go ahead").await.map(|()| Next::Encrypt);
                }
                Ok(Request::Data)
                    if let Some(envelope) = self.envelope.take_if(|it| !it.channels.is_empty()) =>
                {
                    return self.receive(envelope).await;
                }
                Ok(Request::Ehlo { host }) => &self.greet(&host, true),
                Ok(Request::Helo { host }) => &self.greet(&host, false),
                Ok(Request::Mail { from }) if self.greeted_as.is_some() && self.envelope.is_none() => {
                    self.envelope = Some(Envelope {
                        sender: from.address.into_owned(),
                        declared_size: from.size,
                        ..Envelope::default()
                    });
                    OK
                }
                Ok(Request::Rcpt { to }) => self.add_recipient(&to.address).await,
                Ok(Request::Rset) => {
                    self.envelope = None;
                    OK
                }
                Ok(Request::Noop { .. }) => OK,
                Ok(Request::Vrfy { .. }) => "252 2.5.0 Send a mail and see",
                Ok(Request::Data | Request::Mail { .. } | Request::StartTls) => {
                    "503 5.5.1 That command is out of order"
                }
                Ok(_) => "502 5.5.1 That command is not offered",
                Err(_) => "500 5.5.2 That command cannot be read",
            };
            self.say(answer).await?;
        }
        self.say("421 4.7.0 Too many commands").await.map(|()| Next::End)
    }

    fn greet(&mut self, host: &str, is_extended: bool) -> String {
        (self.greeted_as, self.envelope) = (Some(host.to_owned()), None);
        let (name, starttls) =
            (&self.shared.hostname, if self.is_encrypted { "" } else { "250-STARTTLS\r\n" });
        match is_extended {
            true => format!(
                "250-{name}\r\n250-SIZE {MAX_MAIL_BYTES}\r\n{starttls}250-8BITMIME\r\n250-SMTPUTF8\r\n250-PIPELINING\r\n250 ENHANCEDSTATUSCODES"
            ),
            false => format!("250 {name}"),
        }
    }

    async fn add_recipient(&mut self, address: &str) -> &'static str {
        let Some(envelope) = &mut self.envelope else { return "503 5.5.1 Name the sender first" };
        if envelope.recipients >= MAX_RECIPIENTS {
            return "452 4.5.3 Too many recipients";
        }
        match self.shared.platform.store.read(|tx| mailbox_of(tx, address)).await {
            Ok(Some(channel)) => {
                envelope.recipients += 1;
                envelope.channels.extend((!envelope.channels.contains(&channel)).then_some(channel));
                OK
            }
            Ok(None) => "550 5.1.1 There is no such mailbox here",
            Err(_) => TRY_LATER,
        }
    }

    async fn receive(&mut self, envelope: Envelope) -> io::Result<Next> {
        let mut data = Data::too_large();
        if envelope.declared_size <= MAX_MAIL_BYTES {
            self.say("354 Go ahead").await?;
            data = Data::read(&mut self.stream).await?;
        }
        let next = if data.is_cut_off { Next::End } else { Next::Mail };
        let answer = self.store(&envelope, data).await.unwrap_or_else(|error| {
            tracing::error!("cannot take a mail: {error:?}");
            TRY_LATER
        });
        self.say(answer).await.map(|()| next)
    }

    /// The answer is 250 only once the mail is on disk in every mailbox.
    async fn store(&self, envelope: &Envelope, data: Data) -> Result<&'static str> {
        let Shared { platform, verifier, hostname, memory, .. } = &*self.shared;
        let (_turn, is_too_large) = (memory.acquire().await, data.is_too_large);
        let mut raw = data.into_bytes()?;
        if is_too_large && raw.is_empty() {
            raw = format!("Return-Path: <{}>", envelope.sender).into();
        }
        let greeted_as = self.greeted_as.as_deref().unwrap_or_default();
        let authentication = match verifier.as_ref().filter(|_| !is_too_large) {
            Some(verifier) => {
                Some(verifier.verify(&raw, self.peer, greeted_as, &envelope.sender, hostname).await)
            }
            None => None,
        };
        for channel in &envelope.channels {
            let desk = platform.store.read(|tx| channels::system_actor(tx, *channel)).await?;
            let arrival = Arrival::new(desk, Via::Smtp, Some(*channel));
            let arrival = Arrival { authentication, is_unanswerable: envelope.sender.is_empty(), ..arrival };
            match is_too_large {
                true => arrival.refuse_as_too_large(platform, &raw).await?,
                false => arrival.deliver(platform, &raw).await?,
            };
        }
        Ok(if is_too_large { TOO_LARGE } else { "250 2.0.0 Stored" })
    }

    async fn say(&mut self, answer: &str) -> io::Result<()> {
        self.stream.write_all(format!("{answer}\r\n").as_bytes()).await?;
        self.stream.flush().await
    }
}

/// A domain's postmaster must be reachable (RFC 5321 section 4.5.1).
fn mailbox_of(tx: &Tx, address: &str) -> Result<Option<ChannelId>> {
    if let Some((_, channel)) = addresses::lead_to(tx, address)? {
        return Ok(Some(channel));
    }
    let (local, domain) =
        address.rsplit_once('@').map_or((address, None), |(local, domain)| (local, Some(domain)));
    if local.eq_ignore_ascii_case("postmaster") { addresses::first_in_domain(tx, domain) } else { Ok(None) }
}
