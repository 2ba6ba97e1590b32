//! Every operation, in the order in which agents see them.

use crate::desk::{
    attachments, bulk, channels, contacts, conversations, manual, metrics, search, tags, team, tokens,
    webhooks, whoami, workspaces,
};
use crate::operation::Operation;

pub fn operations() -> Vec<Operation> {
    vec![
        whoami::whoami(),
        manual::search_docs(),
        // Conversations
        conversations::list::list_conversations(),
        search::search_conversations(),
        conversations::get::get_conversation(),
        attachments::get::get_attachment(),
        tags::list::list_tags(),
        bulk::export::bulk_export_conversations(),
        conversations::update::update_conversation(),
        conversations::assign::assign_conversation(),
        conversations::status::close_conversation(),
        conversations::status::reopen_conversation(),
        conversations::priority::set_priority(),
        conversations::tag::add_label(),
        conversations::note::add_conversation_note(),
        conversations::reply::reply_to_conversation(),
        conversations::start::start_conversation(),
        conversations::merge::merge_conversations(),
        bulk::changes::bulk_close_conversations(),
        bulk::changes::bulk_reopen_conversations(),
        bulk::changes::bulk_assign_conversations(),
        bulk::changes::bulk_snooze_conversations(),
        bulk::changes::bulk_tag_conversations(),
        bulk::changes::bulk_tag_with_sentiment(),
        bulk::messages::bulk_add_note(),
        bulk::messages::bulk_reply_to_conversations(),
        // Contacts
        contacts::list::list_contacts(),
        contacts::get::get_contact(),
        contacts::notes::add_contact_note(),
        contacts::edit::create_contact(),
        contacts::edit::update_contact(),
        contacts::delete::delete_contact(),
        contacts::delete::bulk_delete_contacts(),
        // Metrics
        metrics::get_metrics(),
        metrics::trends::get_trends(),
        metrics::breakdowns::get_agent_performance(),
        metrics::breakdowns::get_channel_analytics(),
        metrics::report::export_report(),
        metrics::report::export_report_task(),
        // Workspace
        team::list_team_members(),
        workspaces::overview::get_organization_settings(),
        channels::list_integrations(),
        tags::create::create_tag(),
        workspaces::overview::list_workspaces(),
        // For people only
        team::change::set_member_role(),
        team::change::remove_member(),
        tokens::list_agent_tokens(),
        tokens::list_connected_apps(),
        tokens::create_agent_token(),
        tokens::revoke_credential(),
        webhooks::list_webhooks(),
        webhooks::create_webhook(),
        webhooks::delete_webhook(),
        webhooks::deliveries::list_webhook_deliveries(),
        webhooks::deliveries::resend_webhook_delivery(),
    ]
}
