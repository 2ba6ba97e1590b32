//! How times, names and sizes read on a page.

use jiff::SignedDuration;
use jiff::tz::TimeZone;
use serde_json::Value;

use crate::access::permissions::Scope;
use crate::desk::channels::{Channel, ChannelKind};
use crate::desk::contacts::Contact;
use crate::desk::contacts::profile::Details;
use crate::desk::conversations::Conversation;
use crate::desk::conversations::selection::View;
use crate::desk::first_answers::Outcome;
use crate::desk::knowledge::SourceKind;
use crate::desk::messages::{Caution, Message};
use crate::desk::metrics::period::NamedPeriod;
use crate::desk::notifications::Kind;
use crate::platform::clock::Time;
use crate::platform::text::capitalized;

/// Whoever has given neither a name nor an address.
const VISITOR: &str = "Visitor";

/// Words for times, as seen from now in the workspace's time zone.
pub struct Times {
    pub now: Time,
    pub zone: TimeZone,
}

impl Times {
    /// "now", "12 min", "3 h", "4 d", then the date.
    pub fn age(&self, time: &Time) -> String {
        self.elapsed(*time).unwrap_or_else(|| self.date(time))
    }

    pub fn ago(&self, time: &Time) -> String {
        match self.elapsed(*time) {
            Some(elapsed) if elapsed == "now" => "just now".to_owned(),
            Some(elapsed) => format!("{elapsed} ago"),
            None => self.date(time),
        }
    }

    pub fn date(&self, time: &Time) -> String {
        let local = time.in_zone(&self.zone);
        let is_this_year = local.year() == self.now.in_zone(&self.zone).year();
        local.strftime(if is_this_year { "%b %-d" } else { "%b %-d, %Y" }).to_string()
    }

    pub fn exact(&self, time: &Time) -> String {
        format!("{}, {}", self.date(time), time.in_zone(&self.zone).strftime("%H:%M %Z"))
    }

    /// "Due in 12 min" or "Overdue 3 h".
    pub fn due(&self, time: &Time) -> String {
        match Self::span(time.since(self.now).abs()).filter(|span| span != "now") {
            Some(span) if *time > self.now => format!("Due in {span}"),
            Some(span) => format!("Overdue {span}"),
            None if *time <= self.now => "Overdue".to_owned(),
            None if time.since(self.now).as_mins() == 0 => "Due now".to_owned(),
            None => format!("Due {}", self.date(time)),
        }
    }

    fn elapsed(&self, time: Time) -> Option<String> {
        Self::span(self.now.since(time))
    }

    fn span(length: SignedDuration) -> Option<String> {
        match length.as_mins() {
            ..1 => Some("now".to_owned()),
            minutes @ 1..60 => Some(format!("{minutes} min")),
            minutes @ 60..1440 => Some(format!("{} h", minutes / 60)),
            minutes @ 1440..10080 => Some(format!("{} d", minutes / 1440)),
            _ => None,
        }
    }
}

pub fn name_or_address<'a>(
    name: &'a Option<String>,
    email: &'a Option<String>,
    phone_number: &'a Option<String>,
) -> &'a str {
    [name, email, phone_number].into_iter().find_map(Option::as_deref).unwrap_or(VISITOR)
}

pub fn contact_name(contact: &Option<Contact>) -> &str {
    contact.as_ref().map_or("No contact", |contact| {
        name_or_address(&contact.text.name, &contact.text.email, &contact.text.phone_number)
    })
}

/// Who wrote a message that came in.
pub fn writer<'a>(message: &'a Message, conversation: &Conversation) -> &'a str {
    let unknown = if conversation.channel == ChannelKind::WebWidget { VISITOR } else { "Unknown sender" };
    message.from_name.as_deref().or(message.from_email.as_deref()).unwrap_or(unknown)
}

pub fn title(conversation: &Conversation) -> &str {
    match (&conversation.text.subject, conversation.channel) {
        (None, ChannelKind::WebWidget) => "Chat",
        (None, ChannelKind::WebForm) => "Contact form",
        (None, kind) if kind.is_texting() => kind.name(),
        (given, _) => subject(given),
    }
}

pub fn first_answer(outcome: &Outcome) -> &'static str {
    match outcome {
        Outcome::Confirmed => "Confirmed",
        Outcome::Silence => "Met with silence",
        Outcome::HandedOver => "Handed over",
    }
}

pub fn subject(subject: &Option<String>) -> &str {
    subject.as_deref().unwrap_or("(no subject)")
}

pub fn initials(name: &str) -> String {
    let letters = name.split_whitespace().filter_map(|word| word.chars().find(|c| c.is_alphanumeric()));
    letters.take(2).flat_map(char::to_uppercase).collect()
}

