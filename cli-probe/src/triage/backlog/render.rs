//! The backlog for people: on a terminal, and as Markdown.

use gputriage_core::diagnosis::Fault;
use gputriage_core::share::{markdown_block, markdown_code, markdown_text};

use super::groups::{Backlog, CauseGroup, Members, Reply};
use crate::triage::printable;

/// Issues that are named with their title; the others get only their number.
const TITLED: usize = 5;
const SHOWN_REPLIES: usize = 5;
const REPLY: &str = "Reply to paste";

/// A group of any kind, as both formats show it.
struct Entry<'a> {
    /// A cause's id or an error line.
    code: &'a str,
    words: String,
    members: &'a Members,
    /// Each with its heading.
    replies: Vec<(String, &'a str)>,
}

/// The replies for the commonest fixes, and one that fits the other issues.
fn replies(group: &CauseGroup) -> Vec<(String, &str)> {
    if group.replies.len() < 2 {
        return vec![(REPLY.to_owned(), &group.reply)];
    }
    let mut replies = Vec::new();
    for Reply { members, reply } in group.replies.iter().take(SHOWN_REPLIES) {
        let numbers: Vec<String> = members.issues.iter().map(u64::to_string).collect();
        let plural = if members.count == 1 { "" } else { "s" };
        replies.push((
            format!("{REPLY} into issue{plural} {}", numbers.join(", ")),
            reply.as_str(),
        ));
    }
    if group.replies.len() > SHOWN_REPLIES {
        replies.push((format!("{REPLY} into the others"), &group.reply));
    }
    replies
}

fn sections(backlog: &Backlog) -> impl Iterator<Item = (&'static str, Vec<Entry<'_>>)> {
    let causes = backlog.groups.iter().map(|group| Entry {
        code: &group.cause,
        words: group.title.clone()
            + if group.fault == Fault::Library {
                " (may be this project's own bug)"
            } else {
                ""
            },
        members: &group.members,
        replies: replies(group),
    });
    let requests = backlog.needs_information.iter().map(|group| Entry {
        code: "",
        words: group.missing.clone(),
        members: &group.members,
        replies: vec![(REPLY.to_owned(), &group.reply)],
    });
    let errors = backlog.unrecognised.iter().map(|group| Entry {
        code: &group.error,
        words: String::new(),
        members: &group.members,
        replies: Vec::new(),
    });
    let sections: [(_, Vec<_>); 3] = [
        ("By cause", causes.collect()),
        ("Lacking information", requests.collect()),
        (
            "Unrecognised: the largest is the rule to write next",
            errors.collect(),
        ),
    ];
    sections
        .into_iter()
        .filter(|(_, entries)| !entries.is_empty())
}

fn totals(backlog: &Backlog) -> String {
    let diagnosed: usize = backlog.groups.iter().map(|group| group.members.count).sum();
    let lacking: usize = backlog
        .needs_information
        .iter()
        .map(|group| group.members.count)
        .sum();
    let unknown: usize = backlog
        .unrecognised
        .iter()
        .map(|group| group.members.count)
        .sum();
    format!(
        "{} issue{}{}: {diagnosed} diagnosed, {lacking} lacking information, {unknown} unrecognised, {} with no failure in their text.",
        backlog.total,
        if backlog.total == 1 { "" } else { "s" },
        if backlog.complete {
            ""
        } else {
            " (incomplete)"
        },
        backlog.no_failure.len(),
    )
}

pub fn text(backlog: &Backlog) -> String {
    let mut out = totals(backlog) + "\n";
    for (heading, entries) in sections(backlog) {
        out += &format!("\n{heading}\n{}\n", "=".repeat(heading.len()));
        for entry in entries {
            let name = printable(format!("{}  {}", entry.code, entry.words).trim());
            out += &format!("\n{:>5}  {name}\n", entry.members.count);
            let (titled, rest) = entry
                .members
                .issues
                .split_at(TITLED.min(entry.members.count));
            for number in titled {
                let link = &backlog.links[number];
                let line = format!(
                    "#{number}  {}  {}",
                    link.title,
                    link.url.as_deref().unwrap_or_default()
                );
                out += &format!("       {}\n", printable(&line).trim_end());
            }
            for row in rest.chunks(12) {
                let row: Vec<String> = row.iter().map(|number| format!("#{number}")).collect();
                out += &format!("       {}\n", row.join(" "));
            }
            for (heading, reply) in entry.replies {
                out += &format!("       {heading}:\n");
                for line in reply.trim_end().lines() {
                    out += format!("         {}", printable(line)).trim_end();
                    out.push('\n');
                }
            }
        }
    }
    out
}

pub fn markdown(backlog: &Backlog) -> String {
    let mut out = format!("# Backlog by cause\n\n{}\n\n", totals(backlog));
    for (heading, entries) in sections(backlog) {
        out += &format!("## {heading}\n\n");
        for entry in entries {
            let name = format!(
                "{} {}",
                markdown_code(entry.code),
                markdown_text(&entry.words)
            );
            out += &format!("### {} × {}\n\n", entry.members.count, name.trim());
            let (titled, rest) = entry
                .members
                .issues
                .split_at(TITLED.min(entry.members.count));
            for number in titled {
                out += &format!(
                    "- {} {}\n",
                    link(backlog, *number),
                    markdown_text(&backlog.links[number].title)
                );
            }
            if !rest.is_empty() {
                let links: Vec<String> = rest.iter().map(|&number| link(backlog, number)).collect();
                out += &format!("- and {}\n", links.join(", "));
            }
            out.push('\n');
            for (heading, reply) in entry.replies {
                let reply = markdown_block("markdown", reply);
                out += &format!("<details><summary>{heading}</summary>\n\n{reply}</details>\n\n");
            }
        }
    }
    out
}

fn link(backlog: &Backlog, number: u64) -> String {
    let plain = |url: &&str| {
        url.starts_with("http")
            && url
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b":/._-".contains(&b))
    };
    match backlog.links[&number].url.as_deref().filter(plain) {
        Some(url) => format!("[#{number}]({url})"),
        None => format!("#{number}"),
    }
}
