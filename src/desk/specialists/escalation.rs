//! Whether a customer's message should go to a person.

use serde_json::Map;

use super::wording::Wording;
use super::{Advice, Specialist, Task, declare};
use crate::operation::Operation;

pub fn a2a_escalation_agent() -> Operation {
    declare("a2a_escalation_agent", advise).post("/specialists/escalation").describe(
        "Checks a message for a request for a person, frustration, a threat or a repeat, by keyword rules for English. It suggests a handoff reply and a priority, and changes nothing.",
    )
}

#[derive(Clone, Copy, PartialEq)]
pub enum Signal {
    AsksForPerson,
    IsFrustrated,
    Threatens,
    Repeats,
}

struct Sign {
    signal: Signal,
    reason: &'static str,
    /// The sum over all signs decides the priority.
    weight: usize,
    cue: &'static str,
}

const ASKS_FOR_PERSON: Sign = Sign {
    signal: Signal::AsksForPerson,
    reason: "asks for a person",
    weight: 2,
    cue: "speak/talk/chat to/with .. human/person/agent/someone/somebody/representative/rep/manager/\
          supervisor/operator/staff/support/service|\
          want/need/get/give/reach/prefer/like/request/demand .. human/representative/supervisor|\
          want/need/me/demand a/an/your/the manager/agent/person/operator|a human/person there|\
          real/live/actual person/human/agent/people|\
          transfer/connect/put me .. human/person/agent/someone/representative/manager/support/through|\
          human/agent/representative/operator please|customer service please|\
          human/person/someone/somebody/anyone i can talk/speak|can/could a human/person|call me back|\
          someone/somebody .. call me|\
          escalate this/it/my|please escalate|not want .. bot/chatbot/robot",
};
const IS_FRUSTRATED: Sign = Sign {
    signal: Signal::IsFrustrated,
    reason: "is frustrated",
    weight: 1,
    cue: "frustrated/angry/furious/annoyed/upset/livid/outraged/disappointed/unhappy/disgusted/infuriating|\
          unacceptable/ridiculous/useless/terrible/awful/horrible/pathetic/worst/wtf/scam|fed up|sick/tired of|\
          had enough|waste .. time|not .. happy/acceptable/satisfied|not helping|is a joke",
};
const THREATENS: Sign = Sign {
    signal: Signal::Threatens,
    reason: "speaks of leaving, a dispute or the law",
    weight: 3,
    cue: "my/our lawyer/attorney/solicitor|contact/call/get/involve/hire .. lawyer/attorney/solicitor|legal action|sue you|chargeback|dispute .. charge/payment|\
          report you|\
          formal complaint|or/otherwise i/we .. cancel/leave|switch/move/go .. competitor|\
          take .. business elsewhere",
};
const REPEATS: Sign = Sign {
    signal: Signal::Repeats,
    reason: "has raised this before",
    weight: 1,
    cue: "still not/cannot/no/broken/waiting/failing/happening|\
          second/third/fourth/fifth time .. ask/write/contact/report/happen|\
          is/for the second/third/fourth/fifth time|asked/told/contacted/written/emailed/called/\
          reported .. twice/times|\
          already .. asked/told/contacted/reported/tried|keep happening|happened/broken/failed again|\
          same problem/issue/error|\
          nobody .. replied/answered/responded|no one .. replied/answered/responded|again and again",
};
/// A message of nothing else asks for a person.
const BARE_REQUESTS: &str = "human/agent/person/representative/operator/manager";
const AGENT_AS_A_THING: &str = "agent/operator seat/licence/license/account/role/plan|add/invite/create/remove/configure .. agent/operator";
/// The share of two messages' words that they have in common when they say the same.
const MIN_OVERLAP: f64 = 0.6;

/// What a message shows, given the customer's earlier ones.
pub fn signals<'a>(text: &str, earlier: impl Iterator<Item = &'a str>) -> Vec<Signal> {
    signs(text, earlier).into_iter().map(|sign| sign.signal).collect()
}

fn signs<'a>(text: &str, mut earlier: impl Iterator<Item = &'a str>) -> Vec<Sign> {
    let wording = Wording::of(text);
    let findings = [
        (ASKS_FOR_PERSON, wording.is_only(BARE_REQUESTS)),
        (IS_FRUSTRATED, false),
        (THREATENS, false),
        (REPEATS, earlier.any(|earlier| say_the_same(&wording, &Wording::of(earlier)))),
    ];
    // "What if I am not satisfied?" is a calm question.
    let shows = |sign: &Sign| {
        if sign.signal == Signal::IsFrustrated { wording.states(sign.cue) } else { wording.has(sign.cue) }
    };
    let is_about_a_product =
        |sign: &Sign| sign.signal == Signal::AsksForPerson && wording.has(AGENT_AS_A_THING);
    let signs = findings
        .into_iter()
        .filter(|(sign, is_plain)| *is_plain || (shows(sign) && !is_about_a_product(sign)));
    signs.map(|(sign, _)| sign).collect()
}

fn advise(task: &Task) -> Advice {
    let signs = signs(&task.task_description, task.earlier_messages());
    let (reasons, weights): (Vec<_>, Vec<_>) =
        signs.into_iter().map(|sign| (sign.reason, sign.weight)).unzip();
    let (priority, confidence) = match weights.iter().sum::<usize>() {
        0 => return Advice::unanswered(Specialist::Escalation),
        1 => ("medium", 0.6),
        2 => ("high", 0.8),
        _ => ("urgent", 0.9),
    };
    let apology =
        if reasons == [ASKS_FOR_PERSON.reason] { "Of course." } else { "I am sorry for the trouble." };
    let response = format!("{apology} I will pass this to a person on our team, who will reply to you here.");
    let inputs = Map::from_iter([("status".into(), "open".into()), ("priority".into(), priority.into())]);
    let reason = format!("Escalate to a human: the customer {}.", reasons.join(" and "));
    Advice {
        actions: vec![task.suggest("update_conversation", &["conversation_id"], inputs, reason)],
        should_escalate: true,
        ..Advice::answer(Specialist::Escalation, response, confidence)
    }
}

fn say_the_same(one: &Wording, other: &Wording) -> bool {
    let (one, other) = (one.topic(), other.topic());
    let shared = one.intersection(&other).count();
    shared >= 2 && shared as f64 >= MIN_OVERLAP * one.len().max(other.len()) as f64
}
