//! The page's state, and what each event does to it.

use std::rc::Rc;

use gloo::events::EventListener;
use gloo::timers::callback::Timeout;
use gputriage_web::labelled::Labelled;
use gputriage_web::protocol::{Kind, Reading, Request, RequestError};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::page::engine::Engine;
use crate::page::inputs::{Inputs, Source};
use crate::page::message::{Msg, NewInputs};
use crate::page::notices::Notices;
use crate::page::result::ResultView;
use crate::page::text_box::{self, TextBox};
use crate::page::{browser, intake};

/// Long enough for a result to reach the screen.
const DRAWING_MS: u32 = 200;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub engine: Engine,
    pub rules_repository: AttrValue,
}

#[derive(Default)]
pub struct App {
    inputs: Inputs,
    diagnosis: Option<Rc<Labelled>>,
    notices: Notices,
    text_box: TextBox,
    chooser: NodeRef,
    /// Counts readings, so that a late answer to an earlier one is dropped.
    reading: u32,
    /// The reading that `diagnosis` belongs to.
    shown: u32,
    chosen_files_join: bool,
    next_text_joins: bool,
    edit_replaces_all: bool,
    _listeners: Vec<EventListener>,
}

impl Component for App {
    type Message = Msg;
    type Properties = Props;

    fn create(ctx: &Context<Self>) -> Self {
        // With or without a link, this starts the worker: a paste then finds it ready, and a failed load shows at once.
        ctx.link().send_message(Msg::FollowLink);
        let text_box = TextBox::default();
        Self {
            _listeners: intake::listen(&text_box, &ctx.link().callback(|msg| msg)),
            text_box,
            ..Self::default()
        }
    }

    fn update(&mut self, ctx: &Context<Self>, msg: Msg) -> bool {
        match msg {
            Msg::BeforeEdit { replaces_all } => {
                self.edit_replaces_all = replaces_all;
                return false;
            }
            Msg::Edited(text) => self.edited(ctx, text),
            Msg::PastedOver(text) => {
                self.edit_replaces_all = true;
                self.edited(ctx, text);
            }
            Msg::Drawn => {
                self.text_box.complete();
                return false;
            }
            Msg::Pasted(text) => {
                let source = Source {
                    name: "pasted text".into(),
                    kind: Kind::Log,
                    blob: browser::blob(&text),
                };
                let join = std::mem::take(&mut self.next_text_joins);
                let text = (!join && text.length() <= text_box::LIMIT).then(|| text.into());
                classify(
                    ctx,
                    NewInputs {
                        sources: vec![source],
                        text,
                        join,
                    },
                );
            }
            Msg::Choose(join) => {
                self.chosen_files_join = join;
                if let Some(chooser) = self.chooser.cast::<HtmlInputElement>() {
                    chooser.click();
                }
            }
            Msg::Chosen(files) => classify(
                ctx,
                NewInputs::from_files(files, std::mem::take(&mut self.chosen_files_join)),
            ),
            Msg::Dropped(files) => classify(ctx, NewInputs::from_files(files, false)),
            Msg::Classified(new_inputs) => self.add_inputs(ctx, new_inputs),
            Msg::Append => self.append(),
            Msg::Example(example) => {
                self.inputs.start_over();
                self.inputs.text = example.log.into();
                self.inputs.example = true;
                if let Some(report) = example.report {
                    self.inputs
                        .add(Source::text("probe.json", Kind::Report, report));
                }
                self.read_anew(ctx);
            }
            Msg::Remove(index) => {
                if index < self.inputs.files.len() {
                    self.inputs.files.remove(index);
                }
                self.read_anew(ctx);
            }
            Msg::KeepBoth => {
                self.inputs.restore_replaced();
                self.read_anew(ctx);
            }
            Msg::Clear => {
                self.inputs = Inputs::default();
                self.read_anew(ctx);
                browser::go_to("log");
            }
            Msg::Retry if !self.inputs.is_empty() => self.read(ctx),
            Msg::Retry | Msg::FollowLink => {
                self.notices.engine_failure = None;
                let (engine, fragment) = (ctx.props().engine.clone(), browser::fragment());
                ctx.link().send_future(async move {
                    Msg::Link(engine.ask(Request::OpenLink { fragment }).await)
                });
            }
            Msg::Link(Ok(Some(text))) => {
                // The link is about someone else's machine.
                self.inputs.set_logs_aside();
                self.inputs.replaced.extend(
                    self.inputs
                        .files
                        .extract_if(.., |file| file.kind == Kind::Report),
                );
                self.inputs.text = text;
                self.reset_view();
                self.notices.linked = true;
                self.send_inputs(ctx);
            }
            Msg::Link(Ok(None)) => return false,
            Msg::Link(Err(error)) => self.show_error(error),
            Msg::Supplied {
                fact,
                value,
                diagnosis,
            } => {
                self.inputs.withdraw(&fact);
                self.inputs.facts.push((fact, value));
                self.diagnosis = Some(diagnosis.into());
            }
            Msg::Withdraw(fact) => {
                self.inputs.withdraw(&fact);
                self.read(ctx);
            }
            Msg::Progress(reading, fraction) if reading == self.reading => {
                self.notices.progress = Some(fraction)
            }
            Msg::Read(reading, outcome) if reading == self.reading => {
                self.finished(*outcome);
                let link = ctx.link().clone();
                Timeout::new(DRAWING_MS, move || link.send_message(Msg::Drawn)).forget();
            }
            Msg::Progress(..) | Msg::Read(..) => return false,
        }
        true
    }

