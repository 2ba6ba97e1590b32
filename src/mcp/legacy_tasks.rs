//! The tasks of 2025-11-25, which rmcp does not have. Their requests are renamed so that it hands them over as
//! custom ones, and the two answers that must announce them are amended on the way out.

use axum::body::Bytes;
use rmcp::ErrorData;
use rmcp::model::{CustomRequest, ErrorCode};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::tasks::Task;
use super::tools;
use crate::access::Actor;
use crate::operation::Dispatcher;

const PREFIX: &str = "legacy-task:";
const VERSION: &str = "2025-11-25";

/// As much of a request as decides its way.
#[derive(Default, Deserialize)]
pub struct Peek {
    method: String,
    #[serde(default)]
    params: PeekedParams,
}

#[derive(Default, Deserialize)]
struct PeekedParams {
    task: Option<IgnoredAny>,
}

impl Peek {
    /// A request in another version, or one that cannot be read, is left to rmcp as it is.
    pub fn at(body: &[u8], version_header: Option<&[u8]>) -> Self {
        let may_have_tasks = version_header.is_none_or(|version| version == VERSION.as_bytes());
        may_have_tasks.then(|| serde_json::from_slice(body).ok()).flatten().unwrap_or_default()
    }

    pub fn rename(&self, body: Bytes) -> Bytes {
        let is_about_a_task =
            self.method.starts_with("tasks/") || (self.method == "tools/call" && self.params.task.is_some());
        let Some(mut request) =
            is_about_a_task.then(|| serde_json::from_slice::<Value>(&body).ok()).flatten()
        else {
            return body;
        };
        request["method"] = format!("{PREFIX}{}", self.method).into();
        request.to_string().into()
    }

    pub fn needs_amending(&self) -> bool {
        matches!(&*self.method, "initialize" | "tools/list")
    }
}

pub fn amend(dispatcher: &Dispatcher, answer: &mut Value) {
    let Some(result) = answer.get_mut("result") else { return };
    if result["protocolVersion"] == VERSION {
        result["capabilities"]["tasks"] =
            json!({"list": {}, "cancel": {}, "requests": {"tools": {"call": {}}}});
    }
    for tool in result.get_mut("tools").and_then(Value::as_array_mut).into_iter().flatten() {
        if is_task(dispatcher, &tool["name"]) {
            tool["execution"] = json!({"taskSupport": "optional"});
        }
    }
}

pub async fn answer(
    dispatcher: &Dispatcher,
    actor: &Actor,
    request: CustomRequest,
) -> Result<Value, ErrorData> {
    let (platform, params) = (&dispatcher.platform, request.params.unwrap_or_default());
    let task = async || Task::find(platform, actor, params["taskId"].as_str().unwrap_or_default()).await;
    match request.method.strip_prefix(PREFIX) {
        Some("tools/call") if is_task(dispatcher, &params["name"]) => {
            let call = serde_json::from_value(params)
                .map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
            let result = tools::call(dispatcher, actor, call).await?;
            // A refusal is not stored, or calls past the rate limit could fill the disk.
            if result.is_error == Some(true) {
                return Err(ErrorData::invalid_params(
                    tools::text_of(&result),
                    result.structured_content.clone(),
                ));
            }
            Ok(json!({"task": Task::store(platform, actor, &result).await?.in_legacy_form("working")}))
        }
        Some("tools/call") => {
            Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "This tool cannot run as a task.", None))
        }
        Some("tasks/get") => Ok(task().await?.in_legacy_form("completed")),
        Some("tasks/result") => {
            let Task { id, mut result, .. } = task().await?;
            result.as_object_mut().and_then(|fields| fields.remove("resultType"));
            result["_meta"] = json!({"io.modelcontextprotocol/related-task": {"taskId": id}});
            Ok(result)
        }
        Some("tasks/cancel") => {
            task().await.and(Err(ErrorData::invalid_params("The task has already completed.", None)))
        }
        Some("tasks/list") => {
            let (tasks, next) = Task::page(platform, actor, params["cursor"].as_str()).await?;
            let tasks = ("tasks", tasks.iter().map(|task| task.in_legacy_form("completed")).collect());
            Ok([tasks].into_iter().chain(next.map(|cursor| ("nextCursor", Value::from(cursor)))).collect())
        }
        other => Err(ErrorData::new(
            ErrorCode::METHOD_NOT_FOUND,
            other.unwrap_or(&request.method).to_owned(),
            None,
        )),
    }
}

fn is_task(dispatcher: &Dispatcher, name: &Value) -> bool {
    name.as_str().and_then(|name| dispatcher.find(name)).is_some_and(|operation| operation.is_task)
}
