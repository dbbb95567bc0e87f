//! The files that a reporter attached. Only GitHub's own attachment links are fetched, without the token.

use std::io::Read;

use regex::bytes::{Regex, RegexBuilder};

use super::github::{agent_config, back_off};
use super::setting;

const SIZE_LIMIT: u64 = 25 << 20;
const COUNT_LIMIT: usize = 8;
const ENDINGS: [&str; 8] = [
    ".json", ".log", ".txt", ".gz", ".tgz", ".zip", ".ipynb", ".md",
];

/// An attachment that the diagnosis had to do without.
pub struct Unread {
    pub name: String,
    pub reason: String,
    /// Another run may well read it.
    pub passing: bool,
}

pub struct Attachments {
    agent: ureq::Agent,
    link: Regex,
}

impl Attachments {
    pub fn from_environment() -> anyhow::Result<Self> {
        let server = setting("GITHUB_SERVER_URL").unwrap_or_else(|| "https://github.com".into());
        let config = agent_config()
            .max_redirects(5)
            .https_only(server.starts_with("https:"));
        let server = regex::escape(server.trim_end_matches('/'));
        // Older attachments lie under their repository.
        let place = r"(?:user-attachments|[\w-]+/[\w.-]*[\w-])";
        let link = format!(r"{server}/{place}/files/\d+/[\w%+~.-]*\w");
        Ok(Self {
            agent: config.build().into(),
            link: RegexBuilder::new(&link).unicode(false).build()?,
        })
    }

    /// Hands each attachment of `texts` to `read`, which says why if it cannot use one.
    pub fn read_all(
        &self,
        texts: &[&str],
        mut read: impl FnMut(&str, &[u8]) -> Result<(), String>,
    ) -> Vec<Unread> {
        let mut urls = Vec::new();
        for text in texts {
            for link in self.link.find_iter(text.as_bytes()) {
                let url = &text[link.range()];
                if ENDINGS
                    .iter()
                    .any(|ending| url.to_lowercase().ends_with(ending))
                    && !urls.contains(&url)
                {
                    urls.push(url);
                }
            }
        }
        let older = urls.len().saturating_sub(COUNT_LIMIT);
        let mut unread = Vec::new();
        if older > 0 {
            let reason = format!("only the last {COUNT_LIMIT} attachments are read");
            unread.push(Unread {
                name: file_name(urls[older - 1]),
                reason,
                passing: false,
            });
        }
        for url in &urls[older..] {
            let name = file_name(url);
            let outcome = self
                .download(url)
                .and_then(|bytes| read(&name, &bytes).map_err(|why| (why, false)));
            if let Err((reason, passing)) = outcome {
                unread.push(Unread {
                    name,
                    reason,
                    passing,
                });
            }
        }
        unread
    }

    fn download(&self, url: &str) -> Result<Vec<u8>, (String, bool)> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            let reason = match self.try_download(url) {
                Ok(bytes) => return Ok(bytes),
                Err(ureq::Error::BodyExceedsLimit(_)) => {
                    return Err((
                        "it is over 25 MB: attach it compressed, as a .gz or .zip file".into(),
                        false,
                    ));
                }
                Err(ureq::Error::StatusCode(status @ ..=428)) => {
                    return Err((
                        format!("GitHub answered {status}: paste its text instead"),
                        false,
                    ));
                }
                Err(ureq::Error::Timeout(_)) => {
                    return Err(("the download took too long".into(), true));
                }
                Err(error) => format!("the download failed ({error})"),
            };
            if attempt == 3 {
                return Err((reason, true));
            }
            back_off(attempt);
        }
    }

    fn try_download(&self, url: &str) -> Result<Vec<u8>, ureq::Error> {
        let body = self.agent.get(url).call()?.into_body();
        let too_large = ureq::Error::BodyExceedsLimit(SIZE_LIMIT);
        if body
            .content_length()
            .is_some_and(|length| length > SIZE_LIMIT)
        {
            return Err(too_large);
        }
        // Counted here, after any content encoding has been undone.
        let mut bytes = Vec::new();
        body.into_reader()
            .take(SIZE_LIMIT + 1)
            .read_to_end(&mut bytes)?;
        if bytes.len() as u64 > SIZE_LIMIT {
            Err(too_large)
        } else {
            Ok(bytes)
        }
    }
}

fn file_name(url: &str) -> String {
    let name = url.rsplit('/').next().unwrap_or(url);
    name[name.len().saturating_sub(100)..].to_owned()
}
