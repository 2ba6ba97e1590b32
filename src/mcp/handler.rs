//! What rmcp calls once it has dealt with the protocol.

use std::sync::Arc;

use axum::http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CancelTaskParams, CreateTaskResult, CustomRequest, CustomResult,
    GetPromptRequestParams, GetPromptResponse, GetTaskParams, GetTaskResult, Implementation,
    ListPromptsResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities, ServerConfig, UpdateTaskParams,
};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::tasks::Task;
use super::{legacy_tasks, prompts, resources, tools};
use crate::access::Actor;
use crate::desk::playbooks;
use crate::operation::Dispatcher;

const INTRODUCTION: &str = "This is a team's support desk, and you work in it for one team member. Times are UTC, and each \
    result gives the workspace's timezone. An error says what to do next.";

type Context = rmcp::service::RequestContext<RoleServer>;
type Answer<T> = Result<T, ErrorData>;

#[derive(Clone)]
pub struct Handler(pub Arc<Dispatcher>);

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder()
                .enable_prompts()
                .enable_resources()
                .enable_tools()
                .enable_tasks()
                .build(),
        )
        .with_server_info(Implementation::new("helpdesk", env!("CARGO_PKG_VERSION")))
        .with_instructions(format!("{INTRODUCTION}\n\n{}", playbooks::safety_rule()))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Answer<ListToolsResult> {
        Ok(ListToolsResult::with_all_items(tools::list(&self.0, actor(&context)?)))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Answer<CallToolResponse> {
        let (actor, can_be_task) =
            (actor(&context)?, self.0.find(&request.name).is_some_and(|tool| tool.is_task));
        let result = tools::call(&self.0, actor, request).await?;
        if can_be_task
            && result.is_error != Some(true)
            && context.client_capabilities().is_some_and(|client| client.supports_tasks())
        {
            let task = Task::store(&self.0.platform, actor, &result).await?;
            return Ok(CallToolResponse::Task(CreateTaskResult::new(task.announced())));
        }
        Ok(result.into())
    }

    async fn get_task(&self, request: GetTaskParams, context: Context) -> Answer<GetTaskResult> {
        Ok(GetTaskResult::new(
            Task::find(&self.0.platform, actor(&context)?, &request.task_id).await?.finished(),
        ))
    }

    /// A finished task has nothing to update or cancel, which the protocol answers with an acknowledgement.
    async fn update_task(&self, request: UpdateTaskParams, context: Context) -> Answer<()> {
        Task::find(&self.0.platform, actor(&context)?, &request.task_id).await.map(drop)
    }

    async fn cancel_task(&self, request: CancelTaskParams, context: Context) -> Answer<()> {
        Task::find(&self.0.platform, actor(&context)?, &request.task_id).await.map(drop)
    }

    async fn on_custom_request(&self, request: CustomRequest, context: Context) -> Answer<CustomResult> {
        legacy_tasks::answer(&self.0, actor(&context)?, request).await.map(CustomResult)
    }

    async fn list_prompts(&self, _: Option<PaginatedRequestParams>, _: Context) -> Answer<ListPromptsResult> {
        Ok(ListPromptsResult::with_all_items(prompts::list()))
    }

    async fn get_prompt(&self, request: GetPromptRequestParams, _: Context) -> Answer<GetPromptResponse> {
        prompts::get(&request.name).map(Into::into)
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Answer<ListResourcesResult> {
        Ok(ListResourcesResult::with_all_items(resources::list()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Answer<ReadResourceResponse> {
        resources::read(&request.uri).map(Into::into)
    }
}

fn actor(context: &Context) -> Answer<&Actor> {
    let actor = context.extensions.get::<Parts>().and_then(|parts| parts.extensions.get::<Arc<Actor>>());
    actor.map(Arc::as_ref).ok_or_else(|| ErrorData::internal_error("The request has no caller.", None))
}
