//! The usual causes of a problem, and what to try, in six areas that most products share.

use super::wording::Wording;
use super::{Advice, Specialist, Task, declare};
use crate::operation::Operation;

pub fn a2a_diagnostic_agent() -> Operation {
    declare("a2a_diagnostic_agent", advise).post("/specialists/diagnostic").describe(
        "Gives general causes and steps for trouble with signing in, payments, email, integrations, speed or errors, by keyword rules for English. It knows nothing of this workspace, so try a2a_knowledge_agent first.",
    )
}

struct Area {
    name: &'static str,
    /// Phrases that are a problem in themselves.
    symptoms: &'static str,
    /// Phrases that count only beside a sign of trouble.
    subjects: &'static str,
    causes: &'static str,
    steps: [&'static str; 3],
    question: &'static str,
}

const TROUBLE: &str = "cannot/not/never/fail/failure/error/problem/issue/trouble/wrong/incorrect/invalid/\
                       broken/\
                       broke/stop/stuck/missing/expired/rejected/refused/lost|no longer|do/does nothing|\
                       nothing happens";

/// Of areas that fit equally well, the first wins.
const AREAS: [Area; 6] = [
    Area {
        name: "signing in",
        symptoms: "locked out|account .. locked|forgot/forgotten .. password|keep .. log/sign .. out|\
                   not let .. log/sign in",
        subjects: "login/signin|log/sign in/into/on|log/sign me in|password|2 fa|two factor|sso|\
                   verification/authentication code|access/into .. account",
        causes: "a wrong or outdated password, another email address than the account's, an expired link or code, \
                 or a lock after too many tries",
        steps: [
            "Check which email address the account uses.",
            "Ask for a new reset link or code, and use only the newest.",
            "Try a private window, with the device's clock set automatically.",
        ],
        question: "What message appears when you try to sign in?",
    },
    Area {
        name: "payments",
        symptoms: "charged/billed/paid .. twice|double/duplicate/unexpected charge/billed|overcharged|declined",
        subjects: "pay/payment|card|invoice|billing|charge|refund|subscription|checkout",
        causes: "an expired or blocked card, a billing address that the bank does not know, or a pending \
                 authorisation that looks like a charge",
        steps: [
            "Check the card's expiry date and billing address.",
            "Compare the invoice with the statement, and see whether the charge is still pending.",
            "Ask the bank whether it stopped the payment, or try another way to pay.",
        ],
        question: "What are the date and amount of the payment?",
    },
    Area {
        name: "email and notifications",
        symptoms: "not/never .. receive/get/got .. email/mail/notification|email/mail .. bounce|\
                   go/land/end .. spam/junk",
        subjects: "email/mail .. not/never|send/sent .. email/mail|notification|newsletter|\
                   no/missing .. email/mail",
        causes: "a spam filter, a mistyped address, a full mailbox, or notifications that are turned off",
        steps: [
            "Look in the spam and quarantine folders.",
            "Check the address on the account, and its notification settings.",
            "Add the sender to the allowed list, and have the message sent again.",
        ],
        question: "Which message is missing, and when should it have come?",
    },
    Area {
        name: "integrations",
        symptoms: "out of sync|disconnect|401/403/429 error/response|rate limit",
        subjects: "integration|api|webhook|sync/synchronize/synchronise|connect .. to/with|token|plugin",
        causes: "an expired or revoked key, missing permissions, a changed address, or a rate limit",
        steps: [
            "Check that the key is valid and has the permissions it needs.",
            "Look up the last failed request and its status code.",
            "Connect the integration afresh, and try one request.",
        ],
        question: "When did it last work, and what has changed since?",
    },
    Area {
        name: "speed",
        symptoms: "slow/slowly/slower/sluggish/lag/laggy|timeout|time/timed out|take .. forever/ages|\
                   take too/so long|\
                   freeze/froze/frozen/hang|keep loading/spinning",
        subjects: "performance/speed",
        causes: "a weak connection or a VPN, a browser extension, a large amount of data, or an outage",
        steps: [
            "Try another network, without a VPN.",
            "Try a private window, with other tabs closed.",
            "Look for a reported outage.",
        ],
        question: "Is everything slow or only one part, and since when?",
    },
    Area {
        name: "errors and crashes",
        symptoms: "crash|error|bug/glitch|blank/white page/screen|page/screen .. blank|not/cannot load",
        subjects: "page/app/site/website/button/screen/dashboard/upload",
        causes: "an outdated app or browser, stale cached files, a browser extension, or a fault in the product",
        steps: [
            "Reload the page or restart the app, and update it.",
            "Try a private window or another device.",
            "Note the exact message and the steps that lead to it.",
        ],
        question: "What exactly do you see, and on which device and browser?",
    },
];

const MORE_DETAIL: &str =
    "What were you trying to do, what happened instead, and was there an error message?";

fn advise(task: &Task) -> Advice {
    let wording = Wording::of(&task.task_description);
    // "It still fails" is about whatever came before.
    let recalled = || {
        let mut earlier =
            task.earlier_messages().take_while(|_| wording.has(TROUBLE) || wording.has("still/same"));
        earlier.find_map(|message| best_area(&Wording::of(message))).map(|(area, _)| (area, 0.4))
    };
    let Some((area, confidence)) = best_area(&wording).or_else(recalled) else {
        return Advice { response: MORE_DETAIL.to_owned(), ..Advice::unanswered(Specialist::Diagnostic) };
    };
    let Area { name, causes, steps: [first, second, third], question, .. } = area;
    let response = format!(
        "This sounds like a problem with {name}. The usual causes are {causes}.\n\n\
         1. {first}\n2. {second}\n3. {third}\n\n{question}"
    );
    Advice::answer(Specialist::Diagnostic, response, confidence)
}

fn best_area(wording: &Wording) -> Option<(&'static Area, f64)> {
    let [particular @ .., general] = &AREAS;
    // None of the areas is about goods on their way.
    if wording.has("delivery/shipping/parcel/courier .. slow/late/take|slow/late delivery/shipping") {
        return None;
    }
    let has_trouble = wording.has(TROUBLE) && !wording.has("no/not .. problem/issue/trouble/error");
    let fit = |area: &'static Area| {
        let score =
            2 * wording.count(area.symptoms) + if has_trouble { wording.count(area.subjects) } else { 0 };
        (score > 0).then_some((area, score))
    };
    // An error while paying is a matter of payments.
    let best =
        particular.iter().rev().filter_map(fit).max_by_key(|(_, score)| *score).or_else(|| fit(general));
    best.map(|(area, score)| (area, if score > 1 { 0.7 } else { 0.5 }))
}
