//! OpenAPI 3.1, generated from the catalogue.

use axum::http::Method;
use serde_json::{Map, Value, json};

use super::{BASE, KEY_HEADER};
use crate::operation::{Audience, Class, Dispatcher, Operation, Route};
use crate::platform::error::Code;

pub fn document(dispatcher: &Dispatcher) -> Value {
    let mut paths = json!({});
    for operation in dispatcher.operations() {
        if let Some(route) = &operation.route {
            paths[format!("{BASE}{}", route.path)][route.method.as_str().to_lowercase()] =
                describe(operation, route);
        }
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "helpdesk", "version": env!("CARGO_PKG_VERSION"), "license": {"name": "MIT", "identifier": "MIT"}},
        "servers": [{"url": dispatcher.platform.config.public_url().as_str()}],
        "security": [{"bearer": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer", "description": "An agent token or an OAuth access token."}},
            "schemas": {"Failure": failure_schema()},
        },
    })
}

fn describe(operation: &Operation, route: &Route) -> Value {
    let schema = operation.input_schema();
    let is_required =
        |name: &str| schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
    let has_body = ![Method::GET, Method::DELETE].contains(&route.method);
    let (mut parameters, mut fields) = (Vec::new(), Map::new());
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let (shown_name, place) = match name.as_str() {
            "idempotency_key" => (KEY_HEADER, "header"),
            name if route.path.contains(&format!("{{{name}}}")) => (name, "path"),
            name if !has_body => (name, "query"),
            _ => {
                fields.insert(name.clone(), field.clone());
                continue;
            }
        };
        parameters
            .push(json!({"name": shown_name, "in": place, "required": is_required(name), "schema": field}));
    }

    let json_of = |schema: Value| json!({"application/json": {"schema": schema}});
    let mut described = json!({
        "operationId": operation.name,
        "summary": operation.title(),
        "description": operation.description,
        "tags": [area(operation)],
        "parameters": parameters,
        "responses": {
            route.status.as_str(): {"description": "The result.", "content": json_of(operation.output_schema())},
            "default": {"description": "What went wrong, and what to do next.", "content": json_of(json!({"$ref": "#/components/schemas/Failure"}))},
        },
    });
    if let Audience::Tool { scope, tier } = operation.audience {
        (described["x-scope"], described["x-tier"]) = (json!(scope), json!(tier));
        described["x-changes-data"] = json!(operation.class != Class::Read);
    }
    if !fields.is_empty() {
        let required: Vec<_> = fields.keys().filter(|name| is_required(name)).collect();
        let body = json!({"type": "object", "required": required, "properties": fields, "additionalProperties": false});
        described["requestBody"] = json!({"required": !required.is_empty(), "content": json_of(body)});
    }
    described
}

fn area(operation: &Operation) -> &'static str {
    match operation.audience {
        Audience::Tool { scope: Some(scope), .. } => scope.area(),
        _ => "general",
    }
}

fn failure_schema() -> Value {
    let text = json!({"type": "string"});
    json!({
        "type": "object",
        "required": ["status", "request_id", "error"],
        "properties": {
            "status": {"type": "integer"},
            "request_id": text,
            "error": {
                "type": "object",
                "required": ["code", "message", "next_step"],
                "properties": {"code": {"type": "string", "enum": Code::ALL}, "message": text, "next_step": text, "details": {"type": "object"}},
            },
        },
    })
}