    fn view(&self, ctx: &Context<Self>) -> Html {
        let Props {
            engine,
            rules_repository,
        } = ctx.props();
        let send = ctx.link().callback(|msg| msg);
        let summary = self.diagnosis.as_ref().map(|it| it.summary.as_str());
        let notices = self.notices.view(summary, &self.inputs, &send);
        html! {
            <>
                { intake::view(&self.inputs, &self.text_box, &self.chooser, notices, &send) }
                if let Some(diagnosis) = &self.diagnosis {
                    <ResultView
                        diagnosis={diagnosis.clone()}
                        engine={engine.clone()}
                        rules_repository={rules_repository.clone()}
                        reading={self.shown}
                        {send}
                    />
                }
            </>
        }
    }
}

impl App {
    fn edited(&mut self, ctx: &Context<Self>, text: String) {
        let replaces_all =
            std::mem::take(&mut self.edit_replaces_all) || self.inputs.text.is_empty();
        let joins = std::mem::take(&mut self.next_text_joins);
        if replaces_all && !joins && !text.is_empty() {
            self.inputs.set_logs_aside();
            self.diagnosis = None;
        }
        self.inputs.text = text;
        self.read(ctx);
    }

    fn append(&mut self) {
        self.next_text_joins = true;
        if !self.inputs.text.is_empty() && !self.inputs.text.ends_with('\n') {
            self.inputs.text.push('\n');
        }
        self.text_box.show(&self.inputs.text);
        browser::go_to("log");
        self.text_box.go_to_end();
    }

    fn add_inputs(
        &mut self,
        ctx: &Context<Self>,
        NewInputs {
            sources,
            text,
            join,
        }: NewInputs,
    ) {
        let brings = |kind| sources.iter().any(|source| source.kind == kind);
        let replaces = brings(Kind::Log) || (self.inputs.example && brings(Kind::Report));
        if replaces && !join {
            self.inputs.set_logs_aside();
        }
        match text {
            Some(text) if brings(Kind::Log) => self.inputs.text = text,
            _ => sources
                .into_iter()
                .for_each(|source| self.inputs.add(source)),
        }
        self.read_anew(ctx);
        browser::go_to("top");
    }

    /// Reads the inputs after a change that did not come from the text box.
    fn read_anew(&mut self, ctx: &Context<Self>) {
        self.reset_view();
        self.read(ctx);
    }

    fn reset_view(&mut self) {
        self.diagnosis = None;
        self.next_text_joins = false;
        self.text_box.show(&self.inputs.text);
    }

    fn read(&mut self, ctx: &Context<Self>) {
        browser::clear_fragment();
        self.notices.linked = false;
        self.send_inputs(ctx);
    }

    fn send_inputs(&mut self, ctx: &Context<Self>) {
        self.notices.problems.clear();
        self.notices.engine_failure = None;
        self.notices.progress = None;
        self.reading += 1;
        let (request, blobs) = self.inputs.request();
        let (engine, reading) = (ctx.props().engine.clone(), self.reading);
        let progress = ctx
            .link()
            .callback(move |fraction| Msg::Progress(reading, fraction));
        ctx.link().send_future(async move {
            Msg::Read(
                reading,
                engine.ask_about(request, blobs, progress).await.into(),
            )
        });
    }

    fn finished(&mut self, outcome: Result<Reading, RequestError>) {
        self.notices.progress = None;
        self.diagnosis = None;
        self.shown = self.reading;
        match outcome {
            Ok(Reading {
                diagnosis,
                problems,
            }) => (self.diagnosis, self.notices.problems) = (diagnosis.map(Rc::new), problems),
            Err(error) => self.show_error(error),
        }
    }

    fn show_error(&mut self, error: RequestError) {
        match error {
            RequestError::Input(problem) => self.notices.problems = vec![problem],
            RequestError::Engine(failure) => self.notices.engine_failure = Some(failure),
            RequestError::Cancelled => {}
        }
    }
}

/// Asks the worker which of the new inputs are probe reports.
fn classify(ctx: &Context<App>, mut new_inputs: NewInputs) {
    if new_inputs.sources.is_empty() {
        return;
    }
    let engine = ctx.props().engine.clone();
    ctx.link().send_future(async move {
        let blobs = new_inputs
            .sources
            .iter()
            .map(|source| &source.blob)
            .collect();
        // If the engine is down, the reading that follows says so.
        let kinds: Vec<Kind> = engine
            .ask_about(Request::Classify, blobs, Callback::noop())
            .await
            .unwrap_or_default();
        for (source, kind) in new_inputs.sources.iter_mut().zip(kinds) {
            if source.kind == Kind::Log {
                source.kind = kind;
            }
        }
        Msg::Classified(new_inputs)
    });
}
