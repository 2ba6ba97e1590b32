use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_reply_threads_in_the_customers_client_and_their_answer_comes_back_to_it() {
    let (desk, relay) = Desk::with_relay(json!({"signature": "**Corner** Shop"})).await;
    let first = maya()
        .header("Message-ID", "<two@x>")
        .header("References", "<one@x>")
        .header("Subject", "RE: AW: Größe");
    let id = desk.receive(first).await;
    let result =
        reply(&desk, &id, "It is **on its way**.\nSee <b>you</b>\n.\n[x](javascript:alert(1))").await;
    assert_eq!(
        (&result["delivered"], &result["delivery"], result.get("reason")),
        (&json!(true), &json!({"status": "sent"}), None)
    );

    let sent = relay.last();
    assert_eq!(sent.envelope, ["maya@example.com"]);
    assert_eq!(sent.header("From"), "\"Sam (Main)\" <support@shop.example>");
    assert_eq!((sent.header("Subject"), sent.header("In-Reply-To")), ("Re: Größe".into(), "<two@x>".into()));
    let references = sent.header("References");
    assert_eq!(
        references.split_whitespace().collect::<Vec<_>>(),
        ["<one@x>", &sent.header("Message-ID"), "<two@x>"]
    );
    assert_has(sent.body("text/plain"), "It is **on its way**.\nSee <b>you</b>\n.\n");
    assert_has(sent.body("text/plain"), "\n-- \n**Corner** Shop\n");
    assert_has(sent.body("text/plain"), "Maya <maya@example.com> wrote:\n> Where is my parcel?");
    assert_has(sent.body("text/html"), "It is <strong>on its way</strong>.<br>\nSee &lt;b&gt;you&lt;/b&gt;");
    assert!(!sent.body("text/html").contains("javascript:"));
    assert_eq!(sent.header("Auto-Submitted"), "");
    assert_eq!(desk.receive(maya().answering_ours(&sent)).await, id);
}

