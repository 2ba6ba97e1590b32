use std::sync::{Arc, Mutex};

use mailparse::{MailHeaderMap, ParsedMail};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufStream};
use tokio::net::{TcpListener, TcpStream};

use super::*;

/// An outgoing mail server that can be told what to refuse. `tests/e2e` has a real one.
#[derive(Clone)]
pub struct Relay {
    pub port: u16,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    sent: Vec<Sent>,
    refusals: Vec<(String, String)>,
    commands: Vec<String>,
}

#[derive(Clone)]
pub struct Sent {
    pub envelope: Vec<String>,
    pub raw: String,
}

impl Desk {
    /// A desk whose mailbox, support@shop.example, sends through the relay.
    pub async fn with_relay(settings: Value) -> (Self, Relay) {
        let desk = Self::start().await;
        let relay = desk.relay(settings).await;
        (desk, relay)
    }

    pub async fn relay(&self, mut settings: Value) -> Relay {
        let relay = Relay::start().await;
        (settings["type"], settings["address"], settings["smtp"]) =
            (json!("email"), json!("support@shop.example"), relay.server());
        self.call("connect_channel", settings).await;
        relay
    }

    pub async fn integration(&self) -> Value {
        self.call("list_integrations", json!({})).await["integrations"][0].take()
    }
}

impl Relay {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let relay = Self { port: listener.local_addr().unwrap().port(), state: Arc::default() };
        let serving = relay.clone();
        tokio::spawn(async move {
            loop {
                tokio::spawn(serving.clone().converse(listener.accept().await.unwrap().0));
            }
        });
        relay
    }

    pub fn server(&self) -> Value {
        json!({"host": "127.0.0.1", "port": self.port, "security": "none"})
    }

    /// Answers so to each command with this start. The greeting is "HELLO", and the end of the data ".".
    pub fn refuse(&self, command: &str, answer: &str) {
        self.state.lock().unwrap().refusals.push((command.to_owned(), answer.to_owned()));
    }

    pub fn recover(&self) {
        self.state.lock().unwrap().refusals.clear();
    }

    pub fn sent(&self) -> Vec<Sent> {
        self.state.lock().unwrap().sent.clone()
    }

    pub fn last(&self) -> Sent {
        self.sent().pop().expect("nothing was sent")
    }

    pub fn commands(&self) -> Vec<String> {
        self.state.lock().unwrap().commands.clone()
    }

    async fn converse(self, stream: TcpStream) -> std::io::Result<()> {
        let (mut stream, mut line) = (BufStream::new(stream), "HELLO".to_owned());
        let mut mail = Sent { envelope: Vec::new(), raw: String::new() };
        while !line.is_empty() {
            let answer = self.answer(&line, &mut mail);
            stream.write_all(format!("{answer}\r\n").as_bytes()).await?;
            stream.flush().await?;
            line.clear();
            while stream.read_line(&mut line).await? > 0 && answer == "354 go on" && line != ".\r\n" {
                mail.raw += line.strip_prefix('.').unwrap_or(&line);
                line.clear();
            }
        }
        Ok(())
    }

    fn answer(&self, line: &str, mail: &mut Sent) -> String {
        let mut state = self.state.lock().unwrap();
        state.commands.push(line.trim_end().to_owned());
        if let Some((_, refusal)) = state.refusals.iter().find(|(start, _)| line.starts_with(start)) {
            return refusal.clone();
        }
        match line.split([' ', '\r']).next().unwrap() {
            "HELLO" => return "220 relay".into(),
            "EHLO" => return "250-relay\r\n250 AUTH PLAIN XOAUTH2".into(),
            "AUTH" => return "235 welcome".into(),
            "DATA" => return "354 go on".into(),
            "RCPT" => mail.envelope.push(line.split(['<', '>']).nth(1).unwrap().to_owned()),
            "." => state.sent.push(mail.clone()),
            _ => {}
        }
        "250 ok".into()
    }
}

impl Sent {
    pub fn parsed(&self) -> ParsedMail<'_> {
        mailparse::parse_mail(self.raw.as_bytes()).unwrap()
    }

    pub fn header(&self, name: &str) -> String {
        self.parsed().headers.get_first_value(name).unwrap_or_default()
    }

    pub fn body(&self, content_type: &str) -> String {
        let parsed = self.parsed();
        parsed
            .parts()
            .find(|part| part.ctype.mimetype == content_type)
            .unwrap()
            .get_body()
            .unwrap()
            .replace("\r\n", "\n")
    }

    pub fn files(&self) -> Vec<(String, Vec<u8>)> {
        let file = |part: &ParsedMail| {
            Some((part.get_content_disposition().params.remove("filename")?, part.get_body_raw().unwrap()))
        };
        self.parsed().parts().filter_map(file).collect()
    }

    /// All that a recipient could read in it.
    pub fn everything(&self) -> String {
        self.parsed().parts().filter_map(|part| part.get_body().ok()).collect::<String>() + &self.raw
    }
}

impl Mail {
    pub fn answering_ours(self, sent: &Sent) -> Self {
        self.header("In-Reply-To", &sent.header("Message-ID"))
    }
}
