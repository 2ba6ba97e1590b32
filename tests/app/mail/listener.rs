use helpdesk::channels::mail::MAX_MAIL_BYTES;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use super::*;

struct Sender(BufReader<TcpStream>);

impl Sender {
    async fn connect(desk: &Desk) -> (Self, String) {
        let mut sender = Self(BufReader::new(TcpStream::connect(desk.mail_listener.unwrap()).await.unwrap()));
        let greeting = sender.say("", 1).await;
        (sender, greeting)
    }

    /// The codes of the next answers.
    async fn say(&mut self, text: impl AsRef<[u8]>, answers: usize) -> String {
        self.0.write_all(text.as_ref()).await.unwrap();
        let mut codes = Vec::new();
        while codes.len() < answers {
            let mut line = String::new();
            self.0.read_line(&mut line).await.unwrap();
            codes.extend((&line[3..4] == " ").then(|| line[..3].to_owned()));
        }
        codes.join(" ")
    }
}

async fn listening() -> (Desk, Sender) {
    let desk = Desk::with_config("[mail]\nlisten = '127.0.0.1:0'\nverify_senders = false").await;
    desk.call("connect_channel", json!({"type": "email", "address": "support@shop.example"})).await;
    let (mut sender, _) = Sender::connect(&desk).await;
    assert_eq!(sender.say("EHLO sender.example\r\n", 1).await, "250");
    (desk, sender)
}

const ENVELOPE: &str = "MAIL FROM:<maya@example.com>\r\nRCPT TO:<support@shop.example>\r\nDATA\r\n";

async fn outcomes(desk: &Desk) -> Value {
    each(&desk.call("list_mail_receipts", json!({})).await["receipts"], "/outcome")
}

#[tokio::test(flavor = "multi_thread")]
async fn it_is_off_until_configured_and_takes_mail_for_its_own_addresses_alone() {
    assert!(Desk::start().await.mail_listener.is_none());
    let (desk, mut sender) = listening().await;
    let neighbour = desk.neighbour("Other", "other@example.com").await;
    neighbour.call("connect_channel", json!({"type": "email", "address": "help@other.example"})).await;
    assert_eq!(
        sender.say("RCPT TO:<support@shop.example>\r\nDATA\r\nMAIL FROM:<>\r\n", 3).await,
        "503 503 250"
    );
    for (recipient, code) in [
        ("jo@example.com", "550"),
        ("nobody@shop.example", "550"),
        ("jo%example.com@shop.example", "550"),
        ("postmaster@example.com", "550"),
        ("Postmaster@shop.example", "250"),
        ("SUPPORT+tag@Shop.example", "250"),
        ("help@other.example", "250"),
    ] {
        assert_eq!(sender.say(format!("RCPT TO:<{recipient}>\r\n"), 1).await, code, "{recipient}");
    }
    assert_eq!(sender.say([b"DATA\r\n", &*Vec::from(maya()), b"\r\n.\r\n"].concat(), 2).await, "354 250");
    assert_eq!((outcomes(&desk).await, outcomes(&neighbour).await), (json!(["stored"]), json!(["stored"])));
}

#[tokio::test(flavor = "multi_thread")]
async fn only_a_proper_end_ends_a_mail_and_a_mail_cut_short_is_not_stored() {
    let (desk, mut sender) = listening().await;
    let body = format!("One\r\n..two\n.\r\n{ENVELOPE}three\r\n.\nfour");
    assert_eq!(
        sender.say([ENVELOPE.as_bytes(), &Vec::from(maya().body(body)), b"\r\n.\r\n"].concat(), 4).await,
        "250 250 354 250"
    );
    assert_eq!(sender.say([ENVELOPE.as_bytes(), &Vec::from(jo())].concat(), 3).await, "250 250 354");
    drop(sender);
    let receipts = desk.call("list_mail_receipts", json!({})).await["receipts"].take();
    assert_eq!(each(&receipts, "/via"), json!(["smtp"]));
    let content = last_message(&desk, &receipts[0]["conversation_id"]).await[UNTRUSTED]["content"].take();
    assert_eq!(content, format!("One\n.two\n.\n{}three\n.\nfour", ENVELOPE.replace('\r', "")));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_mail_that_is_too_large_is_refused_with_a_receipt_and_the_next_is_taken() {
    let (desk, mut sender) = listening().await;
    assert_eq!(sender.say(ENVELOPE.replacen(">", "> SIZE=99999999", 1), 3).await, "250 250 552");
    let huge = Vec::from(jo().body(vec![b'x'; MAX_MAIL_BYTES]));
    assert_eq!(sender.say([ENVELOPE.as_bytes(), &huge, b"\r\n.\r\n"].concat(), 4).await, "250 250 354 552");
    assert_eq!(
        sender.say([ENVELOPE.as_bytes(), &Vec::from(maya()), b"\r\n.\r\n"].concat(), 4).await,
        "250 250 354 250"
    );
    assert_eq!(outcomes(&desk).await, json!(["stored", "failed", "failed"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn recipients_lines_and_connections_have_limits() {
    let (desk, mut sender) = listening().await;
    let codes = sender
        .say("MAIL FROM:<>\r\n".to_owned() + &"RCPT TO:<support@shop.example>\r\n".repeat(101), 102)
        .await;
    assert!(codes.ends_with("250 452") && codes.matches("452").count() == 1);
    let mut others = Vec::new();
    for _ in 0..20 {
        others.push(Sender::connect(&desk).await);
    }
    assert_eq!((&*others[18].1, &*others[19].1), ("220", "421"));
    assert_eq!(sender.say("x".repeat(2048), 1).await, "500");
}
