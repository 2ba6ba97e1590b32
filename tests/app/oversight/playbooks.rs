use std::io::{Cursor, Read};

use super::*;

#[tokio::test(flavor = "multi_thread")]
async fn the_prompts_are_the_plugins_files_and_name_only_what_there_is() {
    let desk = Desk::start().await;
    let agent = desk.agent("send").await;
    let download =
        desk.browser(OWNER).await.request(reqwest::Method::GET, "/settings/plugin.zip").send().await.unwrap();
    let mut zip = zip::ZipArchive::new(Cursor::new(download.bytes().await.unwrap())).unwrap();
    let mut file = |name: &str| {
        let mut text = String::new();
        zip.by_name(&format!("helpdesk/{name}")).unwrap().read_to_string(&mut text).unwrap();
        text
    };
    let server: Value = serde_json::from_str(&file(".mcp.json")).unwrap();
    assert_eq!(server["mcpServers"]["helpdesk"]["url"], format!("{}/mcp", desk.url));

    let names = each(&agent.rpc("prompts/list", json!({})).await["result"]["prompts"], "/name");
    assert_eq!(
        names,
        json!([
            "safety",
            "customer-lookup",
            "draft-reply",
            "knowledge",
            "support-report",
            "triage",
            "widget-setup"
        ])
    );
    let tools = desk.dispatcher.operations().iter().filter(|it| it.is_tool());
    let known: String =
        tools.map(|it| json!([it.name, it.input_schema(), it.output_schema()]).to_string()).collect();
    for name in names.as_array().unwrap().iter().map(text) {
        let prompt =
            agent.rpc("prompts/get", json!({"name": name})).await["result"]["messages"][0]["content"]["text"]
                .take();
        assert_has(
            file(&if name == "safety" {
                "rules/safety.mdc".to_owned()
            } else {
                format!("skills/{name}/SKILL.md")
            }),
            text(&prompt),
        );
        let named: Vec<_> = text(&prompt).split('`').skip(1).step_by(2).collect();
        assert!(
            named.len() > 2 && named.iter().all(|word| known.contains(&format!("\"{word}\""))),
            "{named:?}"
        );
    }
    assert_eq!(zip.len(), 11, "it has no hook or script");
    assert_eq!(agent.rpc("prompts/get", json!({"name": "other"})).await["error"]["code"], -32602);
}
