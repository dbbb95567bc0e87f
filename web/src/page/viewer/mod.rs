//! The log viewer. The text stays in the worker, and only the rows on screen are fetched and drawn.

mod rows;
mod scroll;

use std::ops::Range;
use std::rc::Rc;

use gputriage_web::folding::{Layout, Row};
use gputriage_web::labelled::Labelled;
use gputriage_web::prose::{counted, grouped};
use gputriage_web::protocol::{Line, LogInfo, Matches, Request, RequestError};
use web_sys::{HtmlElement, HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use self::rows::{Mark, Tag};
use self::scroll::Scroll;
use crate::page::browser;
use crate::page::engine::Engine;

/// Lines left open on each side of one that matters.
const CONTEXT: u64 = 3;
/// A log this short is not folded at all.
const SHORT_LOG: u64 = 20;
/// In pixels; the style sheet says the same.
const VIEWPORT: f64 = 480.0;

/// A request to show a line. Each click makes a new one, which equals only itself.
pub struct Jump {
    pub file: String,
    pub line: u64,
}

impl PartialEq for Jump {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub diagnosis: Rc<Labelled>,
    pub engine: Engine,
    pub reading: u32,
    pub jump: Option<Rc<Jump>>,
}

pub enum Msg {
    Indexed(u32, Result<Vec<LogInfo>, RequestError>),
    Lines(Vec<Line>),
    Scrolled,
    Choose(usize),
    Unfold(Range<u64>),
    ToggleFolding,
    Search(String),
    Found(usize, String, Matches),
    /// Goes to the next match, or if true to the one before.
    Step(bool),
}

#[derive(Default)]
pub struct Viewer {
    /// Absent until the worker has indexed them.
    logs: Option<Vec<LogInfo>>,
    failure: Option<String>,
    log: usize,
    marks: Vec<Mark>,
    unfolded: Vec<Range<u64>>,
    show_all: bool,
    layout: Layout,
    lines: Vec<Line>,
    /// The log, the lines and the needle last asked for. One request at a time is under way.
    asked: (usize, Vec<u64>, String),
    fetching: bool,
    needle: String,
    matches: Option<Matches>,
    searching: bool,
    /// The line that a jump or a search went to.
    current: Option<u64>,
    /// A line to scroll to once the layout is drawn.
    reveal: Option<u64>,
    /// A jump that came before the logs were indexed.
    pending: Option<Rc<Jump>>,
    top: f64,
    scroller: NodeRef,
    sheet: NodeRef,
    window: NodeRef,
}

impl Component for Viewer {
    type Message = Msg;
    type Properties = Props;

    fn create(ctx: &Context<Self>) -> Self {
        index(ctx);
        Self::default()
    }

    fn changed(&mut self, ctx: &Context<Self>, old: &Props) -> bool {
        let props = ctx.props();
        if props.reading != old.reading {
            index(ctx);
        }
        self.lay_out(ctx);
        if props.jump != old.jump {
            self.pending = props.jump.clone();
            self.follow_jump(ctx);
            browser::go_to("viewer");
        }
        true
    }

    fn update(&mut self, ctx: &Context<Self>, msg: Msg) -> bool {
        match msg {
            Msg::Indexed(reading, Ok(logs)) if reading == ctx.props().reading => {
                let diagnosis = &ctx.props().diagnosis;
                let quote = diagnosis
                    .findings
                    .first()
                    .and_then(|first| first.evidence.first())
                    .or(diagnosis.error.as_ref());
                let quoted_log =
                    quote.and_then(|quote| logs.iter().position(|log| log.name == quote.file));
                self.logs = Some(logs);
                self.open(ctx, quoted_log.unwrap_or(0));
                self.follow_jump(ctx);
            }
            Msg::Indexed(_, Err(RequestError::Input(reason) | RequestError::Engine(reason))) => {
                self.failure = Some(reason)
            }
            Msg::Indexed(..) => return false,
            Msg::Lines(lines) => (self.lines, self.fetching) = (lines, false),
            Msg::Scrolled => {
                self.top = self
                    .scroller()
                    .map_or(0.0, |scroller| scroller.scroll_top().into())
            }
            Msg::Choose(log) => self.open(ctx, log),
            Msg::Unfold(lines) => {
                self.reveal = Some(lines.start);
                self.unfolded.push(lines);
                self.lay_out(ctx);
                // The button that had the focus is gone.
                let _ = self.scroller().map(|scroller| scroller.focus());
            }
            Msg::ToggleFolding => {
                self.show_all = !self.show_all;
                self.unfolded.clear();
                self.lay_out(ctx);
                self.reveal = self.current.or(self.marks.first().map(|mark| mark.line));
            }
            Msg::Search(needle) => {
                self.needle = needle;
                self.search(ctx);
            }
            Msg::Found(log, needle, matches) => {
                self.searching = false;
                if (log, &needle) == (self.log, &self.needle) {
                    self.go_to(ctx, matches.lines.first().copied());
                    self.matches = Some(matches);
                } else {
                    self.search(ctx);
                }
            }
            Msg::Step(backwards) => self.step(ctx, backwards),
        }
        true
    }

    fn view(&self, ctx: &Context<Self>) -> Html {
        let heading = html! { <h2 id="viewer-heading">{ "The log" }</h2> };
        let body = match (self.info(), &self.failure) {
            (Some(info), _) => self.log_view(ctx, info, heading),
            // A probe report alone has no log.
            (None, None) if self.logs.is_some() => return Html::default(),
            (None, failure) => html! {
                <div class="viewer-bar">{ heading }<span class="hint">{ failure.as_deref().unwrap_or("Numbering the lines…") }</span></div>
            },
        };
        html! { <section class="card viewer" id="viewer" tabindex="-1" aria-labelledby="viewer-heading">{ body }</section> }
    }

    fn rendered(&mut self, ctx: &Context<Self>, _first: bool) {
        // The content security policy allows no style attributes, but it allows setting properties.
        let set = |node: &NodeRef, property, pixels: f64| {
            let _ = node.cast::<HtmlElement>().map(|node| {
                node.style()
                    .set_property(property, &format!("{pixels:.0}px"))
            });
        };
        set(&self.sheet, "height", self.scroll().height());
        set(&self.window, "top", self.scroll().offset());
        if let Some((scroller, row)) = self
            .scroller()
            .zip(self.reveal.take().and_then(|line| self.layout.row_of(line)))
        {
            scroller.set_scroll_top(self.scroll().position_of(row) as i32);
            scroller.set_scroll_left(0);
            return ctx.link().send_message(Msg::Scrolled);
        }
        self.fetch(ctx);
    }
}

fn index(ctx: &Context<Viewer>) {
    let (engine, reading) = (ctx.props().engine.clone(), ctx.props().reading);
    ctx.link()
        .send_future(async move { Msg::Indexed(reading, engine.ask(Request::Index).await) });
}

impl Viewer {
    fn info(&self) -> Option<&LogInfo> {
        self.logs.as_ref()?.get(self.log)
    }

    fn scroller(&self) -> Option<HtmlElement> {
        self.scroller.cast()
    }

    fn scroll(&self) -> Scroll {
        Scroll {
            rows: self.layout.rows(),
            top: self.top,
            viewport: VIEWPORT,
        }
    }

    fn drawn(&self) -> impl Iterator<Item = Row> {
        self.scroll().drawn().filter_map(|row| self.layout.row(row))
    }

    fn open(&mut self, ctx: &Context<Self>, log: usize) {
        self.log = log;
        self.current = None;
        self.unfolded.clear();
        self.lines.clear();
        self.asked = Default::default();
        self.lay_out(ctx);
        self.reveal = Some(self.marks.first().map_or(1, |mark| mark.line));
        self.search(ctx);
    }

    fn lay_out(&mut self, ctx: &Context<Self>) {
        let Some(info) = self.info() else { return };
        let (lines, marks) = (info.lines, rows::marks(&ctx.props().diagnosis, &info.name));
        let important = marks
            .iter()
            .filter(|mark| mark.tag != Tag::Harmless)
            .map(|mark| mark.line);
        let around = |line: u64| line.saturating_sub(CONTEXT)..line + CONTEXT + 1;
        let mut open: Vec<_> = important
            .chain(self.current)
            .chain([1, lines])
            .map(around)
            .collect();
        open.extend(self.unfolded.iter().cloned());
        if self.show_all || lines <= SHORT_LOG {
            open.push(1..lines + 1);
        }
        self.layout = Layout::new(lines, open);
        self.marks = marks;
    }

    fn follow_jump(&mut self, ctx: &Context<Self>) {
        let Some(logs) = &self.logs else { return };
        let Some(jump) = self.pending.take() else {
            return;
        };
        if let Some(log) = logs.iter().position(|log| log.name == jump.file) {
            if log != self.log {
                // A search of the other file would go to its own first match.
                self.needle.clear();
                self.open(ctx, log);
            }
            self.go_to(ctx, Some(jump.line));
        }
    }

    fn go_to(&mut self, ctx: &Context<Self>, line: Option<u64>) {
        (self.current, self.reveal) = (line, line);
        self.lay_out(ctx);
    }

    fn search(&mut self, ctx: &Context<Self>) {
        self.matches = None;
        if self.searching || self.needle.is_empty() {
            return;
        }
        self.searching = true;
        let (engine, log, needle) = (ctx.props().engine.clone(), self.log, self.needle.clone());
        ctx.link().send_future(async move {
            let matches = engine
                .ask(Request::Find {
                    log,
                    needle: needle.clone(),
                })
                .await;
            Msg::Found(log, needle, matches.unwrap_or_default())
        });
    }

    fn step(&mut self, ctx: &Context<Self>, backwards: bool) {
        let Some(Matches { lines, .. }) = &self.matches else {
            return;
        };
        let from = self.current.unwrap_or(0);
        let next = if backwards {
            lines.iter().rfind(|&&line| line < from).or(lines.last())
        } else {
            lines.iter().find(|&&line| line > from).or(lines.first())
        };
        self.go_to(ctx, next.copied());
    }

    fn fetch(&mut self, ctx: &Context<Self>) {
        let numbers = self.drawn().filter_map(|row| {
            if let Row::Line(number) = row {
                Some(number)
            } else {
                None
            }
        });
        let wanted = (self.log, numbers.collect(), self.needle.clone());
        if self.fetching || wanted == self.asked {
            return;
        }
        (self.asked, self.fetching) = (wanted.clone(), true);
        let (engine, (log, numbers, needle)) = (ctx.props().engine.clone(), wanted);
        ctx.link().send_future(async move {
            Msg::Lines(
                engine
                    .ask(Request::Lines {
                        log,
                        numbers,
                        needle,
                    })
                    .await
                    .unwrap_or_default(),
            )
        });
    }

    fn log_view(&self, ctx: &Context<Self>, info: &LogInfo, heading: Html) -> Html {
        let link = ctx.link();
        let logs = self.logs.as_deref().unwrap_or_default();
        let choose = link.callback(|event: Event| {
            Msg::Choose(
                event
                    .target_unchecked_into::<HtmlSelectElement>()
                    .selected_index() as usize,
            )
        });
        let option = |(index, log): (usize, &LogInfo)| html! { <option selected={index == self.log}>{ &log.name }</option> };
        let unfold = link.callback(Msg::Unfold);
        let row = |row| match row {
            Row::Fold(lines) => rows::fold(lines, &unfold),
            Row::Line(number) => rows::line(
                number,
                self.lines.iter().find(|line| line.number == number),
                self.marks.iter().find(|mark| mark.line == number),
                &self.needle,
                self.current == Some(number),
            ),
        };
        html! {
            <>
                <div class="viewer-bar">
                    { heading }
                    if logs.len() > 1 {
                        // The key redraws the list when a jump changes the file: `selected` alone does not move a list that was used.
                        <span><select key={self.log} aria-label="File" onchange={choose}>{ for logs.iter().enumerate().map(option) }</select></span>
                    }
                    <span class="hint">{ counted(info.lines, "line") }</span>
                    <label class="toggle">
                        <input type="checkbox" checked={!self.show_all} onchange={link.callback(|_| Msg::ToggleFolding)} />{ "Fold the noise" }
                    </label>
                    { self.search_view(ctx) }
                </div>
                if info.cut {
                    <p class="notice warn">{ "The viewer has no room for the rest of this log. The diagnosis read all of it." }</p>
                }
                <div
                    class={classes!("log", (info.lines > 99_999).then_some("long"))} ref={&self.scroller}
                    tabindex="0" role="group" aria-label={format!("Lines of {}", info.name)} onscroll={link.callback(|_| Msg::Scrolled)}
                >
                    <div class="sheet" ref={&self.sheet}>
                        <div class="window" ref={&self.window}>{ for self.drawn().map(row) }</div>
                    </div>
                </div>
            </>
        }
    }

    fn search_view(&self, ctx: &Context<Self>) -> Html {
        let link = ctx.link();
        let count = self.matches.as_ref().map(|Matches { lines, more }| {
            let total = format!(
                "{}{}",
                grouped(lines.len() as u64),
                if *more { "+" } else { "" }
            );
            match lines.iter().position(|&line| Some(line) == self.current) {
                Some(index) => format!("{} of {total}", grouped(index as u64 + 1)),
                None => format!("{total} found"),
            }
        });
        let oninput = link.callback(|event: InputEvent| {
            Msg::Search(event.target_unchecked_into::<HtmlInputElement>().value())
        });
        let onkeydown = link.batch_callback(|event: KeyboardEvent| {
            (event.key() == "Enter").then(|| Msg::Step(event.shift_key()))
        });
        html! {
            <div class="search" role="search">
                <input type="search" aria-label="Search the log" placeholder="Search" value={self.needle.clone()} {oninput} {onkeydown} />
                <span class="hint" role="status">{ count }</span>
                <button aria-label="Previous match" onclick={link.callback(|_| Msg::Step(true))}>{ "↑" }</button>
                <button aria-label="Next match" onclick={link.callback(|_| Msg::Step(false))}>{ "↓" }</button>
            </div>
        }
    }
}
