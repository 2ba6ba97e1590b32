use helpdesk::platform::secret::random_hex;
use reqwest::{Method, RequestBuilder};

use super::*;

/// A visitor's browser, with a widget open.
#[derive(Clone)]
pub struct Chat {
    pub key: String,
    pub pass: String,
    /// What a proxy says that its address is.
    pub address: String,
    desk: Desk,
}

pub struct Stream(reqwest::Response, String);

impl Desk {
    /// A new visitor of the only widget.
    pub async fn chat(&self) -> Chat {
        self.chat_in(Value::Null).await
    }

    pub async fn chat_in(&self, widget: Value) -> Chat {
        let settings = self.call("get_widget_settings", json!({"widget_id": widget})).await;
        let key = text(&settings["widget"]["embed_code"]).split('"').nth(3).unwrap().to_owned();
        Chat { key, pass: random_hex::<24>(), address: "192.0.2.1".to_owned(), desk: self.clone() }
    }

    pub async fn newest_conversation(&self) -> Value {
        json!(self.sql::<helpdesk::platform::id::ConversationId>("SELECT max(id) FROM conversations").await)
    }

    pub async fn reply(&self, conversation: &Value, content: &str) -> Value {
        self.call("reply_to_conversation", json!({"conversation_id": conversation, "content": content})).await
    }
}

impl Chat {
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let url = format!("{}/chat/{}/{path}", self.desk.url, self.key);
        http().request(method, url).bearer_auth(&self.pass).header("x-forwarded-for", &self.address)
    }

    pub async fn post(&self, fields: &[(&str, &str)], files: &[(&str, &[u8])]) -> Page {
        Browser::send(Browser::with_files(self.request(Method::POST, "messages"), fields, files)).await
    }

    /// Returns the conversation, once any automatic answer has come.
    pub async fn say(&self, message: &str) -> Value {
        self.say_with(&[("message", message)]).await
    }

    pub async fn say_with(&self, fields: &[(&str, &str)]) -> Value {
        let page = self.post(fields, &[]).await;
        assert_eq!(page.status, 204, "{}", page.body);
        self.desk.wait(SignedDuration::ZERO).await;
        let sql = "SELECT conversation_id FROM messages WHERE kind = 'incoming' ORDER BY id DESC";
        json!(self.desk.sql::<helpdesk::platform::id::ConversationId>(sql).await)
    }

    /// Returns the status.
    pub async fn act(&self, act: Value) -> u16 {
        Browser::send(self.request(Method::POST, "acts").json(&act)).await.status
    }

    pub async fn stream(&self) -> Stream {
        Stream(
            self.request(Method::GET, "stream").send().await.unwrap().error_for_status().unwrap(),
            String::new(),
        )
    }

    /// What a reload shows.
    pub async fn view(&self) -> Value {
        self.stream().await.next().await.unwrap()
    }

    pub async fn state(&self) -> Value {
        self.view().await["state"].take()
    }

    pub async fn last_line(&self) -> Value {
        self.view().await["lines"].as_array().unwrap().last().unwrap().clone()
    }
}

impl Stream {
    /// `None` once the server has ended it.
    pub async fn next(&mut self) -> Option<Value> {
        while !self.1.contains("\n\n") {
            self.1 += str::from_utf8(&self.0.chunk().await.unwrap()?).unwrap();
        }
        let event: String = self.1.drain(..self.1.find("\n\n").unwrap() + 2).collect();
        Some(serde_json::from_str(event.strip_prefix("data: ").expect("there was no news")).unwrap())
    }
}
