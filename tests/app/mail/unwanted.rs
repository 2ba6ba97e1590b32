//! Acknowledgements, loops, spam and forgery.

use super::*;

async fn acknowledged(desk: &Desk, relay: &Relay) -> Vec<String> {
    desk.wait(SignedDuration::ZERO).await;
    relay.sent().into_iter().flat_map(|sent| sent.envelope).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn an_acknowledgement_is_marked_automatic_counts_as_no_answer_and_threads() {
    let (desk, relay) = Desk::with_relay(json!({"acknowledgement": "We have your mail."})).await;
    let form = Mail::from("no-reply@forms.example")
        .header("Reply-To", "maya@example.com")
        .header("Cc", "jo@example.com");
    let id = desk.receive(form.body("zebrafinch")).await;
    assert_eq!(acknowledged(&desk, &relay).await, ["maya@example.com"]);
    let sent = relay.last();
    assert_eq!(
        (sent.header("Auto-Submitted"), sent.header("X-Auto-Response-Suppress")),
        ("auto-replied".into(), "All".into())
    );
    assert!(!sent.everything().contains("zebrafinch"));
    let (read, metrics) = (desk.read(&id).await, desk.call("get_metrics", json!({})).await);
    assert_eq!(
        (&read["messages"][1]["sender_type"], read["conversation"]["waiting_since"].is_string()),
        (&json!("system"), true)
    );
    assert_eq!(metrics["messages"]["total"], 1);
    assert_eq!(desk.receive(maya().answering_ours(&sent)).await, id);
}

#[tokio::test(flavor = "multi_thread")]
async fn no_machine_is_acknowledged_and_an_address_only_once_a_day() {
    let (desk, relay) = Desk::with_relay(json!({"acknowledgement": "Got it"})).await;
    for (name, value) in [
        ("Auto-Submitted", "auto-replied"),
        ("Auto-Submitted", "auto-generated"),
        ("Precedence", "bulk"),
        ("List-Id", "<news.example.com>"),
        ("Return-Path", "<>"),
        ("X-Auto-Response-Suppress", "All"),
        ("X-Spam-Flag", "YES"),
        ("Authentication-Results", "mx.example; dmarc=fail"),
        ("From", "no-reply@example.com"),
        ("From", "MAILER-DAEMON@example.com"),
        ("From", "support@shop.example"),
    ] {
        desk.deliver(jo().header(name, value)).await;
        assert_eq!(acknowledged(&desk, &relay).await, [""; 0], "{name}: {value}");
    }
    for number in 0..3 {
        desk.receive(maya().header("Reply-To", &format!("ticket-{number}@example.com"))).await;
    }
    assert_eq!(acknowledged(&desk, &relay).await.len(), 1);
    desk.wait(days(1)).await;
    desk.conversation().await;
    assert_eq!(acknowledged(&desk, &relay).await.len(), 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn our_own_mail_is_skipped_when_it_comes_back_but_an_answer_under_its_headers_is_not() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let id = desk.conversation().await;
    reply(&desk, &id, "Hello").await;
    let sent = relay.last();
    let rewritten = sent.raw.replacen(
        &format!("Message-ID: {}", sent.header("Message-ID")),
        "Message-ID: <1@relay.example>",
        1,
    );
    for raw in [sent.raw.clone(), rewritten] {
        assert_eq!(desk.deliver(raw).await["outcome"], "duplicate");
    }
    assert_eq!(
        desk.receive(maya().header("Message-ID", &sent.header("Message-ID")).answering_ours(&sent)).await,
        id
    );
    let to_ourselves = json!({"conversation_id": id, "content": "Hi", "cc": ["Support@shop.example"]});
    assert_has(&desk.refusal("compose_reply", to_ourselves).await["message"], "the desk's own");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_providers_spam_verdict_counts_until_the_sender_is_rescued() {
    let desk = Desk::start().await;
    for (name, value, outcome) in [
        ("X-Spam-Status", "Yes, score=9.1", "spam"),
        ("X-Spam-Status", "No, score=0.1 tests=BAYES_00", "stored"),
        ("X-MS-Exchange-Organization-SCL", "6", "spam"),
        ("X-MS-Exchange-Organization-SCL", "-1", "stored"),
        ("X-Forefront-Antispam-Report", "CIP:192.0.2.1;SCL:9;SFV:SPM", "spam"),
    ] {
        assert_eq!(desk.deliver(jo().header(name, value)).await["outcome"], outcome, "{name}: {value}");
    }
    let flagged = |mail: Mail| mail.header("X-Spam-Flag", "YES");
    let id = desk.deliver(flagged(maya())).await["conversation_id"].take();
    desk.call("reopen_conversation", json!({"conversation_id": id})).await;
    assert_eq!(desk.deliver(flagged(maya())).await["outcome"], "stored");
    assert_eq!(
        desk.deliver(flagged(maya()).header("Authentication-Results", "mx; dmarc=fail")).await["outcome"],
        "spam"
    );

    let first = jo();
    let his = desk.receive(first.clone()).await;
    assert_eq!(desk.receive(flagged(jo()).answering(&first)).await, his);
    assert_eq!(
        desk.deliver(flagged(Mail::from("other@example.com")).answering(&first)).await["outcome"],
        "spam"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_failed_dmarc_check_is_marked_for_people_and_agents_whatever_the_sender_claims_below_it() {
    let desk = Desk::start().await;
    let results = "mx.example;\r\n dkim=fail; dkim=pass header.d=other.example; spf=softfail (a; dmarc=pass); dmarc=fail\r\n\
                   Authentication-Results: sender.example; dmarc=pass";
    let id = desk.receive(maya().header("Authentication-Results", results)).await;
    assert_eq!(last_message(&desk, &id).await["cautions"], json!(["dmarc_failed"]));
    assert_has(
        desk.browser(OWNER).await.get(&format!("/conversations/{}", text(&id))).await.body,
        "The sender may be forged",
    );
    let receipts = desk.call("list_mail_receipts", json!({})).await;
    assert_eq!(
        receipts["receipts"][0]["authentication"],
        json!({"spf": "softfail", "dkim": "pass", "dmarc": "fail"})
    );
}
