mod assists;
mod responses;
mod rights;
mod routines;
mod targets;
mod timers;
mod workflows;

use crate::support::*;

impl Desk {
    /// Returns its id.
    pub async fn workflow(&self, trigger: Value, steps: Value) -> Value {
        let name =
            format!("Flow {}", self.sql::<i64>("SELECT coalesce(max(id), 0) + 1 FROM workflows").await);
        self.call("create_workflow", json!({"name": name, "trigger": trigger, "steps": steps})).await["workflow"]["id"].take()
    }

    /// Whole and oldest first, once all that is due has run.
    async fn runs(&self, workflow: &Value) -> Vec<Value> {
        self.settle().await;
        let (latest, mut runs) =
            (self.call("get_workflow", json!({"workflow_id": workflow})).await, Vec::new());
        for run in latest["workflow"]["runs"].as_array().unwrap().iter().rev() {
            runs.push(self.call("get_workflow_run", json!({"run_id": run["id"]})).await["run"].take());
        }
        runs
    }

    async fn update(&self, conversation: &Value, changes: Value) {
        self.call("update_conversation", on(conversation, changes)).await;
        self.settle().await;
    }

    pub async fn settle(&self) {
        self.wait(SignedDuration::ZERO).await;
    }

    async fn tags(&self, conversation: &Value) -> Value {
        self.settle().await;
        each(&self.state(conversation).await["tags"], "/name")
    }
}

/// Each condition is "field op value".
pub fn when(event: &str, conditions: &[&str]) -> Value {
    let condition = |text: &&str| {
        let parts: Vec<_> = text.splitn(3, ' ').collect();
        json!({"field": parts[0], "op": parts[1], "value": parts[2]})
    };
    let (event, duration) =
        event.split_once(' ').map_or((event, None), |(event, length)| (event, Some(length)));
    json!({"event": event, "duration": duration, "conditions": conditions.iter().map(condition).collect::<Vec<_>>()})
}

pub fn reply(content: &str) -> Value {
    json!({"action": "reply", "content": content})
}

pub fn tag(name: &str) -> Value {
    json!({"action": "add_tag", "tag": name})
}

pub fn wait(duration: &str) -> Value {
    json!({"action": "wait", "duration": duration})
}

fn outcomes(run: &Value) -> Value {
    each(&run["steps"], "/outcome")
}
