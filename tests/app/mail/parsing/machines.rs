use crate::support::*;

const NO_RETURN_PATH: (&str, &str) = ("Return-Path", "<>");
const ANSWERS: (&str, &str) = ("In-Reply-To", "<1@example.com>");
const GENERATED: (&str, &str) = ("Auto-Submitted", "auto-generated");
const FORM: (&str, &str) = ("Reply-To", "jo@example.com");
const REFUSAL: &str = "It could not be delivered. The server said: 550 5.1.1 User unknown";
const STATUS: &str =
    "Content-Type: message/delivery-status\n\nFinal-Recipient: rfc822; a@example.com\nAction: failed";

fn mail(from: &str, subject: &str, headers: &[(&str, &str)], body: &str) -> Mail {
    let mail = Mail::from(&format!("{from}@example.com")).header("Subject", subject).body(body);
    headers.iter().fold(mail, |mail, (name, value)| mail.header(name, value))
}

async fn assert_all_are(kind: Value, mails: impl IntoIterator<Item = Mail>) {
    let desk = Desk::start().await;
    for raw in mails.into_iter().map(Vec::from) {
        assert_eq!(desk.deliver(&*raw).await["automatic"], kind, "{}", String::from_utf8_lossy(&raw));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bounce_is_recognised_with_or_without_the_standard_form() {
    let mails = [
        mail("mx", "Report", &[], "").multipart("report; report-type=delivery-status", &[STATUS]),
        mail("abuse", "Fw: Offer", &[], "").multipart("report; report-type=feedback-report", &["\nSpam"]),
        mail("postmaster", "Notice", &[], "").multipart("mixed", &["\nSorry", STATUS]),
        mail("postmaster", "Delivery Status Notification (Delay)", &[], "We will keep trying."),
        mail("post_master", "Unzustellbar: Ihre Anfrage", &[], "ann@example.com"),
        mail("no-reply", "Error", &[], "")
            .multipart("mixed", &[REFUSAL, "Content-Type: message/rfc822\n\nTo: a"]),
        mail("gateway", "Re: My order", &[NO_RETURN_PATH], REFUSAL),
        mail("gateway", "Sorry", &[("X-Failed-Recipients", "ann@example.com")], ""),
        mail("gateway", "Sorry", &[("Auto-Submitted", "auto-replied")], REFUSAL),
        mail("gateway", "Sorry", &[NO_RETURN_PATH], "You are not allowed to post here."),
        mail("postmaster", "Delivery failure: My order", &[], "Ann is not listed in the directory."),
        mail("postmaster", "Virhe", &[NO_RETURN_PATH], "Tuntematon osoite: ann@example.com"),
        mail("x", "Sorry", &[("From", "MAILER-DAEMON <>")], ""),
    ];
    assert_all_are(json!("bounce"), mails).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_auto_reply_is_recognised_even_if_no_header_marks_it() {
    let mails = [
        mail("jo", "Re: My order", &[("X-Autoreply", "yes")], "Back soon."),
        mail("jo", "Automatische Antwort: My order", &[ANSWERS], "Bin weg."),
        mail("jo", "[Auto-Reply] My order", &[ANSWERS], "Noted."),
        mail("jo", "自動応答: My order", &[NO_RETURN_PATH], "不在です"),
        mail("jo", "Out of Office: Re: My order", &[], "Back on Monday."),
        mail("jo", "Absence", &[], "Je suis absent. En cas d’urgence, appelez Ann."),
        mail("jo", "AUTO: Jo is out of the office", &[GENERATED], "Back on Monday."),
        mail("jo", "Automatic reply: My order", &[], "I am away until Monday."),
        mail("jo", "Jo ist außer Haus.", &[], "Ich bin nicht im Büro und antworte nach meiner Rückkehr."),
        mail("jo", "Atostogos Re: My order", &[NO_RETURN_PATH], "Iki."),
        mail("jo", "Re: My order", &[], "This is an automatic reply. I am away until Monday."),
        mail("jo", "Re: My order", &[ANSWERS, ("Precedence", "bulk")], "I am on leave. Please contact Ann."),
        mail("amt", "Eingangsbestätigung", &[], "Diese Nachricht wurde automatisch erstellt."),
        mail("no-reply", "We have your request", &[NO_RETURN_PATH], "Thank you."),
        mail("desk", "Re: My order", &[ANSWERS, GENERATED], "This is an automatic reply."),
    ];
    assert_all_are(json!("auto_reply"), mails).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_person_is_never_taken_for_a_machine() {
    let mails = [
        mail("jo", "Fwd: Undelivered Mail Returned to Sender", &[], "")
            .multipart("mixed", &[REFUSAL, STATUS]),
        mail("jo", "Undelivered Mail Returned to Sender", &[], REFUSAL),
        mail("jo", "Undelivered parcel", &[], "It could not be delivered."),
        mail("postmaster", "Undelivered parcel", &[], "It could not be delivered."),
        mail("postmaster", "Re: Undeliverable: My order", &[ANSWERS], REFUSAL),
        mail("no-reply", "Mail delivery failed", &[FORM, GENERATED], REFUSAL),
        mail("no-reply", "Out of office", &[GENERATED], "I am on holiday. Hold it until my return."),
        mail("postmaster", "Mail delivery to your domain", &[], "Why do you refuse our mail?"),
        mail(
            "no-reply",
            "Contact form",
            &[],
            "Why is it refused? It was rejected. Message-ID: <1@example.com>",
        ),
        mail("jo", "Vacation", &[], "I am on vacation in May. Please hold my deliveries until my return."),
        mail("jo", "Question re: annual leave", &[ANSWERS], "Tell me what is left."),
        mail(
            "jo",
            "Re: My order",
            &[ANSWERS, GENERATED],
            "> This is an automatic reply.\n\nI want a person.",
        ),
        mail("jo", "Re: My order", &[ANSWERS], "This is an automatic reply, and no answer!"),
        mail("amt", "Eingangsbestätigung", &[ANSWERS], "Ich habe Ihren Antrag erhalten."),
        mail("jo", "Re: Out of office", &[ANSWERS], "Are you back?"),
        mail("jo", "Re: Automatic reply: My order", &[ANSWERS], "Is anybody there?"),
        mail("jo", "Out of office", &[], "I am out of the office next week, so hold my order."),
        mail("jo", "Pause while on holiday", &[], "I am on holiday. Pause it until my return."),
        mail("jo", "Automatic reply: not working", &[], "My out of office note is not sent."),
        mail("jo", "My order", &[("X-Autoreply", "no"), ("Precedence", "bulk")], "Where is it?"),
    ];
    assert_all_are(Value::Null, mails).await;
}
