//! The ways in: the text box, the file chooser, the examples, and pasting or dropping anywhere.

use gloo::events::{EventListener, EventListenerOptions};
use gloo::utils::{body, document, window};
use gputriage_web::prose::file_size;
use gputriage_web::protocol::Kind;
use js_sys::JsString;
use wasm_bindgen::prelude::*;
use web_sys::{ClipboardEvent, DataTransfer, HtmlInputElement, HtmlTextAreaElement};
use yew::prelude::*;

use crate::page::browser;
use crate::page::examples::EXAMPLES;
use crate::page::inputs::{Inputs, Source};
use crate::page::message::Msg;
use crate::page::text_box::{self, TextBox};

#[wasm_bindgen]
extern "C" {
    /// A `DataTransfer` whose text stays in JavaScript: copying a large paste into wasm would stall the page.
    type Transfer;
    #[wasm_bindgen(method, js_name = getData)]
    fn get_data(this: &Transfer, format: &str) -> JsString;
}

/// Listens on the whole document for pastes, drops and share links.
///
/// The listeners change the text box themselves, since Yew may handle a message only after the next keystroke.
pub fn listen(text_box: &TextBox, send: &Callback<Msg>) -> Vec<EventListener> {
    let on = |kind: &'static str, handle: fn(&Event, &TextBox) -> Option<Msg>| {
        let (text_box, send) = (text_box.clone(), send.clone());
        let options = EventListenerOptions::enable_prevent_default();
        EventListener::new_with_options(&window(), kind, options, move |event| {
            if let Some(msg) = handle(event, &text_box) {
                send.emit(msg);
            }
        })
    };
    vec![
        on("paste", |event, text_box| {
            take(
                event,
                event.dyn_ref::<ClipboardEvent>()?.clipboard_data()?,
                text_box,
            )
        }),
        on("drop", |event, text_box| {
            show_drop_target(false);
            take(
                event,
                event.dyn_ref::<DragEvent>()?.data_transfer()?,
                text_box,
            )
        }),
        on("dragover", |event, _| {
            event.prevent_default();
            show_drop_target(true);
            None
        }),
        on("dragleave", |event, _| {
            show_drop_target(event.dyn_ref::<DragEvent>()?.related_target().is_some());
            None
        }),
        on("beforeinput", |event, text_box| {
            let element: HtmlTextAreaElement = event.target()?.dyn_into().ok()?;
            text_box.complete();
            let replaces_all = text_box::all_selected(&element);
            Some(Msg::BeforeEdit { replaces_all })
        }),
        on("hashchange", |_, _| Some(Msg::FollowLink)),
    ]
}

fn show_drop_target(shown: bool) {
    let _ = body().class_list().toggle_with_force("dropping", shown);
}

/// Takes what was pasted or dropped, unless it is text for the field that it landed in.
fn take(event: &Event, transfer: DataTransfer, text_box: &TextBox) -> Option<Msg> {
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
                let text = String::from(text);
                text_box.show_end(&text);
                Msg::PastedOver(text)
            }
            Some(_) => return None,
        }
    } else {
        Msg::Dropped(files)
    };
    event.prevent_default();
    Some(msg)
}

pub fn view(
    inputs: &Inputs,
    text_box: &TextBox,
    chooser: &NodeRef,
    notices: Html,
    send: &Callback<Msg>,
) -> Html {
    let started = !inputs.is_empty();
    let _ = document()
        .document_element()
        .map(|root| root.class_list().toggle_with_force("started", started));
    let chosen = send.reform(|event: Event| {
        let chooser: HtmlInputElement = event.target_unchecked_into();
        let files = browser::files(chooser.files());
        // Otherwise choosing the same file again would do nothing.
        chooser.set_value("");
        Msg::Chosen(files)
    });
    let edited = send.reform(|event: InputEvent| {
        Msg::Edited(event.target_unchecked_into::<HtmlTextAreaElement>().value())
    });
    let example = |example| {
        let onclick = send.reform(move |_| Msg::Example(example));
        html! { <button class="chip" {onclick}>{ example.title }</button> }
    };
    html! {
        <section class="intake" aria-label="Your log">
            <div class="box">
                <textarea
                    id="log" ref={&text_box.node} aria-label="Paste your log" wrap="off"
                    spellcheck="false" autocomplete="off" autocapitalize="off"
                    placeholder={if started { "Paste another log" } else { "Paste the whole log here, warnings and all." }}
                    oninput={edited}
                />
                <div class="box-bar">
                    <input type="file" multiple=true hidden=true ref={chooser} onchange={chosen} />
                    <button onclick={send.reform(|_| Msg::Choose(false))}>{ "Choose files" }</button>
                    if started {
                        <button onclick={send.reform(|_| Msg::Choose(true))}>{ "Add a file" }</button>
                        { for inputs.files.iter().enumerate().map(|(index, file)| file_chip(index, file, send)) }
                        <button class="quiet push" onclick={send.reform(|_| Msg::Clear)}>{ "Clear" }</button>
                    } else {
                        <span class="hint">{ "or drop them anywhere: logs, archives, notebooks, probe reports, .toml rules" }</span>
                    }
                </div>
            </div>
            if !started || inputs.example {
                <div class="examples" role="group" aria-label="Examples">
                    <span class="hint">{ "Examples:" }</span>
                    { for EXAMPLES.iter().map(example) }
                </div>
            }
            { notices }
        </section>
    }
}

fn file_chip(index: usize, file: &Source, send: &Callback<Msg>) -> Html {
    let detail = match file.kind {
        Kind::Log => file_size(file.blob.size() as u64),
        Kind::Report => "probe report".into(),
        Kind::Rules => "rules".into(),
    };
    html! {
        <span class="file">
            <span class="file-name">{ &file.name }</span>
            <span class="hint">{ detail }</span>
            <button class="quiet" aria-label={format!("Remove {}", file.name)} onclick={send.reform(move |_| Msg::Remove(index))}>
                { "×" }
            </button>
        </span>
    }
}
