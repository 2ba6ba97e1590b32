use proptest::prelude::*;

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn an_answer_joins_its_conversation_and_reopens_it() {
    let (desk, first) = (Desk::start().await, maya());
    let id = desk.receive(first.clone()).await;
    for status in ["resolved", "pending", "snoozed"] {
        desk.call("update_conversation", json!({"conversation_id": id, "status": status})).await;
        assert_eq!(desk.receive(maya().answering(&first).header("Subject", "Other")).await, id);
        assert_eq!(desk.read(&id).await["conversation"]["status"], "open");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn any_of_the_references_will_do_but_a_subject_will_not() {
    let desk = Desk::start().await;
    let id = desk.receive(maya().header("Message-ID", "<root@x>")).await;
    let deep = maya().header("In-Reply-To", "<unseen@x>").header("References", "<root@x>\r\n <unseen@x>");
    assert_eq!(desk.receive(deep).await, id);
    assert_ne!(desk.receive(maya().header("Subject", "Re: My order [#1]")).await, id);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copied_persons_answer_stands_under_their_name_and_the_customer_stays() {
    let (desk, first) = (Desk::start().await, maya().header("Cc", "jo@example.com"));
    let id = desk.receive(first.clone()).await;
    desk.receive(Mail::from("Jo <jo@example.com>").answering(&first)).await;
    let read = desk.read(&id).await;
    assert_eq!(each(&read["messages"], &format!("/{UNTRUSTED}/from_name")), json!(["Maya", "Jo"]));
    assert_eq!(read["contact"][UNTRUSTED]["email"], "maya@example.com");
}

#[tokio::test(flavor = "multi_thread")]
async fn two_customers_who_answer_the_same_newsletter_never_meet() {
    let news = || Mail::from("news@shop.example");
    let to_all = (0..20).map(|number| format!("c{number}@example.com, ")).collect::<String>()
        + "maya@example.com, jo@example.com";
    for (is_held, newsletter) in [
        (false, news()),
        (true, news().header("List-Unsubscribe", "<mailto:x@y>")),
        (true, news().header("To", "news@shop.example")),
        (true, news().header("To", &to_all)),
    ] {
        let desk = Desk::start().await;
        if is_held {
            desk.receive(newsletter.clone()).await;
        }
        let hers = desk.receive(maya().answering(&newsletter)).await;
        assert_ne!(desk.receive(Mail::from("jo@example.com").answering(&newsletter)).await, hers);
        assert_eq!(desk.receive(maya().answering(&newsletter)).await, hers);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mail_joins_the_answer_that_overtook_it() {
    let (desk, first) = (Desk::start().await, maya());
    let id = desk.receive(maya().answering(&first)).await;
    assert_eq!(desk.receive(first).await, id);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_empty_id_matches_nothing_and_a_reused_one_keeps_customers_apart() {
    let desk = Desk::start().await;
    let empty = || maya().header("Message-ID", "<>").header("In-Reply-To", "<>");
    assert_ne!(desk.receive(empty().body("One")).await, desk.receive(empty().body("Two")).await);

    let first = maya().header("Message-ID", "<1@localhost>");
    let hers = desk.receive(first.clone()).await;
    let his = desk.receive(first.clone().header("From", "jo@example.com")).await;
    assert_ne!(hers, his);
    assert_eq!(desk.receive(maya().answering(&first)).await, hers);
    assert!(![hers, his].contains(&desk.receive(Mail::from("third@example.com").answering(&first)).await));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_same_mail_is_stored_once_in_each_workspace() {
    let (desk, mail) = (Desk::start().await, maya());
    let id = desk.receive(mail.clone()).await;
    let again = desk.deliver(mail.clone().header("Received", "by another route")).await;
    assert_eq!(again, json!({"outcome": "duplicate", "conversation_id": id, "automatic": null}));
    assert_ne!(desk.neighbour("Other", "other@example.com").await.receive(mail).await, id);

    let nameless = maya().without("Message-ID");
    desk.receive(nameless.clone()).await;
    desk.receive(nameless.clone().body("Something else")).await;
    assert_eq!(desk.deliver(nameless).await["outcome"], "duplicate");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_different_mail_under_a_known_id_is_not_lost() {
    let (desk, mail) = (Desk::start().await, maya());
    desk.receive(mail.clone()).await;
    assert_eq!(desk.deliver(mail.body("And one more thing")).await["outcome"], "stored");
}

#[tokio::test(flavor = "multi_thread")]
async fn one_address_is_one_contact_and_a_contact_form_speaks_for_its_reply_to() {
    let desk = Desk::start().await;
    let contact = async |mail| desk.read(&desk.receive(mail).await).await["contact"].take();
    let known = contact(Mail::from("MAYA@example.com")).await["id"].take();
    let named = json!({"id": known, UNTRUSTED: {"name": "Maya", "email": "maya@example.com"}});
    assert_eq!(contact(maya()).await, named);
    assert_eq!(contact(Mail::from("Someone Else <maya@example.com>")).await, named);
    for form in ["no-reply@shop.example", "support@shop.example"] {
        assert_eq!(contact(Mail::from(form).header("Reply-To", "maya@example.com")).await, named);
    }
    assert_ne!(
        contact(Mail::from("jo@example.com").header("Reply-To", "maya@example.com")).await["id"],
        known
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_out_of_office_answer_is_kept_but_reopens_nothing() {
    let (desk, first) = (Desk::start().await, maya());
    let id = desk.receive(first.clone()).await;
    desk.call("close_conversation", json!({"conversation_id": id})).await;
    let away = maya().answering(&first).header("Auto-Submitted", "auto-replied").body("I am away");
    assert_eq!(
        desk.deliver(away).await,
        json!({"outcome": "stored", "conversation_id": id, "automatic": "auto_reply"})
    );
    assert_eq!(desk.read(&id).await["conversation"]["status"], "resolved");
    assert_eq!(desk.deliver(Mail::from("MAILER-DAEMON@example.com")).await["automatic"], "bounce");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_answer_finds_its_conversation_even_if_a_relay_replaced_our_id() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let id = desk.conversation().await;
    reply(&desk, &id, "On its way.").await;
    let sent = relay.last();
    let rewritten = || maya().header("In-Reply-To", "<0100abc@relay.example>");
    let own_id =
        sent.header("References").split_whitespace().find(|id| id.contains("hd-")).unwrap().to_owned();
    assert_eq!(desk.receive(rewritten().header("References", &own_id)).await, id);
    let quoted: String = sent.body("text/plain").lines().map(|line| format!("> {line}\n")).collect();
    assert_eq!(desk.receive(maya().body(format!("Thanks\n\n{quoted}"))).await, id);
    assert_ne!(desk.receive(jo().body("Reference: hd-0123456789abcdef0123")).await, id);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_answer_to_our_reply_follows_a_merge_and_needs_no_plus_address() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let (gone, kept) = (desk.conversation().await, desk.conversation().await);
    reply(&desk, &gone, "On its way.").await;
    assert_eq!(relay.last().header("Reply-To"), "");
    desk.call("merge_conversations", json!({"conversation_id": gone, "into_conversation_id": kept})).await;
    assert_eq!(desk.receive(maya().answering_ours(&relay.last())).await, kept);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mail_to_two_mailboxes_is_in_each_and_they_point_to_one_another() {
    let (desk, _) = Desk::with_relay(json!({})).await;
    desk.call("connect_channel", json!({"type": "email", "address": "legal@shop.example"})).await;
    let both = maya().header("To", "Support+orders@shop.example").header("Cc", "legal@shop.example");
    let first = desk.receive(both.clone()).await;
    let all = each(&desk.call("list_conversations", json!({})).await["conversations"], "/id");
    assert_eq!((all.as_array().unwrap().len(), &all[1]), (2, &first));
    let page = desk.browser(OWNER).await.get(&format!("/conversations/{}", text(&first))).await;
    assert_has(page.between("Also in", "</dd>"), &format!("{}\">legal@shop.example", text(&all[0])));
    assert_eq!(
        desk.deliver(both.header("Delivered-To", "legal@shop.example")).await["conversation_id"],
        all[0]
    );
}

/// Each step is a customer, which of their earlier mails it answers, and whether a new thread answers a newsletter.
fn exchanges() -> impl Strategy<Value = Vec<(usize, Option<prop::sample::Index>, bool)>> {
    prop::collection::vec(
        (0..3_usize, prop::option::weighted(0.7, any::<prop::sample::Index>()), any::<bool>()),
        1..10,
    )
}

#[test]
fn whichever_way_mail_arrives_no_two_customers_meet_and_no_thread_is_split() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let desk = runtime.block_on(Desk::start());
    proptest!(ProptestConfig { cases: 40, ..seeded() }, |(steps in exchanges(), is_reversed: bool)| {
        let run = helpdesk::platform::secret::random_hex::<4>();
        let mut mails = Vec::<(usize, usize, Vec<String>)>::new();
        for (number, (customer, answers, cites_newsletter)) in steps.into_iter().enumerate() {
            let own: Vec<_> = mails.iter().filter(|(sender, ..)| *sender == customer).collect();
            let (thread, mut ids) = match answers.filter(|_| !own.is_empty()).map(|index| index.get(&own)) {
                Some((_, thread, ids)) => (*thread, ids.clone()),
                None => (number, cites_newsletter.then(|| format!("<news.{run}@shop.example>")).into_iter().collect()),
            };
            ids.push(format!("<{number}.{run}@example.com>"));
            mails.push((customer, thread, ids));
        }
        if is_reversed {
            mails.reverse();
        }
        let landed: Vec<_> = mails.iter().map(|(customer, thread, ids)| {
            let (own, earlier) = ids.split_last().unwrap();
            let mail = Mail::from(&format!("c{customer}@example.com")).header("Message-ID", own).header("References", &earlier.join(" "));
            (customer, thread, runtime.block_on(desk.receive(mail)))
        }).collect();
        for (a, b) in landed.iter().flat_map(|a| landed.iter().map(move |b| (a, b))) {
            prop_assert!(a.0 == b.0 || a.2 != b.2, "two customers met");
            prop_assert!(a.1 != b.1 || a.2 == b.2, "a thread was split");
        }
    });
}

#[tokio::test(flavor = "multi_thread")]
async fn two_customers_of_one_form_never_meet_whatever_its_address() {
    let desk = Desk::start().await;
    for form in ["mailer@forms.example", "x7@forms.example"] {
        let from = |customer| {
            Mail::from(form).header("Reply-To", customer).header("References", &format!("<42.{form}>"))
        };
        assert_ne!(desk.receive(from("maya@example.com")).await, desk.receive(from("jo@example.com")).await);
    }
}
