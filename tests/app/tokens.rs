use crate::support::*;

async fn scopes(desk: &Desk, grant: Value) -> String {
    let granted = desk.agent_with(grant).await.call("whoami", json!({})).await["credential"]["scopes"].take();
    granted.as_array().unwrap().iter().map(text).collect::<Vec<_>>().join(" ")
}

#[tokio::test(flavor = "multi_thread")]
async fn default_scopes_are_cut_to_the_tier_and_the_role() {
    let desk = Desk::start().await;
    desk.add_member("Noor", Role::Agent).await;
    let reading = "conversations:read contacts:read knowledge:read metrics:read settings:read";
    let writing = "conversations:read conversations:write contacts:read contacts:write knowledge:read";
    assert_eq!(scopes(&desk, json!({"tier": "read"})).await, reading);
    assert_eq!(
        scopes(&desk, json!({"tier": "draft"})).await,
        format!("{writing} metrics:read settings:read")
    );
    let sending = format!("{writing} knowledge:write metrics:read settings:read");
    assert_eq!(scopes(&desk, json!({"tier": "send", "member": "Noor"})).await, sending);
    assert_eq!(scopes(&desk, json!({"tier": "send"})).await, format!("{sending} settings:write"));
    assert_eq!(
        scopes(&desk, json!({"tier": "send", "scopes": ["contacts:delete"]})).await,
        "contacts:read contacts:delete"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn nobody_grants_more_than_the_role_or_touches_a_colleagues_token() {
    let desk = Desk::start().await;
    let noor = desk.add_member("Noor", Role::Agent).await;
    let owners = desk.actor_of(&desk.agent("send").await).await.credential_id();
    for (operation, input, code) in [
        (
            "create_agent_token",
            json!({"label": "x", "tier": "send", "scopes": ["settings:write"]}),
            "forbidden",
        ),
        ("create_agent_token", json!({"label": "x", "tier": "read", "member": OWNER}), "forbidden"),
        (
            "create_agent_token",
            json!({"label": "x", "tier": "read", "scopes": ["inbox:read"]}),
            "validation_error",
        ),
        ("revoke_credential", json!({"credential_id": owners}), "not_found"),
    ] {
        assert_eq!(desk.try_as(&noor, operation, input).await.unwrap_err()["code"], code);
    }
    assert_eq!(desk.try_as(&noor, "list_agent_tokens", json!({})).await.unwrap()["credentials"], json!([]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_token_dies_on_the_next_call_after_revocation_expiry_or_its_members_removal() {
    let desk = Desk::start().await;
    let noor = desk.add_member("Noor", Role::Agent).await;
    let revoked = desk.agent("read").await;
    let expiring = desk.agent_with(json!({"tier": "read", "expires_in_days": 2})).await;
    let orphaned = desk.agent_with(json!({"tier": "read", "member": "Noor"})).await;
    let statuses = async || [revoked.status().await, expiring.status().await, orphaned.status().await];
    assert_eq!(statuses().await, [200, 200, 200]);
    desk.call("revoke_credential", json!({"credential_id": desk.actor_of(&revoked).await.credential_id()}))
        .await;
    assert_eq!(statuses().await, [401, 200, 200]);
    desk.wait(days(2)).await;
    assert_eq!(statuses().await, [401, 401, 200]);
    desk.remove_member(&noor).await;
    desk.add_member("Noor", Role::Agent).await;
    assert_eq!(statuses().await, [401, 401, 401]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_token_loses_what_its_member_may_no_longer_do() {
    let desk = Desk::start().await;
    desk.add_member("Noor", Role::Agent).await;
    let agent = desk.agent_with(json!({"tier": "send", "member": "Noor"})).await;
    desk.platform
        .store
        .write(|tx| tx.execute("UPDATE members SET role = 'viewer' WHERE name = 'Noor'", []))
        .await
        .unwrap();
    let close = json!({"conversation_id": desk.conversation().await});
    assert_eq!(agent.refusal("close_conversation", close).await["code"], "forbidden");
    assert!(!agent.tools().await.to_string().contains("close_conversation"));
}

#[tokio::test(flavor = "multi_thread")]
async fn no_token_session_or_password_is_on_disk_in_the_clear() {
    fn bytes_under(path: &std::path::Path) -> Vec<u8> {
        match path.read_dir() {
            Ok(entries) => entries.flat_map(|entry| bytes_under(&entry.unwrap().path())).collect(),
            // The index may drop a file of its own meanwhile.
            Err(_) => std::fs::read(path).unwrap_or_default(),
        }
    }
    let desk = Desk::start().await;
    let (token, cookie) = (desk.agent("send").await.token, desk.browser(OWNER).await.cookie);
    let stored = String::from_utf8_lossy(&bytes_under(&desk.platform.config.data_dir)).into_owned();
    assert!(stored.contains("$argon2id$"));
    for secret in [&token, cookie.split_once('=').unwrap().1, PASSWORD] {
        assert!(!stored.contains(secret));
    }
}
