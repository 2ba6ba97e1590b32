use crate::support::*;

#[tokio::test(flavor = "multi_thread")]
async fn only_a_bearer_token_opens_the_endpoint() {
    let desk = Desk::start().await;
    let (url, cookie) = (format!("{}/mcp", desk.url), desk.browser(OWNER).await.cookie);
    let session = cookie.split_once('=').unwrap().1;
    for request in [
        http().get(&url),
        http().post(&url).header("cookie", &cookie),
        http().post(&url).bearer_auth(session),
    ] {
        let refused = Browser::send(request).await;
        assert_eq!(refused.status, 401);
        assert_has(refused.header("www-authenticate"), "Bearer");
    }
    let token = desk.agent("read").await.token;
    assert_eq!(Browser::send(http().get(&url).bearer_auth(&token)).await.status, 405);
    assert_eq!(
        Browser::send(http().get(format!("{}/inbox", desk.url)).bearer_auth(&token)).await.status,
        303
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_token_that_cannot_be_checked_gets_no_challenge() {
    let desk = Desk::start().await;
    let agent = desk.agent("read").await;
    desk.platform
        .store
        .write(|tx| tx.execute("ALTER TABLE credentials RENAME TO elsewhere", []))
        .await
        .unwrap();
    let answer = Browser::send(agent.post()).await;
    assert_eq!((answer.status, answer.header("www-authenticate")), (503, ""));
}

#[tokio::test(flavor = "multi_thread")]
async fn both_protocol_versions_are_served_without_a_session() {
    let desk = Desk::start().await;
    let agent = desk.agent("read").await;
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    let answer = agent.send("initialize", hello).await.unwrap();
    assert!(!answer.headers().contains_key("mcp-session-id"));
    let result = answer.json::<Value>().await.unwrap()["result"].take();
    assert_eq!(
        (&result["protocolVersion"], &result["serverInfo"]["name"]),
        (&json!("2025-11-25"), &json!("helpdesk"))
    );

    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let call = json!({"jsonrpc": "2.0", "id": 0, "method": "tools/call", "params": {"name": "whoami", "_meta": meta}});
    let modern = agent
        .post()
        .header("mcp-protocol-version", "2026-07-28")
        .header("mcp-method", "tools/call")
        .header("mcp-name", "whoami");
    let result = modern.json(&call).send().await.unwrap().json::<Value>().await.unwrap()["result"].take();
    assert_eq!(
        (&result["resultType"], &result["structuredContent"]["member"]["name"]),
        (&json!("complete"), &json!("Sam"))
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_result_is_the_same_as_text_and_as_structured_content() {
    let desk = Desk::start().await;
    let agent = desk.agent("draft").await;
    let result = agent.result("whoami", json!({})).await;
    let identity = &result["structuredContent"];
    assert_eq!(text(&result["content"][0]["text"]), identity.to_string());
    assert_eq!(
        (&identity["credential"]["tier"], &identity["workspace"]["name"]),
        (&json!("draft"), &json!("Main"))
    );
    assert_eq!(identity["tools"], each(&agent.tools().await, "/name"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refusal_names_the_tier_or_scope_and_who_can_grant_it() {
    let desk = Desk::start().await;
    let result = desk.agent("draft").await.result("reply_to_conversation", json!({})).await;
    assert_has(
        &result["content"][0]["text"],
        "needs the send tier, and this credential has draft. Use draft_reply, and a person will approve it. An owner can",
    );
    let envelope = &result["structuredContent"];
    assert_eq!((&envelope["status"], &envelope["error"]["code"]), (&json!(403), &json!("insufficient_tier")));
    assert_eq!(text(&envelope["request_id"]).len(), 16);

    let narrow = desk.agent_with(json!({"tier": "send", "scopes": ["contacts:read"]})).await;
    assert_has(
        narrow.refusal("list_tags", json!({})).await,
        "Insufficient permissions. Required scope: conversations:read",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn an_unknown_tool_and_an_operation_for_people_are_protocol_errors() {
    let desk = Desk::start().await;
    let agent = desk.agent("send").await;
    let error = agent.rpc("tools/call", json!({"name": "list_conversation"})).await["error"].take();
    assert_eq!(error["code"], -32602);
    assert_has(error, "Did you mean `list_conversations`?");
    assert_eq!(agent.rpc("tools/call", json!({"name": "create_agent_token"})).await["error"]["code"], -32602);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_malformed_or_oversized_body_gets_a_clear_refusal() {
    let desk = Desk::start().await;
    let agent = desk.agent("read").await;
    for (body, status, says) in [
        ("{\"jsonrpc\": ".to_owned(), 400, "-32700"),
        ("[".repeat(100_000), 400, "-32"),
        (format!("\"{}\"", "x".repeat(1 << 20)), 413, "1048576"),
    ] {
        let answer = Browser::send(agent.post().body(body)).await;
        assert_eq!(answer.status, status, "{}", answer.body);
        assert_has(answer.body, says);
    }
    assert_eq!(agent.status().await, 200);
}

#[tokio::test(flavor = "multi_thread")]
async fn only_known_hosts_and_origins_are_answered() {
    let desk = Desk::with_config(
        "public_url = 'https://desk.example'\n[network]\nallowed_origins = ['https://ours.example']",
    )
    .await;
    let agent = desk.agent("read").await;
    for (name, value, status) in [
        ("host", "desk.example", 200),
        ("host", "rebound.example", 403),
        ("origin", "https://desk.example", 200),
        ("origin", "https://claude.ai", 200),
        ("origin", "https://ours.example", 200),
        ("origin", "https://ours.example:8443", 403),
        ("origin", "https://other.example", 403),
    ] {
        let ping =
            agent.post().header(name, value).json(&json!({"jsonrpc": "2.0", "id": 1, "method": "ping"}));
        assert_eq!(Browser::send(ping).await.status, status, "{name}: {value}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_manual_can_be_read() {
    let desk = Desk::start().await;
    let agent = desk.agent("read").await;
    let page = agent.rpc("resources/list", json!({})).await["result"]["resources"][0]["uri"].take();
    assert_has(
        &agent.rpc("resources/read", json!({"uri": page})).await["result"]["contents"][0]["text"],
        "# Agents",
    );
}
