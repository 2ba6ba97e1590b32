use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Response, SELECT, from_row};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::campaigns::links;
use crate::desk::conversations::{self, Conversation};
use crate::desk::paging::{PageNumber, Paging};
use crate::operation::permission::require_scope;
use crate::operation::{Class, Operation, fit};
use crate::platform::error::Result;
use crate::platform::id::ConversationId;
use crate::platform::search::words::fold;
use crate::platform::store::Tx;

/// An upper bound on a page's JSON around its texts.
const FRAME_BYTES: usize = 7_000;

pub fn list_responses() -> Operation {
    Operation::new("list_responses", Class::Read, list).tool(Scope::ResponsesRead, Tier::Read).get("/responses").describe(
        "Lists saved responses, most used first. Their text may hold variables such as {{first_name|there}}, which \
         send_saved_response fills in.",
    )
}

#[derive(Deserialize, JsonSchema)]
struct Filter {
    /// If it answers a campaign, gives just that campaign's responses.
    conversation_id: Option<ConversationId>,
    /// Gives the others too, after those.
    include_all: Option<bool>,
    /// Words in the name or the text.
    #[schemars(length(max = 200))]
    query: Option<String>,
    page: Option<PageNumber>,
}

#[derive(Serialize, JsonSchema)]
struct Responses {
    responses: Vec<Response>,
    #[serde(flatten)]
    paging: Paging,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<&'static str>,
}

fn list(tx: &Tx, actor: &Actor, filter: Filter) -> Result<Responses> {
    let find =
        |id| require_scope(actor, Scope::ConversationsRead).and_then(|()| conversations::find(tx, actor, id));
    let conversation = filter.conversation_id.map(find).transpose()?;
    let found = offered(
        tx,
        actor,
        conversation.as_ref(),
        filter.include_all == Some(true),
        &filter.query.unwrap_or_default(),
    )?;
    let (mut responses, paging) = filter.page.unwrap_or_default().of(found);
    let is_cut =
        fit::shorten_texts(responses.iter_mut().flat_map(|it| [&mut it.name, &mut it.content]), FRAME_BYTES);
    Ok(Responses { responses, paging, truncated: is_cut.then_some(fit::SHORTENED) })
}

/// Those with every word of `query`. Those of the conversation's campaign come first, then a match in the name, then the most used.
pub fn offered(
    tx: &Tx,
    actor: &Actor,
    conversation: Option<&Conversation>,
    include_all: bool,
    query: &str,
) -> Result<Vec<Response>> {
    let mut responses = tx.all(
        &format!("{SELECT} ORDER BY use_count DESC, name COLLATE NOCASE"),
        [actor.workspace.id],
        from_row,
    )?;
    let query = fold(query);
    let has_all = |text: &str| query.split_whitespace().all(|word| text.contains(word));
    responses.retain(|it| query.is_empty() || has_all(&fold(&format!("{} {}", it.name, it.content))));
    let own = links::offered_by(tx, conversation.and_then(|it| it.campaign_id))?;
    responses.retain(|it| include_all || own.is_empty() || own.contains(&it.id));
    responses.sort_by_cached_key(|it| (!own.contains(&it.id), !has_all(&fold(&it.name))));
    Ok(responses)
}
