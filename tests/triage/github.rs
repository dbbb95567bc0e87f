//! An HTTP server that behaves as GitHub's documentation says, for the repository `acme/kernels`.

use std::collections::{HashMap, VecDeque};
use std::io::Cursor;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

pub const WORKFLOW_TOKEN: &str = "workflow";
pub const READ_ONLY_TOKEN: &str = "read-only";
/// Belongs to the user `maintainer`.
pub const PERSONAL_TOKEN: &str = "personal";
/// Where the files of a release of the Action are.
const RELEASE: &str = "/acme/gputriage/releases/download/v1.2.3/";
pub const BOT: &str = "github-actions[bot]";

#[derive(Default)]
pub struct State {
    pub issues: Vec<Value>,
    pub comments: Vec<Value>,
    pub files: HashMap<String, Vec<u8>>,
    /// The repository has a new name, so that its old paths redirect.
    pub renamed: bool,
    /// Another run comments just before our first POST arrives.
    pub rival: bool,
    /// The repository's list of comments ends after so many.
    pub listed_comments: Option<usize>,
    pub faults: VecDeque<Fault>,
    /// `METHOD /path`, and the token.
    pub requests: Vec<(String, Option<String>)>,
    next_id: u64,
}

/// Replaces the answer to the next request that contains `on`.
#[derive(Clone, Default)]
pub struct Fault {
    pub on: &'static str,
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    /// The request is carried out all the same.
    pub takes_effect: bool,
}

pub fn fault(on: &'static str, status: u16) -> Fault {
    Fault {
        on,
        status,
        ..Fault::default()
    }
}

pub struct GitHub {
    pub url: String,
    state: Arc<Mutex<State>>,
    server: Arc<Server>,
}

