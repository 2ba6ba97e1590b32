//! Client profiles: apps that get a closed list of tools and scopes, whatever they ask for.

use super::permissions::Scope;

#[derive(Debug)]
pub struct Profile {
    /// Also the id of its built-in public client.
    pub id: &'static str,
    pub name: &'static str,
    /// Any client that returns to one of these has this profile.
    pub callbacks: &'static [&'static str],
    pub scopes: &'static [Scope],
    pub tools: &'static [&'static str],
    /// Pairs of a tool and one of its inputs.
    pub hidden_inputs: &'static [(&'static str, &'static str)],
    pub required_inputs: &'static [(&'static str, &'static str)],
}

pub const PROFILES: &[&Profile] = &[&MUSE];

pub const MUSE: Profile = Profile {
    id: "muse",
    name: "Meta Muse",
    callbacks: &[
        "https://agent.meta.ai/api/hatch/oauth/callback",
        "https://muse.ai/api/hatch/oauth/callback",
    ],
    scopes: &[
        Scope::ConversationsRead,
        Scope::ConversationsWrite,
        Scope::ContactsRead,
        Scope::ContactsWrite,
        Scope::KnowledgeRead,
        Scope::KnowledgeWrite,
        Scope::MetricsRead,
        Scope::SettingsRead,
    ],
    tools: &[
        "list_conversations",
        "get_conversation",
        "reply_to_conversation",
        "add_conversation_note",
        "assign_conversation",
        "close_conversation",
        "reopen_conversation",
        "set_priority",
        "list_contacts",
        "get_contact",
        "create_contact",
        "update_contact",
        "add_contact_note",
        "list_knowledge_sources",
        "add_knowledge_url",
        "get_knowledge_source",
        "search_knowledge",
        "a2a_knowledge_agent",
        "get_metrics",
        "get_trends",
        "get_agent_performance",
        "get_channel_analytics",
        "export_report",
        "list_team_members",
    ],
    hidden_inputs: &[
        ("reply_to_conversation", "private"),
        ("update_contact", "blocked"),
        ("a2a_knowledge_agent", "task_description"),
        ("a2a_knowledge_agent", "context"),
        ("a2a_knowledge_agent", "audience"),
    ],
    required_inputs: &[("a2a_knowledge_agent", "question")],
};

pub fn by_id(id: &str) -> Option<&'static Profile> {
    PROFILES.iter().copied().find(|profile| profile.id == id)
}
