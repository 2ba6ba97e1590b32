use std::os::unix::fs::PermissionsExt;

use crate::support::*;

#[tokio::test]
async fn only_the_printed_link_sets_up_a_new_installation_and_only_once() {
    let installation = Installation::empty();
    let server = installation.serve("");
    let (mut browser, link) = (Browser::new(&server.url), format!("/setup/{}", server.word_after("/setup/")));
    let form = |password| {
        [
            ("workspace", "Shop"),
            ("name", "Sam"),
            ("email", OWNER),
            ("password", password),
            ("timezone", "Asia/Tokyo"),
        ]
    };
    assert_eq!(browser.post("/setup/guess", &form(PASSWORD)).await.status, 404);
    assert!(!browser.get("/login").await.body.contains("/setup/"));
    assert_has(browser.post(&link, &form("short")).await.body, "8 to 256 characters");

    let form = form(PASSWORD);
    let (first, second) = tokio::join!(browser.post(&link, &form), browser.post(&link, &form));
    assert_eq!((first.status.min(second.status), first.status.max(second.status)), (303, 404));
    assert_eq!(browser.sign_in(OWNER, PASSWORD).await.status, 303);
    assert_eq!(installation.json("call whoami", "")["timezone"], "Asia/Tokyo");
    for private in ["helpdesk-data", "helpdesk-data/helpdesk.db", "helpdesk-data/helpdesk.db-wal"] {
        assert_eq!(
            installation.path(private).metadata().unwrap().permissions().mode() & 0o077,
            0,
            "{private}"
        );
    }
    assert_has(installation.run("serve", "").stderr, "another `helpdesk serve`");
    drop(server);
    assert!(!installation.serve("").greeting.contains("/setup/"));
}

#[tokio::test]
async fn the_demo_has_a_folder_of_its_own_and_prints_keys_that_work() {
    let installation = Installation::empty();
    for _ in 0..2 {
        let server = installation.serve("--demo");
        let mut browser = Browser::new(&server.url);
        browser.sign_in(server.word_after("Email:"), server.word_after("Password:")).await;
        assert_has(browser.get("/inbox").await.body, "Charged twice");
        let open =
            Agent::new(&server.url, server.word_after("Bearer")).call("list_conversations", json!({})).await;
        assert_eq!(open["conversations"].as_array().unwrap().len(), 8);
    }
    assert!(!installation.path("helpdesk-data").exists());
}

#[tokio::test]
async fn members_and_tokens_are_managed_while_the_server_runs() {
    let installation = Installation::with_workspace();
    let server = installation.serve("");
    installation.ok(
        "member add --email Noor@example.com --name Noor --role agent --password-stdin",
        "first password\r\n",
    );
    let mut browser = Browser::new(&server.url);
    assert_eq!(browser.sign_in("noor@example.com", "first password").await.status, 303);
    installation.ok("member reset-password noor@example.com --password-stdin", "second password");
    assert_eq!(browser.get("/inbox").await.status, 303);
    assert_eq!(browser.sign_in("noor@example.com", "second password").await.status, 303);

    let create =
        "token create --label Bot --tier draft --member noor@example.com --scope conversations:write";
    let [revoked, orphaned] = [(); 2].map(|()| Agent::new(&server.url, &installation.ok(create, "")));
    let id = revoked.call("whoami", json!({})).await["credential"]["id"].take();
    assert_has(installation.ok("token list", ""), text(&id));
    installation.ok(&format!("token revoke {}", text(&id)), "");
    assert_eq!((revoked.status().await, orphaned.status().await), (401, 200));
    installation.ok("member remove --email noor@example.com", "");
    assert_eq!(orphaned.status().await, 401);
    assert!(!installation.ok("member list", "").contains("Noor"));
    assert_has(installation.run(&format!("member remove {OWNER}"), "").stderr, "last owner");
}

#[test]
fn with_several_workspaces_a_command_must_name_one() {
    let installation = Installation::with_workspace();
    let init = |name| format!("init --workspace {name} --email {OWNER} --name Sam --password-stdin");
    assert_has(installation.run(&init("main"), PASSWORD).stderr, "already exists");
    assert_has(installation.ok(&init("Second"), "another password"), "keep that password");
    assert_has(installation.run("call whoami", "").stderr, "Pass --workspace with one of: Main, Second.");
    assert_eq!(installation.json("--workspace second call whoami", "")["workspace"]["name"], "Second");
}

#[test]
fn call_prints_an_error_envelope_and_exits_with_one() {
    let installation = Installation::with_workspace();
    for (arguments, stdin, code) in [
        ("call whoam", String::new(), "not_found"),
        ("call list_tags {query:", String::new(), "validation_error"),
        ("call list_tags -", " ".repeat(2 << 20), "too_large"),
    ] {
        let output = installation.run(arguments, stdin);
        assert_eq!((output.code, &*output.stdout), (1, ""));
        assert_eq!(serde_json::from_str::<Value>(&output.stderr).unwrap()["error"]["code"], code);
    }
}

#[test]
fn mail_deliver_reports_each_mail_and_exits_as_a_mail_server_expects() {
    assert_eq!(Installation::empty().run("mail deliver", Mail::from("jo@example.com")).code, 75);

    let installation = Installation::with_workspace();
    installation.write("good.eml", Mail::from("jo@example.com"));
    installation.write("bad.eml", "nonsense");
    let output = installation.run("mail deliver bad.eml absent.eml good.eml good.eml", "");
    let lines: Value =
        output.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    assert_eq!(
        (output.code, each(&lines, "/outcome")),
        (66, json!(["failed", "failed", "stored", "duplicate"]))
    );

    let huge = installation.run("mail deliver", Mail::from("jo@example.com").body(vec![b'x'; 50 << 20]));
    assert_eq!(huge.code, 65);
    assert_has(huge.stdout, "larger than 50 MB");
}

#[test]
fn the_data_folder_is_relative_to_the_configuration_file_which_must_exist_if_named() {
    let installation = Installation::empty();
    assert_has(
        installation.run("--config etc/desk.toml member list", "").stderr,
        "cannot read etc/desk.toml",
    );
    std::fs::create_dir(installation.path("etc")).unwrap();
    installation.write("etc/desk.toml", installation.ok("config", ""));
    installation.ok(
        &format!("init --config etc/desk.toml --workspace W --email {OWNER} --name Sam --password-stdin"),
        PASSWORD,
    );
    assert!(installation.path("etc/helpdesk-data/helpdesk.db").exists());
    installation.write("helpdesk.toml", "\nport = 1");
    assert_has(installation.run("serve", "").stderr, "helpdesk.toml, line 2, key `port`");
}
