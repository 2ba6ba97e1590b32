//! One page of conversations, and the choices that its menus offer.

use super::Listing;
use crate::access::Actor;
use crate::access::members::{self, Member};
use crate::access::permissions::Role;
use crate::desk::conversations::list::{self, Listed};
use crate::desk::conversations::selection::{Selection, Sort};
use crate::desk::conversations::tag;
use crate::desk::drafts;
use crate::desk::paging::Paging;
use crate::desk::personal::reading;
use crate::desk::personal::unsent::Unsent;
use crate::desk::tags::{self, Tag};
use crate::desk::workflows::{self, Workflow};
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::id::ConversationId;
use crate::platform::presence::Visit;
use crate::platform::store::Tx;

const MAX_OFFERED_TAGS: i64 = 200;

pub struct List {
    pub listing: Listing,
    pub rows: Vec<Row>,
    pub paging: Paging,
    pub current: Option<ConversationId>,
    pub choices: Choices,
    /// Taken before any visit is read, so that the page never seems newer than it is.
    pub presence_version: u64,
}

pub struct Row {
    pub listed: Listed,
    pub tags: Vec<Tag>,
    pub is_unread: bool,
    pub has_unsent: bool,
    /// Whether the draft that waits, if one does, is stale.
    pub is_draft_stale: Option<bool>,
    pub visit: Option<Visit>,
}

pub struct Choices {
    /// Oneself first.
    pub assignees: Vec<Member>,
    pub tags: Vec<Tag>,
    pub workflows: Vec<Workflow>,
}

impl List {
    pub fn read(
        tx: &Tx,
        platform: &Platform,
        actor: &Actor,
        listing: Listing,
        current: Option<ConversationId>,
    ) -> Result<Self> {
        let (member, caller) = (actor.member()?, actor.caller());
        let presence_version = platform.presence.version(actor.workspace.id, &caller);
        let (listed, paging) = list::page(tx, actor, &listing.selection, listing.page)?;
        let rows = listed.into_iter().map(|listed| {
            let conversation = &listed.conversation;
            Ok(Row {
                tags: tag::of(tx, conversation)?,
                is_unread: current != Some(conversation.id) && reading::is_unread(tx, member, conversation)?,
                has_unsent: Unsent::exists(tx, member.id, conversation.id)?,
                is_draft_stale: drafts::waiting_in(tx, conversation.id)?.map(|(_, is_stale)| is_stale),
                visit: platform.presence.others(conversation.id, &caller, tx.now).into_iter().next(),
                listed,
            })
        });
        Ok(Self {
            listing,
            rows: rows.collect::<Result<_>>()?,
            paging,
            current,
            choices: Choices::read(tx, actor)?,
            presence_version,
        })
    }

    /// Where to go on when the current one is done with.
    pub fn next(&self) -> Option<ConversationId> {
        let ids: Vec<_> = self.rows.iter().map(|row| row.listed.conversation.id).collect();
        match ids.iter().position(|id| Some(*id) == self.current) {
            Some(place) => ids.get(place + 1).or(ids[..place].last()).copied(),
            None => ids.first().copied(),
        }
    }

    /// The address of the same list in the other order.
    pub fn resorted(&self) -> String {
        let sort = (self.listing.selection.order() == Sort::Waiting).then_some(Sort::Activity);
        Listing::of(Selection { sort, ..self.listing.selection }).address()
    }
}

impl Choices {
    pub fn read(tx: &Tx, actor: &Actor) -> Result<Self> {
        let mut assignees = members::list(tx, actor.workspace.id)?;
        assignees.retain(|member| member.role >= Role::Agent);
        assignees.sort_by_key(|member| Some(member.id) != actor.member_id());
        Ok(Self {
            assignees,
            tags: tags::first(tx, actor, MAX_OFFERED_TAGS)?,
            workflows: workflows::manual(tx, actor)?,
        })
    }
}
