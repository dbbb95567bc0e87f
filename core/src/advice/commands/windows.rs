//! Rewrites a line of sh or cmd for cmd or PowerShell.

use super::words::{self, Command, assignment, in_name, is_name};

const UNIX_FOLDERS: [&str; 9] = [
    "/usr/", "/etc/", "/proc/", "/sys/", "/dev/", "/tmp", "/opt/", "/var/", "/sbin/",
];
/// Their arguments describe a Linux system.
const LINUX_HOSTS: [&str; 4] = ["docker", "kubectl", "wsl", "wsl.exe"];

pub(super) struct Windows<'a> {
    pub is_powershell: bool,
    /// The programs and variables that Windows does not have.
    pub lacks: &'a [&'a str],
}

enum Piece {
    Text(char),
    Variable(String),
}

impl Windows<'_> {
    /// The lines that do the same, or `None` if this shell has none.
    pub fn lines(&self, line: &str) -> Option<Vec<String>> {
        if is_for_powershell(line) {
            return Some(vec![line.to_owned()]);
        }
        // A value of `set` runs to the end of the line, whatever it holds.
        if let Some(setting) = line.strip_prefix("set ").filter(|_| !line.contains(" && ")) {
            return Some(vec![self.set_as_in_cmd(setting)?]);
        }
        if line.starts_with("for /") || line.contains(".bat") {
            return (!self.is_powershell).then(|| vec![line.to_owned()]);
        }
        let Some(commands) = words::parse(line) else {
            return Some(vec![line.to_owned()]);
        };
        let (mut lines, mut is_piped) = (Vec::<String>::new(), false);
        for command in &commands {
            match command.call()[..] {
                _ if command.then == "||" => return None,
                // They only shorten the output.
                ["head" | "tail", ..] if is_piped => {}
                _ if is_piped => {
                    *lines.last_mut()? += &format!(" | {}", self.call(&command.call())?)
                }
                _ => lines.extend(self.command(command)?),
            }
            is_piped = command.then == "|";
        }
        Some(lines)
    }

    /// Several lines as one.
    pub fn join(&self, lines: &[String]) -> String {
        if self.is_powershell {
            return lines.join("; ");
        }
        // Without quotes, the space before `&&` would be part of a value.
        let quoted = lines.iter().map(|line| match line.strip_prefix("set ") {
            Some(setting) if lines.len() > 1 && !setting.starts_with('"') => {
                format!("set \"{setting}\"")
            }
            _ => line.clone(),
        });
        quoted.collect::<Vec<_>>().join(" && ")
    }

    fn command(&self, command: &Command) -> Option<Vec<String>> {
        let set = |word: &str| assignment(word).and_then(|(name, value)| self.set(name, value));
        let before = command.words[..command.program_at()].iter();
        let mut lines: Vec<Option<String>> = before.map(|word| set(word)).collect();
        match &command.call()[..] {
            [] => {}
            ["export", settings @ ..] => lines.extend(settings.iter().map(|word| set(word))),
            ["set", setting @ ..] => lines.push(self.set_as_in_cmd(&setting.join(" "))),
            ["unset", names @ ..] => lines.extend(names.iter().map(|name| self.set(name, ""))),
            call => lines.push(self.call(call)),
        }
        lines.into_iter().collect()
    }

    fn set_as_in_cmd(&self, setting: &str) -> Option<String> {
        let inner = setting
            .strip_prefix('"')
            .and_then(|it| it.strip_suffix('"'));
        let (name, value) = assignment(inner.unwrap_or(setting))?;
        // `{shell.export} A=b C=d` sets two variables.
        let words = words::parse(setting).and_then(|mut commands| commands.pop());
        if let Some(Command { words, .. }) =
            words.filter(|it| it.words.len() > 1 && it.call().is_empty())
        {
            let each = words.iter().map(|word| self.set_as_in_cmd(word));
            return Some(self.join(&each.collect::<Option<Vec<_>>>()?));
        }
        if !self.is_powershell && value.contains('%') {
            return Some(format!("set {setting}"));
        }
        self.set(name, value)
    }

    fn set(&self, name: &str, value: &str) -> Option<String> {
        let mut text = self.text(&pieces(value)?);
        // As a value, a dot is the working folder and not sh's command.
        if self.lacks.contains(&name)
            || value != "." && self.lacks.contains(&value)
            || is_unix_path(value)
            || text.contains('"')
        {
            return None;
        }
        if name == "PATH" && value.contains(":$") {
            text = text.replace(":%", ";%").replace(":$env", ";$env");
        }
        let is_plain = text.chars().all(|c| in_name(c) || ".,:+-=/\\".contains(c));
        Some(match (self.is_powershell, is_plain) {
            (true, _) if text.is_empty() => format!("$env:{name} = $null"),
            (true, _) => format!("$env:{name} = \"{text}\""),
            (false, true) => format!("set {name}={text}"),
            (false, false) => format!("set \"{name}={text}\""),
        })
    }

    fn call(&self, call: &[&str]) -> Option<String> {
        let either = |cmd, powershell| if self.is_powershell { powershell } else { cmd };
        let remove = "Remove-Item -Recurse -Force -ErrorAction SilentlyContinue";
        let (start, paths) = match call {
            ["if", "exist", path, rest @ ..] if self.is_powershell => {
                let (path, rest) = (self.word(path, false)?, self.call(rest)?);
                return Some(format!("if (Test-Path {path}) {{ {rest} }}"));
            }
            ["if", "exist" | "not", ..] => return (!self.is_powershell).then(|| call.join(" ")),
            ["grep", arguments @ ..] => return findstr(arguments),
            ["rm", "-rf" | "-r", paths @ ..]
                if paths.concat().contains('*') && !self.is_powershell =>
            {
                return None;
            }
            ["rm", "-rf" | "-r", paths @ ..] | ["rmdir", "/s", "/q", paths @ ..] => {
                (either("rmdir /s /q", remove), paths)
            }
            ["rm", "-f", paths @ ..] | ["rm", paths @ ..] => (either("del", "Remove-Item"), paths),
            ["mkdir", "-p", paths @ ..] => (either("mkdir", "mkdir -Force"), paths),
            ["dir", "/s", "/b", paths @ ..] => {
                (either("dir /s /b", "Get-ChildItem -Recurse"), paths)
            }
            ["ls", "-l" | "-lh" | "-ld", paths @ ..] | ["ls", paths @ ..] => ("dir", paths),
            ["cat", paths @ ..] => ("type", paths),
            _ => return self.program(call),
        };
        let path = |raw: &&str| {
            let word = self
                .word(raw, false)
                .filter(|_| !raw.starts_with('-') && !is_unix_path(raw));
            Some(word?.replace('/', "\\"))
        };
        let paths: Vec<String> = paths.iter().map(path).collect::<Option<_>>()?;
        Some(
            format!("{start} {}", paths.join(either(" ", ", ")))
                .trim()
                .to_owned(),
        )
    }

    fn program(&self, call: &[&str]) -> Option<String> {
        let (program, arguments) = match call {
            ["command", "-v", names @ ..] | ["which", names @ ..] => ("where.exe", names),
            // In PowerShell these two names are its own commands.
            ["where", names @ ..] if self.is_powershell => ("where.exe", names),
            ["curl", rest @ ..] => ("curl.exe", rest),
            ["python3", rest @ ..] => ("python", rest),
            [program, rest @ ..] => (*program, rest),
            [] => return None,
        };
        let names_unix_path = call
            .iter()
            .any(|word| !word.ends_with("/dev/null") && is_unix_path(word));
        let is_lacking = self.lacks.contains(&program) || program.starts_with('(');
        if is_lacking || names_unix_path && !LINUX_HOSTS.contains(&program) {
            return None;
        }
        let mut words = vec![self.word(program, false)?];
        if self.is_powershell && words[0].starts_with('"') {
            words.insert(0, "&".into());
        }
        for argument in arguments.iter().filter(|word| !word.starts_with('#')) {
            let is_code = words.last().is_some_and(|word| word == "-c");
            words.push(self.word(argument, is_code)?);
        }
        Some(words.join(" "))
    }

    fn word(&self, raw: &str, is_code: bool) -> Option<String> {
        if let Some(redirection) = raw.strip_suffix("/dev/null") {
            let is_stream = self.is_powershell && !redirection.is_empty();
            return Some(format!(
                "{redirection}{}",
                if is_stream { "$null" } else { "NUL" }
            ));
        }
        let pieces = pieces(raw)?;
        let has_variable = pieces.iter().any(|it| matches!(it, Piece::Variable(_)));
        let mut text = self.text(&pieces);
        // Windows PowerShell drops the double quotes inside an argument. Python takes single ones as well.
        if text.contains('"') {
            text = (is_code && !text.contains('\'')).then(|| text.replace('"', "'"))?;
        }
        // PowerShell would cut `-DARCH=8.6` at its dot.
        let is_cut = self.is_powershell
            && raw.starts_with('-')
            && !raw.starts_with("--")
            && raw.contains('.');
        let has_single_quotes = raw
            .split('"')
            .step_by(2)
            .any(|outside| outside.contains('\''));
        let is_changed = if has_variable {
            raw.replace('"', "") != text
        } else {
            has_single_quotes || raw.contains("\\\"")
        };
        Some(if is_changed || is_cut {
            format!("\"{text}\"")
        } else {
            raw.to_owned()
        })
    }

    /// As it is written between double quotes.
    fn text(&self, pieces: &[Piece]) -> String {
        let mut text = String::new();
        for (at, piece) in pieces.iter().enumerate() {
            let runs_on =
                matches!(pieces.get(at + 1), Some(Piece::Text(c)) if in_name(*c) || *c == ':');
            match (piece, self.is_powershell) {
                (Piece::Text(c @ ('$' | '`')), true) => text.extend(['`', *c]),
                (Piece::Text(c), _) => text.push(*c),
                (Piece::Variable(name), true) if name == "CD" => text += "${PWD}",
                (Piece::Variable(name), true) if runs_on => text += &format!("${{env:{name}}}"),
                (Piece::Variable(name), true) => text += &format!("$env:{name}"),
                (Piece::Variable(name), false) => text += &format!("%{name}%"),
            }
        }
        text
    }
}

