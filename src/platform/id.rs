//! Typed row ids, and their public spelling.
//!
//! A public id is the row id scrambled, so that a mistyped or guessed id lands on nothing instead of on a
//! neighbouring record. It is no secret: access is checked on every use.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! row_id {
    ($($name:ident),+) => {$(
        impl rusqlite::ToSql for $name {
            fn to_sql(&self, slot: rusqlite::types::Assign) -> rusqlite::Result<()> {
                self.0.to_sql(slot)
            }
        }

        impl rusqlite::types::FromSql for $name {
            fn column_result(value: rusqlite::types::ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
                value.as_i64().map(Self)
            }
        }
    )+};
}

pub(super) use row_id;

macro_rules! public_ids {
    ($($name:ident = $prefix:literal),+ $(,)?) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub i64);

        row_id!($name);

        impl $name {
            pub fn parse(text: &str) -> Option<Self> {
                text.trim().strip_prefix($prefix).and_then(unscramble).map(Self)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(formatter, concat!($prefix, "{:010x}"), scramble(self.0))
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        /// Text that is no id becomes row 0, so it is "not found" like any other unknown id.
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                Ok(Self::parse(&String::deserialize(deserializer)?).unwrap_or(Self(0)))
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({"type": "string"})
            }
        }
    )+};
}

public_ids! {
    WorkspaceId = "ws_",
    MemberId = "mem_",
    CredentialId = "cred_",
    ChannelId = "chan_",
    ConversationId = "conv_",
    MessageId = "msg_",
    AttachmentId = "att_",
    ContactNoteId = "note_",
    WebhookId = "hook_",
    DeliveryId = "dlv_",
    TagId = "tag_",
    ReceiptId = "mail_",
    UploadId = "up_",
    ScheduledId = "later_",
    ViewId = "view_",
    SourceId = "src_",
    SiteId = "site_",
    PassageId = "chunk_",
    GapId = "gap_",
    DraftId = "draft_",
    ResponseId = "resp_",
    ResponseGroupId = "group_",
    WorkflowId = "flow_",
    WorkflowRunId = "run_",
    AssistRunId = "assist_",
    RoutineId = "routine_",
    RoutineRunId = "round_",
    CampaignId = "camp_",
    ContactListId = "list_",
    ContentTypeId = "type_",
    DocumentId = "doc_",
    RevisionId = "rev_",
    AssetId = "asset_",
    DeliveryTokenId = "reader_",
}

/// Contacts and widgets are known by a plain integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct ContactId(pub i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct WidgetId(pub i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VisitorId(pub i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AccountId(pub i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId(pub i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecipientId(pub i64);

row_id!(ContactId, WidgetId, VisitorId, AccountId, FileId, RecipientId);

const MASK: u64 = (1 << 40) - 1;
/// `SCRAMBLE * UNSCRAMBLE` is 1 modulo 2^40.
const SCRAMBLE: u64 = 0x9e_3779_b97f;
const UNSCRAMBLE: u64 = 0x4c_19bc_067f;

/// The row behind a public id of any kind.
pub fn row_of(id: &str) -> Option<i64> {
    unscramble(id.split_once('_')?.1)
}

fn scramble(row: i64) -> u64 {
    (row as u64).wrapping_mul(SCRAMBLE) & MASK
}

fn unscramble(digits: &str) -> Option<i64> {
    let scrambled = u64::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 10)?;
    Some((scrambled.wrapping_mul(UNSCRAMBLE) & MASK) as i64)
}
