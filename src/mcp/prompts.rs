//! Playbooks for common jobs, as MCP prompts.

use rmcp::ErrorData;
use rmcp::model::{GetPromptResult, Prompt, PromptMessage, Role};

use crate::desk::playbooks;

pub fn list() -> Vec<Prompt> {
    playbooks::ALL
        .iter()
        .map(|playbook| Prompt::new(&playbook.name, Some(&playbook.description), None))
        .collect()
}

pub fn get(name: &str) -> Result<GetPromptResult, ErrorData> {
    let playbook = playbooks::ALL.iter().find(|playbook| playbook.name == name);
    let playbook = playbook.ok_or_else(|| {
        ErrorData::invalid_params("There is no such prompt. prompts/list has them all.", None)
    })?;
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, &playbook.text)])
        .with_description(&playbook.description))
}