/// A rule may give PowerShell's own commands, such as `Get-Item`.
fn is_for_powershell(line: &str) -> bool {
    let first = line.split(' ').next().unwrap_or_default();
    let is_capital =
        |part: &str| part.starts_with(|c: char| c.is_ascii_uppercase()) && is_name(part);
    let is_cmdlet = first.contains('-') && first.split('-').all(is_capital);
    is_cmdlet || first == "&" || line.contains("$env:")
}

fn is_unix_path(word: &str) -> bool {
    let starts_path = |at: usize| at == 0 || word[..at].ends_with(['"', '\'', '=', '>']);
    let is_in = |folder: &&str| word.match_indices(*folder).any(|(at, _)| starts_path(at));
    UNIX_FOLDERS.iter().any(is_in)
}

/// A word's characters and variables. `None` if it needs more of sh, or of cmd, than that.
fn pieces(word: &str) -> Option<Vec<Piece>> {
    let (mut pieces, mut quote, mut rest) = (Vec::new(), None, word);
    let variable = |name: &str| {
        Piece::Variable(match name {
            "HOME" => "USERPROFILE".into(),
            "USER" => "USERNAME".into(),
            "PWD" => "CD".into(),
            _ => name.into(),
        })
    };
    if let Some(below) = word
        .strip_prefix('~')
        .filter(|it| it.is_empty() || it.starts_with('/'))
    {
        pieces.push(variable("HOME"));
        rest = below;
    }
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        let (name, after) = rest.split_at(rest.find(|c| !in_name(c)).unwrap_or(rest.len()));
        match c {
            _ if quote == Some(c) => quote = None,
            _ if quote == Some('\'') => pieces.push(Piece::Text(c)),
            '"' | '\'' if quote.is_none() => quote = Some(c),
            '\\' if rest.starts_with('"') => {
                pieces.push(Piece::Text('"'));
                rest = &rest[1..];
            }
            '$' if rest.starts_with('{') => {
                let (inside, after) = rest[1..].split_once('}')?;
                // `${A:+:$A}` adds what a list held before.
                let list = inside.split_once(":+:$").filter(|(a, b)| a == b);
                pieces.extend(list.map(|_| Piece::Text(';')));
                let name = list.map_or(inside, |(name, _)| name);
                pieces.push(is_name(name).then(|| variable(name))?);
                rest = after;
            }
            '$' => {
                pieces.push(is_name(name).then(|| variable(name))?);
                rest = after;
            }
            '%' if name.starts_with(|c: char| c.is_ascii_uppercase()) && after.contains('%') => {
                pieces.push(Piece::Variable(name.into()));
                rest = after.strip_prefix('%')?;
            }
            '`' => return None,
            _ => pieces.push(Piece::Text(c)),
        }
    }
    Some(pieces)
}

/// `grep` as a filter for one phrase, or for any of several words.
fn findstr(arguments: &[&str]) -> Option<String> {
    let (pattern, options) = arguments.split_last()?;
    let (pattern, options) = (pattern.trim_matches(['"', '\'']), options.concat());
    let is_plain = pattern.chars().all(|c| in_name(c) || " .-|".contains(c));
    let is_list = pattern.contains('|');
    if !is_plain
        || is_list && pattern.contains(' ')
        || !options.chars().all(|c| "-iEqx".contains(c))
    {
        return None;
    }
    let case = if options.contains('i') { " /i" } else { "" };
    Some(if is_list {
        format!("findstr{case} \"{}\"", pattern.replace('|', " "))
    } else {
        format!("findstr{case} /c:\"{pattern}\"")
    })
}
