use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};

use super::*;

/// Links and forms with a session cookie. `tests/e2e` has the real browser.
#[derive(Clone)]
pub struct Browser {
    pub cookie: String,
    url: String,
    http: reqwest::Client,
}

pub struct Page {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Browser {
    pub fn new(url: &str) -> Self {
        Self { cookie: String::new(), url: url.to_owned(), http: http() }
    }

    pub async fn sign_in(&mut self, email: &str, password: &str) -> Page {
        self.enter("/login", &[("email", email), ("password", password)]).await
    }

    /// Posts a form that answers with a session.
    pub async fn enter(&mut self, path: &str, form: &[(&str, &str)]) -> Page {
        let page = self.post(path, form).await;
        self.cookie = page.header("set-cookie").split(';').next().unwrap().to_owned();
        page
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).header("cookie", &self.cookie)
    }

    pub async fn get(&self, path: &str) -> Page {
        Self::send(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, form: &[(&str, &str)]) -> Page {
        Self::send(self.request(Method::POST, path).form(form)).await
    }

    /// As a browser posts a form with files, each a name and its content.
    pub async fn post_files(&self, path: &str, form: &[(&str, &str)], files: &[(&str, &[u8])]) -> Page {
        Self::send(Self::with_files(self.request(Method::POST, path), form, files)).await
    }

    pub fn with_files(
        request: RequestBuilder,
        form: &[(&str, &str)],
        files: &[(&str, &[u8])],
    ) -> RequestBuilder {
        let fields = form.iter().map(|(name, value)| (format!("name=\"{name}\""), value.as_bytes()));
        let files =
            files.iter().map(|(name, content)| (format!("name=\"files\"; filename=\"{name}\""), *content));
        let mut body = Vec::new();
        for (names, content) in fields.chain(files) {
            body.extend(
                [
                    format!("--edge\r\nContent-Disposition: form-data; {names}\r\n\r\n").as_bytes(),
                    content,
                    b"\r\n",
                ]
                .concat(),
            );
        }
        body.extend(b"--edge--\r\n");
        request.header("content-type", "multipart/form-data; boundary=edge").body(body)
    }

    pub async fn send(request: RequestBuilder) -> Page {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Page { status, headers, body: response.text().await.unwrap() }
    }
}

impl Page {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// What stands between the first `start` and the next `end`.
    pub fn between(&self, start: &str, end: &str) -> &str {
        let (_, rest) =
            self.body.split_once(start).unwrap_or_else(|| panic!("no {start:?} in:\n{}", self.body));
        rest.split(end).next().unwrap()
    }

    /// How many conversations it lists.
    pub fn rows(&self) -> usize {
        self.body.matches(" id=\"row-").count()
    }

    pub fn field(&self, name: &str) -> &str {
        self.between(&format!("name=\"{name}\" value=\""), "\"")
    }
}
