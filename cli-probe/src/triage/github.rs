//! GitHub's REST API: paging, redirects, rate limits, retries, and errors that say what to change.

use std::fmt;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{HeaderMap, Method, Request};

use super::{printable, setting};
use crate::output::note;

pub const ATTEMPTS: u32 = 4;
const REDIRECTS: u32 = 5;
const LONGEST_WAIT: Duration = Duration::from_secs(300);
const BODY_LIMIT: u64 = 64 << 20;

/// An answer that trying again would not change.
#[derive(Debug)]
struct Refused {
    status: u16,
    message: String,
}

/// A request that failed without saying whether it took effect.
#[derive(Debug)]
pub struct Unsettled(String);

impl fmt::Display for Refused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let remedy = match self.status {
            401 => "The token is wrong or has expired: set GITHUB_TOKEN to a valid one",
            403 => {
                "The token lacks a permission: give the workflow `permissions: issues: write` (`issues: read` for a backlog)"
            }
            404 => "Check the repository's name, and that GITHUB_TOKEN may read its issues",
            410 => "The issue was deleted, or the repository has issues turned off",
            _ => "Check GITHUB_API_URL; if it is right, please report this to gputriage",
        };
        write!(
            f,
            "GitHub answered {} ({}). {remedy}",
            self.status, self.message
        )
    }
}

impl fmt::Display for Unsettled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}. Check the network and GITHUB_API_URL, or run again later",
            self.0
        )
    }
}

impl std::error::Error for Refused {}
impl std::error::Error for Unsettled {}

/// `None` where GitHub refused with one of `statuses`.
pub fn unless<T>(statuses: &[u16], outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error)
            if error
                .downcast_ref::<Refused>()
                .is_some_and(|r| statuses.contains(&r.status)) =>
        {
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}

pub fn back_off(attempt: u32) {
    std::thread::sleep(Duration::from_millis(250 << attempt));
}

pub fn agent_config() -> ureq::config::ConfigBuilder<ureq::typestate::AgentScope> {
    // The default provider takes minutes of C to build.
    #[allow(
        deprecated,
        reason = "the alternative is minutes of C in every build, the Action's too"
    )]
    let provider = std::sync::Arc::new(rustls::crypto::ring::default_provider());
    let tls = ureq::tls::TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
    ureq::Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("gputriage/", env!("CARGO_PKG_VERSION")))
        .timeout_global(Some(Duration::from_secs(60)))
}

struct Answer {
    status: u16,
    headers: HeaderMap,
    body: Vec<u8>,
}

impl Answer {
    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body)
            .context("the answer is not what GitHub's API sends: check GITHUB_API_URL")
    }

    fn message(&self) -> String {
        let body: Value = self.json().unwrap_or_default();
        printable(body["message"].as_str().unwrap_or("no message"))
    }

    fn link(&self, relation: &str) -> Option<&str> {
        let relation = format!("rel=\"{relation}\"");
        let mut links = self
            .header("link")?
            .split('<')
            .filter_map(|link| link.split_once('>'));
        links
            .find(|(_, rest)| rest.contains(&relation))
            .map(|(url, _)| url)
    }

    /// How long GitHub tells us to wait, if this is a rate limit.
    fn rate_limit(&self) -> Option<Duration> {
        if ![403, 429].contains(&self.status) {
            return None;
        }
        let number = |name| self.header(name)?.trim().parse::<u64>().ok();
        let now = SystemTime::UNIX_EPOCH
            .elapsed()
            .unwrap_or_default()
            .as_secs();
        let limited = self.status == 429 || self.message().to_lowercase().contains("rate limit");
        // Every answer has the reset time, also one that lacks a permission.
        let spent = number("x-ratelimit-remaining").map_or(limited, |left| left == 0);
        let reset = number("x-ratelimit-reset").filter(|_| spent);
        let seconds = number("retry-after")
            .or(reset.map(|reset| reset.saturating_sub(now).saturating_add(1)))
            .or(limited.then_some(60))?;
        Some(Duration::from_secs(seconds))
    }
}

pub struct GitHub {
    agent: ureq::Agent,
    root: String,
    token: Option<String>,
}

impl GitHub {
    pub fn from_environment() -> Self {
        let root = setting("GITHUB_API_URL").unwrap_or_else(|| "https://api.github.com".into());
        // Redirects are followed here: the library would drop the token, or turn a POST into a GET.
        let config = agent_config().http_status_as_error(false).max_redirects(0);
        Self {
            agent: config.build().into(),
            root: root.trim_end_matches('/').to_owned(),
            token: setting("GITHUB_TOKEN").or_else(|| setting("GH_TOKEN")),
        }
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.call(&Method::GET, format!("{}{path}", self.root), None, ATTEMPTS)?
            .json()
    }

