//! Erasing a person, and exporting what is held of them.

use std::io::{Cursor, Read};
use std::path::Path;

use crate::support::*;

const TRACE: &str = "zebrafinch";

struct Scene {
    desk: Desk,
    contact: Value,
    mail: Mail,
    /// Someone else's conversation, in which the person was copied and wrote.
    elsewhere: Value,
}

async fn scene() -> Scene {
    let (desk, _relay) = Desk::with_relay(json!({})).await;
    let hook = json!({"url": format!("{}/healthz", desk.url), "events": ["message.received"]});
    desk.call("create_webhook", hook).await;
    let address = format!("{TRACE}@example.com");
    let file = |name: &str, times| {
        format!("Content-Type: text/csv; name={name}.csv\n\n{}", format!("{TRACE},").repeat(times))
    };
    let parts = [format!("\nI am {TRACE}."), file(TRACE, 1), file("large", 50_000)];
    let mail =
        Mail::from(&format!("{TRACE} <{address}>")).header("Subject", TRACE).multipart("mixed", &parts);
    let id = desk.receive(mail.clone()).await;
    let contact = desk.read(&id).await["contact"]["id"].take();
    let words = json!({"conversation_id": id, "content": format!("Dear {TRACE}"), "idempotency_key": "once"});
    for operation in ["reply_to_conversation", "add_conversation_note", "schedule_reply"] {
        desk.call(operation, words.clone()).await;
    }
    desk.call(
        "update_contact",
        json!({"contact_id": contact, "custom_attributes": {"pet": TRACE}, "idempotency_key": "once"}),
    )
    .await;
    desk.call("add_contact_note", json!({"contact_id": contact, "content": format!("Difficult {TRACE}")}))
        .await;
    desk.browser(OWNER)
        .await
        .post_files(&format!("{}/unsent", path(&id)), &[("content", TRACE)], &[("for.txt", TRACE.as_bytes())])
        .await;

    let theirs = Mail::from("maya@example.com");
    let elsewhere = desk.receive(theirs.clone()).await;
    let merged = desk.receive(Mail::from(&address).header("Subject", TRACE).body("Merged")).await;
    desk.call("reply_to_conversation", json!({"conversation_id": merged, "content": TRACE})).await;
    desk.call("merge_conversations", json!({"conversation_id": merged, "into_conversation_id": elsewhere}))
        .await;
    desk.call(
        "compose_reply",
        json!({"conversation_id": desk.conversation().await, "content": "Hi", "bcc": [address]}),
    )
    .await;
    desk.receive(Mail::from(&address).answering(&theirs).body(format!("{TRACE} too"))).await;
    assert_eq!(
        desk.call("search_conversations", json!({"query": TRACE})).await["conversations"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    desk.wait(SignedDuration::ZERO).await;
    Scene { desk, contact, mail, elsewhere }
}

fn files_with_trace(folder: &Path) -> Vec<String> {
    let found =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).flat_map(|path| match path.is_dir() {
            true => files_with_trace(&path),
            false => {
                let bytes = std::fs::read(&path).unwrap_or_default();
                String::from_utf8_lossy(&bytes)
                    .contains(TRACE)
                    .then(|| path.display().to_string())
                    .into_iter()
                    .collect()
            }
        });
    found.collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_of_an_erased_person_stays_on_the_disk_and_their_mail_does_not_come_back() {
    let Scene { desk, contact, mail, elsewhere } = scene().await;
    let folder = &desk.platform.config.data_dir;
    assert!(files_with_trace(folder).len() >= 3);
    let erased = desk.erase(&contact).await;
    assert_eq!((&erased["conversations"], &erased["messages_elsewhere"]), (&json!(1), &json!(3)));
    assert_eq!(files_with_trace(folder), [""; 0]);

    assert_eq!(desk.call("search_conversations", json!({"query": TRACE})).await["conversations"], json!([]));
    assert_eq!(
        each(&desk.read(&elsewhere).await["messages"], &format!("/{UNTRUSTED}/content")),
        json!(["Where is my parcel?"])
    );
    assert_eq!(desk.deliver(mail).await["outcome"], "duplicate");
    desk.wait(UNDO_TIME).await;
    assert_eq!(files_with_trace(folder), [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_that_someone_else_sent_too_outlives_an_erasure() {
    let desk = Desk::start().await;
    let terms = "terms ".repeat(50_000);
    let send = async |from| {
        desk.read(
            &desk
                .receive(
                    Mail::from(from)
                        .multipart("mixed", &[format!("Content-Type: text/csv; name=a.csv\n\n{terms}")]),
                )
                .await,
        )
        .await
    };
    let (gone, kept) = (send("jo@example.com").await, send("maya@example.com").await);
    desk.erase(&gone["contact"]["id"]).await;
    let address = format!("/attachments/{}", text(&kept["messages"][0]["attachments"][0]["id"]));
    assert_eq!(desk.browser(OWNER).await.get(&address).await.body, terms);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_export_holds_one_persons_data_with_the_teams_own_words_apart() {
    let Scene { desk, contact, mail, .. } = scene().await;
    desk.add_member("Noor", Role::Agent).await;
    let address = format!("/contacts/{contact}/export");
    assert_eq!(desk.browser("noor@example.com").await.post(&address, &[]).await.status, 403);
    let response = desk.browser(OWNER).await.request(reqwest::Method::POST, &address).send().await.unwrap();
    let mut archive = zip::ZipArchive::new(Cursor::new(response.bytes().await.unwrap())).unwrap();
    let files: Vec<_> = (0..archive.len())
        .map(|index| {
            let (mut file, mut content) = (archive.by_index(index).unwrap(), String::new());
            file.read_to_string(&mut content).unwrap();
            (file.name().unwrap().into_owned(), content)
        })
        .collect();
    let holding = |words: &str| {
        files
            .iter()
            .filter(|(_, content)| content.contains(words))
            .map(|(name, _)| name.split('/').next().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(holding("\"pet\""), ["contact.json"]);
    assert_eq!(holding("Difficult"), ["internal"]);
    assert_eq!(holding("Dear"), ["conversations", "internal"]);
    assert_eq!(holding(" too"), ["elsewhere", "elsewhere"]);
    assert_eq!(holding("Where is my parcel?"), [""; 0]);
    assert!(files.iter().any(|(_, content)| content.as_bytes() == Vec::from(mail.clone())));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_upload_that_was_never_sent_leaves_the_disk_after_a_month() {
    let desk = Desk::start().await;
    let (address, large) = (format!("{}/unsent", path(&desk.conversation().await)), TRACE.repeat(50_000));
    let files = [("small", TRACE.as_bytes()), ("large", large.as_bytes())];
    desk.browser(OWNER).await.post_files(&address, &[], &files).await;
    desk.wait(days(29)).await;
    assert!(files_with_trace(&desk.platform.config.data_dir).len() >= 2);
    desk.wait(days(2)).await;
    assert_eq!(files_with_trace(&desk.platform.config.data_dir), [""; 0]);
}
