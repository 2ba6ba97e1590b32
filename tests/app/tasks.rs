use crate::support::*;

async fn modern(agent: &Agent, method: &str, name: &str, mut params: Value, knows_tasks: bool) -> Value {
    let capabilities =
        if knows_tasks { json!({"extensions": {"io.modelcontextprotocol/tasks": {}}}) } else { json!({}) };
    params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": capabilities});
    let request = agent
        .post()
        .header("mcp-protocol-version", "2026-07-28")
        .header("mcp-method", method)
        .header("mcp-name", name);
    json_of(request.json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))).await.1
}

fn report() -> Value {
    json!({"name": "export_report_task", "arguments": {"report_type": "conversations"}})
}

#[tokio::test]
async fn a_task_in_either_design_outlives_a_crash_and_is_its_credentials_alone() {
    let installation = Installation::with_workspace();
    installation.ok("mail deliver", Mail::from("jo@example.com"));
    let [token, other] = [(); 2].map(|()| installation.ok("token create --label T --tier read", ""));
    let server = installation.serve("");
    let (agent, mut as_task) = (Agent::new(&server.url, &token), report());
    as_task["task"] = json!({"ttl": 60_000});
    let old = agent.rpc("tools/call", as_task).await["result"]["task"].take();
    let new = modern(&agent, "tools/call", "export_report_task", report(), true).await["result"].take();
    assert_eq!(json!([old["status"], new["resultType"]]), json!(["working", "task"]));
    drop(server);

    let server = installation.serve("");
    let (agent, stranger) = (Agent::new(&server.url, &token), Agent::new(&server.url, &other));
    let [old, new] = [old, new].map(|task| json!({"taskId": task["taskId"]}));
    assert_eq!(agent.rpc("tasks/get", old.clone()).await["result"]["status"], "completed");
    assert_eq!(
        agent.rpc("tasks/result", old.clone()).await["result"]["structuredContent"]["conversations"]["total"],
        1
    );
    assert_eq!(agent.rpc("tasks/list", json!({})).await["result"]["tasks"].as_array().unwrap().len(), 2);
    assert_eq!(agent.rpc("tasks/cancel", old.clone()).await["error"]["code"], -32602);
    let finished =
        modern(&agent, "tasks/get", text(&new["taskId"]), new.clone(), true).await["result"].take();
    assert_eq!(
        json!([finished["status"], finished["result"]["structuredContent"]["conversations"]["total"]]),
        json!(["completed", 1])
    );

    assert_eq!(stranger.rpc("tasks/result", old).await["error"]["code"], -32602);
    assert_eq!(
        modern(&stranger, "tasks/get", text(&new["taskId"]), new.clone(), true).await["error"]["code"],
        -32602
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn tasks_are_announced_and_a_client_without_them_gets_the_finished_report() {
    let desk = Desk::with_config("").await;
    let agent = desk.agent("read").await;
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}});
    assert_eq!(
        agent.rpc("initialize", hello).await["result"]["capabilities"]["tasks"]["requests"],
        json!({"tools": {"call": {}}})
    );
    let tools = agent.tools().await;
    let with_tasks: Vec<_> = tools
        .as_array()
        .unwrap()
        .iter()
        .filter(|tool| tool["execution"]["taskSupport"] == "optional")
        .map(|tool| &tool["name"])
        .collect();
    assert_eq!(with_tasks, ["export_report_task"]);
    assert_eq!(agent.rpc("tools/call", json!({"name": "whoami", "task": {}})).await["error"]["code"], -32601);

    let plain = modern(&agent, "tools/call", "export_report_task", report(), false).await;
    assert_eq!(plain["result"]["structuredContent"]["conversations"]["total"], 0);
    let input = report()["arguments"].take();
    for _ in 1..30 {
        agent.call("export_report_task", input.clone()).await;
    }
    assert_eq!(agent.refusal("export_report_task", input.clone()).await["code"], "rate_limited");
    desk.agent("read").await.call("export_report_task", input).await;
}
