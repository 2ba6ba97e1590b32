//! The event log: who changed what, with the value before and after. Events commit with their change.
//!
//! An event holds ids and states, never a customer's words.

use serde::Serialize;
use serde_json::Value;

use super::clock::days;
use super::error::Result;
use super::id::{ContactId, ConversationId, CredentialId, MemberId, WorkspaceId, row_id};
use super::store::Tx;
use super::words::words;

words! {
    pub enum EventKind {
        WorkspaceCreated = "workspace.created",
        WorkspaceUpdated = "workspace.updated",
        MemberInvited = "member.invited",
        MemberLimited = "member.channels_changed",
        SignedIn = "member.signed_in",
        MemberAdded = "member.added",
        RoleChanged = "member.role_changed",
        MemberRemoved = "member.removed",
        PasswordChanged = "member.password_changed",
        CredentialCreated = "credential.created",
        CredentialRevoked = "credential.revoked",
        CredentialPaused = "credential.paused",
        CredentialResumed = "credential.resumed",
        ChangesUndone = "credential.changes_undone",
        ContactCreated = "contact.created",
        ContactUpdated = "contact.updated",
        ContactNoteAdded = "contact.note_added",
        ContactNoteRemoved = "contact.note_removed",
        ContactDeleted = "contact.deleted",
        ContactsMerged = "contact.merged",
        ContactErased = "contact.erased",
        ContactExported = "contact.exported",
        TagUpdated = "tag.updated",
        TagDeleted = "tag.deleted",
        TagCreated = "tag.created",
        KnowledgeAdded = "knowledge.added",
        KnowledgeUpdated = "knowledge.updated",
        KnowledgeDeleted = "knowledge.deleted",
        ResponseSaved = "response.saved",
        ResponseDeleted = "response.deleted",
        ResponseGroupSaved = "response_group.saved",
        ResponseGroupDeleted = "response_group.deleted",
        WorkflowSaved = "workflow.saved",
        WorkflowDeleted = "workflow.deleted",
        WorkflowApplied = "workflow.applied",
        RoutineSaved = "routine.saved",
        RoutineDeleted = "routine.deleted",
        AssistRun = "assist.run",
        CampaignSaved = "campaign.saved",
        CampaignChanged = "campaign.status_changed",
        CampaignDeleted = "campaign.deleted",
        ListSaved = "contact_list.saved",
        ListDeleted = "contact_list.deleted",
        DocumentSaved = "document.saved",
        DocumentPublished = "document.publish",
        DocumentUnpublished = "document.unpublish",
        DocumentDeleted = "document.delete",
        ContentTypeSaved = "content_type.saved",
        ContentTypeDeleted = "content_type.deleted",
        ContentSettingsSaved = "content_settings.saved",
        AssetAdded = "asset.added",
        AssetDeleted = "asset.deleted",
        DeliveryTokenCreated = "delivery_token.created",
        DeliveryTokenRevoked = "delivery_token.revoked",
        ChannelConnected = "channel.connected",
        ChannelUpdated = "channel.updated",
        ChannelDisconnected = "channel.disconnected",
        ChannelHealthChanged = "channel.health_changed",
        WidgetUpdated = "widget.updated",
        WidgetDeleted = "widget.deleted",
        ConversationCreated = "conversation.created",
        StatusChanged = "conversation.status_changed",
        PriorityChanged = "conversation.priority_changed",
        Assigned = "conversation.assigned",
        Tagged = "conversation.tagged",
        Untagged = "conversation.untagged",
        Escalated = "conversation.escalated",
        Overdue = "conversation.overdue",
        AnswerConfirmed = "conversation.answer_confirmed",
        EmailGiven = "conversation.email_given",
        Rated = "conversation.rated",
        /// Only the comment on its rating is new.
        RatingExplained = "conversation.rating_explained",
        Merged = "conversation.merged",
        Unmerged = "conversation.unmerged",
        DraftDiscarded = "conversation.draft_discarded",
        Split = "conversation.split",
        /// It is gone, or has lost the messages of someone who was erased.
        Erased = "conversation.erased",
        /// A waiting reply was not sent, and not by its author's choice.
        ReplyStopped = "conversation.reply_stopped",
        MergedAway = "conversation.merged_away",
        ContactChanged = "conversation.contact_changed",
        /// Its contact was deleted.
        Unlinked = "conversation.unlinked",
        Imported = "conversation.imported",
        MessageReceived = "message.received",
        /// A file or a transcription has followed it.
        MessageCompleted = "message.completed",
        MessageSent = "message.sent",
        ReplyScheduled = "message.scheduled",
        ReplyTakenBack = "message.taken_back",
        MessageForwarded = "message.forwarded",
        DeliveryChanged = "message.delivery_changed",
        NoteAdded = "note.added",
        NoteRemoved = "note.removed",
        DraftWritten = "draft.written",
        DraftChangeUndone = "draft.change_undone",
        /// An operation changed something and recorded no event of its own.
        OperationCalled = "operation.called",
    }
}