impl GitHub {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let url = format!("http://{}", server.server_addr());
        let state = Arc::<Mutex<State>>::default();
        let github = Self {
            url: url.clone(),
            state: state.clone(),
            server: server.clone(),
        };
        std::thread::spawn(move || {
            for mut request in server.incoming_requests() {
                let answer = state.lock().unwrap().serve(&url, &mut request);
                // A client that has seen enough hangs up.
                std::thread::spawn(|| request.respond(answer).ok());
            }
        });
        github
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Stores a file, and returns the Markdown that GitHub puts into the text for it.
    pub fn attach(&self, name: &str, bytes: impl Into<Vec<u8>>) -> String {
        self.state().files.insert(name.into(), bytes.into());
        format!("[{name}]({}/user-attachments/files/41/{name})", self.url)
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

pub fn user(login: &str) -> Value {
    json!({"login": login, "type": if login == BOT { "Bot" } else { "User" }})
}

pub fn issue(number: u64, body: Option<&str>) -> Value {
    json!({
        "number": number, "title": "Help", "body": body, "user": user("reporter"), "state": "open",
        "locked": false, "labels": [], "comments": 0,
        "url": format!("https://api.github.example/repos/acme/kernels/issues/{number}"),
        "html_url": format!("https://github.example/acme/kernels/issues/{number}"),
    })
}

type Answer = Response<Cursor<Vec<u8>>>;

fn answer(status: u16, body: &Value) -> Answer {
    Response::from_string(body.to_string()).with_status_code(status)
}

fn refuse(status: u16, message: &str) -> Answer {
    with(
        answer(status, &json!({"message": message})),
        "x-ratelimit-remaining",
        "999",
    )
    .with_header(Header::from_bytes("x-ratelimit-reset", "9999999999").unwrap())
}

fn with(answer: Answer, name: &str, value: &str) -> Answer {
    answer.with_header(Header::from_bytes(name, value).unwrap())
}

fn page(items: &[Value], address: &str, query: &str) -> Answer {
    let number = |name| {
        query
            .split('&')
            .find_map(|pair| pair.strip_prefix(name)?.parse::<usize>().ok())
    };
    let (size, page) = (
        number("per_page=").unwrap_or(30).min(100),
        number("page=").unwrap_or(1),
    );
    let answer = answer(
        200,
        &json!(items.chunks(size).nth(page - 1).unwrap_or_default()),
    );
    let rest: Vec<&str> = query
        .split('&')
        .filter(|pair| !pair.starts_with("page="))
        .collect();
    let link = |page, relation| {
        format!(
            "<{address}?{}&page={page}>; rel=\"{relation}\"",
            rest.join("&")
        )
    };
    let mut links = vec![link(1, "first")];
    if page * size < items.len() {
        links.push(link(page + 1, "next"));
    }
    with(answer, "Link", &links.join(", "))
}

impl State {
    pub fn comment(&mut self, login: &str, body: impl Into<Value>) -> Value {
        self.comment_on(1, login, body)
    }

    pub fn comment_on(&mut self, number: u64, login: &str, body: impl Into<Value>) -> Value {
        self.next_id += 1;
        let url = format!("/issues/{number}");
        let comment =
            json!({"id": self.next_id, "user": user(login), "body": body.into(), "issue_url": url});
        for issue in self.issues.iter_mut().filter(|it| it["number"] == number) {
            issue["comments"] = json!(issue["comments"].as_u64().unwrap() + 1);
        }
        self.comments.push(comment.clone());
        comment
    }

    pub fn comments_by(&self, login: &str) -> Vec<String> {
        let theirs = self
            .comments
            .iter()
            .filter(|comment| comment["user"]["login"] == login);
        theirs
            .map(|comment| comment["body"].as_str().unwrap().to_owned())
            .collect()
    }

    pub fn changes(&self) -> Vec<String> {
        let lines = self.requests.iter().map(|(line, _)| line.clone());
        lines.filter(|line| !line.starts_with("GET")).collect()
    }

    fn serve(&mut self, root: &str, request: &mut Request) -> Answer {
        let header = |name| {
            request
                .headers()
                .iter()
                .find(|h| h.field.equiv(name))
                .map(|h| h.value.to_string())
        };
        if header("User-Agent").is_none() {
            return refuse(403, "Requests need a User-Agent");
        }
        let token = header("Authorization").map(|value| value.replace("Bearer ", ""));
        let (method, url) = (request.method().to_string(), request.url().to_owned());
        let line = format!("{method} {url}");
        self.requests.push((line.clone(), token.clone()));
        let body = serde_json::from_reader(request.as_reader()).unwrap_or(Value::Null);
        let Some(fault) = self.faults.pop_front_if(|fault| line.contains(fault.on)) else {
            return self.route(root, &method, &url, token.as_deref(), &body);
        };
        if fault.takes_effect {
            self.route(root, &method, &url, token.as_deref(), &body);
        }
        let failure = Response::from_string("<html>Unicorn!</html>").with_status_code(fault.status);
        fault
            .headers
            .iter()
            .fold(failure, |answer, (name, value)| with(answer, name, value))
    }

    fn route(
        &mut self,
        root: &str,
        method: &str,
        url: &str,
        token: Option<&str>,
        body: &Value,
    ) -> Answer {
        let redirect =
            |status, to: String| with(refuse(status, "Moved"), "Location", &format!("{root}{to}"));
        let stored = [
            "/user-attachments/files/41/",
            "/acme/kernels/files/41/",
            RELEASE,
        ];
        if let Some(name) = stored.iter().find_map(|place| url.strip_prefix(place)) {
            return redirect(302, format!("/storage/{name}"));
        }
        if let Some(bytes) = url
            .strip_prefix("/storage/")
            .and_then(|name| self.files.get(name))
        {
            return Response::from_data(bytes.clone());
        }
        let login = match token {
            Some(PERSONAL_TOKEN) if url == "/user" => return answer(200, &user("maintainer")),
            Some(PERSONAL_TOKEN) => "maintainer",
            Some(WORKFLOW_TOKEN) if url != "/user" => BOT,
            Some(READ_ONLY_TOKEN) | None if method == "GET" && url != "/user" => "",
            Some(WORKFLOW_TOKEN | READ_ONLY_TOKEN) => {
                return refuse(403, "Resource not accessible by integration");
            }
            _ => return refuse(401, "Bad credentials"),
        };
        let rest = match (
            url.strip_prefix("/repos/acme/kernels/"),
            url.strip_prefix("/repositories/7/"),
        ) {
            (Some(rest), _) if self.renamed => {
                return redirect(
                    if method == "GET" { 301 } else { 307 },
                    format!("/repositories/7/{rest}"),
                );
            }
            (Some(rest), _) | (_, Some(rest)) => rest,
            _ => return refuse(404, "Not Found"),
        };
        let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
        let address = format!("{root}/repositories/7/{path}");
        match (method, &path.split('/').collect::<Vec<_>>()[..]) {
            ("GET", ["issues"]) => {
                let wanted =
                    |issue: &&Value| query.contains("state=all") || issue["state"] == "open";
                page(
                    &self
                        .issues
                        .iter()
                        .filter(wanted)
                        .cloned()
                        .collect::<Vec<_>>(),
                    &address,
                    query,
                )
            }
            ("GET", ["issues", "comments"]) => {
                let mut comments = self.comments.clone();
                if query.contains("sort=created") && query.contains("direction=desc") {
                    comments.reverse();
                }
                comments.truncate(self.listed_comments.unwrap_or(usize::MAX));
                page(&comments, &address, query)
            }
            ("GET", ["issues", number, "comments"]) => {
                let mut comments = self.comments.clone();
                comments.retain(|comment| comment["issue_url"] == format!("/issues/{number}"));
                page(&comments, &address, query)
            }
            ("GET", ["issues", "1"]) => answer(200, &self.issues[0]),
            (_, ["issues", rest @ ..]) => self.change(method, rest, login, body),
            _ => refuse(404, "Not Found"),
        }
    }

    fn change(&mut self, method: &str, path: &[&str], login: &str, body: &Value) -> Answer {
        if body["body"]
            .as_str()
            .is_some_and(|text| text.chars().count() > 65_536)
        {
            return refuse(422, "Body is too long");
        }
        let comment = self
            .comments
            .iter()
            .position(|c| c["id"].as_u64() == path.last().unwrap().parse().ok());
        let labels = self.issues[0]["labels"].as_array_mut().unwrap();
        match (method, path, comment) {
            ("POST", ["1", "comments"], _) => {
                if std::mem::take(&mut self.rival) {
                    self.comment(login, "<!-- gputriage -->\nFrom the other run");
                }
                return answer(201, &self.comment(login, body["body"].clone()));
            }
            ("PATCH", ["comments", _], Some(index)) => {
                self.comments[index]["body"] = body["body"].clone()
            }
            ("DELETE", ["comments", _], Some(index)) => {
                self.comments.remove(index);
                return Response::from_data([]).with_status_code(204);
            }
            ("POST", ["1", "labels"], _) => labels.push(json!({"name": body["labels"][0]})),
            ("DELETE", ["1", "labels", name], _) => {
                labels.retain(|label| label["name"] != name.replace("%3A%20", ": "))
            }
            _ => return refuse(404, "Not Found"),
        }
        answer(200, &json!({}))
    }
}
