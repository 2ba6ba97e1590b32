//! Which one of the inbox's tools a task asks for.

use super::wording::Wording;
use super::{Advice, Specialist, Task, declare};
use crate::operation::Operation;

pub fn a2a_action_agent() -> Operation {
    declare("a2a_action_agent", advise).post("/specialists/action").describe(
        "Suggests one inbox tool for a task in English, with the inputs it could fill, or gives answered=false. \
         It goes by fixed keyword rules, and carries nothing out.",
    )
}

const ID: &str = "conversation_id";

/// A cue, its tool, and the inputs that the tool needs. The cue that comes first in the task wins, and of those
/// that begin at one word, the first here.
#[rustfmt::skip]
const RULES: &[(&str, &str, &[&str])] = &[
    ("mark/flag/report/move .. spam/junk|is spam/junk", "update_conversation", &[ID, "status"]),
    ("mark/set/move .. pending|wait for .. customer", "update_conversation", &[ID, "status"]),
    ("snooze|postpone|remind me|put .. on hold", "update_conversation", &[ID, "snooze_until"]),
    ("remove/delete/drop .. tag/label|untag", "update_conversation", &[ID, "remove_tags"]),
    ("reopen|re open|open .. again|open .. back up", "reopen_conversation", &[ID]),
    ("add/leave/write/make .. note/comment .. contact/profile", "add_contact_note", &["contact_id", "content"]),
    ("add/leave/write/make/post .. note/comment|internal/private note|note that|jot",
        "add_conversation_note", &[ID, "content"]),
    ("set/change/raise/lower/bump/make/mark/flag .. priority/urgent|\
      prioritize/prioritise/deprioritize/escalate|\
      high/low/medium/top priority|is urgent", "set_priority", &[ID, "priority"]),
    ("tag/label/categorize/categorise .. as/with|add/apply/put .. tag/label|tag/label it/this/the",
        "update_conversation", &[ID, "add_tags"]),
    ("assign/reassign/unassign|hand/give/pass/route/transfer it/this .. to|hand over/off|\
      hand/give/pass/route/transfer .. conversation/ticket .. to", "assign_conversation", &[ID, "assignee_id"]),
    ("merge|combine .. conversation/ticket/thread", "merge_conversations", &[ID, "into_conversation_id"]),
    ("close/resolve/archive it/this/that/out|close/resolve/archive .. conversation/ticket/thread/case/chat/\
      issue|\
      mark/set .. done/solved/resolved/closed|be closed/resolved/archived|please/and/then/can close/resolve|\
      close/resolve conv", "close_conversation", &[ID]),
    ("start/open/create/begin .. conversation/ticket/thread with/for|new conversation/ticket|reach out to",
        "start_conversation", &["contact_id", "content"]),
    ("reply/respond|answer/tell/email .. customer/them/him/her|write/get back|let .. know|\
      send .. message/response/answer", "reply_to_conversation", &[ID, "content"]),
    ("create/add/save a/new/as .. contact|new contact", "create_contact", &["email"]),
    ("update/change/correct/edit .. contact|update/change/correct customer/their/his/her .. email/phone/name",
        "update_contact", &["contact_id"]),
    ("find/search/look .. conversation/ticket/thread", "search_conversations", &["query"]),
    ("find/search/look .. contact/customer", "list_contacts", &["search"]),
];

/// An input, a cue, and the value that the cue gives it. The first that fits an input wins.
const VALUES: &[(&str, &str, &str)] = &[
    ("status", "spam/junk", "spam"),
    ("status", "pending/wait", "pending"),
    ("snooze_until", "until/till/til/for/to/me tomorrow", "tomorrow_morning"),
    ("snooze_until", "next week", "next_week"),
    ("snooze_until", "until/till .. reply/respond/write/answer", "customer_writes"),
    ("priority", "to/as low", "low"),
    ("priority", "to/as medium/normal", "medium"),
    ("priority", "to/as high", "high"),
    ("priority", "lower/deprioritize", "low"),
    ("priority", "urgent/critical/asap/highest/top", "urgent"),
    ("priority", "low", "low"),
    ("priority", "medium/normal", "medium"),
    ("priority", "high/raise/bump/escalate/prioritize/prioritise", "high"),
    ("assignee_id", "to me/myself", "me"),
    ("assignee_id", "unassign|to nobody", "none"),
];

/// The customer's own affairs, for which there is no tool.
const NOT_THE_INBOX: &str = "close/resolve/merge .. account/subscription";
const QUESTIONS: &str = "who/when/why is/was/has/did";

fn advise(task: &Task) -> Advice {
    let wording = Wording::of(&task.task_description);
    let is_elsewhere = wording.has(NOT_THE_INBOX) && !wording.has("conversation/ticket/thread");
    let is_question = wording.position(QUESTIONS) == Some((0, 0));
    let found = RULES.iter().filter_map(|rule| Some((wording.position(rule.0)?, rule)));
    let Some((_, &(_, tool, needed))) =
        found.min_by_key(|(position, _)| *position).filter(|_| !is_elsewhere && !is_question)
    else {
        return Advice::unanswered(Specialist::Action);
    };
    let value = |input: &&str| VALUES.iter().find(|(name, cue, _)| name == input && wording.has(cue));
    let inputs = needed.iter().filter_map(value).map(|(name, _, value)| (name.to_string(), (*value).into()));
    let action =
        task.suggest(tool, needed, inputs.collect(), "It is the first thing that the task asks for.".into());
    let (response, confidence) = match action.missing_inputs.join(", ") {
        missing if missing.is_empty() => (format!("Call {tool}. Nothing has been done yet."), 0.8),
        missing => (format!("Call {tool}, adding {missing}. Nothing has been done yet."), 0.6),
    };
    Advice { actions: vec![action], ..Advice::answer(Specialist::Action, response, confidence) }
}
