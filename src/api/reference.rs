//! `docs/tools.md`, generated from the catalogue.

use serde_json::{Value, json};

use super::BASE;
use crate::operation::{Audience, Class, Operation};

const INTRODUCTION: &str = "# Tool reference

This page is generated from the code: `UPDATE_DOCS=1 cargo test` writes it. [Agents](agents.md) explains what all tools
share. `*` marks a required input, and every change also takes `idempotency_key`. The shape of each result is in
`/api/v1/openapi.json`. Operations for people only are reached with `helpdesk call`.
";

pub fn page(operations: &[Operation]) -> String {
    operations.iter().map(section).fold(INTRODUCTION.to_owned(), |page, section| page + &section)
}

fn section(operation: &Operation) -> String {
    let class = match operation.class {
        Class::Read => "Reads",
        Class::Write => "Changes",
        Class::Sensitive => "Sensitive",
    };
    let needs = match operation.audience {
        Audience::Tool { scope: Some(scope), tier } => format!("`{scope}`, tier `{tier}`"),
        Audience::Tool { scope: None, .. } => "any credential".to_owned(),
        Audience::People(role) => format!("for people only, from the role `{role}` up"),
    };
    let route = operation
        .route
        .as_ref()
        .map(|route| format!(" · `{} {BASE}{}`", route.method, route.path))
        .unwrap_or_default();
    let schema = operation.input_schema();
    let inputs = schema["properties"].as_object().into_iter().flatten().filter_map(|(name, field)| {
        let is_required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        let meaning = field["description"].as_str().unwrap_or_default().replace('*', "\\*");
        (is_required || name != "idempotency_key").then(|| {
            format!("| `{name}`{} | {} | {meaning} |\n", if is_required { "\\*" } else { "" }, shape(field))
        })
    });
    let rows: String = inputs.collect();
    let table =
        if rows.is_empty() { rows } else { format!("\n| Input | Type | Meaning |\n|---|---|---|\n{rows}") };
    format!("\n## {}\n\n{class} · {needs}{route}\n\n{}\n{table}", operation.name, operation.description)
}

fn shape(field: &Value) -> String {
    let kind = match (field["enum"].as_array(), field["type"].as_str().unwrap_or_default()) {
        (Some(words), _) => words
            .iter()
            .filter_map(Value::as_str)
            .map(|word| format!("`{word}`"))
            .collect::<Vec<_>>()
            .join(", "),
        (None, "array") => format!("list ({})", shape(&field["items"])),
        (None, kind) => kind.to_owned(),
    };
    let most = ["maxItems", "maxLength", "maximum"].into_iter().find_map(|keyword| field[keyword].as_u64());
    most.map_or(kind.clone(), |most| format!("{kind}, at most {most}"))
}
