//! Connecting, changing and disconnecting a mailbox.

use schemars::JsonSchema;
use serde::Deserialize;

use super::providers::Provider;
use super::servers::{NewServer, Server};
use super::sign_in::OAuth;
use super::{Mailbox, Secrets, Settings};

use crate::channels::mail::fetching::cursor;

use crate::desk::channels::{self, Channel, ChannelKind, addresses};
use crate::desk::contacts::identities::IdentityKind;

use crate::operation::Call;
use crate::platform::clock::days;
use crate::platform::error::{Code, Error, Result};

use crate::platform::id::ChannelId;
use crate::platform::secret::Secret;
use crate::platform::store::Tx;
use crate::platform::text::{filled, one_line};

const MAX_PER_WORKSPACE: usize = 25;
pub const USUAL_READ_BACK_DAYS: u16 = 30;
pub const ALL_DAYS: u16 = 36_500;

#[derive(Deserialize, JsonSchema)]
pub struct Changes {
    address: Option<String>,
    /// What customers see as the sender. Default: the workspace's name.
    #[schemars(length(max = 80))]
    pub name: Option<String>,
    /// Fills in both servers. With google or microsoft and no password, it signs in by OAuth.
    provider: Option<Provider>,
    /// For both servers.
    #[schemars(with = "Option<String>", length(max = 1000))]
    password: Option<Secret>,
    /// From the provider's OAuth sign-in.
    #[schemars(with = "Option<String>", length(max = 8000))]
    refresh_token: Option<Secret>,
    imap: Option<NewServer>,
    smtp: Option<NewServer>,
    /// How much of what is already in the mailbox to read. Default: 30. Nothing is sent because of it.
    #[schemars(range(max = ALL_DAYS))]
    read_back_days: Option<u16>,
    /// Other addresses that lead to this mailbox.
    #[schemars(length(max = 20))]
    aliases: Option<Vec<String>>,
    /// Markdown to stand under each reply.
    #[schemars(length(max = 1000))]
    signature: Option<String>,
    /// Markdown to answer each new conversation with.
    #[schemars(length(max = 2000))]
    acknowledgement: Option<String>,
}

pub fn connect(call: &Call, changes: Changes) -> Result<Channel> {
    let Call { tx, actor, .. } = *call;
    let address = IdentityKind::Email.normalize("address", changes.address.as_deref().unwrap_or_default())?;
    let (connected, free): (Vec<_>, Vec<_>) = channels::all(tx, actor)?
        .into_iter()
        .filter(|channel| channel.kind == ChannelKind::Email)
        .partition(|channel| channel.is_connected);
    if connected.len() >= MAX_PER_WORKSPACE {
        let message = format!("A workspace can have {MAX_PER_WORKSPACE} mailboxes.");
        return Err(Error::new(Code::Conflict, message, "Disconnect one first."));
    }
    // An address that comes back finds its conversations again.
    let channel =
        match free.into_iter().rfind(|channel| channel.address.as_ref().is_none_or(|own| *own == address)) {
            Some(channel) => channel,
            None => channels::find(tx, actor, channels::create(tx, actor, ChannelKind::Email)?)?,
        };
    let (settings, secrets) = (Settings::default(), Secrets::default());
    let mailbox =
        Mailbox { channel, revision: 0, connected_at: tx.now, read_since: tx.now, settings, secrets };
    apply(call, mailbox, changes)
}

/// Returns the channel as it is to be saved.
pub fn apply(call: &Call, mut mailbox: Mailbox, mut changes: Changes) -> Result<Channel> {
    let (Call { tx, .. }, platform) = (*call, &call.dispatcher.platform);
    let (id, account_before) = (mailbox.channel.id, mailbox.imap_account());
    if let Some(address) = &changes.address {
        mailbox.channel.address = Some(IdentityKind::Email.normalize("address", address)?);
    }
    change_texts(&mut mailbox, &mut changes)?;
    let read_back_days = changes.read_back_days;
    change_servers(&mut mailbox, changes)?;
    if let Some(provider) = mailbox.settings.provider.filter(|_| mailbox.settings.uses_oauth) {
        OAuth::of(&platform.config, provider)?;
    }
    let is_another_account = mailbox.imap_account() != account_before;
    if is_another_account || read_back_days.is_some() {
        mailbox.connected_at = if is_another_account { tx.now } else { mailbox.connected_at };
        if let Some(count) = read_back_days.or(account_before.is_none().then_some(USUAL_READ_BACK_DAYS)) {
            mailbox.read_since = (tx.now - days(count.into())).min(mailbox.connected_at);
        }
        cursor::forget_all(tx, id)?;
    }
    addresses::claim(tx, id, mailbox.channel.address.iter().chain(&mailbox.settings.aliases))?;
    let channel =
        Channel { can_send: mailbox.settings.smtp.is_some(), is_connected: true, ..mailbox.channel.clone() };
    // Not counted up, since one that is connected again must not repeat an earlier revision.
    mailbox.revision = tx.value("SELECT random() / 2", [])?;
    mailbox.save(tx, &platform.vault)?;
    Ok(channel)
}

