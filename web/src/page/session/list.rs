//! The dialog that lists the user's documents.

use js_sys::{Date, JSON};
use leptos::ev::{FocusEvent, KeyboardEvent};
use leptos::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::HtmlInputElement;

use super::model::{Document, Entry, Imported, Origin, Storage};
use super::storage::Browser;
use super::{Notice, Session, files};
use crate::widgets::{Dialog, Icon, Tone, badge, button, callout, focus_soon, icon_button, prose};

const NEW_DRAFT: &str = r#"import loopy as lp
import numpy as np

knl = lp.make_kernel(
    "{[i]: 0 <= i < n}",
    "y[i] = 2 * x[i]")
knl = lp.add_dtypes(knl, {"x": np.float32})
"#;

/// Several times what a browser stores for a site.
const MAX_IMPORT_MIB: f64 = 32.0;

#[derive(Clone, Copy)]
struct List {
    session: Session,
    open: RwSignal<bool>,
    /// What the last action did.
    outcome: RwSignal<Option<(Tone, String)>>,
    shows_deleted: RwSignal<bool>,
}

#[component]
pub fn DocumentsButton() -> impl IntoView {
    let (session, open) = (Session::get(), RwSignal::new(false));
    let list =
        move || List { session, open, outcome: RwSignal::default(), shows_deleted: RwSignal::default() };
    view! {
        {button("quiet", Some(Icon::FOLDER), "Documents", move || open.set(true))}
        <Dialog title="Documents" open>{list().view()}</Dialog>
    }
}

pub fn export_button(session: Session) -> AnyView {
    button("small", Some(Icon::DOWNLOAD), "Export all", move || {
        let archive = session.desk.read().shelf.export();
        if files::save("loopscope-documents.json", archive.as_bytes()).is_err() {
            session.tell(Notice::new(Tone::BAD, "The browser would not save the file."));
        }
    })
}

impl List {
    fn view(self) -> AnyView {
        let Self { session, outcome, shows_deleted, .. } = self;
        let entries = move |deleted: bool| {
            Memo::new(move |_| {
                let mut entries = session.desk.read().shelf.entries();
                entries.retain(|entry| entry.document.deleted == deleted);
                entries
            })
        };
        let (present, deleted) = (entries(false), entries(true));
        let rows = move |entries: Memo<Vec<Entry>>| {
            move || entries.get().into_iter().map(|entry| untrack(|| self.row(entry))).collect_view()
        };
        let create = move || {
            session.open_draft(NEW_DRAFT);
            self.open.set(false);
        };
        let unreadable = move || {
            let count = session.desk.read().shelf.unreadable().len();
            let text = format!(
                "{} in this browser cannot be read. What it stored is left as it is, and Export all saves it too.",
                counted(count, "document")
            );
            (count > 0).then(|| callout(Tone::WARNING, text))
        };
        let erase_all = move || self.erase(&deleted.get());
        let toggle = move |event: web_sys::Event| {
            shows_deleted.set(event_target::<web_sys::Element>(&event).has_attribute("open"));
        };
        view! {
            <div class="documents">
                <div class="buttons">
                    {button("small", Some(Icon::PLUS), "New draft", create)}
                    <span class="grow"></span>
                    {export_button(session)}
                    <label class="button small" title="A file from Export all, or a script">
                        {Icon::EXPORT.view()} "Import"
                        <input
                            class="visually-hidden"
                            type="file"
                            accept=".json,.py"
                            on:change=move |event| self.pick(&event_target(&event))
                        />
                    </label>
                </div>
                <div role="status">{move || outcome.get().map(|(tone, text)| callout(tone, prose(&text)))}</div>
                {unreadable}
                <ul data-testid="documents">{rows(present)}</ul>
                <p class="empty" hidden=move || !present.read().is_empty()>
                    "Nothing yet. Whatever you edit is kept here as you type: a draft, an example, a link or a lesson."
                </p>
                <details hidden=move || deleted.read().is_empty() open=move || shows_deleted.get() on:toggle=toggle>
                    <summary>{move || format!("Deleted and replaced ({})", deleted.read().len())}</summary>
                    <ul data-testid="deleted">{rows(deleted)}</ul>
                    {button("small quiet", Some(Icon::CROSS), "Erase all of these", erase_all)}
                </details>
                <p class="muted">
                    "Documents and solved lessons are kept in this browser only, and Safari drops them after a week or "
                    "more without a visit. Export all saves them in a file."
                </p>
            </div>
        }
        .into_any()
    }

    fn row(self, entry: Entry) -> AnyView {
        let session = self.session;
        let is_open = session.desk.read().is_open(&entry);
        let is_refused = session.desk.read().shelf.is_refused(&entry);
        let Document { deleted, work, .. } = &entry.document;
        let last_line = work.source.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
        let summary = view! {
            <b>{entry.document.title()}</b>
            <span class="muted">
                {format!("{} · {}", kind(&entry.document), moment(entry.document.edited))}
                {is_open.then(|| badge(Tone::INFO, "open"))}
                {is_refused.then(|| badge(Tone::WARNING, "not saved"))}
            </span>
            <code class="muted">{format!("{:.120}", last_line.trim())}</code>
        };
        let (deleted, entry, is_renamed) = (*deleted, StoredValue::new(entry), RwSignal::new(false));
        if deleted {
            let restore = move || self.change(&entry.get_value(), |document| document.deleted = false);
            return view! {
                <li>
                    <div class="summary">{summary}</div>
                    {button("small", None, "Restore", restore)}
                    {icon_button(Icon::CROSS, "Erase for good", move || self.erase(&[entry.get_value()]))}
                </li>
            }
            .into_any();
        }
        let choose = move |_| {
            if !is_open {
                session.switch(|| entry.get_value());
            }
            self.open.set(false);
        };
        view! {
            <li aria-current=is_open.then_some("true")>
                <button class="summary" hidden=move || is_renamed.get() on:click=choose>{summary}</button>
                {move || is_renamed.get().then(|| self.name_field(entry, is_renamed))}
                {icon_button(Icon::PENCIL, "Rename", move || is_renamed.set(true))}
                {icon_button(Icon::COPY, "Make a copy", move || self.copy(&entry.get_value()))}
                {icon_button(Icon::BIN, "Delete", move || self.delete(&entry.get_value()))}
            </li>
        }
        .into_any()
    }

