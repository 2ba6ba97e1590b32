use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Command;

use tokio::sync::mpsc;

use crate::support::*;

/// Writes notes until the server is gone, and reports each one that was acknowledged.
pub async fn write_until_cut_off(
    agent: Agent,
    conversation: Value,
    writer: String,
    acknowledged: mpsc::UnboundedSender<Value>,
) {
    for number in 0.. {
        let key = format!("{writer}/{number}");
        let note = json!({"conversation_id": conversation, "content": key, "idempotency_key": key});
        let Ok(response) =
            agent.send("tools/call", json!({"name": "add_conversation_note", "arguments": note})).await
        else {
            return;
        };
        let Ok(answer) = response.json::<Value>().await else { return };
        assert_eq!(answer["result"]["isError"], false, "{answer}");
        acknowledged.send(note).unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_acknowledged_write_survives_sigkill() {
    let installation = Installation::with_workspace();
    let conversation =
        installation.json("mail deliver", Mail::from("jo@example.com"))["conversation_id"].take();
    let token = installation.ok("token create --label Writer --tier draft", "");
    let mut notes = Vec::new();
    for (round, writes_before_kill) in [1, 17, 60, 5, 140].into_iter().enumerate() {
        let server = installation.serve("");
        let (sender, mut acknowledged) = mpsc::unbounded_channel();
        let writers: tokio::task::JoinSet<_> = (0..6)
            .map(|writer| {
                write_until_cut_off(
                    Agent::new(&server.url, &token),
                    conversation.clone(),
                    format!("{round}/{writer}"),
                    sender.clone(),
                )
            })
            .collect();
        drop(sender);
        for _ in 0..writes_before_kill {
            notes.push(acknowledged.recv().await.unwrap());
        }
        drop(server);
        writers.join_all().await;
        acknowledged.recv_many(&mut notes, usize::MAX).await;
    }

    let server = installation.serve("");
    let database = rusqlite::Connection::open(installation.path("helpdesk-data/helpdesk.db")).unwrap();
    let value = |sql: &str| database.query_row(sql, [], |row| row.get::<_, Value>(0)).unwrap();
    let stored = value("SELECT json_group_array(content) FROM messages WHERE kind = 'note'");
    let (stored, agent) = (stored.as_array().unwrap(), Agent::new(&server.url, &token));
    for note in notes {
        assert_eq!(stored.iter().filter(|content| **content == note["content"]).count(), 1, "{note}");
        assert_eq!(agent.call("add_conversation_note", note).await["replayed"], true);
    }
    assert_eq!(value("SELECT count(*) FROM events WHERE kind = 'note.added'"), stored.len());
    assert_eq!(value("SELECT json_group_array(integrity_check) FROM pragma_integrity_check"), json!(["ok"]));
}

#[test]
fn sigterm_finishes_a_request_under_way_and_exits() {
    let installation = Installation::with_workspace();
    let mut server = installation.serve("");
    let address = server.url.trim_start_matches("http://").to_owned();
    let body = format!("email={OWNER}&password={}", PASSWORD.replace(' ', "+"));
    let (mut stream, _idle) = (TcpStream::connect(&address).unwrap(), TcpStream::connect(&address).unwrap());
    let head = "POST /login HTTP/1.1\r\nHost: x\r\nExpect: 100-continue\r\nContent-Type: application/x-www-form-urlencoded";
    write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n", body.len()).unwrap();
    let (mut reader, mut answer) = (BufReader::new(stream.try_clone().unwrap()), String::new());
    reader.read_line(&mut answer).unwrap();
    assert_has(&answer, "100 Continue");

    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -TERM {}", server.process.id())])
            .status()
            .unwrap()
            .success()
    );
    while TcpStream::connect(&address).is_ok() {
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    stream.write_all(body.as_bytes()).unwrap();
    reader.read_to_string(&mut answer).unwrap();
    assert_has(answer, "303 See Other");
    assert_eq!(server.process.wait().unwrap().code(), Some(0));
}
