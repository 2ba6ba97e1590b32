//! The catalogue, presented as MCP tools.

use rmcp::ErrorData;
use rmcp::model::{CallToolRequestParams, CallToolResult, ContentBlock, Tool, ToolAnnotations};
use serde_json::Value;

use crate::access::Actor;
use crate::operation::{Class, Dispatcher, Json, Operation};
use crate::platform::error::Failure;

pub fn list(dispatcher: &Dispatcher, actor: &Actor) -> Vec<Tool> {
    dispatcher.tools_for(actor).map(|tool| describe(tool, actor)).collect()
}

pub async fn call(
    dispatcher: &Dispatcher,
    actor: &Actor,
    request: CallToolRequestParams,
) -> Result<CallToolResult, ErrorData> {
    // A profile has an answer of its own for every name outside its list.
    if actor.profile().is_none() && !dispatcher.find(&request.name).is_some_and(Operation::is_tool) {
        return Err(ErrorData::invalid_params(dispatcher.unknown(actor, &request.name).to_string(), None));
    }
    let input = Value::Object(request.arguments.unwrap_or_default());
    let result = dispatcher
        .call(actor, &request.name, input)
        .await
        .and_then(|json| success(json, dispatcher.find(&request.name)));
    Ok(result.unwrap_or_else(|failure| error(&failure)))
}

fn describe(operation: &Operation, actor: &Actor) -> Tool {
    let schema = operation.input_schema_for(actor).as_object().cloned().unwrap_or_default();
    let hints = ToolAnnotations::new()
        .read_only(operation.class == Class::Read)
        .destructive(operation.class == Class::Sensitive)
        .idempotent(operation.is_idempotent)
        .open_world(operation.is_open_world);
    Tool::new(operation.name, operation.description, schema)
        .with_title(operation.title())
        .with_annotations(hints)
}

fn success(json: Json, operation: Option<&Operation>) -> Result<CallToolResult, Failure> {
    let structured = json.to_value()?;
    let mut result = CallToolResult::success(vec![ContentBlock::text(json.into_string())]);
    let image = operation.and_then(|operation| operation.image?(&structured));
    result.content.extend(image.map(|(base64, content_type)| ContentBlock::image(base64, content_type)));
    result.structured_content = Some(structured);
    Ok(result)
}

/// Some clients give a model only the text of an error, so that must be complete by itself.
fn error(failure: &Failure) -> CallToolResult {
    let mut result = CallToolResult::error(vec![ContentBlock::text(failure.error.to_string())]);
    result.structured_content = Some(failure.envelope());
    result
}

pub fn text_of(result: &CallToolResult) -> String {
    result.content.first().and_then(ContentBlock::as_text).map(|block| block.text.clone()).unwrap_or_default()
}
