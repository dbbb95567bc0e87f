//! The field in which the user states or corrects a fact.

use std::rc::Rc;

use gputriage_web::labelled::Labelled;
use gputriage_web::protocol::{Request, RequestError};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::page::actions::Actions;
use crate::page::message::Msg;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub fact: AttrValue,
    pub diagnosis: Rc<Labelled>,
    pub actions: Actions,
    /// Present when a button opened the form: it then takes the focus, and can be closed.
    #[prop_or_default]
    pub close: Option<Callback<()>>,
}

#[component]
pub fn FactForm(props: &Props) -> Html {
    let field = use_node_ref();
    let problem = use_state(|| None::<String>);
    use_effect_with((field.clone(), props.close.is_some()), |(field, opened)| {
        if let Some(field) = field.cast::<HtmlInputElement>().filter(|_| *opened) {
            let _ = field.focus();
        }
    });
    let close = props.close.clone().unwrap_or_default();
    let onsubmit = {
        let (field, problem, close) = (field.clone(), problem.clone(), close.clone());
        let (fact, engine, send) = (
            props.fact.to_string(),
            props.actions.engine.clone(),
            props.actions.send.clone(),
        );
        move |event: SubmitEvent| {
            event.prevent_default();
            let value = field
                .cast::<HtmlInputElement>()
                .map(|field| field.value())
                .unwrap_or_default();
            let (fact, engine, send) = (fact.clone(), engine.clone(), send.clone());
            let (problem, close) = (problem.clone(), close.clone());
            yew::platform::spawn_local(async move {
                match engine
                    .ask(Request::Supply {
                        fact: fact.clone(),
                        value: value.clone(),
                    })
                    .await
                {
                    Ok(diagnosis) => {
                        problem.set(None);
                        close.emit(());
                        send.emit(Msg::Supplied {
                            fact,
                            value,
                            diagnosis,
                        });
                    }
                    Err(RequestError::Input(reason) | RequestError::Engine(reason)) => {
                        problem.set(Some(reason))
                    }
                    Err(RequestError::Cancelled) => {}
                }
            });
        }
    };
    let onkeydown = move |event: KeyboardEvent| {
        if event.key() == "Escape" {
            close.emit(());
        }
    };
    let label = props.diagnosis.label(&props.fact).to_owned();
    let placeholder = match props.diagnosis.example(&props.fact) {
        Some(example) => format!("{label}, such as {example}"),
        None => label.clone(),
    };
    html! {
        <form class="fact-form" {onsubmit} {onkeydown}>
            <input
                type="text" ref={field} required=true aria-label={label} {placeholder}
                aria-invalid={problem.is_some().to_string()} autocomplete="off" spellcheck="false"
            />
            <button class="primary">{ "Use" }</button>
            if let Some(problem) = &*problem {
                <p class="field-problem" role="alert">{ problem }</p>
            }
        </form>
    }
}
