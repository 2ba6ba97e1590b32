//! Signs that a conversation should not wait. Those in words go by fixed rules for English, and a customer can fake them.

use crate::desk::conversations::Conversation;
use crate::desk::specialists::escalation::{self, Signal};
use crate::desk::specialists::wording::Wording;
use crate::platform::words::words;

words! {
    pub enum Sign {
        Safety = "safety",
        MoneyLost = "money_lost",
        LockedOut = "locked_out",
        Deadline = "deadline",
        Upset = "upset",
        Threat = "threatens",
        WroteAgain = "wrote_again",
        HandedOver = "handed_over",
        ReplyFailed = "reply_failed",
    }
}

const CUES: [(Sign, &str); 4] = [
    (
        Sign::Safety,
        "injured/injury/hospital/bleeding/poisoned/electrocuted/exploded/unsafe/dangerous/hacked/compromised|caught/on fire|\
         got/am/was/is hurt/burned/burnt|allergic reaction|electric shock|gas leak|data breach/leak|someone .. my account/password",
    ),
    (
        Sign::MoneyLost,
        "charged/billed/debited/paid .. twice/again/double|double/duplicate/two/second/unauthorized/unauthorised/unknown/wrong charge/payment/billed|\
         overcharged/fraud/fraudulent/stolen|money .. taken/gone/missing|refund .. missing/overdue|no/not/never .. refund yet|\
         not/never received/got .. refund|still waiting .. refund",
    ),
    (
        Sign::LockedOut,
        "cannot .. log/login/sign/access/pay/checkout|locked out|outage|site/website/app/service/system/server/production/everything is/are/went down",
    ),
    (
        Sign::Deadline,
        "urgent/urgently/asap/emergency/deadline/immediately|right away|as soon as possible|\
         by/before/until today/tonight/tomorrow/noon/monday/tuesday/wednesday/thursday/friday/saturday/sunday|\
         need/leave/fly/travel/start/due/ship/expire .. today/tonight/tomorrow",
    ),
];

/// `said` has the customer's unanswered messages.
pub fn signs(conversation: &Conversation, said: &[String]) -> Vec<Sign> {
    let subject = conversation.text.subject.iter().filter(|_| !said.is_empty());
    let text = subject.chain(said).map(String::as_str).collect::<Vec<_>>().join("\n\n");
    let (wording, signals) = (Wording::of(&text), escalation::signals(&text, [].into_iter()));
    let others = [
        (Sign::Upset, signals.contains(&Signal::IsFrustrated)),
        (Sign::Threat, signals.contains(&Signal::Threatens)),
        // In a chat, people say one thing in several messages.
        (
            Sign::WroteAgain,
            signals.contains(&Signal::Repeats) || (said.len() > 1 && conversation.visitor_id.is_none()),
        ),
        (Sign::HandedOver, conversation.escalation.is_some()),
        (Sign::ReplyFailed, conversation.has_failed_to_send),
    ];
    CUES.map(|(sign, cue)| (sign, wording.has(cue)))
        .into_iter()
        .chain(others)
        .filter_map(|(sign, shows)| shows.then_some(sign))
        .collect()
}