pub fn permission(scope: &Scope) -> &'static str {
    match scope {
        Scope::ConversationsRead => "Conversations, notes and files",
        Scope::ConversationsWrite => "Reply to, assign, tag and resolve conversations, and add notes",
        Scope::ContactsRead => "Contacts and their details",
        Scope::ContactsWrite => "Add and edit contacts",
        Scope::ContactsDelete => "Delete contacts",
        Scope::KnowledgeRead => "The knowledge base",
        Scope::KnowledgeWrite => "Add and edit the knowledge that answers customers",
        Scope::KnowledgeDelete => "Delete knowledge",
        Scope::MetricsRead => "Reports and figures",
        Scope::SettingsRead => "The team and the settings",
        Scope::SettingsWrite => "Create tags and change the chat widget",
        Scope::ResponsesRead => "Saved responses",
        Scope::ResponsesWrite => "Add, edit and remove saved responses",
        Scope::WorkflowsRead => "Workflows and their runs",
        Scope::WorkflowsWrite => "Add and edit workflows",
        Scope::RoutinesRead => "AI routines and what they spend",
        Scope::RoutinesWrite => "Add, edit and run AI routines",
        Scope::CampaignsRead => "Campaigns",
        Scope::CampaignsWrite => "Draft and stop campaigns",
        Scope::CampaignsLaunch => "Send campaigns to many customers",
        Scope::ContentRead => "Help centre articles",
        Scope::ContentWrite => "Write and publish help centre articles",
        Scope::ContentDelete => "Delete help centre articles",
        Scope::WorkspacesRead => "The names of your workspaces",
    }
}

pub fn size(bytes: &i64) -> String {
    match *bytes {
        ..1_000 => format!("{bytes} B"),
        1_000..1_000_000 => format!("{} KB", (bytes + 500) / 1_000),
        _ => format!("{:.1} MB", *bytes as f64 / 1e6),
    }
}

pub fn view(view: &View) -> &'static str {
    match view {
        View::Mine => "Mine",
        View::Open => "Open",
        View::Unassigned => "Unassigned",
        View::Overdue => "Overdue",
        View::ToApprove => "To approve",
        View::Failed => "Failed to send",
        View::Pending => "Pending",
        View::Snoozed => "Snoozed",
        View::Resolved => "Resolved",
        View::All => "All",
        View::Spam => "Spam",
    }
}

pub fn source_icon(kind: &SourceKind) -> &'static str {
    match kind {
        SourceKind::Url => "link",
        SourceKind::File => "file",
        SourceKind::Manual => "text",
        SourceKind::Faq => "question",
        SourceKind::Document => "globe",
    }
}

pub fn channel_name(it: &Channel) -> String {
    channel_label(&it.kind, &it.name, &it.address)
}

pub fn channel_label(kind: &ChannelKind, name: &Option<String>, address: &Option<String>) -> String {
    match name.as_ref().or(address.as_ref()) {
        Some(name) if kind.is_texting() => format!("{} {name}", kind.name()),
        _ => address.as_deref().or(name.as_deref()).unwrap_or(kind.name()).to_owned(),
    }
}

pub fn profile_name(details: &Details) -> &str {
    name_or_address(&details.name, &details.email, &details.phone_number)
}

pub fn attribute(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        ..60.0 => format!("{seconds:.0} s"),
        ..3_600.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.1} h", seconds / 3_600.0),
        _ => format!("{:.1} d", seconds / 86_400.0),
    }
}

pub fn period(period: &NamedPeriod) -> String {
    capitalized(&period.as_str().replace('_', " "))
}

pub fn occasion(kind: &Kind) -> &'static str {
    match kind {
        Kind::Assigned => "A conversation is assigned to me",
        Kind::Mentioned => "I am mentioned in a note",
        Kind::Replied => "Someone writes in my conversation",
        Kind::Chat => "A visitor waits in the chat",
        Kind::Unsent => "A message of mine does not arrive",
    }
}

pub fn timezones() -> impl Iterator<Item = String> {
    jiff::tz::db().available().map(|name| name.to_string()).filter(|name| name.contains('/') || name == "UTC")
}

pub fn caution(caution: &Caution) -> &'static str {
    match caution {
        Caution::DmarcFailed => "The sender may be forged: this mail failed its domain's DMARC check.",
        Caution::HiddenText => "The mail does not show these words, so agents are not given them.",
        Caution::NewSender => {
            "This sender was not part of the conversation, and gets replies only if you copy them."
        }
        Caution::UnconfirmedSender => "This address was typed into a form, so it does not prove who wrote.",
        Caution::ForwardedByMember => {
            "Forwarded by a member. The contact is the sender of the forwarded mail."
        }
    }
}