fn change_texts(mailbox: &mut Mailbox, changes: &mut Changes) -> Result<()> {
    let name = changes.name.take().map(|name| one_line(&name, usize::MAX));
    for (kept, given) in [
        (&mut mailbox.channel.name, name),
        (&mut mailbox.settings.signature, changes.signature.take()),
        (&mut mailbox.settings.acknowledgement, changes.acknowledgement.take()),
    ] {
        if let Some(given) = given {
            *kept = filled(Some(&given)).map(|text| text.replace("\r\n", "\n"));
        }
    }
    if let Some(aliases) = changes.aliases.take() {
        let checked = aliases.iter().map(|alias| IdentityKind::Email.normalize("aliases", alias));
        mailbox.settings.aliases = checked.collect::<Result<_>>()?;
    }
    Ok(())
}

fn change_servers(mailbox: &mut Mailbox, changes: Changes) -> Result<()> {
    let Mailbox { settings, secrets, .. } = mailbox;
    let given = |secret: Option<Secret>| secret.filter(|secret| !secret.expose().is_empty());
    let mut has_moved = false;
    for (field, server, password, new, preset) in [
        (
            "imap",
            &mut settings.imap,
            &mut secrets.imap_password,
            changes.imap,
            changes.provider.map(Provider::imap),
        ),
        (
            "smtp",
            &mut settings.smtp,
            &mut secrets.smtp_password,
            changes.smtp,
            changes.provider.map(Provider::smtp),
        ),
    ] {
        let host = |server: &Option<Server>| server.as_ref().map(|server| server.host.clone());
        let host_before = host(server);
        *server = new.as_ref().map_or_else(|| Ok(preset.or(server.take())), |new| new.checked(field))?;
        // A stored secret is never sent to another host.
        if host(server) != host_before {
            (*password, has_moved) = (None, has_moved || server.is_some());
        }
        let new_password = given(new.and_then(|new| new.password)).or(given(changes.password.clone()));
        *password = new_password.or(password.take()).filter(|_| server.is_some());
    }
    let refresh_token = given(changes.refresh_token);
    if refresh_token.is_some() {
        (secrets.imap_password, secrets.smtp_password) = (None, None);
    }
    if has_moved || refresh_token.is_some() {
        (secrets.refresh_token, secrets.access_token) = (refresh_token, None);
    }
    settings.provider = changes.provider.or(settings.provider);
    settings.uses_oauth = matches!(settings.provider, Some(Provider::Google | Provider::Microsoft))
        && secrets.imap_password.is_none()
        && secrets.smtp_password.is_none();
    let smtp_signs_in = settings.smtp.as_ref().is_some_and(|smtp| smtp.username.is_some());
    match (
        settings.imap.is_some() && secrets.imap_password.is_none(),
        smtp_signs_in && secrets.smtp_password.is_none(),
    ) {
        (true, _) if !settings.uses_oauth => {
            Err(Error::invalid("imap.password", "The incoming server needs a password."))
        }
        (_, true) if !settings.uses_oauth => Err(Error::invalid(
            "smtp.password",
            "The outgoing server has a username, so it needs a password.",
        )),
        _ => Ok(()),
    }
}

impl Mailbox {
    fn imap_account(&self) -> Option<(String, String)> {
        self.settings.imap.as_ref().map(|imap| (imap.host.clone(), self.username(imap).to_lowercase()))
    }
}

/// Returns whether there was one.
pub fn forget(tx: &Tx, channel: ChannelId) -> Result<bool> {
    addresses::claim(tx, channel, [])?;
    Ok(tx.execute("DELETE FROM mailboxes WHERE channel_id = ?", [channel])? > 0)
}
