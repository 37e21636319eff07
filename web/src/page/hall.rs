//! For the lecture hall: the page inside another page's iframe, and large type for a projector.

use leptos::prelude::*;

use crate::room::Room;
use crate::session::Session;
use crate::widgets::Icon;

/// The query that asks for the embedded page. Other sites hold it, so it is permanent.
const EMBED: &str = "embed";

pub fn is_embedded() -> bool {
    let query = web_sys::UrlSearchParams::new_with_str(&location().search().unwrap_or_default());
    query.is_ok_and(|query| query.has(EMBED))
}

/// HTML that shows a link's work in another page. An address holds no bare `"` or `<`.
pub fn iframe(link: &str) -> String {
    let fragment = link.split_once('#').map_or("", |(_, fragment)| fragment);
    let source = format!("{}?{EMBED}#{fragment}", page_address());
    format!(r#"<iframe src="{source}" title="loopscope" width="100%" height="640"></iframe>"#)
}

pub fn page_address() -> String {
    let address = location().href().unwrap_or_default();
    address.split(['?', '#']).next().unwrap_or_default().to_owned()
}

#[component]
pub fn OpenInPlayground() -> impl IntoView {
    let session = Session::get();
    let address = move || format!("{}#{}", page_address(), session.fragment());
    view! { <a class="button" target="_blank" href=address>{Icon::EXPORT.view()} "Open in the playground"</a> }
}

#[component]
pub fn LargeTypeButton() -> impl IntoView {
    let large = Room::get().large;
    Effect::new(move || {
        let size = if large.get() { "large" } else { "normal" };
        document().document_element().map(|root| root.set_attribute("data-type", size));
    });
    view! {
        <button
            class="button small quiet"
            aria-label="Large type"
            title="Large type, for a projector"
            aria-pressed=move || large.get().to_string()
            on:click=move |_| large.set(!large.get())
        >
            {Icon::TYPE.view()}
        </button>
    }
}
