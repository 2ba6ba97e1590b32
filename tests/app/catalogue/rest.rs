//! Every tool over REST, knowing nothing but the OpenAPI document.

use super::samples::{input_for, samples};
use crate::support::*;

async fn call(
    desk: &Desk,
    token: &str,
    (path, method, described): (&str, &str, &Value),
    mut input: Value,
) -> (u16, Value) {
    let (mut path, mut query, mut key) = (path.to_owned(), Vec::new(), None);
    for parameter in described["parameters"].as_array().unwrap() {
        let name = if parameter["in"] == "header" { "idempotency_key" } else { text(&parameter["name"]) };
        let Some(value) = input.as_object_mut().unwrap().remove(name) else { continue };
        let value = value.as_str().map_or(value.to_string(), str::to_owned);
        match text(&parameter["in"]) {
            "path" => path = path.replace(&format!("{{{name}}}"), &value),
            "query" => query.push((name, value)),
            _ => key = Some(value),
        }
    }
    let request = http()
        .request(method.to_uppercase().parse().unwrap(), format!("{}{path}", desk.url))
        .bearer_auth(token)
        .query(&query);
    let request = key.into_iter().fold(request, |request, key| request.header("Idempotency-Key", key));
    json_of(if described.get("requestBody").is_some() { request.json(&input) } else { request }).await
}

/// Also fails on a field that the schema does not name.
fn assert_conforms(name: &str, schema: &Value, result: &Value) {
    fn close(schema: &mut Value, is_alternative: bool) {
        let Some(keywords) = schema.as_object_mut() else { return };
        if !is_alternative && (keywords.contains_key("properties") || keywords.contains_key("anyOf")) {
            keywords.insert("unevaluatedProperties".into(), false.into());
        }
        for (keyword, inner) in keywords {
            match keyword.as_str() {
                "properties" => {
                    inner.as_object_mut().unwrap().values_mut().for_each(|field| close(field, false))
                }
                "anyOf" => {
                    inner.as_array_mut().unwrap().iter_mut().for_each(|alternative| close(alternative, true))
                }
                "items" => close(inner, false),
                _ => {}
            }
        }
    }
    let (mut schema, mut schemas, mut compiler) =
        (schema.clone(), boon::Schemas::new(), boon::Compiler::new());
    close(&mut schema, false);
    compiler.enable_format_assertions();
    compiler.add_resource("urn:result", schema).unwrap();
    let compiled = compiler.compile("urn:result", &mut schemas).unwrap();
    schemas.validate(result, compiled).unwrap_or_else(|error| panic!("{name}: {error:#}\n{result}"));
}

#[tokio::test(flavor = "multi_thread")]
async fn every_tools_real_output_matches_its_openapi_schema() {
    let desk = super::desk().await;
    let (token, document) = (
        desk.agent("send").await.token,
        json_of(http().get(format!("{}/api/v1/openapi.json", desk.url))).await.1,
    );
    let paths = document["paths"].as_object().unwrap().iter();
    let endpoints: Vec<_> = paths
        .flat_map(|(path, methods)| {
            methods
                .as_object()
                .unwrap()
                .iter()
                .map(move |(method, described)| (&**path, &**method, described))
        })
        .collect();
    assert_eq!(
        endpoints.len(),
        desk.dispatcher.operations().iter().filter(|operation| operation.is_tool()).count()
    );

    for endpoint @ (_, _, described) in endpoints {
        let name = text(&described["operationId"]);
        let operation = desk.dispatcher.find(name).unwrap();
        let samples = samples(&desk, &desk.owner, operation).await;
        let mut input = input_for(operation, &samples);
        if described["x-changes-data"] == true {
            input["idempotency_key"] = samples["idempotency_key"].clone();
        }
        // A preview, then the deed, then its replay.
        for _ in 0..3 {
            let (status, result) = call(&desk, &token, endpoint, input.clone()).await;
            let response = described["responses"]
                .get(status.to_string())
                .unwrap_or_else(|| panic!("{name} gave {status}: {result}"));
            assert_conforms(name, &response["content"]["application/json"]["schema"], &result);
            if let Some(confirm_token) = result.get("confirm_token") {
                input["confirm_token"] = confirm_token.clone();
            }
        }
        let (status, refusal) = call(&desk, "hd_unknown", endpoint, input).await;
        assert_eq!(status, 401, "{name}");
        assert_conforms(name, &document["components"]["schemas"]["Failure"], &refusal);
    }
}

#[test]
fn the_tool_reference_is_current() {
    let (path, current) = (
        concat!(env!("CARGO_MANIFEST_DIR"), "/docs/tools.md"),
        helpdesk::api::reference::page(&helpdesk::catalogue::operations()),
    );
    if std::env::var_os("UPDATE_DOCS").is_some() && std::fs::read_to_string(path).unwrap() != current {
        std::fs::write(path, &current).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == current,
        "docs/tools.md is stale: run UPDATE_DOCS=1 cargo test"
    );
}
