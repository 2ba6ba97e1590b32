use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use tokio::net::TcpListener;

use super::model::Answer;

/// A web server that answers as it is told, and remembers what it was asked.
#[derive(Clone)]
pub struct Site {
    pub url: String,
    answers: Arc<Mutex<HashMap<String, VecDeque<Answer>>>>,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub headers: HeaderMap,
    pub body: String,
}

/// The request is never answered.
pub const SILENCE: u16 = 0;

impl Site {
    pub async fn start() -> Self {
        Self::at("127.0.0.1").await
    }

    pub async fn at(loopback: &str) -> Self {
        let listener = TcpListener::bind((loopback, 0)).await.unwrap();
        let site = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            answers: Arc::default(),
            requests: Arc::default(),
        };
        tokio::spawn(
            axum::serve(listener, axum::Router::new().fallback(answer).with_state(site.clone()))
                .into_future(),
        );
        site
    }

    /// Returns its address.
    pub fn serve(&self, path: &str, content_type: &str, body: impl Into<Vec<u8>>) -> String {
        self.script(path, [(200, ("content-type", content_type.to_owned()), body.into())])
    }

    pub fn page(&self, path: &str, title: &str, html: &str) -> String {
        self.serve(
            path,
            "text/html",
            format!(
                "<title>{title}</title><nav>Menu</nav><main><p>{html}</p></main><footer>Imprint</footer>"
            ),
        )
    }

    pub fn redirect(&self, path: &str, to: &str) -> String {
        self.script(path, [(302, ("location", to.to_owned()), Vec::new())])
    }

    pub fn fail(&self, path: &str, status: u16) -> String {
        self.script(path, [(status, ("retry-after", "0".to_owned()), Vec::new())])
    }

    /// One after another, and the last from then on.
    pub fn script(&self, path: &str, answers: impl IntoIterator<Item = Answer>) -> String {
        self.answers.lock().unwrap().insert(path.to_owned(), answers.into_iter().collect());
        format!("{}{path}", self.url)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn visits(&self, path: &str) -> usize {
        self.requests().iter().filter(|request| request.path == path).count()
    }
}

async fn answer(State(site): State<Site>, uri: Uri, headers: HeaderMap, body: Bytes) -> Response {
    let path = uri.to_string();
    let next = site
        .answers
        .lock()
        .unwrap()
        .get_mut(&path)
        .and_then(|left| if left.len() > 1 { left.pop_front() } else { left.front().cloned() });
    site.requests.lock().unwrap().push(Request {
        path,
        headers,
        body: String::from_utf8_lossy(&body).into_owned(),
    });
    match next {
        Some((SILENCE, ..)) => std::future::pending().await,
        Some((status, header, body)) => {
            (StatusCode::from_u16(status).unwrap(), [header], body).into_response()
        }
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
