//! Reading what is new in one folder. A mail is stored before it is marked, and none is ever deleted.

use super::cursor::{self, Cursor};
use crate::access::Actor;
use crate::channels::mail::MAX_MAIL_BYTES;
use crate::channels::mail::imap::{Connection, Entry, INBOX};
use crate::channels::mail::intake::{Arrival, Old};
use crate::channels::mail::mailbox::Mailbox;
use crate::channels::mail::receipts::{NOT_FETCHED, Via};
use crate::desk::channels::health::Fault;
use crate::platform::Platform;
use crate::platform::clock::days;

const BATCH_MAILS: usize = 50;
const BATCH_BYTES: usize = 4 * 1024 * 1024;
const TRIES_PER_MAIL: u32 = 4;

pub struct Reader<'a> {
    pub platform: &'a Platform,
    pub mailbox: &'a Mailbox,
    pub desk: &'a Actor,
}

/// The failures at the first unread mail of the inbox and of the junk folder, kept from one connection to the next.
#[derive(Default)]
pub struct Strikes {
    inbox: Count,
    junk: Count,
    pub has_moved_on: bool,
}

#[derive(Default)]
struct Count {
    has_listing_failed: bool,
    tries: u32,
    /// Each mail given up in a row doubles the tries for the next, since the server is then more likely at fault.
    given_up: u32,
}

impl Reader<'_> {
    pub async fn read(
        &self,
        connection: &mut Connection,
        name: &str,
        strikes: &mut Strikes,
    ) -> Result<(), Fault> {
        let (store, folder) = (&self.platform.store, connection.select(name).await?);
        let cursor = Cursor::open(store, self.mailbox, name, &folder).await?;
        let pass = Pass { reader: self, cursor, is_junk: name != INBOX };
        pass.retry_given_up(connection).await?;
        if folder.is_empty
            || folder.next_uid.is_some_and(|next| next.saturating_sub(1) <= pass.cursor.last.uid)
        {
            return Ok(());
        }
        let count = if pass.is_junk { &mut strikes.junk } else { &mut strikes.inbox };
        // One damaged mail can fail the whole listing. The next then has only UIDs, and each mail is looked at alone.
        let in_detail = !std::mem::replace(&mut count.has_listing_failed, true);
        let entries = connection.list_after(pass.cursor.last.uid, in_detail).await?;
        count.has_listing_failed = !in_detail;
        let wanted: Vec<_> = entries.iter().filter(|entry| pass.wants(entry)).collect();
        let mut rest = &*wanted;
        while let Some(first) = rest.first() {
            // After a failure, one at a time shows which mail is at fault.
            let (batch, later) = rest.split_at(if count.tries > 0 { 1 } else { batch_length(rest) });
            if count.tries >= TRIES_PER_MAIL << count.given_up.min(8) {
                pass.give_up(connection, first).await?;
                count.given_up += 1;
            } else {
                count.tries += 1;
                pass.take(connection, batch).await?;
                count.given_up = 0;
            }
            (count.tries, strikes.has_moved_on, rest) = (0, true, later);
        }
        count.has_listing_failed = false;
        match entries.last() {
            Some(last) => Ok(store.write(|tx| pass.cursor.at(last.uid).pass(tx)).await?),
            None => Ok(()),
        }
    }
}

fn batch_length(entries: &[&Entry]) -> usize {
    let mut bytes = 0;
    let fitting = entries.iter().take(BATCH_MAILS).take_while(|entry| {
        bytes += entry.size.map_or(BATCH_BYTES, |size| size as usize);
        bytes <= BATCH_BYTES
    });
    fitting.count().max(1)
}

/// One reading of one folder.
struct Pass<'a> {
    reader: &'a Reader<'a>,
    cursor: Cursor,
    is_junk: bool,
}

impl Pass<'_> {
    fn wants(&self, entry: &Entry) -> bool {
        let since = self.reader.mailbox.read_since.as_second();
        !entry.is_deleted && self.old(entry).is_none_or(|old| old.received_at.as_second() >= since)
    }

    fn old(&self, entry: &Entry) -> Option<Old> {
        let received_at = entry.received_at.filter(|time| *time <= self.reader.mailbox.connected_at)?;
        (entry.uid < self.cursor.first_new_uid).then_some(Old { received_at, is_answered: entry.is_answered })
    }

    fn arrival(&self, entry: &Entry) -> Arrival {
        let Reader { mailbox, desk, .. } = self.reader;
        let arrival = Arrival::new((*desk).clone(), Via::Imap, Some(mailbox.channel.id));
        Arrival {
            is_in_junk_folder: self.is_junk,
            // Someone has moved it here from an archive.
            is_unanswerable: entry.received_at.is_some_and(|time| time < mailbox.connected_at - days(1)),
            old: self.old(entry),
            place: Some(self.cursor.at(entry.uid)),
            ..arrival
        }
    }

    async fn take(&self, connection: &mut Connection, batch: &[&Entry]) -> Result<(), Fault> {
        let platform = self.reader.platform;
        let described = match batch {
            [only] if only.size.is_none() => connection.describe(only).await?,
            _ => None,
        };
        let batch = match &described {
            Some(only) if !self.wants(only) => return Ok(()),
            Some(only) => &[only],
            None => batch,
        };
        if let [only] = batch
            && only.size.is_some_and(|size| size as usize > MAX_MAIL_BYTES)
        {
            let headers =
                connection.download(batch, "HEADER").await?.into_values().next().unwrap_or_default();
            return Ok(self.arrival(only).refuse_as_too_large(platform, &headers).await.map(drop)?);
        }
        let (mut contents, mut stored) = (connection.download(batch, "").await?, Vec::new());
        for entry in batch {
            // If it was deleted meanwhile, the next listing will not have it.
            let raw = contents
                .remove(&entry.uid)
                .ok_or_else(|| Fault::new("The incoming server did not hand over a mail."))?;
            let arrival = self.arrival(entry);
            let is_kept = arrival.deliver(platform, &raw).await?.is_kept;
            stored.extend((is_kept && !self.is_junk && arrival.old.is_none()).then_some(*entry));
        }
        // Only a courtesy to whoever opens the mailbox, which may be read-only.
        if !stored.is_empty() {
            connection.mark_seen(&stored).await.ok();
        }
        Ok(())
    }

    async fn retry_given_up(&self, connection: &mut Connection) -> Result<(), Fault> {
        let store = &self.reader.platform.store;
        for (receipt, uid) in store.read(|tx| self.cursor.due_again(tx)).await? {
            store.write(|tx| cursor::put_off(tx, receipt)).await?;
            // If the connection is lost over it, the next command shows that.
            self.take(connection, &[&Entry::unknown(uid)]).await.ok();
        }
        Ok(())
    }

    /// One mail must not hold up those behind it. It stays on the server, and is tried again now and then.
    async fn give_up(&self, connection: &mut Connection, entry: &Entry) -> Result<(), Fault> {
        let headers = connection.download(&[entry], "HEADER").await.unwrap_or_default().into_values().next();
        Ok(self
            .arrival(entry)
            .fail(self.reader.platform, &headers.unwrap_or_default(), None, NOT_FETCHED)
            .await
            .map(drop)?)
    }
}
