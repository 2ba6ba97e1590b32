use std::fs;
use std::path::{Path, PathBuf};

use helpdesk::platform::backup::{daily, restoring, shelf};
use tokio::sync::mpsc;

use crate::durability::write_until_cut_off;
use crate::support::*;

/// Too large to be kept in the database.
fn large_mail(word: &str) -> Mail {
    let attachment =
        format!("Content-Type: application/pdf; name=a.pdf\n\n{}", format!("{word}\n").repeat(40_000));
    Mail::from("jo@example.com").header("Subject", word).multipart("mixed", &["\nHello", &attachment])
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[tokio::test(flavor = "multi_thread")]
async fn one_taken_under_write_load_restores_whole_on_another_machine() {
    let (home, other) = (Installation::with_workspace(), Installation::empty());
    let conversation = home.json("mail deliver", large_mail("zebrafinch"))["conversation_id"].take();
    let (token, server) = (home.ok("token create --label Writer --tier draft", ""), home.serve(""));
    let agent = Agent::new(&server.url, &token);
    let attachment =
        agent.call("get_conversation", json!({"conversation_id": conversation})).await["messages"][0]
            ["attachments"][0]["id"]
            .take();
    let link = agent.call("get_attachment", json!({"attachment_id": attachment})).await.to_string();
    let ((sender, mut acknowledged), mut notes) = (mpsc::unbounded_channel(), Vec::new());
    let writers: tokio::task::JoinSet<_> = (0..4)
        .map(|writer| {
            write_until_cut_off(agent.clone(), conversation.clone(), writer.to_string(), sender.clone())
        })
        .collect();
    while notes.len() < 30 {
        acknowledged.recv_many(&mut notes, 100).await;
    }
    let archive = other.path("desk.zip").display().to_string();
    home.ok(&format!("backup {archive}"), "");
    assert_has(home.run(&format!("backup {archive}"), "").stderr, "exists already");
    assert_has(home.run(&format!("restore --replace {archive}"), "").stderr, "stop the server first");
    drop(server);
    writers.join_all().await;

    other.ok("restore desk.zip", "");
    let server = other.serve("");
    let agent = Agent::new(&server.url, &token);
    for note in notes {
        assert_eq!(agent.call("add_conversation_note", note).await["replayed"], true);
    }
    assert_has(agent.call("search_conversations", json!({"query": "zebrafinch"})).await, text(&conversation));
    // The link was signed with the first machine's key.
    let path = link.split("/files/").nth(1).unwrap().split('"').next().unwrap();
    assert_eq!(
        Browser::new(&server.url).get(&format!("/files/{path}")).await.body.matches("zebrafinch").count(),
        40_000
    );
    other.ok("doctor", "");
}

#[test]
fn restoring_refuses_a_damaged_archive_and_overwrites_nothing_unasked() {
    let home = Installation::with_workspace();
    home.ok("backup desk.zip", "");
    home.ok("mail deliver", Mail::from("jo@example.com"));
    let count = || home.json("call list_conversations", "")["conversations"].as_array().unwrap().len();
    assert_has(home.run("restore desk.zip", "").stderr, "--replace");
    let whole = fs::read(home.path("desk.zip")).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 0xff;
    for damaged in [flipped, whole[..whole.len() - 100].to_vec(), Vec::new()] {
        home.write("damaged.zip", damaged);
        assert_has(home.run("restore --replace damaged.zip", "").stderr, "nothing was changed");
    }
    assert_eq!(count(), 1);

    let said = home.ok("restore --replace desk.zip", "");
    assert_eq!(count(), 0);
    let aside = said.split("now in ").nth(1).unwrap().split(". Delete").next().unwrap();
    home.write("aside.toml", format!("data_dir = '{aside}'"));
    assert_has(home.ok("--config aside.toml call list_conversations", ""), "conv_");
}

#[tokio::test(flavor = "multi_thread")]
async fn daily_ones_rotate_share_their_pieces_and_mend_those_that_decay() {
    let desk = Desk::with_config("backup.keep = 2").await;
    let (folder, browser) = (desk.platform.config.backup_folder(), desk.browser(OWNER).await);
    let after = async |time| {
        desk.platform.clock.advance(time);
        (daily::take_if_due(&desk.platform).await.is_ok(), shelf::manifests(&folder, shelf::DAILY).unwrap())
    };
    desk.receive(large_mail("kingfisher")).await;
    let (_, first) = after(MINUTE).await;
    assert_eq!(after(23 * HOUR).await, (true, first.clone()));
    assert_has(browser.get("/inbox").await.body, "Last backup 23 h ago");

    let pieces = entries(&folder.join("pieces"));
    pieces.iter().for_each(|piece| fs::write(piece, "decayed").unwrap());
    assert_eq!(after(HOUR).await.1.len(), 2);
    assert!(entries(&folder.join("pieces")).len() < 2 * pieces.len());
    let (_, kept) = after(days(1)).await;
    assert!(kept.len() == 2 && !kept.contains(&first[0]));
    assert!(entries(&folder.join("pieces")).iter().all(|piece| fs::read(piece).unwrap() != b"decayed"));

    entries(&desk.platform.config.data_dir.join("files"))
        .iter()
        .for_each(|shard| fs::remove_dir_all(shard).unwrap());
    let (is_good, all) = after(days(1)).await;
    assert_eq!((is_good, all.len()), (false, 3));
    assert_has(browser.get("/inbox").await.body, "The daily backup failed");
    desk.add_member("Noor", Role::Owner).await;
    assert!(!desk.browser("noor@example.com").await.get("/inbox").await.body.contains("backup"));
    let elsewhere = tempfile::tempdir().unwrap();
    restoring::restore(&kept[0], elsewhere.path()).unwrap();
    assert!(!entries(&elsewhere.path().join("files")).is_empty());
}

#[test]
fn an_upgrade_begins_with_a_backup_or_not_at_all() {
    let home = Installation::with_workspace();
    let version = |folder: &Path| -> i64 {
        rusqlite::Connection::open(folder.join("helpdesk.db"))
            .unwrap()
            .pragma_query_value(None, "user_version", |row| row.get(0))
            .unwrap()
    };
    let data = home.path("helpdesk-data");
    assert!(!data.join("backups").exists());
    rusqlite::Connection::open(data.join("helpdesk.db"))
        .unwrap()
        .execute_batch("DROP TABLE backup_status; PRAGMA user_version = 16")
        .unwrap();
    home.write("helpdesk-data/backups", "in the way");
    assert_has(home.run("call whoami", "").stderr, "cannot back up before upgrading");
    assert_eq!(version(&data), 16);

    fs::remove_file(data.join("backups")).unwrap();
    home.ok("call whoami", "");
    let elsewhere = tempfile::tempdir().unwrap();
    restoring::restore(
        &shelf::manifests(&data.join("backups"), shelf::BEFORE_UPGRADE).unwrap()[0],
        elsewhere.path(),
    )
    .unwrap();
    assert!(version(elsewhere.path()) == 16 && version(&data) > 16);
}

#[test]
fn the_doctor_names_each_fault_with_its_remedy_and_a_damaged_database_is_not_backed_up() {
    let home = Installation::with_workspace();
    assert_eq!(home.ok("doctor", "").lines().filter(|line| line.starts_with("ok")).count(), 6);
    home.write("open.toml", "listen = '0.0.0.0:8080'\ndata_dir = 'nowhere'");
    let open = home.run("--config open.toml doctor", "");
    assert!(
        open.code == 1
            && open.stdout.contains("Set `public_url`")
            && open.stdout.contains("Check `data_dir`"),
        "{}",
        open.stdout
    );

    let mut database = fs::read(home.path("helpdesk-data/helpdesk.db")).unwrap();
    database[4096..3 * 4096].fill(0xff);
    home.write("helpdesk-data/helpdesk.db", database);
    assert_has(home.run("doctor", "").stdout, "helpdesk restore --replace");
    assert!(home.run("backup desk.zip", "").code == 1 && !home.path("desk.zip").exists());
}
