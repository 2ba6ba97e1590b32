//! Every page's address.

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::handler::Handler;
use axum::response::Redirect;
use axum::routing::{MethodRouter, get, post};

use super::{
    Site, activity, assets, bulk, campaigns, contacts, content, conversation, downloads, formatted, inbox,
    knowledge, links, live, notifications, reports, search, settings, setup, sign_in, undo,
};
use crate::channels::mail::mailbox::sign_in::CALLBACK_PATH;
use crate::desk::content::assets::LINK_PATH;
use crate::desk::uploads;
use crate::operation::MAX_INPUT_BYTES;

type Routes = Router<Arc<Site>>;

const WITH_FILES: DefaultBodyLimit = DefaultBodyLimit::max(uploads::MAX_BYTES + MAX_INPUT_BYTES);

/// A form spends up to twelve bytes on a character.
const WITH_LONG_TEXT: DefaultBodyLimit = DefaultBodyLimit::max(4 * MAX_INPUT_BYTES);

pub fn pages() -> Routes {
    Router::new()
        .route("/", get(async || Redirect::to("/inbox")))
        .route("/setup/{token}", get(setup::form).post(setup::create))
        .route("/login", get(sign_in::form).post(sign_in::submit))
        .route("/logout", post(sign_in::sign_out))
        .route("/forgot", get(links::forgot).post(links::request_reset))
        .route("/link/{token}", get(links::form).post(links::submit))
        .route("/workspace", post(sign_in::switch_workspace))
        .route("/inbox", get(inbox::show))
        .route("/views", post(inbox::save_view))
        .route("/views/{id}/delete", post(inbox::delete_view))
        .route("/search", get(search::show))
        .route("/bulk", post(bulk::change))
        .route("/bulk/reply", post(bulk::reply))
        .route("/undo", post(undo::submit))
        .route("/live", get(live::stream))
        .route("/navigation", get(live::navigation))
        .route("/notifications", get(notifications::show).post(notifications::mark_all_read))
        .route("/availability", post(notifications::set_availability))
        .route("/messages/{id}/formatted", get(formatted::show))
        .route("/contacts", with_forms(contacts::list))
        .route("/contacts/{id}", with_forms(contacts::page::show))
        .route("/contacts/{id}/attributes", post(contacts::page::set_attribute))
        .route("/activity", with_forms(activity::show))
        .route("/reports", get(reports::show))
        .route("/reports.csv", get(reports::csv))
        .route("/assets/{version}/{*path}", get(assets::serve))
        .merge(of_conversation())
        .merge(of_campaigns())
        .merge(of_content())
        .merge(of_knowledge())
        .merge(of_settings())
}

/// These are not compressed.
pub fn files() -> Routes {
    Router::new()
        .route("/attachments/{id}", get(downloads::attachment))
        .route("/attachments/{id}/view", get(downloads::viewed))
        .route("/files/{link}", get(downloads::linked))
        .route(&format!("{LINK_PATH}/{{link}}"), get(downloads::linked_asset))
        .route("/content/assets/{id}", get(downloads::own_asset))
        .route("/messages/{id}/original", get(downloads::original))
        .route("/settings/mail/{id}", get(downloads::received_mail))
        .route("/settings/plugin.zip", get(downloads::plugin))
        .route("/contacts/{id}/export", post(downloads::person))
}

fn of_conversation() -> Routes {
    use conversation::{actions, composer, drafts, suggestions};
    Router::new()
        .route("/conversations/{id}", get(conversation::show).post(actions::update))
        .route("/conversations/{id}/messages", post(composer::write).layer(WITH_FILES))
        .route("/conversations/{id}/unsent", post(composer::keep).layer(WITH_FILES))
        .route("/conversations/{id}/act", post(actions::act))
        .route("/conversations/{id}/responses", get(suggestions::responses))
        .route("/conversations/{id}/assist", post(suggestions::assist))
        .route("/conversations/{id}/draft", post(drafts::decide))
        .route("/conversations/{id}/draft/edit", post(drafts::edit))
        .route("/conversations/{id}/merge", post(actions::merge))
        .route("/conversations/{id}/rescue", post(actions::rescue))
        .route("/conversations/{id}/unread", post(actions::mark_unread))
        .route("/conversations/{id}/presence", post(live::note_presence))
}

fn of_campaigns() -> Routes {
    use campaigns::{editor, lists};
    Router::new()
        .route("/campaigns", with_forms(campaigns::list))
        .route("/campaigns/new", with_forms(editor::new))
        .route("/campaigns/lists", with_forms(lists::show))
        .route("/campaigns/lists/file", get(lists::show).post(lists::upload).layer(WITH_FILES))
        .route("/campaigns/{id}", with_forms(campaigns::show))
        .route("/campaigns/{id}/edit", with_forms(editor::edit))
}

