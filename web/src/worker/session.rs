//! What the worker remembers between requests: the rules, the triage and the logs' text.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use gloo::timers::callback::Timeout;
use gputriage_core::{Diagnosis, InputError, RuleFile, Rules, Triage};
use gputriage_web::log_text::LogText;
use gputriage_web::protocol::{Kind, Labelled, LogInfo, Reading, Refusal};

use crate::worker::bad_input;
use crate::worker::logs::{self, Source};

/// A smaller input is read before a progress bar could be seen.
const PROGRESS_FROM_BYTES: f64 = 8e6;
const PATTERNS_PER_TURN: usize = 10;
const WARM_UP: &[u8] = include_bytes!("../../examples/deepspeed-build.log");

pub struct Session {
    builtin: &'static Rules,
    /// The last rule files given, as names and texts, and the rules made with them.
    custom: RefCell<(Vec<(String, String)>, &'static Rules)>,
    /// Counts readings. One that finds a higher number here has been cancelled.
    reading: Cell<u32>,
    done: RefCell<Option<Done>>,
}

struct Done {
    rules: &'static Rules,
    triage: Triage<'static>,
    diagnosis: Rc<Diagnosis>,
    sources: Vec<Source>,
    logs: Vec<LogText>,
}

impl Session {
    pub fn new() -> Self {
        let builtin = Box::leak(Box::new(Rules::builtin()));
        Self {
            builtin,
            custom: RefCell::new((Vec::new(), builtin)),
            reading: Cell::default(),
            done: RefCell::default(),
        }
    }

    /// Has the engine's code and its patterns compiled while the user is still finding their log.
    pub fn warm_up(&self) -> Result<Labelled, Refusal> {
        let diagnosis = gputriage_core::diagnose(self.builtin, "example", WARM_UP);
        compile_in_turns(self.builtin.compile_ahead());
        Ok(Labelled::new(diagnosis.map_err(bad_input)?, self.builtin))
    }

    /// Fails once another reading has begun.
    fn until_next_reading(&self) -> impl Fn() -> Result<(), Refusal> {
        let mine = self.reading.get();
        move || {
            (self.reading.get() == mine)
                .then_some(())
                .ok_or(Refusal::Cancelled)
        }
    }

    pub async fn read(
        &self,
        sources: Vec<Source>,
        facts: &[(String, String)],
        progress: &dyn Fn(f64),
    ) -> Result<Reading, Refusal> {
        self.reading.update(|reading| reading + 1);
        self.done.take();
        let go_on = self.until_next_reading();
        let (rule_files, mut sources): (Vec<_>, Vec<_>) = sources
            .into_iter()
            .partition(|source| source.kind == Kind::Rules);
        let rules = self.rules(&rule_files).await?;
        let mut problems = Vec::new();
        let mut errors = Vec::new();
        let mut triage = loop {
            match feed(rules, &sources, &mut errors, &go_on, progress).await {
                Ok(triage) => break triage,
                // Half a file could mislead, so the rest is read again without it.
                Err((index, Refusal::Input(problem))) => {
                    sources.remove(index);
                    problems.push(problem);
                }
                Err((_, refusal)) => return Err(refusal),
            }
        };
        go_on()?;
        errors.iter().for_each(|error| triage.pass_over(error));
        if sources.is_empty() {
            return Ok(Reading {
                diagnosis: None,
                problems,
            });
        }
        problems.extend(
            facts
                .iter()
                .filter_map(|(fact, value)| Some(triage.supply(fact, value).err()?.to_string())),
        );
        let diagnosis = triage.diagnose();
        sources.retain(|source| source.kind == Kind::Log);
        self.done.replace(Some(Done {
            rules,
            triage,
            diagnosis: Rc::new(diagnosis.clone()),
            sources,
            logs: Vec::new(),
        }));
        Ok(Reading {
            diagnosis: Some(Labelled::new(diagnosis, rules)),
            problems,
        })
    }

    async fn rules(&self, files: &[Source]) -> Result<&'static Rules, Refusal> {
        if files.is_empty() {
            return Ok(self.builtin);
        }
        let mut texts = Vec::new();
        for file in files {
            texts.push((file.name.clone(), rule_text(file).await?));
        }
        let mut custom = self.custom.borrow_mut();
        if custom.0 != texts {
            let files = texts
                .iter()
                .cloned()
                .map(|(path, text)| RuleFile { path, text });
            // A reading under way may still borrow the last rules, and a user changes them only a few times.
            *custom = (
                texts.clone(),
                Box::leak(Box::new(
                    Rules::with_files(files.collect()).map_err(bad_input)?,
                )),
            );
        }
        Ok(custom.1)
    }

