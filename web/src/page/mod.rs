//! The page: holds the user's inputs, hands them to the worker, and draws what comes back.

mod actions;
mod app;
mod browser;
mod engine;
mod examples;
mod fact_form;
mod finding;
mod inputs;
mod intake;
mod machine;
mod message;
mod notices;
mod result;
mod share;
mod stack;
mod text_box;
mod viewer;
mod widgets;

use wasm_bindgen::prelude::*;

/// Draws the page in `root`. `spawn_worker` gives a worker that runs the engine, and
/// `rules_repository` is where to ask for a new rule, if the site was built with one.
#[wasm_bindgen]
pub fn mount(root: web_sys::Element, spawn_worker: js_sys::Function, rules_repository: String) {
    let props = app::Props {
        engine: engine::Engine::new(spawn_worker),
        rules_repository: rules_repository.into(),
    };
    yew::Renderer::<app::App>::with_root_and_props(root, props).render();
}
