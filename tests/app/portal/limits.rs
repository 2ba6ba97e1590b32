use super::*;

const BEHIND_A_PROXY: &str = "network.trusted_proxies = ['127.0.0.1/32']";
const HELLO: &[(&str, &str)] = &[("message", "Hello")];

#[tokio::test(flavor = "multi_thread")]
async fn a_visitor_and_an_address_each_have_their_rate() {
    let desk = Desk::with_config(BEHIND_A_PROXY).await;
    let chat = desk.chat().await;
    for _ in 0..20 {
        chat.say("Hello").await;
    }
    assert_eq!((chat.post(HELLO, &[]).await.status, chat.act(json!({"act": "confirm"})).await), (429, 429));
    for _ in 0..19 {
        desk.chat().await.say("Hello").await;
    }
    let mut newcomer = desk.chat().await;
    assert_eq!(newcomer.post(HELLO, &[]).await.status, 429);
    assert_eq!(desk.metrics().await["contacts"]["total"], 20);
    newcomer.address = "192.0.2.2".to_owned();
    newcomer.say("Hello").await;
    desk.wait(SignedDuration::from_mins(1)).await;
    chat.say("Hello").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn without_a_trusted_proxy_a_claimed_address_counts_for_nothing() {
    let desk = Desk::with_config("").await;
    let stranger = desk.open_form().await;
    let mut statuses = Vec::new();
    for number in 0..21 {
        let request =
            stranger.request(Method::POST, "/contact").header("x-forwarded-for", format!("192.0.2.{number}"));
        statuses.push(
            Browser::send(
                request.form(&[("email", format!("{number}@example.com")), ("message", "Hello".into())]),
            )
            .await
            .status,
        );
    }
    assert_eq!(statuses[19..], [303, 429]);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_address_can_hold_only_so_many_chats_open() {
    let desk = Desk::with_config(BEHIND_A_PROXY).await;
    let (mut chat, mut streams) = (desk.chat().await, Vec::new());
    for _ in 0..100 {
        streams.push(chat.stream().await);
    }
    let status =
        async |chat: &Chat| chat.request(Method::GET, "stream").send().await.unwrap().status().as_u16();
    assert_eq!(status(&chat).await, 429);
    let first = std::mem::replace(&mut chat.address, "192.0.2.2".to_owned());
    assert_eq!(status(&chat).await, 200);
    (chat.address, _) = (first, streams.clear());
    while status(&chat).await != 200 {
        desk.wait(SignedDuration::from_mins(1)).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn what_is_too_large_or_malformed_is_refused_and_leaves_nothing_behind() {
    let desk = Desk::start().await;
    let (chat, large) = (desk.chat().await, vec![7; 5 * 1024 * 1024 + 1]);
    for (fields, files, status) in [
        (HELLO, &[("a", &large[..]), ("b", &large[..])][..], 413),
        (HELLO, &[("a", &b""[..]); 6], 413),
        (&[("message", &*"é".repeat(20_001))], &[("a", &large[..])], 413),
        (&[("message", " \n")], &[], 400),
        (&[("x", ""); 1001], &[], 400),
    ] {
        assert_eq!(chat.post(fields, files).await.status, status);
    }
    for body in ["", "{", r#"{"act": "resolve"}"#, r#"{"act": "read", "until": 1e99}"#, &"[".repeat(40_000)] {
        assert_eq!(Browser::send(chat.request(Method::POST, "acts").body(body.to_owned())).await.status, 400);
    }
    assert_eq!(
        desk.sql::<i64>("SELECT (SELECT count(*) FROM contacts) + (SELECT count(*) FROM files)").await,
        0
    );
    let shards = desk.platform.config.data_dir.join("files").read_dir().unwrap();
    assert_eq!(shards.flat_map(|shard| shard.unwrap().path().read_dir().unwrap()).count(), 0);
    chat.say(&"é".repeat(20_000)).await;
}
