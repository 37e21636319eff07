//! Small pieces that several components use.

use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::html;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

/// An SVG path on a grid of 16 by 16.
#[derive(Clone, Copy, PartialEq)]
pub struct Icon(&'static str);

impl Icon {
    pub const CHECK: Self = Self("M3.5 8.5l3 3 6-7");
    pub const CROSS: Self = Self("M4 4l8 8M12 4l-8 8");
    pub const QUESTION: Self = Self("M5.5 5.5a2.5 2.5 0 1 1 3.7 2.2C8.4 8.2 8 8.7 8 9.8M8 12.8v.1");
    pub const DIAMOND: Self = Self("M8 3l5 5-5 5-5-5z");
    pub const DOTS: Self = Self("M3.5 8h.3M7.85 8h.3M12.2 8h.3");
    pub const WARNING: Self = Self("M8 2.5l6 10.5H2zM8 6.8v2.4M8 11.2v.1");
    pub const INFO: Self = Self("M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 7.5V11M8 5.2v.1");
    pub const BUSY: Self = Self("M8 2.5A5.5 5.5 0 1 1 2.5 8");
    pub const PLAY: Self = Self("M5 3.5v9L12.5 8z");
    pub const STOP: Self = Self("M4 4h8v8H4z");
    pub const LINK: Self =
        Self("M6 10l4-4M7.5 4l.8-.8a3.2 3.2 0 0 1 4.5 4.5l-.8.8M8.5 12l-.8.8a3.2 3.2 0 0 1-4.5-4.5l.8-.8");
    pub const GRID: Self = Self("M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h4v4h-4z");
    pub const THEME: Self = Self("M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M8 5h4.5M8 8h6M8 11h4.5");
    pub const COPY: Self = Self("M6 6h7.5v7.5H6zM3.5 10h-1V2.5H10v1");
    pub const DIFF: Self = Self("M8 2.5v7M4.5 6h7M4.5 13h7");
    pub const EXPORT: Self = Self("M8 10V2.5M5 5l3-2.8L11 5M3 9v4.5h10V9");
    pub const DOWNLOAD: Self = Self("M8 2.5V10M5 7.2L8 10l3-2.8M3 10v3.5h10V10");
    pub const CLOCK: Self = Self("M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3.2l2 1.3");
    pub const BRACES: Self = Self("M6 3H4.5v4L3 8l1.5 1v4H6M10 3h1.5v4L13 8l-1.5 1v4H10");
    pub const BOOK: Self =
        Self("M8 4.5C6.5 3.2 4.5 3 2 3v9.5c2.5 0 4.5.2 6 1.5c1.5-1.3 3.5-1.5 6-1.5V3c-2.5 0-4.5.2-6 1.5V14");
    pub const CIRCLE: Self = Self("M8 3.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9");
    pub const TYPE: Self = Self("M6.5 13l4-10 4 10M8 9.8h5M1 13l2-5 2 5M1.8 11.5h2.4");
    pub const DOWN: Self = Self("M4 6l4 4 4-4");
    pub const UP: Self = Self("M4 10l4-4 4 4");
    pub const UNDO: Self = Self("M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H7");
    pub const REDO: Self = Self("M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3");
    pub const FOLDER: Self = Self("M2 3.5h4L7.5 5H14v7.5H2z");
    pub const PLUS: Self = Self("M8 3v10M3 8h10");
    pub const BIN: Self = Self("M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9");
    pub const PENCIL: Self = Self("M2.5 13.5l.7-3L11 2.7L13.3 5l-7.8 7.8z");
    pub const COLUMNS: Self = Self("M2 3h4.5v10H2zM9.5 3H14v10H9.5z");
    pub const ROUGHLY: Self = Self("M3 6.5q2.5-2.5 5 0t5 0M3 10.5q2.5-2.5 5 0t5 0");
    pub const BOLT: Self = Self("M9 2L3.5 9H8l-1 5l5.5-7H8z");
    pub const BULB: Self = Self("M6 11.5c0-2-2-2.6-2-5.3a4 4 0 0 1 8 0c0 2.7-2 3.3-2 5.3zM6.5 14h3");
    pub const AGAIN: Self = Self("M2.5 2.5V6H6M2.8 6A5.5 5.5 0 1 1 2.7 9.5");

    pub fn view(self) -> AnyView {
        view! { <svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d=self.0 /></svg> }.into_any()
    }
}

/// A tone's CSS class, with the icon that says the same without colour.
#[derive(Clone, Copy, PartialEq)]
pub struct Tone(pub &'static str, pub Icon);

impl Tone {
    pub const GOOD: Self = Self("good", Icon::CHECK);
    pub const ROUNDED: Self = Self("good", Icon::ROUGHLY);
    pub const BAD: Self = Self("bad", Icon::CROSS);
    pub const WARNING: Self = Self("unsure", Icon::WARNING);
    pub const UNSURE: Self = Self("unsure", Icon::QUESTION);
    pub const INFO: Self = Self("info", Icon::INFO);
}

pub fn badge(tone: Tone, content: impl IntoView + 'static) -> AnyView {
    view! { <span class=format!("badge {}", tone.0)>{tone.1.view()} {content.into_any()}</span> }.into_any()
}

pub fn callout(tone: Tone, content: impl IntoView + 'static) -> AnyView {
    view! { <div class=format!("callout {}", tone.0)>{tone.1.view()} <div>{content.into_any()}</div></div> }
        .into_any()
}

/// `style` adds CSS classes, such as `small` or `quiet`.
pub fn button(style: &str, icon: Option<Icon>, label: &str, action: impl Fn() + 'static) -> AnyView {
    let action: Box<dyn Fn()> = Box::new(action);
    let (class, label) = (format!("button {style}"), label.to_owned());
    view! {
        <button class=class on:click=move |_| action()>
            {icon.map(Icon::view)} <span class="label">{label}</span>
        </button>
    }
    .into_any()
}

pub fn icon_button(icon: Icon, label: &'static str, action: impl Fn() + 'static) -> AnyView {
    view! {
        <button class="button small quiet" aria-label=label title=label on:click=move |_| action()>
            {icon.view()}
        </button>
    }
    .into_any()
}

/// Text in which backquotes mark code.
pub fn prose(text: &str) -> AnyView {
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned().into_any(),
        _ => view! { <code>{part.to_owned()}</code> }.into_any(),
    };
    text.split('`').enumerate().map(part).collect_view().into_any()
}

/// Whether the browser let the text onto the clipboard, which it lacks outside a secure context.
pub async fn copy(text: &str) -> bool {
    let clipboard = window().navigator().clipboard();
    !clipboard.is_undefined()
        && wasm_bindgen_futures::JsFuture::from(clipboard.write_text(text)).await.is_ok()
}

#[component]
pub fn CopyButton(
    #[prop(into)] text: Signal<String>,
    #[prop(default = "Copy")] name: &'static str,
) -> impl IntoView {
    let label = RwSignal::new(name);
    let click = move |_| {
        let text = text.get();
        wasm_bindgen_futures::spawn_local(async move {
            label.try_set(if copy(&text).await { "Copied" } else { "Not copied" });
            gloo_timers::future::TimeoutFuture::new(1500).await;
            label.try_set(name);
        });
    };
    view! {
        <button class="button small quiet" aria-live="polite" on:click=click>
            {Icon::COPY.view()} <span class="label">{label}</span>
        </button>
    }
}

/// A row of tabs for the element whose id is `panel`.
#[component]
pub fn Tabs(
    label: &'static str,
    panel: &'static str,
    names: Vec<&'static str>,
    #[prop(into)] chosen: Signal<Option<usize>>,
    #[prop(into)] choose: Callback<(usize,)>,
) -> impl IntoView {
    let tab = move |(index, name): (usize, &'static str)| {
        view! {
            <button
                role="tab"
                aria-controls=panel
                aria-selected=move || (chosen.get() == Some(index)).to_string()
                tabindex=move || if chosen.get().unwrap_or(0) == index { "0" } else { "-1" }
                on:click=move |_| choose.run((index,))
            >
                {name}
            </button>
        }
    };
    let keys = |event: KeyboardEvent| {
        let tab = event_target::<Element>(&event);
        let next = match event.key().as_str() {
            "ArrowLeft" => tab.previous_element_sibling(),
            "ArrowRight" => tab.next_element_sibling(),
            _ => None,
        };
        activate(&event, next);
    };
    view! {
        <div class="tabs" role="tablist" aria-label=label on:keydown=keys>
            {names.into_iter().enumerate().map(tab).collect_view()}
        </div>
    }
}

/// Answers an arrow key by focusing and clicking a neighbour.
pub fn activate(event: &KeyboardEvent, neighbour: Option<Element>) {
    if let Some(neighbour) = neighbour.and_then(|element| element.dyn_into::<HtmlElement>().ok()) {
        event.prevent_default();
        neighbour.focus().ok();
        neighbour.click();
    }
}

/// Focuses an element once the page has been drawn.
pub fn focus_soon(selector: String) {
    request_animation_frame(move || {
        if let Ok(Some(element)) = document().query_selector(&selector) {
            element.unchecked_into::<HtmlElement>().focus().ok();
        }
    });
}

/// A modal dialog, whose children exist only while it is open.
#[component]
pub fn Dialog(title: &'static str, open: RwSignal<bool>, children: ChildrenFn) -> impl IntoView {
    let dialog = NodeRef::<html::Dialog>::new();
    Effect::new(move || match dialog.get() {
        Some(dialog) if open.get() => drop(dialog.show_modal()),
        Some(dialog) => dialog.close(),
        None => {}
    });
    // The sheet fills the dialog, so a click on the dialog itself is a click on the backdrop.
    let click = move |event: MouseEvent| {
        if event_target::<Element>(&event).tag_name() == "DIALOG" {
            open.set(false);
        }
    };
    view! {
        <dialog node_ref=dialog aria-label=title on:close=move |_: web_sys::Event| open.set(false) on:click=click>
            <div class="sheet">
                <div class="sheet-title">
                    <h2>{title}</h2>
                    {icon_button(Icon::CROSS, "Close", move || open.set(false))}
                </div>
                {move || open.get().then(|| children())}
            </div>
        </dialog>
    }
}
