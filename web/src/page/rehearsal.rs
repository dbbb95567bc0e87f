//! Draws an example's diagnosis once, unseen, while the user is still finding their log. The browser
//! compiles code and loads fonts on first use, which would double the wait for the real one.

use std::rc::Rc;

use gputriage_web::protocol::{Labelled, Request};
use web_sys::Element;
use yew::prelude::*;

use crate::page::engine::Engine;
use crate::page::result::ResultView;

#[derive(Properties, PartialEq)]
pub struct Props {
    pub engine: Engine,
}

#[derive(Default)]
pub struct Rehearsal {
    diagnosis: Option<Rc<Labelled>>,
    stage: NodeRef,
}

impl Component for Rehearsal {
    type Message = Option<Labelled>;
    type Properties = Props;

    fn create(ctx: &Context<Self>) -> Self {
        let engine = ctx.props().engine.clone();
        ctx.link()
            .send_future(async move { engine.ask(Request::WarmUp).await.ok() });
        Self::default()
    }

    fn update(&mut self, _: &Context<Self>, diagnosis: Option<Labelled>) -> bool {
        self.diagnosis = diagnosis.map(Rc::new);
        true
    }

    fn view(&self, ctx: &Context<Self>) -> Html {
        html! {
            if let Some(diagnosis) = self.diagnosis.clone() {
                <div class="rehearsal" ref={&self.stage}>
                    <ResultView {diagnosis} engine={ctx.props().engine.clone()} rules_repository="" reading=0 send={Callback::noop()} />
                </div>
            }
        }
    }

    fn rendered(&mut self, ctx: &Context<Self>, _first: bool) {
        if let Some(stage) = self.stage.cast::<Element>() {
            // Asking for a size has it laid out.
            stage.scroll_height();
            ctx.link().send_message(None);
        }
    }
}
