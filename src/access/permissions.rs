//! The three things that every call needs: a member's role, and a credential's scopes and tier.

use std::fmt;

use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};

use crate::platform::words::words;

words! {
    pub enum Role {
        Viewer = "viewer",
        Agent = "agent",
        Owner = "owner",
    }
}

words! {
    /// Nothing that a `Read` or `Draft` credential does reaches a customer.
    pub enum Tier {
        Read = "read",
        Draft = "draft",
        Send = "send",
    }
}

words! {
    pub enum Scope {
        ConversationsRead = "conversations:read",
        ConversationsWrite = "conversations:write",
        ContactsRead = "contacts:read",
        ContactsWrite = "contacts:write",
        ContactsDelete = "contacts:delete",
        KnowledgeRead = "knowledge:read",
        KnowledgeWrite = "knowledge:write",
        KnowledgeDelete = "knowledge:delete",
        MetricsRead = "metrics:read",
        SettingsRead = "settings:read",
        SettingsWrite = "settings:write",
        ResponsesRead = "responses:read",
        ResponsesWrite = "responses:write",
        WorkflowsRead = "workflows:read",
        WorkflowsWrite = "workflows:write",
        RoutinesRead = "routines:read",
        RoutinesWrite = "routines:write",
        CampaignsRead = "campaigns:read",
        CampaignsWrite = "campaigns:write",
        CampaignsLaunch = "campaigns:launch",
        ContentRead = "content:read",
        ContentWrite = "content:write",
        ContentDelete = "content:delete",
        WorkspacesRead = "workspaces:read",
    }
}

impl Scope {
    pub fn area(self) -> &'static str {
        self.as_str().split_once(':').map_or("", |(area, _)| area)
    }

    pub fn is_read(self) -> bool {
        self.as_str().ends_with(":read")
    }

    /// It deletes for good, or sends to many.
    pub fn is_drastic(self) -> bool {
        self.as_str().ends_with(":delete") || self == Self::CampaignsLaunch
    }

    pub fn lowest_role(self) -> Role {
        match self {
            Self::RoutinesRead => Role::Owner,
            _ if self.is_read() => Role::Viewer,
            Self::ConversationsWrite | Self::ContactsWrite | Self::KnowledgeWrite | Self::ContentWrite => {
                Role::Agent
            }
            _ => Role::Owner,
        }
    }

    /// Below this tier the scope opens no tool.
    pub fn lowest_tier(self) -> Tier {
        match self {
            _ if self.is_read() => Tier::Read,
            Self::ConversationsWrite | Self::ContactsWrite | Self::CampaignsWrite | Self::ContentWrite => {
                Tier::Draft
            }
            _ => Tier::Send,
        }
    }
}

/// A set of scopes. Holding any scope of an area brings the area's `:read` with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scopes(u32);

impl Scopes {
    pub fn allowed_for(role: Role) -> Self {
        Scope::ALL.iter().copied().collect::<Self>().within(role)
    }

    /// What a token gets when no scope is asked for.
    pub fn everyday(role: Role, tier: Tier) -> Self {
        Self::allowed_for(role).only(|scope| {
            matches!(scope.area(), "conversations" | "contacts" | "knowledge" | "metrics" | "settings")
                && !scope.is_drastic()
                && scope.lowest_tier() <= tier
        })
    }

    /// Reads a list separated by spaces or commas, passing over names that are no scope.
    pub fn parse(text: &str) -> Self {
        text.split([' ', ',']).filter_map(|name| name.parse().ok()).collect()
    }

    pub fn contains(self, scope: Scope) -> bool {
        self.0 & (1 << scope as u32) != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn within(self, role: Role) -> Self {
        self.only(|scope| scope.lowest_role() <= role)
    }

    pub fn only(self, keep: impl Fn(Scope) -> bool) -> Self {
        self.iter().filter(|scope| keep(*scope)).collect()
    }

    pub fn iter(self) -> impl Iterator<Item = Scope> {
        Scope::ALL.iter().copied().filter(move |scope| self.contains(*scope))
    }
}

impl FromIterator<Scope> for Scopes {
    fn from_iter<I: IntoIterator<Item = Scope>>(scopes: I) -> Self {
        Self(scopes.into_iter().fold(0, |bits, scope| {
            // Each area's scopes are declared together, with `:read` first.
            let read = Scope::ALL[..=scope as usize].iter().rposition(|earlier| earlier.is_read());
            bits | 1 << scope as u32 | 1 << read.unwrap_or(scope as usize)
        }))
    }
}

impl fmt::Display for Scopes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.iter().map(Scope::as_str).collect::<Vec<_>>().join(" "))
    }
}

impl ToSql for Scopes {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        self.to_string().to_sql(slot)
    }
}

impl FromSql for Scopes {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str().map(Self::parse)
    }
}
