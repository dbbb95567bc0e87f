//! Draws an example's diagnosis once, unseen, while the user is still finding their log. The browser
//! compiles code and loads fonts on first use, which would double the wait for the real one.

use std::rc::Rc;

use gloo::utils::{body, document};
use gputriage_web::protocol::{Labelled, Request};
use wasm_bindgen::UnwrapThrowExt;
use web_sys::Element;
use yew::prelude::*;

use crate::page::engine::Engine;
use crate::page::result::ResultView;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub engine: Engine,
}

pub struct Rehearsal {
    diagnosis: Option<Rc<Labelled>>,
    /// In the document only while it is laid out, so that nothing takes its verdict for the real one.
    stage: Element,
}

impl Component for Rehearsal {
    type Message = Option<Labelled>;
    type Properties = Props;

    fn create(ctx: &Context<Self>) -> Self {
        let engine = ctx.props().engine.clone();
        ctx.link()
            .send_future(async move { engine.ask(Request::WarmUp).await.ok() });
        let stage = document().create_element("div").unwrap_throw();
        stage.set_class_name("rehearsal");
        Self {
            diagnosis: None,
            stage,
        }
    }

    fn update(&mut self, _: &Context<Self>, diagnosis: Option<Labelled>) -> bool {
        self.diagnosis = diagnosis.map(Rc::new);
        true
    }

    fn view(&self, ctx: &Context<Self>) -> Html {
        let result = html! {
            if let Some(diagnosis) = self.diagnosis.clone() {
                <ResultView {diagnosis} engine={ctx.props().engine.clone()} rules_repository="" reading=0 send={Callback::noop()} />
            }
        };
        create_portal(result, self.stage.clone())
    }

    fn rendered(&mut self, ctx: &Context<Self>, _first: bool) {
        if self.diagnosis.is_some() && body().append_child(&self.stage).is_ok() {
            // Asking for a size has it laid out.
            self.stage.scroll_height();
            self.stage.remove();
            ctx.link().send_message(None);
        }
    }
}
