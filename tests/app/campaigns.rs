mod files;
mod guards;
mod mail;
mod sending;

use crate::support::*;

impl Desk {
    /// Returns a draft's `campaign_id`, for people who are each an input of add_to_contact_list. It has no quiet hours unless `more` says so.
    pub async fn campaign(&self, channel: &Value, people: Value, more: Value) -> Value {
        let name = helpdesk::platform::secret::random_hex::<4>();
        let list =
            self.call("create_contact_list", json!({"name": name, "contact_ids": []})).await["list"]["id"]
                .take();
        self.call("add_to_contact_list", json!({"list_id": list, "people": people})).await;
        let mut input = json!({"name": "Spring", "list_id": list, "channel_id": channel, "subject": "News", "content": "Hi {{first_name|there}}!", "quiet_hours": {"start": "0:00", "end": "24:00"}});
        input.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        json!({"campaign_id": self.call("create_campaign_draft", input).await["campaign"]["id"]})
    }

    async fn launch(&self, campaign: &Value) {
        self.call("start_campaign", keyed(campaign)).await;
        self.pass(3).await;
    }

    /// A second at a time, since a rate is not made up for.
    async fn pass(&self, seconds: usize) {
        for _ in 0..seconds {
            self.wait(SignedDuration::from_secs(1)).await;
        }
    }

    async fn look(&self, campaign: &Value) -> Value {
        self.call("get_campaign", campaign.clone()).await["campaign"].take()
    }

    /// Its status, and the counts that are not zero.
    async fn results(&self, campaign: &Value) -> (String, Value) {
        let mut campaign = self.look(campaign).await;
        campaign["results"].as_object_mut().unwrap().retain(|name, count| count != 0 && name != "recipients");
        (text(&campaign["status"]).to_owned(), campaign["results"].take())
    }
}

fn keyed(campaign: &Value) -> Value {
    json!({"campaign_id": campaign["campaign_id"], "idempotency_key": helpdesk::platform::secret::random_hex::<4>()})
}

fn numbered(count: usize) -> Value {
    (0..count).map(|number| json!({"phone_number": format!("+1555000{number:04}")})).collect()
}

fn completed(results: Value) -> (String, Value) {
    ("completed".to_owned(), results)
}
