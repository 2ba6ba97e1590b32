use helpdesk::access::profiles::MUSE;

use crate::support::*;

const MUSE_CALLBACK: &str = "https://muse.ai/api/hatch/oauth/callback";

#[tokio::test(flavor = "multi_thread")]
async fn muse_gets_its_closed_list_however_it_identifies_itself() {
    let desk = Desk::start().await;
    let built: Vec<_> = desk
        .dispatcher
        .operations()
        .iter()
        .map(|tool| tool.name)
        .filter(|name| MUSE.tools.contains(name))
        .collect();
    assert_eq!(MUSE.tools.len(), 24);
    for app in [
        App::known(&desk, "muse", MUSE_CALLBACK).await,
        App::registered(&desk, "https://AGENT.meta.ai/api/hatch/oauth/callback/").await,
    ] {
        assert_eq!(app.ask(&[]).await.boxes().len(), 8);
        let tokens = app
            .connect(
                &[("scope", "")],
                &[
                    "contacts:delete",
                    "settings:write",
                    "conversations:write",
                    "contacts:read",
                    "settings:read",
                ]
                .map(|scope| ("scope", scope)),
            )
            .await;
        assert_eq!(tokens["scope"], "conversations:read conversations:write contacts:read settings:read");

        let agent = app.agent(&app.connect(&[], &[]).await);
        assert_eq!(each(&agent.tools().await, "/name"), json!(built));
        for outside in ["whoami", "update_conversation", "create_agent_token", "no_such_tool"] {
            let error = agent.refusal(outside, json!({})).await;
            assert_eq!(
                error["message"],
                format!("The tool \"{outside}\" is not available to this connection.")
            );
        }
        let reading = app.agent(&app.connect(&[], &[("access", "read")]).await).tools().await;
        assert!(
            each(&reading, "/annotations/readOnlyHint").as_array().unwrap().iter().all(|hint| hint == true)
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_input_hidden_from_muse_is_neither_shown_nor_taken() {
    let app = App::known(&Desk::start().await, "muse", MUSE_CALLBACK).await;
    let agent = app.agent(&app.connect(&[], &[]).await);
    let tools = agent.tools().await;
    let reply =
        tools.as_array().unwrap().iter().find(|tool| tool["name"] == "reply_to_conversation").unwrap();
    assert_eq!(reply["inputSchema"]["properties"].get("private"), None);
    let input = json!({"conversation_id": app.desk.conversation().await, "content": "Psst", "private": true});
    assert_has(agent.refusal("reply_to_conversation", input).await, "`private` is not a known input");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_built_in_clients_work_only_with_muses_callbacks_and_the_confidential_one_only_with_its_secret() {
    let desk = Desk::start().await;
    assert_eq!(App::known(&desk, "muse", CALLBACK).await.ask(&[]).await.status, 400);
    assert_eq!(App::known(&desk, "muse-meta", MUSE_CALLBACK).await.ask(&[]).await.status, 400);

    let desk = Desk::with_config("[oauth]\nmuse_meta_secret = 'sixteen characters'").await;
    let app = App::known(&desk, "muse-meta", MUSE_CALLBACK).await;
    let code = app.code(&[], &[]).await;
    assert_eq!(app.redeem(&code, &[]).await.0, 401);
    let tokens = app.redeem(&code, &[("client_secret", "sixteen characters")]).await.1;
    for spelling in ["sixteen characters", "sixteen+characters"] {
        let form = [("grant_type", "refresh_token"), ("refresh_token", text(&tokens["refresh_token"]))];
        assert_eq!(
            json_of(
                http()
                    .post(format!("{}/oauth/token", desk.url))
                    .basic_auth("muse-meta", Some(spelling))
                    .form(&form)
            )
            .await
            .0,
            200
        );
    }
}
