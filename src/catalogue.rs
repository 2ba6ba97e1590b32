//! Every operation, in the order in which agents see them.

use crate::desk::{contacts, conversations, tags, team, tokens, whoami};
use crate::operation::Operation;

pub fn operations() -> Vec<Operation> {
    vec![
        whoami::whoami(),
        // Conversations
        conversations::list::list_conversations(),
        conversations::get::get_conversation(),
        tags::list::list_tags(),
        conversations::update::update_conversation(),
        conversations::assign::assign_conversation(),
        conversations::status::close_conversation(),
        conversations::status::reopen_conversation(),
        conversations::priority::set_priority(),
        conversations::tag::add_label(),
        conversations::note::add_conversation_note(),
        conversations::reply::reply_to_conversation(),
        // Contacts
        contacts::delete::delete_contact(),
        // Workspace
        team::list_team_members(),
        // For people only
        team::change::set_member_role(),
        team::change::remove_member(),
        tokens::list_agent_tokens(),
        tokens::list_connected_apps(),
        tokens::create_agent_token(),
        tokens::revoke_credential(),
    ]
}