    pub fn supply(&self, fact: &str, value: &str) -> Result<Labelled, Refusal> {
        let mut done = self.done.borrow_mut();
        let done = done.as_mut().ok_or(Refusal::Cancelled)?;
        done.triage.supply(fact, value).map_err(bad_input)?;
        let diagnosis = done.triage.diagnose();
        done.diagnosis = Rc::new(diagnosis.clone());
        Ok(Labelled::new(diagnosis, done.rules))
    }

    pub fn diagnosis(&self) -> Result<Rc<Diagnosis>, Refusal> {
        self.done
            .borrow()
            .as_ref()
            .map(|done| done.diagnosis.clone())
            .ok_or(Refusal::Cancelled)
    }

    /// Reads the logs a second time, so that the diagnosis never waits for the viewer.
    pub async fn index(&self) -> Result<Vec<LogInfo>, Refusal> {
        let go_on = self.until_next_reading();
        let sources = self
            .done
            .borrow()
            .as_ref()
            .ok_or(Refusal::Cancelled)?
            .sources
            .clone();
        let logs = logs::decode(&sources, &go_on).await?;
        go_on()?;
        let infos = logs.iter().map(LogText::info).collect();
        self.done
            .borrow_mut()
            .as_mut()
            .ok_or(Refusal::Cancelled)?
            .logs = logs;
        Ok(infos)
    }

    pub fn with_log<T>(&self, log: usize, look: impl FnOnce(&LogText) -> T) -> Result<T, Refusal> {
        self.done
            .borrow()
            .as_ref()
            .and_then(|done| done.logs.get(log))
            .map(look)
            .ok_or(Refusal::Cancelled)
    }
}

/// Between turns the worker answers the page.
fn compile_in_turns(mut steps: impl Iterator + 'static) {
    let turn = move || {
        if steps.nth(PATTERNS_PER_TURN).is_some() {
            compile_in_turns(steps);
        }
    };
    Timeout::new(0, turn).forget();
}

/// On failure, also says which source failed. If that is a log, the reason is added to `errors`.
async fn feed(
    rules: &'static Rules,
    sources: &[Source],
    errors: &mut Vec<InputError>,
    go_on: &dyn Fn() -> Result<(), Refusal>,
    progress: &dyn Fn(f64),
) -> Result<Triage<'static>, (usize, Refusal)> {
    let mut triage = Triage::new(rules);
    let total: f64 = sources.iter().map(|source| source.blob.size()).sum();
    let mut read = 0.0;
    for (index, source) in sources.iter().enumerate() {
        let mut input = match source.kind {
            Kind::Report => triage.open_report(&source.name),
            _ => triage.open(&source.name),
        };
        let mut refuse = |error: InputError| {
            errors.extend((source.kind == Kind::Log).then(|| error.clone()));
            bad_input(error)
        };
        let mut each = |bytes: &[u8]| {
            go_on()?;
            if total >= PROGRESS_FROM_BYTES {
                progress(read / total);
            }
            read += bytes.len() as f64;
            input.feed(bytes).map_err(&mut refuse)
        };
        source
            .pieces(&mut each)
            .await
            .map_err(|refusal| (index, refusal))?;
        input.close().map_err(|error| (index, refuse(error)))?;
    }
    Ok(triage)
}

async fn rule_text(file: &Source) -> Result<String, Refusal> {
    let limit = gputriage_core::rules::MAX_RULE_FILE_BYTES;
    if file.blob.size() > limit as f64 {
        return Err(bad_input(format!(
            "{}: it is over the limit of {} KiB for a rule file",
            file.name,
            limit >> 10
        )));
    }
    let mut bytes = Vec::new();
    let mut collect = |piece: &[u8]| {
        bytes.extend_from_slice(piece);
        Ok(())
    };
    file.pieces(&mut collect).await?;
    String::from_utf8(bytes)
        .map_err(|_| bad_input(format!("{}: a rule file must be UTF-8", file.name)))
}
