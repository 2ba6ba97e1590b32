mod files;
mod folding;
mod hidden_text;
mod machines;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::*;

async fn message(desk: &Desk, mail: impl Into<Vec<u8>>) -> Value {
    desk.read(&desk.receive(mail).await).await["messages"][0].take()
}

async fn content(desk: &Desk, mail: Mail) -> Value {
    message(desk, mail).await[UNTRUSTED]["content"].take()
}

fn jo() -> Mail {
    Mail::from("Jo <jo@example.com>")
}

#[tokio::test(flavor = "multi_thread")]
async fn the_sender_is_read_or_recovered() {
    let desk = Desk::start().await;
    for (header, name, address) in [
        ("=?iso-8859-1?Q?J=F6rg?= <Jorg@Example.com>", json!("Jörg"), json!("Jorg@Example.com")),
        ("jo@example.com (Jo Bloggs)", json!("Jo Bloggs"), json!("jo@example.com")),
        ("Jo Bloggs <jo@example.com", json!("Jo Bloggs"), json!("jo@example.com")),
        ("Bloggs, Jo <jo@example.com>", json!("Bloggs, Jo"), json!("jo@example.com")),
        ("\"Jo <jo@example.com>", json!("Jo"), json!("jo@example.com")),
        ("\"boss@shop.example\" <jo@example.com>", json!("boss@shop.example"), json!("jo@example.com")),
        (
            "=?utf-8?q?=3Cboss=40shop.example=3E?= <jo@example.com>",
            json!("<boss@shop.example>"),
            json!("jo@example.com"),
        ),
        ("\"jo b\"@example.com", Value::Null, json!("\"jo b\"@example.com")),
        ("a@b.co(x).uk", json!("x"), json!("a@b.co.uk")),
        ("Ann :( <ann@example.com>", json!("Ann :("), json!("ann@example.com")),
        (
            "=?utf-8?q?Bo_=3Cbo=40x.example=3E=2C?= <jo@example.com>, junk",
            json!("Bo <bo@x.example>,"),
            json!("jo@example.com"),
        ),
        ("=?utf-8?q?Jo_=3Cjo=40example.com=3E?=", json!("Jo"), json!("jo@example.com")),
        ("Nobody", Value::Null, Value::Null),
    ] {
        let read = message(&desk, Mail::from(header)).await[UNTRUSTED].take();
        assert_eq!((&read["from_name"], &read["from_email"]), (&name, &address), "{header}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn text_is_decoded_even_if_it_is_mislabelled_or_damaged() {
    let desk = Desk::start().await;
    let encoded = |encoding, body: &str| jo().header("Content-Transfer-Encoding", encoding).body(body);
    let typed = |kind: &str, body: &[u8]| jo().header("Content-Type", kind).body(body);
    for (mail, expected) in [
        (jo().body("Grüße"), "Grüße"),
        (typed("text/plain; charset=us-ascii", b"Gr\xfc\xdfe"), "Grüße"),
        (typed("text/plain; charset=no-such", "Grüße".as_bytes()), "Grüße"),
        (typed("text/plain; charset=koi8-r", b"\xc4\xc1"), "да"),
        (typed("text/plain; charset=cp932", b"\x93\xfa\x96\x7b"), "日本"),
        (typed("text/plain", b"\x1b$BF|K\\\x1b(B"), "日本"),
        (typed("text/html", b"<meta charset='windows-1251'>\xe4\xe0"), "да"),
        (encoded("quoted-printable;", "Grüße, 5 = caf=C3=\r\n=A9"), "Grüße, 5 = café"),
        (encoded("BASE64 (x)", "SGk=\r\nIHlvdQ==\r\n-- \r\nList footer"), "Hi you"),
        (
            jo().multipart("mixed", &["\nRun it with\n--next-step and\nit fails"]),
            "Run it with\n--next-step and\nit fails",
        ),
        (jo().multipart("mixed", &["Note: no blank line\nThanks"]), "Note: no blank line\nThanks"),
        (
            jo().header("X-Last", "1\r\nPlease refund it.\r\nPS: soon").body("Thanks"),
            "Please refund it.\nPS: soon\n\nThanks",
        ),
        (jo().header("Content-Type", "text/plain;\r\ncharset=koi8-r").body(*b"\xc4\xc1"), "да"),
        (typed("text/plain; charset=utf-8", b"Gr\xfc\xdfe"), "Grüße"),
        (encoded("base64", "Hello, please refund my order."), "Hello, please refund my order."),
        (jo().multipart("mixed", &["Move it.\nFrom: Monday\n\nThanks"]), "Move it.\nFrom: Monday\n\nThanks"),
        (
            jo().header("X-Last", "1\r\nIt failed.\r\nDate: 3 May").body("Thanks"),
            "It failed.\nDate: 3 May\n\nThanks",
        ),
        (
            jo().header("X-Last", "1\r\nhttps://shop.example/1").body("is broken"),
            "https://shop.example/1\n\nis broken",
        ),
        (
            typed("multipart/mixed; boundary=b", b"Refund it.\n--b\nContent-Type: image/png\n\nx\n--b--"),
            "Refund it.",
        ),
        (typed("multipart/mixed; boundary=b", b"--b\n\nOne\n--b--\n--b\n\nTwo\n--b--"), "One\n\nTwo"),
        (typed("text", b"No subtype"), "No subtype"),
        (typed("multipart/mixed; boundary=absent", b"No parts"), "No parts"),
        (typed("text/plain; format=flowed", b"One long \r\nline.\r\n-- \r\nJo"), "One long line.\n-- \nJo"),
        (jo().header("Content-Transfer-Encoding", "base64").body("SGVs!bG8gdGhlcmU\r\n"), "Hello there"),
    ] {
        assert_eq!(content(&desk, mail).await, expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn html_becomes_the_text_that_a_reader_would_see() {
    let desk = Desk::start().await;
    for (html, expected) in [
        ("<div>One</div><div>Two</div>", "One\nTwo"),
        ("<title/><style type='text/css'/>Kept<style>p{}</style>", "Kept"),
        ("<!-- <style> --><p>One</p><style>p{}</style>Two<!-- never closed", "One\n\nTwo never closed"),
        ("Write to <ann@example.com>", "Write to <ann@example.com>"),
        ("<title>Never closed<body>Kept", "Never closed\nKept"),
        ("<a href='HTTPS://notbank.example'>bank.example</a>", "bank.example <HTTPS://notbank.example>"),
        (
            "<a href='mailto:a@b.example'><img alt=Write></a> 10<sup>2</sup> <s>5</s>7",
            "[Write] <mailto:a@b.example> 10^2 ~~5~~7",
        ),
        (
            "<title>T</title><style>p{}</style><p>A &amp;\n B</p><script>if (a<b) x()</script><p>C<br>D",
            "A & B\n\nC\nD",
        ),
        ("<ul><li>a<li>b</ul><table><tr><td>1<td>2<tr><td>3</table>", "- a\n- b\n\n1 2\n3"),
        (
            "<a href='https://example.com/x'>here</a> <a href='https://example.com/'>example.com</a>",
            "here <https://example.com/x> example.com",
        ),
        (
            "It says <blockquote>no stock</blockquote> Is that right?",
            "It says\n\n> no stock\n\nIs that right?",
        ),
        (&format!("{}deep", "<div><b>".repeat(100_000)), "deep"),
    ] {
        assert_eq!(content(&desk, jo().html(html)).await, expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_plain_version_is_enough_unless_it_says_something_else() {
    let desk = Desk::start().await;
    let both = |plain: &str, html: &str| {
        jo().multipart("alternative", &[format!("\n{plain}"), format!("Content-Type: text/html\n\n{html}")])
    };
    assert_eq!(content(&desk, both("*Hello*", "<b>Hello</b>")).await, "*Hello*");
    assert_eq!(
        content(&desk, both("Send it to this address:", "Send it to this address:<p>12 Elm Road")).await,
        "Send it to this address:\n\n12 Elm Road"
    );
    assert_eq!(content(&desk, both("", "<b>Hello</b>")).await, "Hello");
    assert_eq!(
        content(&desk, both("This needs an HTML client.", "Cancel it")).await,
        "This needs an HTML client.\n\nCancel it"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn every_part_that_is_not_text_is_an_attachment_with_a_safe_name_and_type() {
    let desk = Desk::start().await;
    let parts = [
        "\nSee these.",
        "Content-Type: application/octet-stream\nContent-Disposition: attachment; filename*=utf-8''r%C3%A9sum%C3%A9.pdf\n\nPDF",
        "Content-Type: image/png\nContent-ID: <logo>\n\nPNG",
        "Content-Type: obey/me; name=\"../../a\u{202e}txt.exe\"\n\nEXE",
        "Content-Type: message/rfc822\n\nSubject: Earlier\n\nOld text",
        "\nThat is all.",
    ];
    let read = message(&desk, jo().multipart("mixed", &parts)).await;
    assert_eq!(read[UNTRUSTED]["content"], "See these.\n\nThat is all.");
    let names = each(&read["attachments"], &format!("/{UNTRUSTED}/filename"));
    assert_eq!(names, json!(["résumé.pdf", "attachment.png", ".._.._atxt.exe", "Earlier.eml"]));
    let types = json!(["application/pdf", "image/png", "application/octet-stream", "message/rfc822"]);
    assert_eq!(each(&read["attachments"], "/content_type"), types);
    assert_eq!(read["attachments"][0]["size"], 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn only_what_is_plainly_history_is_folded() {
    let desk = Desk::start().await;
    let history = "On 3 May 2026 at 10:02, Shop <support@shop.example> wrote:\n> Which colour?";
    let read = message(&desk, jo().body(format!("Green.\n\n{history}"))).await[UNTRUSTED].take();
    assert_eq!((&read["content"], &read["quoted_text"]), (&json!("Green."), &json!(history)));
    for whole in [
        format!("{history}\n\nGreen."),
        history.to_owned(),
        "Hi.\nAt 10:30 on 3 May 2026 it showed:\n> no stock".to_owned(),
    ] {
        assert_eq!(content(&desk, jo().body(&*whole)).await, whole);
    }
    assert_has(
        content(&desk, jo().header("Subject", "Fwd: x").body(format!("See\n\n{history}"))).await,
        "Which colour?",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mail_saved_by_an_editor_or_taken_from_an_mbox_is_the_same_mail() {
    let (desk, raw) = (Desk::start().await, String::from_utf8(jo().body("One\r\nTwo\r\n").into()).unwrap());
    desk.receive(&*raw).await;
    for copy in [
        raw.replace("\r\n", "\n"),
        format!("\u{feff}\r\n{raw}"),
        format!("From jo@example.com Mon May  4 10:00:00 2026\n{raw}"),
    ] {
        assert_eq!(desk.deliver(copy).await["outcome"], "duplicate");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mail_that_cannot_be_read_is_kept_with_the_reason() {
    let desk = Desk::start().await;
    let browser = desk.browser(OWNER).await;
    let nested: String = (0..200)
        .map(|depth| format!("Content-Type: multipart/mixed; boundary=b{depth}x\n\n--b{depth}x\n"))
        .collect();
    for (raw, reason) in [
        (String::new(), "empty"),
        ("Dear shop,\n\nwhere is my parcel?".to_owned(), "does not begin with headers"),
        ("From: jo@example.com\rSubject: Hi\r\rText".to_owned(), "must end in CRLF or LF"),
        (format!("From: jo@example.com\n{nested}"), "nested more than 50 deep"),
        (String::from_utf8(jo().multipart("mixed", &["\nx"; 1001]).into()).unwrap(), "more than 1000 parts"),
    ] {
        let receipt = desk.deliver(&*raw).await;
        assert_eq!((&receipt["outcome"], &receipt["conversation_id"]), (&json!("failed"), &Value::Null));
        assert_has(&receipt["reason"], reason);
        let page = browser.get("/settings/mail").await;
        assert_has(&page.body, reason);
        let download = format!("/settings/mail/{}", page.between("href=\"/settings/mail/", "\""));
        assert_eq!(browser.get(&download).await.body, raw);
    }
    assert_has(browser.get("/inbox").await.body, "Mail that failed");
}

#[tokio::test(flavor = "multi_thread")]
async fn enclosed_mails_are_not_unpacked_however_deep_they_go() {
    let desk = Desk::start().await;
    let mail = jo()
        .header("Content-Type", "message/rfc822")
        .body("Content-Type: message/rfc822\n\n".repeat(100_000));
    assert_eq!(each(&message(&desk, mail).await["attachments"], "/content_type"), json!(["message/rfc822"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_text_too_long_to_show_is_kept_whole_as_a_file() {
    let (desk, long) = (Desk::start().await, "ä".repeat(300_000));
    let file = message(&desk, jo().body(&*long)).await["attachments"][0]["id"].take();
    assert_eq!(desk.browser(OWNER).await.get(&format!("/attachments/{}", text(&file))).await.body, long);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_damaged_mail_never_makes_the_parser_panic() {
    let (desk, mut runner) = (Desk::start().await, TestRunner::new(seeded()));
    let parts = [
        "Content-Type: text/plain; format=flowed; delsp=yes\n\né \n> b",
        "Content-Type: text/html\n\n<a href=http://a>é</a>",
    ];
    let whole: Vec<u8> = Mail::from("\"J\\\"ö\" (c) <j@e.com>, x@y")
        .header("Message-ID", "<a@b>")
        .multipart("mixed", &parts)
        .into();
    let damage = prop::collection::vec(
        (0..whole.len(), prop::sample::select(b"\"\\<>(),;:@=? \n\r\xc3\xff\0".as_slice())),
        1..12,
    );
    for _ in 0..300 {
        let mut raw = whole.clone();
        damage
            .new_tree(&mut runner)
            .unwrap()
            .current()
            .into_iter()
            .for_each(|(place, byte)| raw[place] = byte);
        assert_ne!(
            desk.deliver(raw.clone()).await["reason"],
            "The mail could not be read.",
            "{}",
            raw.escape_ascii()
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_subject_is_decoded_however_its_sender_encoded_it() {
    let desk = Desk::start().await;
    for (written, meant) in [
        (&b"=?utf-8?B?R3LD?=\r\n =?UTF-8?B?vMOfZQ?="[..], "Grüße"),
        ("Re:=?utf-8?Q?Grü=C3=9Fe_dir?=!".as_bytes(), "Re:Grüße dir!"),
        (b"=?iso-8859-1?q?=E4?= =?koi8-r*ru?q?=C4?= =?x", "äд =?x"),
        (b"\xc4\xc1", "да"),
    ] {
        let raw =
            [b"From: jo@example.com\nContent-Type: text/plain; charset=koi8-r\nSubject: ", written, b"\n\nx"]
                .concat();
        assert_eq!(desk.read(&desk.receive(raw).await).await["conversation"][UNTRUSTED]["subject"], meant);
    }
}
