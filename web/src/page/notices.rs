//! What the page says under the text box: progress, problems, and where the log came from.

use yew::prelude::*;

use crate::page::inputs::Inputs;
use crate::page::message::Msg;

#[derive(Default)]
pub struct Notices {
    /// One message for each input that was left out.
    pub problems: Vec<String>,
    pub engine_failure: Option<String>,
    /// The fraction read, while a large input is being read.
    pub progress: Option<f64>,
    /// The text came in a share link.
    pub linked: bool,
}

impl Notices {
    /// `summary` is the diagnosis in a sentence, for screen readers.
    pub fn view(&self, summary: Option<&str>, inputs: &Inputs, send: &Callback<Msg>) -> Html {
        html! {
            <>
                <p class="unseen" role="status">{ summary }</p>
                if let Some(fraction) = self.progress {
                    <label class="reading">
                        { format!("Reading… {}%", (fraction * 100.0) as u32) }
                        <progress max="1000" value={((fraction * 1000.0) as u32).to_string()} />
                    </label>
                }
                if let Some(failure) = &self.engine_failure {
                    <p class="notice bad" role="alert">
                        { failure }{ " Nothing that you gave is lost. " }
                        <button onclick={send.reform(|_| Msg::Retry)}>{ "Try again" }</button>
                    </p>
                }
                { for self.problems.iter().map(|problem| html! { <p class="notice bad verbatim" role="alert">{ problem }</p> }) }
                if !inputs.replaced.is_empty() {
                    <p class="notice">
                        { "This replaced your earlier log. " }
                        <button class="link" onclick={send.reform(|_| Msg::KeepBoth)}>
                            { "Read both together" }
                        </button>
                    </p>
                }
                if self.linked {
                    <p class="notice">{ "These lines came in a link: a redacted excerpt of someone’s log, diagnosed afresh in your browser." }</p>
                }
            </>
        }
    }
}
