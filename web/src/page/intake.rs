//! The ways in: the text box, the file chooser, the examples, and pasting or dropping anywhere.

use gloo::events::{EventListener, EventListenerOptions};
use gloo::utils::{body, document, window};
use gputriage_web::prose::file_size;
use gputriage_web::protocol::Kind;
use js_sys::JsString;
use wasm_bindgen::prelude::*;
use web_sys::{ClipboardEvent, DataTransfer, HtmlInputElement, HtmlTextAreaElement};
use yew::html::Scope;
use yew::prelude::*;

use crate::page::app::{App, Msg};
use crate::page::examples::EXAMPLES;
use crate::page::inputs::Source;
use crate::page::{browser, text_box};

#[wasm_bindgen]
extern "C" {
    /// A `DataTransfer` whose text stays in JavaScript: copying a large paste into wasm would stall the page.
    type Transfer;
    #[wasm_bindgen(method, js_name = getData)]
    fn get_data(this: &Transfer, format: &str) -> JsString;
}

/// Listens on the whole document for pastes, drops and share links.
pub fn listen(link: &Scope<App>) -> Vec<EventListener> {
    let on = |kind: &'static str, handle: fn(&Event) -> Option<Msg>| {
        let link = link.clone();
        let options = EventListenerOptions::enable_prevent_default();
        EventListener::new_with_options(&window(), kind, options, move |event| {
            if let Some(msg) = handle(event) {
                link.send_message(msg);
            }
        })
    };
    vec![
        on("paste", |event| {
            take(event, event.dyn_ref::<ClipboardEvent>()?.clipboard_data()?)
        }),
        on("drop", |event| {
            show_drop_target(false);
            take(event, event.dyn_ref::<DragEvent>()?.data_transfer()?)
        }),
        on("dragover", |event| {
            event.prevent_default();
            show_drop_target(true);
            None
        }),
        on("dragleave", |event| {
            show_drop_target(event.dyn_ref::<DragEvent>()?.related_target().is_some());
            None
        }),
        on("beforeinput", |event| {
            event
                .target()?
                .has_type::<HtmlTextAreaElement>()
                .then_some(Msg::BeforeEdit)
        }),
        on("hashchange", |_| Some(Msg::FollowLink)),
    ]
}

fn show_drop_target(shown: bool) {
    let _ = body().class_list().toggle_with_force("dropping", shown);
}

/// Takes what was pasted or dropped, unless it is text for the field that it landed in.
fn take(event: &Event, transfer: DataTransfer) -> Option<Msg> {
    let files = browser::files(transfer.files());
    let target = event.target()?;
    let msg = if files.is_empty() {
        let text = transfer.unchecked_ref::<Transfer>().get_data("text/plain");
        let for_a_field = target
            .dyn_ref::<HtmlInputElement>()
            .is_some_and(|input| input.type_() != "checkbox");
        if text.length() == 0 || for_a_field {
            return None;
        }
        match target
            .dyn_ref()
            .filter(|_| text.length() <= text_box::LIMIT)
        {
            None => Msg::Pasted(text),
            Some(element) if text.length() >= text_box::LONG && text_box::all_selected(element) => {
                Msg::PastedOver(text.into())
            }
            Some(_) => return None,
        }
    } else {
        Msg::Dropped(files)
    };
    event.prevent_default();
    Some(msg)
}

pub fn view(app: &App, link: &Scope<App>) -> Html {
    let started = !app.inputs.is_empty();
    let _ = document()
        .document_element()
        .map(|root| root.class_list().toggle_with_force("started", started));
    let chosen = link.callback(|event: Event| {
        let chooser: HtmlInputElement = event.target_unchecked_into();
        let files = browser::files(chooser.files());
        // Otherwise choosing the same file again would do nothing.
        chooser.set_value("");
        Msg::Chosen(files)
    });
    let example = |example| {
        let onclick = link.callback(move |_| Msg::Example(example));
        html! { <button class="chip" {onclick}>{ example.title }</button> }
    };
    html! {
        <section class="intake" aria-label="Your log">
            <div class="box">
                <textarea
                    id="log" ref={&app.text_box.node} aria-label="Paste your log" wrap="off"
                    spellcheck="false" autocomplete="off" autocapitalize="off"
                    placeholder={if started { "Paste another log" } else { "Paste the whole log here, warnings and all." }}
                    oninput={link.callback(|_| Msg::Edited)}
                />
                <div class="box-bar">
                    <input type="file" multiple=true hidden=true ref={&app.chooser} onchange={chosen} />
                    <button onclick={link.callback(|_| Msg::Choose(false))}>{ "Choose files" }</button>
                    if started {
                        <button onclick={link.callback(|_| Msg::Choose(true))}>{ "Add a file" }</button>
                        { for app.inputs.files.iter().enumerate().map(|(index, file)| file_chip(index, file, link)) }
                        <button class="quiet push" onclick={link.callback(|_| Msg::Clear)}>{ "Clear" }</button>
                    } else {
                        <span class="hint">{ "or drop them anywhere: logs, archives, notebooks, probe reports, .toml rules" }</span>
                    }
                </div>
            </div>
            if !started || app.inputs.example {
                <div class="examples" role="group" aria-label="Examples">
                    <span class="hint">{ "Examples:" }</span>
                    { for EXAMPLES.iter().map(example) }
                </div>
            }
            { notices(app, link) }
        </section>
    }
}

fn file_chip(index: usize, file: &Source, link: &Scope<App>) -> Html {
    let detail = match file.kind {
        Kind::Log => file_size(file.blob.size() as u64),
        Kind::Report => "probe report".into(),
        Kind::Rules => "rules".into(),
    };
    html! {
        <span class="file">
            <span class="file-name">{ &file.name }</span>
            <span class="hint">{ detail }</span>
            <button class="quiet" aria-label={format!("Remove {}", file.name)} onclick={link.callback(move |_| Msg::Remove(index))}>
                { "×" }
            </button>
        </span>
    }
}

fn notices(app: &App, link: &Scope<App>) -> Html {
    let announcement = app
        .diagnosis
        .as_ref()
        .map(|diagnosis| diagnosis.summary.clone());
    html! {
        <>
            <p class="unseen" role="status">{ announcement }</p>
            if let Some(fraction) = app.progress {
                <label class="reading">
                    { format!("Reading… {}%", (fraction * 100.0) as u32) }
                    <progress max="1000" value={((fraction * 1000.0) as u32).to_string()} />
                </label>
            }
            if let Some(failure) = &app.engine_failure {
                <p class="notice bad" role="alert">
                    { failure }{ " Nothing that you gave is lost. " }
                    <button onclick={link.callback(|_| Msg::Retry)}>{ "Try again" }</button>
                </p>
            }
            { for app.problems.iter().map(|problem| html! { <p class="notice bad verbatim" role="alert">{ problem }</p> }) }
            if !app.inputs.replaced.is_empty() {
                <p class="notice">
                    { "This replaced your earlier log. " }
                    <button class="link" onclick={link.callback(|_| Msg::KeepBoth)}>
                        { "Read both together" }
                    </button>
                </p>
            }
            if app.linked {
                <p class="notice">{ "These lines came in a link: a redacted excerpt of someone’s log, diagnosed afresh in your browser." }</p>
            }
        </>
    }
}
