//! The one way to reach a URL that a caller supplied. It refuses private addresses, and caps time and size.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{anyhow, bail, ensure};
use http_acl::HttpAcl;
use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{HeaderMap, HeaderName, LOCATION};
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use url::{Host, Url};

pub const MAX_REDIRECTS: usize = 10;

pub struct Outbound {
    pub guard: Guard,
    /// Built on first use, because loading the system's certificates takes time and memory.
    client: OnceLock<Client>,
}

pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn header(&self, name: HeaderName) -> Option<&str> {
        std::str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    pub fn redirect_from(&self, asked: &Url) -> Option<Url> {
        let mut target = asked.join(self.header(LOCATION).filter(|_| self.status.is_redirection())?).ok()?;
        target.set_fragment(None);
        Some(target)
    }
}

impl Outbound {
    pub fn new(allowed_private: &[IpNet]) -> Self {
        Self { guard: Guard::new(allowed_private), client: OnceLock::new() }
    }

    pub fn unguarded() -> Self {
        Self::new(&[Ipv4Net::default().into(), Ipv6Net::default().into()])
    }

    /// Redirects are not followed.
    pub fn request(&self, method: Method, url: &Url, timeout: Duration) -> anyhow::Result<RequestBuilder> {
        self.guard.check_literal(url)?;
        Ok(self.client()?.request(method, url.clone()).timeout(timeout))
    }

    pub async fn get(&self, url: &Url, timeout: Duration, max_bytes: usize) -> anyhow::Result<Answer> {
        fetch(self.request(Method::GET, url, timeout)?, max_bytes).await
    }

    /// Follows redirects, each past the guard again, and returns where they led.
    pub async fn follow(
        &self,
        mut url: Url,
        timeout: Duration,
        max_bytes: usize,
    ) -> anyhow::Result<(Url, Answer)> {
        for _ in 0..MAX_REDIRECTS {
            let answer = self.get(&url, timeout, max_bytes).await?;
            match answer.redirect_from(&url) {
                Some(next) => url = next,
                None => return Ok((url, answer)),
            }
        }
        bail!("it redirects without end")
    }

    fn client(&self) -> reqwest::Result<&Client> {
        if let Some(client) = self.client.get() {
            return Ok(client);
        }
        let client = Client::builder()
            .user_agent(concat!("helpdesk/", env!("CARGO_PKG_VERSION")))
            .dns_resolver(self.guard.clone())
            .redirect(reqwest::redirect::Policy::none())
            // A proxy would resolve names itself, past the guard.
            .no_proxy()
            .build()?;
        Ok(self.client.get_or_init(|| client))
    }
}

/// Sends a request and reads its answer, which may be no longer than `max_bytes`.
pub async fn fetch(request: RequestBuilder, max_bytes: usize) -> anyhow::Result<Answer> {
    read(request.send().await.map_err(in_plain_words)?, max_bytes).await
}

pub async fn read(mut response: reqwest::Response, max_bytes: usize) -> anyhow::Result<Answer> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(in_plain_words)? {
        ensure!(body.len() + chunk.len() <= max_bytes, "the answer is larger than {max_bytes} bytes");
        body.extend_from_slice(&chunk);
    }
    Ok(Answer { status: response.status(), headers: std::mem::take(response.headers_mut()), body })
}

/// The innermost cause is the telling one, and it does not repeat the URL.
pub fn in_plain_words(error: reqwest::Error) -> anyhow::Error {
    if error.is_timeout() {
        return anyhow!("it did not answer in time");
    }
    anyhow!("{}", anyhow::Error::from(error.without_url()).root_cause())
}

/// Which addresses may be reached. It filters what DNS answers, so a name cannot change between check and use.
#[derive(Clone)]
pub struct Guard {
    public: Arc<HttpAcl>,
    allowed_private: Arc<[IpNet]>,
}

impl Guard {
    pub fn new(allowed_private: &[IpNet]) -> Self {
        let public = HttpAcl::builder().ip_acl_default(true).build();
        Self { public: Arc::new(public), allowed_private: allowed_private.into() }
    }

    pub fn allows(&self, address: IpAddr) -> bool {
        self.public.is_ip_allowed(&address).is_allowed()
            || self.allowed_private.iter().any(|range| range.contains(&address.to_canonical()))
    }

    /// An address written in the URL never reaches the resolver.
    pub fn check_literal(&self, url: &Url) -> anyhow::Result<()> {
        let literal = match url.host() {
            Some(Host::Ipv4(address)) => Some(address.into()),
            Some(Host::Ipv6(address)) => Some(address.into()),
            _ => None,
        };
        ensure!(literal.is_none_or(|address| self.allows(address)), PRIVATE);
        Ok(())
    }
}

const PRIVATE: &str = "it is a private address, which the [network] settings do not allow";

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let allowed: Vec<SocketAddr> = found.filter(|address| guard.allows(address.ip())).collect();
            if allowed.is_empty() { Err(PRIVATE.into()) } else { Ok(Box::new(allowed.into_iter()) as Addrs) }
        })
    }
}