#[tokio::test(flavor = "multi_thread")]
async fn no_note_and_no_members_address_is_ever_in_a_mail() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let (id, browser) = (desk.conversation().await, desk.browser(OWNER).await);
    let path = format!("/conversations/{}/messages", text(&id));
    assert_eq!(
        browser
            .post_files(
                &path,
                &[("kind", "note"), ("note", "zebrafinch"), ("content", "Unsent")],
                &[("zebrafinch.txt", b"zebrafinch")]
            )
            .await
            .status,
        303
    );
    let note = last_message(&desk, &id).await;
    assert_eq!(note["attachments"][0][UNTRUSTED]["filename"], "zebrafinch.txt");
    let ours = reply(&desk, &id, "One").await["message_id"].take();
    reply(&desk, &id, "Two").await;
    desk.call("forward_message", json!({"message_id": ours, "to": ["supplier@example.com"]})).await;
    let refusal =
        desk.refusal("forward_message", json!({"message_id": note["id"], "to": ["maya@example.com"]})).await;
    assert_eq!(refusal["message"], "A private message cannot be forwarded.");
    assert_eq!(relay.sent().len(), 3);
    for sent in relay.sent() {
        assert!(
            !sent.everything().contains("zebrafinch") && !sent.everything().contains(OWNER),
            "{}",
            sent.raw
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn files_arrive_byte_for_byte_and_survive_a_refused_form() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let (id, browser) = (desk.conversation().await, desk.browser(OWNER).await);
    let (path, binary) = (
        format!("/conversations/{}/messages", text(&id)),
        (0..=255).cycle().take(300_000).collect::<Vec<u8>>(),
    );
    let files: [(&str, &[u8]); 3] =
        [("Größe.bin", &binary), ("list.csv", b"a;b\nc \r\n.\xff\n"), ("old.eml", b"From: x@y\n\nHi")];
    let refused = browser
        .post_files(&path, &[("kind", "reply"), ("content", "Here"), ("cc", "jo at example")], &files)
        .await;
    assert_has(&refused.body, "`jo` is not an email address.");
    let kept = refused
        .body
        .split("name=\"upload_ids\" value=\"")
        .skip(1)
        .map(|rest| ("upload_ids", rest.split('"').next().unwrap()));
    let form: Vec<_> = [("kind", "reply"), ("content", "Here")].into_iter().chain(kept).collect();
    assert_eq!(browser.post_files(&path, &form, &[("", b"")]).await.status, 303);
    desk.wait(UNDO_TIME).await;
    assert_eq!(relay.last().files(), files.map(|(name, content)| (name.to_owned(), content.to_vec())));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_forward_carries_the_files_and_its_answer_is_a_note_that_the_customer_never_gets() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let id = desk
        .receive(
            maya().multipart("mixed", &["\nIt broke.", "Content-Type: image/png; name=crack.png\n\npixels"]),
        )
        .await;
    let input = json!({"message_id": last_message(&desk, &id).await["id"], "to": ["Acme <supplier@example.com>"], "content": "Yours?"});
    assert_eq!(desk.call("forward_message", input).await["delivered"], true);
    let forward = relay.last();
    assert_eq!(
        (&*forward.envelope, forward.header("Subject")),
        (&["supplier@example.com".to_owned()][..], "Fwd: My order".into())
    );
    assert_eq!(
        (forward.header("In-Reply-To"), forward.files()),
        (String::new(), vec![("crack.png".into(), b"pixels".to_vec())])
    );
    assert_has(forward.body("text/plain"), "From: Maya <maya@example.com>");
    assert_has(forward.body("text/plain"), "\n\nIt broke.");

    desk.call("close_conversation", json!({"conversation_id": id})).await;
    let answer = Mail::from("supplier@example.com").answering_ours(&forward).body("Our cost is zebrafinch.");
    assert_eq!(desk.receive(answer.clone()).await, id);
    assert_eq!(
        desk.receive(Mail::from("boss@example.com").answering(&answer).body("zebrafinch, yes")).await,
        id
    );
    let read = desk.read(&id).await;
    assert_eq!(each(&read["messages"], "/is_private"), json!([false, true, true, true]));
    assert_eq!(read["messages"][2][UNTRUSTED]["content"], "Our cost is zebrafinch.");
    assert_eq!(read["conversation"]["status"], "open");
    reply(&desk, &id, "We will replace it.").await;
    assert_eq!(relay.last().envelope, ["maya@example.com"]);
    assert!(
        !relay.last().everything().contains("zebrafinch") && !relay.last().everything().contains("supplier")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn what_a_member_or_their_server_answers_by_mail_is_never_sent_on() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let id = desk.conversation().await;
    desk.call("compose_reply", json!({"conversation_id": id, "content": "Done.", "bcc": [OWNER]})).await;
    desk.call("close_conversation", json!({"conversation_id": id})).await;
    let from_member = || Mail::from(OWNER).answering_ours(&relay.last());
    desk.receive(
        from_member().header("Subject", "Automatic reply: My order").body("I am out of the office."),
    )
    .await;
    assert_eq!(desk.read(&id).await["conversation"]["status"], "resolved");
    desk.receive(from_member().header("Subject", "Fwd: My order").body("Can billing look at this?")).await;
    desk.wait(SignedDuration::from_mins(1)).await;
    assert_eq!((relay.sent().len(), last_message(&desk, &id).await.get("delivery")), (1, None));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_conversation_and_a_bulk_reply_say_truly_what_was_delivered() {
    let (desk, relay) = Desk::with_relay(json!({})).await;
    let ids = [desk.conversation().await, desk.receive(jo()).await];
    relay.refuse("RCPT TO:<jo@", "550 5.1.1 unknown");
    let input = json!({"conversation_ids": ids, "content": "Fixed.", "idempotency_key": "once"});
    assert_eq!(
        each(&desk.call("bulk_reply_to_conversations", input.clone()).await["results"], "/delivered"),
        json!([true, false])
    );
    assert_eq!(
        each(&desk.call("bulk_reply_to_conversations", input).await["results"], "/delivered"),
        json!([null, null])
    );

    let contact =
        desk.call("create_contact", json!({"email": "ana@bücher.example"})).await["contact"]["id"].take();
    let started = desk
        .call(
            "start_conversation",
            json!({"contact_id": contact, "subject": "Hi\r\nBcc: x@y", "content": "News"}),
        )
        .await;
    let first = relay.last();
    assert_eq!((&started["delivered"], first.header("Subject")), (&json!(true), "Hi Bcc: x@y".into()));
    assert_eq!(first.envelope, ["ana@xn--bcher-kva.example"]);
    reply(&desk, &started["conversation_id"], "More").await;
    assert_eq!((relay.last().header("In-Reply-To"), relay.sent().len()), (first.header("Message-ID"), 3));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_command_sends_its_reply_when_no_server_runs() {
    let (installation, relay) = (Installation::with_workspace(), Relay::start().await);
    let call =
        |operation: &str, input: Value| installation.json(&format!("call {operation} -"), input.to_string());
    call(
        "connect_channel",
        json!({"type": "email", "address": "support@shop.example", "smtp": relay.server()}),
    );
    assert_eq!(installation.run("mail deliver --to nobody@shop.example", maya()).code, 67);
    let id = installation.json("mail deliver --to SUPPORT@shop.example", maya())["conversation_id"].take();
    assert_eq!(
        call("reply_to_conversation", json!({"conversation_id": id, "content": "Hello"}))["delivered"],
        true
    );
    assert_eq!(relay.sent().len(), 1);
}