    /// Enter, or leaving the field, takes the name. An empty one gives the script's own title back.
    fn name_field(self, entry: StoredValue<Entry>, is_renamed: RwSignal<bool>) -> AnyView {
        let title = entry.read_value().document.title();
        let finish = move |typed: Option<String>| {
            // Some browsers report a blur as the field is removed.
            if is_renamed.try_get_untracked() != Some(true) {
                return;
            }
            is_renamed.set(false);
            let entry = entry.get_value();
            if let Some(name) = typed.filter(|typed| *typed != entry.document.title()) {
                let name = Some(name.trim().to_owned()).filter(|name| !name.is_empty());
                self.change(&entry, |document| document.name = name);
            }
        };
        let key = move |event: KeyboardEvent| {
            if matches!(event.key().as_str(), "Enter" | "Escape") && !event.is_composing() {
                // Escape would also close the dialog.
                event.prevent_default();
                finish((event.key() == "Enter").then(|| event_target_value(&event)));
                keep_focus();
            }
        };
        let select = |event: FocusEvent| event_target::<HtmlInputElement>(&event).select();
        focus_soon(".documents .name".to_owned());
        view! {
            <input
                class="name"
                aria-label="Name"
                maxlength="80"
                value=title
                on:focus=select
                on:keydown=key
                on:blur=move |event| finish(Some(event_target_value(&event)))
            />
        }
        .into_any()
    }

    fn change(self, entry: &Entry, change: impl FnOnce(&mut Document)) {
        self.outcome.set(None);
        self.session.desk.write().change(entry, change);
        keep_focus();
    }

    fn copy(self, entry: &Entry) {
        let copy = entry.document.copy("copy");
        // The original stays the answer that its lesson or link resumes.
        let draft = Document { origin: Origin::Draft, start: None, edited: Browser::Local.now(), ..copy };
        self.session.desk.write().shelf.add(draft);
        keep_focus();
    }

    fn delete(self, entry: &Entry) {
        let session = self.session;
        let was_open = session.desk.read().is_open(entry);
        self.change(entry, |document| document.deleted = true);
        self.shows_deleted.set(true);
        if was_open {
            session.notices.write().clear();
            session.show(session.latest().unwrap_or_else(|| session.opening(None)));
            session.address.replace(&session.place(String::new()));
        }
    }

    fn erase(self, entries: &[Entry]) {
        let question =
            format!("Erase {} for good? This cannot be undone.", counted(entries.len(), "document"));
        if window().confirm_with_message(&question).unwrap_or(false) {
            entries.iter().for_each(|entry| self.session.desk.write().shelf.erase(entry));
            self.session.refresh();
            keep_focus();
        }
    }

    fn pick(self, field: &HtmlInputElement) {
        let Some(file) = field.files().and_then(|files| files.get(0)) else { return };
        // Picking the file again is then a change too.
        field.set_value("");
        spawn_local(async move {
            let outcome = self.import(&file).await.unwrap_or_else(|why| {
                (Tone::BAD, format!("Nothing was imported from `{}`: {why}.", file.name()))
            });
            self.outcome.try_set(Some(outcome));
        });
    }

    async fn import(self, file: &web_sys::File) -> Result<(Tone, String), String> {
        if file.size() > MAX_IMPORT_MIB * 1024.0 * 1024.0 {
            return Err(format!("the page takes files of up to {MAX_IMPORT_MIB} MiB"));
        }
        let text = JsFuture::from(file.text()).await.ok().and_then(|text| text.as_string());
        let text = text.ok_or("the browser would not read it")?;
        if file.name().to_lowercase().ends_with(".py") {
            self.session.open_draft(&text);
            return Ok((Tone::GOOD, format!("`{}` is now a draft, and is open.", file.name())));
        }
        let Imported { added, known, unreadable, solved } = self.session.desk.write().shelf.import(&text)?;
        let mut said =
            format!("Added {} and {}.", counted(added, "document"), counted(solved, "solved lesson"));
        if known > 0 {
            said += &format!(" Already here: {}.", counted(known, "document"));
        }
        if unreadable > 0 {
            said += &format!(" Left out as unreadable: {}.", counted(unreadable, "document"));
        }
        Ok((if unreadable > 0 { Tone::WARNING } else { Tone::GOOD }, said))
    }
}

/// The rows are drawn anew after a change, which takes the focus from the button that made it.
fn keep_focus() {
    focus_soon(".documents .button".to_owned());
}

fn kind(document: &Document) -> &'static str {
    match document.origin {
        _ if document.beginning().is_none() => "Draft",
        Origin::Draft => "Draft",
        Origin::Example => "Example",
        Origin::Lesson => "Lesson",
        Origin::Link => "From a link",
        Origin::Embedded => "From an embedded page",
    }
}

fn moment(milliseconds: u64) -> String {
    let style = JSON::parse(r#"{"dateStyle": "medium", "timeStyle": "short"}"#).unwrap_or_default();
    Date::new(&(milliseconds as f64).into()).to_locale_string("default", &style).into()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
