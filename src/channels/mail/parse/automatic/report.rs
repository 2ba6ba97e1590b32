//! What a bounce reports: from its status part (RFC 3464) if it has one, and from its wording if not.

use super::bounce::{self, FAILURES, STATUS_TYPES, has_reply_code, has_status_code};
use crate::channels::mail::parse::body::Body;
use crate::channels::mail::parse::mime::Part;
use crate::channels::mail::parse::{addresses, encodings};
use crate::platform::phrases::Phrases;
use crate::platform::text::{is_email, one_line};

const MAX_REASON_CHARS: usize = 300;
const MAX_RECIPIENTS: usize = 100;
const MAX_LINES: usize = 2_000;

static HARMLESS_SUBJECTS: Phrases = Phrases::new(
    "warning|delayed|delivery delayed|delivery status notification (delay|delivery status notification (success|\
    delivery status notification (relay|delivery status notification: warning|delivery status notification: delay|\
    successful|delivered:|relayed:|return receipt|verzögert|zustellung verzögert|remise retardée",
);
static HARMLESS: Phrases = Phrases::new(
    "warning only|warning message only|only a warning|just a warning|not yet been delivered|not been delivered yet|\
    has been delayed|is delayed|will be retried|will retry|will keep trying|attempts will continue|\
    will continue to try|not need to resend|successfully delivered|delivered successfully|successfully relayed",
);
/// Where the returned mail begins. Its addresses and its words are not the server's.
static RETURNED: Phrases = Phrases::new(
    "received:|return-path:|message-id:|dkim-signature:|original message|original mail|this is a copy|\
    below this line|the header of the original|message headers follow|returned message|unsent message",
);
static OTHER_PARTIES: Phrases = Phrases::new("from:|sender:|reply-to:|cc:|subject:|>>> mail from|mail from");

pub struct Report {
    /// False for a delay warning, a notice of success and a complaint.
    pub is_failure: bool,
    /// Whom the mail failed to reach, in lower case, where that can be told.
    pub recipients: Vec<String>,
    /// What the server said, on one line.
    pub reason: Option<String>,
}

/// One recipient's fields in a status part.
#[derive(Default)]
struct Status {
    address: Option<String>,
    action: String,
    code: Option<String>,
    diagnostic: Option<String>,
}

pub fn report(mail: &Part, body: &Body) -> Report {
    if bounce::is_complaint(mail) {
        return Report { is_failure: false, recipients: Vec::new(), reason: None };
    }
    let notice = notice(&body.content);
    // Some servers write the fields into the text.
    let statuses = match mail.find(&STATUS_TYPES) {
        Some(part) => statuses(&encodings::text(&part.content(), "")),
        None => statuses(&body.content),
    };
    let failed: Vec<_> = statuses.iter().filter(|status| status.has_failed()).collect();
    let is_failure = if statuses.is_empty() { !is_harmless(mail, &notice) } else { !failed.is_empty() };
    let listed = addresses::in_field(&mail.headers, "X-Failed-Recipients");
    let sources = [
        failed.iter().filter_map(|status| status.address.clone()).collect(),
        listed.iter().map(|mailbox| mailbox.address.to_lowercase()).collect(),
        mentioned(mail, &notice),
    ];
    let mut recipients = Vec::new();
    for address in sources.into_iter().find(|found| is_failure && !found.is_empty()).unwrap_or_default() {
        if recipients.len() < MAX_RECIPIENTS && !recipients.contains(&address) {
            recipients.push(address);
        }
    }
    let status = failed.first().copied().or(statuses.first());
    let reason = status.and_then(|it| it.diagnostic.clone()).or_else(|| explanation(&notice));
    let reason = reason.or_else(|| status?.code.clone()).map(|reason| one_line(&reason, MAX_REASON_CHARS));
    Report { is_failure, recipients, reason }
}

impl Status {
    fn has_failed(&self) -> bool {
        !["delay", "deliver", "relay", "expand"].into_iter().any(|action| self.action.starts_with(action))
    }
}

fn statuses(text: &str) -> Vec<Status> {
    let unfolded = text.replace('\r', "").replace("\n ", " ").replace("\n\t", " ");
    let (mut statuses, mut status) = (Vec::new(), Status::default());
    for line in unfolded.lines().take(MAX_LINES).chain([""]) {
        let (name, value) = line.split_once(':').unwrap_or_default();
        // A value may begin with its type, as in "rfc822; ann@example.com".
        let typed = value.split_once(';').filter(|(kind, _)| !kind.trim().contains(' '));
        let value = typed.map_or(value, |(_, value)| value).trim();
        let name = name.trim().to_lowercase();
        if (line.trim().is_empty() || name.ends_with("-recipient") && status.address.is_some())
            && !status.action.is_empty()
        {
            statuses.push(std::mem::take(&mut status));
        }
        match &*name {
            // The original one is what we wrote to, before any alias was followed.
            "original-recipient" => status.address = addresses_in(value).next().or(status.address),
            "final-recipient" => status.address = status.address.or(addresses_in(value).next()),
            "action" => status.action = value.to_lowercase(),
            "status" => status.code = Some(value.to_owned()),
            "diagnostic-code" if !value.is_empty() => status.diagnostic = Some(value.to_owned()),
            _ => {}
        }
    }
    statuses
}

/// The lines that the server wrote itself.
fn notice(text: &str) -> Vec<&str> {
    let is_returned =
        |line: &str| RETURNED.begin(line.to_lowercase().trim_start_matches(['-', '=', '|', ' ']));
    text.lines().take(MAX_LINES).map(str::trim).take_while(|line| !is_returned(line)).collect()
}

fn is_harmless(mail: &Part, notice: &[&str]) -> bool {
    HARMLESS_SUBJECTS.begin(&mail.headers.text("Subject").to_lowercase())
        || HARMLESS.occur_in(&notice.join(" ").to_lowercase())
}

fn mentioned(mail: &Part, notice: &[&str]) -> Vec<String> {
    let parties = ["From", "To"].map(|name| addresses::in_field(&mail.headers, name)).concat();
    let is_a_party = |address: &String| {
        address.starts_with("postmaster@")
            || parties.iter().any(|it| it.address.eq_ignore_ascii_case(address))
    };
    let lines = notice.iter().filter(|line| !OTHER_PARTIES.begin(&line.to_lowercase()));
    lines.flat_map(|line| addresses_in(line)).filter(|address| !is_a_party(address)).collect()
}

fn addresses_in(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| c.is_whitespace() || "<>()[],;:\"".contains(c));
    words.map(|word| word.trim_matches(['.', '\''])).filter(|word| is_email(word)).map(str::to_lowercase)
}

/// From the line with the server's code to the end of its paragraph, or else the last line that tells of a failure,
/// since the first is a general apology.
fn explanation(notice: &[&str]) -> Option<String> {
    let coded = [has_reply_code, has_status_code]
        .into_iter()
        .find_map(|has| notice.iter().position(|line| has(line)));
    let start = coded.or_else(|| notice.iter().rposition(|line| FAILURES.occur_in(&line.to_lowercase())))?;
    Some(notice[start..].split(|line| line.is_empty()).next()?.join(" "))
}
