use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::{content, jo, message};
use crate::support::*;

const WROTE: &str = "On 3 May 2026 at 10:02, Shop <shop@example.com> wrote:";
const HEADERS: &str = "From: Shop <shop@example.com>\nSent: 3 May 2026 10:02\nTo: Jo\nSubject: My order";

fn reply() -> Mail {
    jo().header("Subject", "Re: My order")
}

async fn new_and_quoted(desk: &Desk, mail: Mail) -> [String; 2] {
    let read = message(desk, mail).await[UNTRUSTED].take();
    ["content", "quoted_text"].map(|field| read[field].as_str().unwrap_or_default().to_owned())
}

#[tokio::test(flavor = "multi_thread")]
async fn quoted_lines_are_folded_under_an_attribution_in_any_language() {
    let desk = Desk::start().await;
    for attribution in [
        "On Sun, May 3, 2026 at 10:02 AM Shop <\nshop@example.com> wrote:",
        "On Sun, May 3, 2026 at 10:02 AM Shop <shop@example.com\n> wrote:",
        "> On 3 May 2026, at 10:02, Shop <shop@example.com> wrote:",
        "------- Original Message -------\nOn Sunday, May 3rd, 2026 at 10:02, Shop <shop@example.com> wrote:",
        "Am 03.05.26 um 10:02 schrieb Shop:",
        "On 3 May 2026 at 10:02, Shop wrote",
        "> Hello Jo,",
        "> Message du 03/05/26 10:02\n> De : Shop\n> A : jo@example.com\n> Objet : Commande",
        "Le dim. 3 mai 2026 à 10:02, Shop <shop@example.com>\na écrit :",
        "ne 3. 5. 2026 v 10:02 odesílatel Shop <shop@example.com>\nnapsal:",
        "вс, 3 мая 2026 г. в 10:02, Shop <shop@example.com>:",
        "2026年5月3日(日) 10:02 Shop <shop@example.com>:",
        "Shop <shop@example.com> 于2026年5月3日周日 10:02写道：",
        "في الأحد، ٣ مايو ٢٠٢٦ في ١٠:٠٢ ص، كتب Shop <shop@example.com>:",
    ] {
        let history = format!("{attribution}\n> Which colour?");
        assert_eq!(
            new_and_quoted(&desk, reply().body(format!("Green.\n\n{history}"))).await,
            ["Green.", &history]
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn history_without_quote_marks_is_folded_only_in_a_reply() {
    let desk = Desk::start().await;
    for opening in [
        HEADERS,
        WROTE,
        "-----Ursprüngliche Nachricht-----",
        "Shop <shop@example.com> ezt írta (időpont: 2026. máj. 3., V, 10:02):",
        "From: Shop\nTo: Jo Bloggs; Ann\nLee; Bo Ray; Cy\nDee\nDate: 3 May 2026 10:02\nSubject: My order",
        "________\n*De :* Shop\n*Envoyé :* 3 mai 2026\n*Objet :* Commande",
        "发件人： Shop\n发送时间： 2026年5月3日\n主　题： 订单",
        "Shop/Sales/Example\n05/03/2026 10:02\n\nTo\nJo\ncc\n\nSubject\nMy order",
        ">>> Shop <shop@example.com> 5/3/2026 10:02 AM >>>",
    ] {
        let history = format!("{opening}\n\nWhich colour?");
        let whole = format!("Green.\n\n{history}");
        assert_eq!(new_and_quoted(&desk, reply().body(&*whole)).await, ["Green.", &history]);
        for subject in ["Look at this", "[External] WG: My order"] {
            assert_eq!(content(&desk, jo().header("Subject", subject).body(&*whole)).await, whole);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_folded_if_a_person_may_have_written_in_it() {
    let desk = Desk::start().await;
    for whole in [
        format!("Hello.\n\n{WROTE}\n> Which colour?\nGreen.\n> Which size?\n\nLarge."),
        format!("Hello.\n\n{WROTE}\n\nGreen.\n\n> Which colour?"),
        format!("> Green.\n>\n> {WROTE}\n>> Which colour?"),
        format!("Hi Ann,\n\n{HEADERS}\n\nWhich colour?\nGreen."),
        format!("My answers are in red.\n\n{HEADERS}\n\nWhich colour? Green."),
        format!("Hi Ann\n\n{HEADERS}\n\nWhich colour?\nGreen."),
        format!("FYI\n\n{HEADERS}\n\nPay now."),
        format!("You will find my answers\nbelow, as ever.\n\n{HEADERS}\n\nWhich colour? Green."),
        "I object.\n\nTo: The manager\nFrom: Jo\nSubject: A broken lamp\n\nIt fell apart.".to_owned(),
        "It fails.\n\n> No such colour".to_owned(),
        "Please pass this on:\n\n> Dear Ann,\n> Happy birthday!".to_owned(),
        "It fails.\n\n2026-05-03 10:02:11 ERROR <ann@example.com>:\ntimed out".to_owned(),
        "It fails.\n\nAt 10:02 Postgres wrote:\ntimed out\n\nHelp.".to_owned(),
        "Te laat.\n\nOp 3-5-2026 om 10:02 schreef ik:\nstop maar\n\nEn toch kwam het.".to_owned(),
        format!("Thanks.\n\n{HEADERS}\n\nWhich colour?\n[Jo] Green.\nWhich size?\n[Jo] Large."),
        format!("Thanks.\n\n{WROTE}\n\n    Which colour?\n\nGreen."),
        format!("This is what they sent me:\n\n{HEADERS}\n\nPay now."),
        format!("Is it real?\n\n---------- Forwarded message ---------\n{HEADERS}\n\nPay now."),
        "Book this.\nFrom: Leeds\nTo: York\nDate: 3 May 2026 10:02\n\nTwo seats.".to_owned(),
        "It fails.\n\n2026-05-03 10:02:11 could not send to <ann@example.com>:\ntimed out".to_owned(),
        "It is late.\nOn 3 May 2026 at 10:02 the driver wrote:\nnobody home\n\nI was in.".to_owned(),
    ] {
        assert_eq!(content(&desk, reply().body(&*whole)).await, whole);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_a_person_wrote_next_to_the_history_stays_visible() {
    let desk = Desk::start().await;
    for (body, new) in [
        (format!("Green.\n\n{WROTE}\n> Which?\n\n-- \nJo"), "Green.\n\n-- \nJo".to_owned()),
        (format!("Green.\n\n{WROTE}\n> Which?\n\nBest,\nJo"), "Green.\n\nBest,\nJo".to_owned()),
        (format!("Green.\n\n{WROTE}\n> Which?\n\nJo Bloggs\nBuyer"), "Green.\n\nJo Bloggs\nBuyer".to_owned()),
        (
            format!("Green.\n\n{WROTE}\n> Which?\n\nThis email is private."),
            "Green.\n\nThis email is private.".to_owned(),
        ),
        ("Green.\n\nAnn Lee wrote:\n> Which?".to_owned(), "Green.\n\nAnn Lee wrote:".to_owned()),
        (format!("Q: Size?\nA: Large\n{HEADERS}\n\nWhich?"), "Q: Size?\nA: Large".to_owned()),
        (format!("On 4 May it broke\n{WROTE}\n> Which?"), "On 4 May it broke".to_owned()),
        (format!("Hi.\nGreen! {WROTE}\n> Which?"), format!("Hi.\nGreen! {WROTE}")),
    ] {
        let [shown, quoted] = new_and_quoted(&desk, reply().body(body)).await;
        assert_eq!(shown, new);
        assert_has(quoted, "Which?");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_blockquote_is_history_only_under_an_attribution_and_with_no_answer_below() {
    let (desk, wrote) = (Desk::start().await, WROTE.replace('<', "&lt;"));
    let quote = format!("<div>{wrote}</div><blockquote>Which?</blockquote>");
    assert_eq!(content(&desk, reply().html(&format!("Green.{quote}"))).await, "Green.");
    assert_eq!(
        content(&desk, reply().html("It says<blockquote>none</blockquote>")).await,
        "It says\n\n> none"
    );
    let versions = [
        format!("\nThanks.\n\n{WROTE}\n\nWhich?\n\nGreen."),
        format!("Content-Type: text/html\n\nThanks.{quote}Green."),
    ];
    assert_has(
        text(&content(&desk, reply().multipart("alternative", &versions)).await),
        "> Which?\n\nGreen.",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn folding_loses_no_line_and_hides_no_answer() {
    let (desk, mut runner) = (Desk::start().await, TestRunner::new(seeded()));
    let quote = format!("{WROTE}\n> old");
    let run_together = format!("new! {quote}");
    let pieces = [
        &*quote,
        &run_together,
        "> old",
        ">> older",
        ">",
        "",
        "-- ",
        "____",
        "new",
        "On 4 May new",
        "To: new",
        "new:",
    ];
    let texts = prop::collection::vec(prop::sample::select(pieces.map(str::to_owned).to_vec()), 1..10);
    let sorted_lines = |text: &str| {
        let mut lines: Vec<_> =
            text.lines().map(|line| line.trim().to_owned()).filter(|it| !it.is_empty()).collect();
        lines.sort();
        lines
    };
    for _ in 0..150 {
        let whole = texts.new_tree(&mut runner).unwrap().current().join("\n");
        let [new, quoted] = new_and_quoted(&desk, reply().body(&*whole)).await;
        assert_eq!(sorted_lines(&format!("{new}\n{quoted}")), sorted_lines(&whole));
        assert!(!quoted.contains("new"), "{whole}");
        assert!(quoted.is_empty() || !new.is_empty(), "{whole}");
    }
}
