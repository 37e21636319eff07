//! The bar at the top, and the notice below it.

use leptos::prelude::*;

use crate::course::LessonsButton;
use crate::gallery::GalleryButton;
use crate::hall::{LargeTypeButton, OpenInPlayground, is_embedded};
use crate::runs::RunButton;
use crate::session::{Origin, Session, stored};
use crate::share::ShareButton;
use crate::split::media;
use crate::widgets::{Icon, Tone, button, icon_button, prose};

#[component]
pub fn Header() -> impl IntoView {
    let embedded = is_embedded();
    view! {
        <header class="masthead">
            <h1><span><b>"loop"</b> "scope"</span></h1>
            {(!embedded).then(|| view! { <LessonsButton /> <GalleryButton /> })}
            <span class="grow"></span>
            <LargeTypeButton />
            <ThemeButton />
            {if embedded { view! { <OpenInPlayground /> }.into_any() } else { view! { <ShareButton /> }.into_any() }}
            <RunButton />
        </header>
    }
}

#[component]
fn ThemeButton() -> impl IntoView {
    let (chosen, system) = (stored("dark".into(), None::<bool>), media("(prefers-color-scheme: dark)"));
    let dark = move || chosen.get().unwrap_or_else(|| system.get());
    Effect::new(move || {
        let theme = if dark() { "dark" } else { "light" };
        document().document_element().map(|root| root.set_attribute("data-theme", theme));
    });
    // A choice that agrees with the system goes back to following it.
    let flip = move || chosen.set(Some(!dark()).filter(|&dark| dark != system.get()));
    icon_button(Icon::THEME, "Switch between light and dark", flip)
}

#[component]
pub fn NoticeBar() -> impl IntoView {
    let session = Session::get();
    let bar = |tone: Tone, text: &str, actions: AnyView| {
        view! { <div class=format!("notice {}", tone.0)>{tone.1.view()} <p class="grow">{prose(text)}</p> {actions}</div> }
    };
    let notice = move || {
        let dismiss = icon_button(Icon::CROSS, "Dismiss", move || session.notice.set(None));
        session.notice.get().map(|(tone, text)| bar(tone, &text, dismiss))
    };
    let visiting = move || {
        (session.origin.get() == Origin::Link && session.has_draft()).then(|| {
            let back = button("small", None, "Back to my draft", move || session.open_draft());
            let keep = button("small", None, "Replace my draft", move || session.keep_as_draft());
            bar(Tone::INFO, "This is not your draft, which is kept as you left it.", (back, keep).into_any())
        })
    };
    view! { <div role="status">{notice} {visiting}</div> }
}
