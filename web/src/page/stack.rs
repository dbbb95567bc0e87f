//! The stack as a picture: each layer's version, where that came from, and the link that is broken.

use std::rc::Rc;

use gputriage_core::diagnosis::{Conflict, Fact, Origin, Verdict};
use gputriage_core::rules::StackLayer;
use gputriage_web::labelled::{Labelled, version_fact};
use web_sys::HtmlElement;
use yew::prelude::*;

use crate::page::actions::Actions;
use crate::page::fact_form::FactForm;
use crate::page::message::Msg;
use crate::page::widgets::prose;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub diagnosis: Rc<Labelled>,
    pub actions: Actions,
}

#[component]
pub fn Stack(Props { diagnosis, actions }: &Props) -> Html {
    let stack = &diagnosis.stack;
    let at_fault: Vec<usize> = (0..stack.len())
        .filter(|&index| diagnosis.blamed_layers().contains(&stack[index].id))
        .collect();
    let sure = diagnosis.verdict == Verdict::Diagnosed;

    let row = |fact: &str, prefix: &str, placeholder: &'static str| {
        html! { <FactRow name={fact.to_owned()} prefix={prefix.to_owned()} {placeholder} diagnosis={diagnosis.clone()} actions={actions.clone()} /> }
    };
    let layer = |(index, layer): (usize, &StackLayer)| {
        let link = match at_fault[..] {
            [top, .., _] if index == top => Some("link-top"),
            [.., _, bottom] if index == bottom => Some("link-bottom"),
            [top, .., bottom] if (top..bottom).contains(&index) => Some("link-past"),
            _ => None,
        };
        let faulty = at_fault.contains(&index);
        let partner = at_fault
            .iter()
            .find(|&&other| other != index)
            .map(|&other| &stack[other].title);
        let fault = match (partner, sure) {
            (Some(partner), true) => format!("does not fit {partner}"),
            (Some(partner), false) => format!("may not fit {partner}"),
            (None, true) => "at fault".into(),
            (None, false) => "suspect".into(),
        };
        let main = match (layer.rows.first(), diagnosis.package_in(layer)) {
            (Some(main), _) => row(&main.fact, &main.prefix, "not known"),
            (None, Some(package)) if diagnosis.facts.contains_key(&version_fact(package)) => {
                row(&version_fact(package), package, "")
            }
            (None, Some(package)) => {
                html! { <div class="fact"><span class="value">{ package }</span></div> }
            }
            (None, None) => {
                html! { <div class="fact"><span class="hint">{ "none named" }</span></div> }
            }
        };
        let details = (layer.rows.iter().skip(1))
            .filter(|detail| diagnosis.facts.contains_key(&detail.fact))
            .map(|detail| html! { <div class="second">{ row(&detail.fact, &detail.prefix, "") }</div> });
        html! {
            <li class={classes!("layer", link, faulty.then_some("faulty"))} data-layer={layer.title.clone()}>
                <p class="layer-name">{ &layer.title }if faulty { <span class="fault">{ fault }</span> }</p>
                { main }
                { for details }
            </li>
        }
    };
    let others: Vec<Html> = diagnosis
        .other_facts()
        .map(|fact| row(fact, &format!("{}:", diagnosis.label(fact)), ""))
        .collect();
    html! {
        <section class="card stack" aria-labelledby="stack-heading">
            <h2 id="stack-heading">{ "Your stack" }</h2>
            <ol class="layers">{ for stack.iter().enumerate().map(layer) }</ol>
            { for diagnosis.conflicts.iter().map(|each| conflict(each, diagnosis)) }
            if !others.is_empty() {
                <details class="other-facts"><summary>{ format!("Other facts ({})", others.len()) }</summary>{ for others }</details>
            }
        </section>
    }
}

fn conflict(conflict: &Conflict, diagnosis: &Labelled) -> Html {
    html! {
        <p class="notice warn conflict">
            <strong>{ format!("{}: {}. ", diagnosis.label(&conflict.fact), conflict.values.join(" or ")) }</strong>
            { prose(&conflict.note) }
        </p>
    }
}

#[derive(Properties, PartialEq)]
struct RowProps {
    name: AttrValue,
    prefix: AttrValue,
    /// What stands in place of an unknown value.
    placeholder: &'static str,
    diagnosis: Rc<Labelled>,
    actions: Actions,
}

#[component]
fn FactRow(
    RowProps {
        name,
        prefix,
        placeholder,
        diagnosis,
        actions,
    }: &RowProps,
) -> Html {
    let (known, label) = (diagnosis.facts.get(name.as_str()), diagnosis.label(name));
    let editing = use_state(|| false);
    let opener = use_node_ref();
    let close = {
        let (editing, opener) = (editing.clone(), opener.clone());
        Callback::from(move |()| {
            editing.set(false);
            let _ = opener.cast::<HtmlElement>().map(|opener| opener.focus());
        })
    };
    let toggle = {
        let editing = editing.clone();
        move |_| editing.set(!*editing)
    };
    let withdraw = {
        let name = name.to_string();
        actions.send.reform(move |_| Msg::Withdraw(name.clone()))
    };
    let verb = if known.is_some() { "Change" } else { "Set" };
    html! {
        <div class="fact" data-fact={name}>
            if let Some(fact) = known {
                <span class="value">{ format!("{prefix} {}", fact.value).trim_start() }</span>
            } else {
                <span class="hint">{ *placeholder }</span>
            }
            <button class="link edit" ref={opener} onclick={toggle} aria-expanded={editing.to_string()} aria-label={format!("{verb} {label}")}>
                { verb }
            </button>
            if let Some(fact) = known {
                <span class="source">
                    { origin(fact, diagnosis, actions) }
                    if fact.supplied && fact.implied_by.is_none() {
                        <button class="link" onclick={withdraw} aria-label={format!("Undo {label}")}>{ "Undo" }</button>
                    }
                </span>
            }
            if *editing {
                <FactForm fact={name} diagnosis={diagnosis.clone()} actions={actions.clone()} {close} />
            }
        </div>
    }
}

fn origin(fact: &Fact, diagnosis: &Labelled, actions: &Actions) -> Html {
    if let Some(other) = &fact.implied_by {
        return html! { { format!("looked up from {}", diagnosis.label(other)) } };
    }
    if fact.supplied {
        return html! { { "as you said " } };
    }
    let source = match fact.origin {
        Origin::Log => "from the log, ",
        Origin::Probe => return html! { { "from the probe" } },
        Origin::Inventory => "from a listing, ",
        Origin::Prose => "mentioned in ",
    };
    let place = fact
        .file
        .as_ref()
        .zip(fact.line)
        .map(|(file, line)| actions.place(file, line));
    html! { <>{ source }{ place }</> }
}