    /// A change that does no harm when it is made twice.
    pub fn change(&self, method: &Method, path: &str, body: Option<&Value>) -> Result<()> {
        self.call(method, format!("{}{path}", self.root), body, ATTEMPTS)
            .map(drop)
    }

    /// Creates something, so it is not repeated blindly: the caller handles [`Unsettled`].
    pub fn create(&self, path: &str, body: &Value) -> Result<()> {
        self.call(&Method::POST, format!("{}{path}", self.root), Some(body), 1)
            .map(drop)
    }

    /// Hands each page of a list to `take` as it arrives.
    pub fn pages<T: DeserializeOwned>(
        &self,
        path: &str,
        mut take: impl FnMut(Vec<T>),
    ) -> Result<()> {
        self.pages_while(path, |page| {
            take(page);
            true
        })
    }

    /// Like `pages`, until `take` wants no more.
    pub fn pages_while<T: DeserializeOwned>(
        &self,
        path: &str,
        mut take: impl FnMut(Vec<T>) -> bool,
    ) -> Result<()> {
        let mut seen = std::collections::HashSet::new();
        let mut url = format!("{}{path}", self.root);
        while seen.insert(url.clone()) {
            let answer = self.call(&Method::GET, url, None, ATTEMPTS)?;
            let wants_more = take(answer.json()?);
            match answer.link("next").filter(|_| wants_more) {
                Some(next) => url = self.within_api(next)?,
                None => return Ok(()),
            }
        }
        bail!("the pages of the list lead in a circle: check GITHUB_API_URL")
    }

    /// The token goes to no other server, whatever an answer says.
    fn within_api(&self, url: &str) -> Result<String> {
        let origin = self
            .root
            .splitn(4, '/')
            .take(3)
            .collect::<Vec<_>>()
            .join("/");
        let path = url.strip_prefix(&origin).unwrap_or(url);
        if !path.starts_with('/') || path.starts_with("//") {
            bail!(
                "the API pointed to {}, which is not on {origin}: check GITHUB_API_URL",
                printable(url)
            );
        }
        Ok(origin + path)
    }

    fn call(
        &self,
        method: &Method,
        mut url: String,
        body: Option<&Value>,
        attempts: u32,
    ) -> Result<Answer> {
        let (mut failures, mut waits, mut redirects) = (0, 0, 0);
        loop {
            let failure = match self.send(method, &url, body) {
                Err(error) => format!("no answer from {}: {error}", self.root),
                Ok(answer) if answer.status >= 500 => format!("GitHub answered {}", answer.status),
                Ok(answer) if answer.status < 300 => return Ok(answer),
                Ok(answer) => {
                    if let Some(wait) = answer.rate_limit() {
                        waits += 1;
                        self.wait_out(wait, waits)?;
                    } else if let Some(target) = answer
                        .header("location")
                        .filter(|_| answer.status < 400 && redirects < REDIRECTS)
                    {
                        redirects += 1;
                        url = self.within_api(target)?;
                    } else {
                        bail!(Refused {
                            status: answer.status,
                            message: answer.message()
                        });
                    }
                    continue;
                }
            };
            failures += 1;
            if failures >= attempts {
                bail!(Unsettled(failure));
            }
            back_off(failures);
        }
    }

    fn wait_out(&self, wait: Duration, waits: u32) -> Result<()> {
        let seconds = wait.as_secs();
        if wait > LONGEST_WAIT || waits >= ATTEMPTS {
            let hint = if self.has_token() {
                ""
            } else {
                ", or set GITHUB_TOKEN for a higher limit"
            };
            bail!(
                "GitHub's rate limit is used up: run again in {} min{hint}",
                seconds.div_ceil(60).max(1)
            );
        }
        note(&format!(
            "gputriage: waiting {seconds} s for GitHub's rate limit"
        ));
        std::thread::sleep(wait);
        Ok(())
    }

    fn send(
        &self,
        method: &Method,
        url: &str,
        body: Option<&Value>,
    ) -> Result<Answer, ureq::Error> {
        let mut request = Request::builder()
            .method(method)
            .uri(url)
            .header("accept", "application/vnd.github+json")
            .header("x-github-api-version", "2022-11-28");
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let response = match body {
            Some(json) => self.agent.run(
                request
                    .header("content-type", "application/json")
                    .body(json.to_string())?,
            ),
            None => self.agent.run(request.body(())?),
        };
        let (head, mut body) = response?.into_parts();
        let body = body.with_config().limit(BODY_LIMIT).read_to_vec()?;
        Ok(Answer {
            status: head.status.as_u16(),
            headers: head.headers,
            body,
        })
    }
}
