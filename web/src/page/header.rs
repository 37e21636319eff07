//! The bar at the top, and the notices below it.

use leptos::prelude::*;

use crate::comparison::CompareButton;
use crate::course::LessonsButton;
use crate::editor::HistoryButtons;
use crate::gallery::GalleryButton;
use crate::hall::{LargeTypeButton, OpenInPlayground, is_embedded};
use crate::runs::RunButton;
use crate::session::{DocumentsButton, Notice, Session, Status, export_button, stored};
use crate::share::ShareButton;
use crate::split::media;
use crate::widgets::{Icon, Tone, button, icon_button, prose};

#[component]
pub fn Header() -> impl IntoView {
    let embedded = is_embedded();
    view! {
        <header class="masthead">
            <h1><span><b>"loop"</b> "scope"</span></h1>
            {(!embedded).then(|| view! { <LessonsButton /> <GalleryButton /> <CompareButton /> <DocumentsButton /> })}
            <OpenDocument />
            <HistoryButtons />
            <LargeTypeButton />
            <ThemeButton />
            {if embedded { view! { <OpenInPlayground /> }.into_any() } else { view! { <ShareButton /> }.into_any() }}
            <RunButton />
        </header>
    }
}

/// The open document's title, and whether it is safe.
#[component]
fn OpenDocument() -> impl IntoView {
    let session = Session::get();
    let (title, status) = (Memo::new(move |_| session.title()), Memo::new(move |_| session.status()));
    let page_title = move || match status.get() {
        Status::Visit => "loopscope".to_owned(),
        _ => format!("{} · loopscope", title.get()),
    };
    Effect::new(move || document().set_title(&page_title()));
    let said = move || match status.get() {
        Status::Visit => "",
        Status::Saved => "Saved",
        Status::Refused => "Not saved",
        Status::Deleted => "Deleted",
    };
    view! {
        <p class="open-document" data-testid="document">
            <b>{title}</b>
            <span class:bad=move || status.get() != Status::Saved>{said}</span>
        </p>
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
    let bar = |tone: Tone, text: &str, action: Option<AnyView>, dismiss: Option<AnyView>| {
        view! { <div class=format!("notice {}", tone.0)>{tone.1.view()} <div><p>{prose(text)}</p> {action}</div> {dismiss}</div> }
    };
    let notice = move |notice: Notice| {
        let offer = notice.offer.clone();
        let offer = offer.map(|(label, id)| button("small", None, label, move || session.open_document(&id)));
        let (tone, text) = (notice.tone, notice.text.clone());
        let dismiss = move || session.notices.write().retain(|other| *other != notice);
        bar(tone, &text, offer, Some(icon_button(Icon::CROSS, "Dismiss", dismiss)))
    };
    let has_refused = Memo::new(move |_| session.has_refused());
    let refused = move || {
        let text = "This browser will not store your work: its storage is full or turned off. Before you close \
                    the tab, export your documents or keep a link.";
        has_refused.get().then(|| bar(Tone::BAD, text, Some(export_button(session)), None))
    };
    view! { <div role="status">{refused} {move || session.notices.get().into_iter().map(notice).collect_view()}</div> }
}