words! {
    /// Events with either mark cancel out, and do not count as a later change.
    pub enum Undo {
        Undone = "undone",
        Reversal = "reversal",
    }
}

const SNAPSHOT_DAYS: i64 = 90;
/// Stands as the operation of events that tell of the past. Nothing may be sent because of them.
pub const HISTORY: &str = "history";
/// Stands as the operation of a snooze's end, which is the doing of whoever snoozed.
pub const WAKING: &str = "waking";

pub struct Event {
    kind: EventKind,
    conversation: Option<ConversationId>,
    before: Option<Value>,
    after: Option<Value>,
    snapshot: Option<(Option<ContactId>, Value)>,
}

/// Who caused an event. With no member, it was a customer or the desk itself.
pub struct Cause {
    pub workspace: WorkspaceId,
    pub member: Option<MemberId>,
    pub credential: Option<CredentialId>,
    pub workflow: Option<String>,
}

impl Event {
    pub fn new(kind: EventKind) -> Self {
        Self { kind, conversation: None, before: None, after: None, snapshot: None }
    }

    pub fn on(self, conversation: ConversationId) -> Self {
        Self { conversation: Some(conversation), ..self }
    }

    pub fn before(self, value: impl Serialize) -> Self {
        Self { before: Some(serde_json::json!(value)), ..self }
    }

    pub fn after(self, value: impl Serialize) -> Self {
        Self { after: Some(serde_json::json!(value)), ..self }
    }

    /// Keeps what undoing it needs beyond `before`. If that may hold a customer's words, it must name their contact.
    pub fn keeping(self, contact: Option<ContactId>, snapshot: impl Serialize) -> Self {
        Self { snapshot: Some((contact, serde_json::json!(snapshot))), ..self }
    }

    pub fn record(self, tx: &Tx, cause: impl Into<Cause>) -> Result<()> {
        let Cause { workspace, member, credential, workflow } = cause.into();
        let [before, after] = [self.before, self.after].map(|value| value.map(|json| json.to_string()));
        let id = tx.insert(
            "INSERT INTO events (workspace_id, member_id, credential_id, workflow, kind, conversation_id, before, after, created_at)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (workspace, member, credential, workflow, self.kind, self.conversation, before, after, tx.now),
        )?;
        if let Some((contact, snapshot)) = self.snapshot {
            tx.execute(
                "INSERT INTO event_snapshots VALUES (?, ?, ?, ?)",
                (id, contact, tx.now + days(SNAPSHOT_DAYS), snapshot.to_string()),
            )?;
        }
        Ok(())
    }
}

/// A place in the log: the id of the newest event so far.
#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, serde::Deserialize)]
pub struct Cursor(pub i64);

row_id!(Cursor);

impl Cursor {
    pub fn at_end(tx: &Tx) -> Result<Self> {
        tx.value("SELECT coalesce(max(id), 0) FROM events", []).map(Self)
    }

    /// Marks the events after this place as the work of one call, and returns how many there are.
    pub fn attribute_rest(self, tx: &Tx, operation: &str, request_id: &str) -> Result<usize> {
        tx.execute(
            "UPDATE events SET operation = ?, request_id = ? WHERE id > ?",
            (operation, request_id, self.0),
        )
    }
}