fn of_content() -> Routes {
    use content::{assets, editor, setup};
    Router::new()
        .route("/content", get(content::list))
        .route("/content/new", get(editor::show).post(editor::save).layer(WITH_LONG_TEXT))
        .route("/content/preview", post(editor::preview).layer(WITH_LONG_TEXT))
        .route("/content/assets", with_forms(assets::show))
        .route("/content/assets/files", get(assets::show).post(assets::upload).layer(WITH_FILES))
        .route("/content/types", with_forms(setup::types))
        .route("/content/settings", with_forms(setup::settings))
        .route("/content/{id}", with_forms(editor::show))
        .route("/content/{id}/draft", get(editor::show).post(editor::save).layer(WITH_LONG_TEXT))
}

fn of_knowledge() -> Routes {
    use knowledge::{asking, gaps, source};
    Router::new()
        .route("/knowledge", with_forms(knowledge::show))
        .route("/knowledge/files", get(knowledge::show).post(knowledge::upload).layer(WITH_FILES))
        .route("/knowledge/new", with_forms(source::new).layer(WITH_LONG_TEXT))
        .route("/knowledge/gaps", with_forms(gaps::show))
        .route("/knowledge/try", with_forms(asking::try_question))
        .route("/knowledge/{id}", with_forms(source::show).layer(WITH_LONG_TEXT))
        .route("/conversations/{id}/knowledge", get(asking::suggest))
}

fn of_settings() -> Routes {
    use settings::{
        answers, apps, audit, channels, hours, mailbox, members, profile, provider_sign_in, receipts,
        responses, routines, tags, texting, tokens, webhooks, widgets, workflows, workspace,
    };
    Router::new()
        .route("/settings", with_forms(profile::show))
        .route("/settings/profile", with_forms(profile::show))
        .route("/settings/password", post(profile::change_password))
        .route("/settings/sessions/{id}/end", post(profile::end_session))
        .route("/settings/workspace", with_forms(workspace::show))
        .route("/settings/members", with_forms(members::show))
        .route("/settings/widgets", with_forms(widgets::list))
        .route("/settings/widgets/{id}", with_forms(widgets::show))
        .route("/settings/answers", with_forms(answers::show))
        .route("/settings/tags", with_forms(tags::show))
        .route("/settings/responses", with_forms(responses::show))
        .route("/settings/hours", with_forms(hours::show))
        .route("/settings/workflows", with_forms(workflows::list))
        .route("/settings/workflows/new", get(workflows::new).post(workflows::edit))
        .route("/settings/workflows/{id}", with_forms(workflows::show))
        .route("/settings/routines", with_forms(routines::list))
        .route("/settings/routines/new", with_forms(routines::new))
        .route("/settings/routines/{id}", with_forms(routines::show))
        .route("/settings/routines/runs/{id}", with_forms(routines::run))
        .route("/settings/audit", get(audit::show))
        .route("/settings/tokens", get(tokens::show).post(tokens::create))
        .route("/settings/tokens/{id}/revoke", post(tokens::revoke))
        .route("/settings/apps", get(apps::show))
        .route("/settings/apps/{id}/revoke", post(tokens::revoke))
        .route("/settings/webhooks", get(webhooks::show).post(webhooks::create))
        .route("/settings/webhooks/{id}/delete", post(webhooks::delete))
        .route("/settings/webhooks/deliveries/{id}/resend", post(webhooks::resend))
        .route("/settings/channels", get(channels::list))
        .route("/settings/channels/new", get(mailbox::new).post(mailbox::connect))
        .route("/settings/channels/new/{provider}", with_forms(texting::new))
        .route("/settings/channels/{id}/account", with_forms(texting::edit))
        .route(CALLBACK_PATH, get(provider_sign_in::finish))
        .route("/settings/channels/{id}", get(mailbox::edit).post(mailbox::update))
        .route("/settings/channels/{id}/sign-in", get(provider_sign_in::begin))
        .route("/settings/channels/{id}/test", get(channels::test))
        .route("/settings/channels/{id}/disconnect", post(channels::disconnect))
        .route("/settings/mail", get(receipts::show))
        .route("/settings/mail/{id}/retry", post(receipts::retry))
}

/// For a page that takes `Acting`, and so answers its own forms.
fn with_forms<T: 'static>(page: impl Handler<T, Arc<Site>>) -> MethodRouter<Arc<Site>> {
    get(page.clone()).post(page)
}
