//! Sources that arrive whole: files that are dropped or chosen, and C or Fortran that is pasted into a script.

use js_sys::Uint8Array;
use leptos::prelude::*;
use loopscope_core::{Diagnostic, Language, MAX_SCRIPT_BYTES, SourceText, Span};
use loopscope_web::jobs::Result;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::File;

use crate::session::{Notice, Session};
use crate::state::State;

#[wasm_bindgen(raw_module = "./editor.js")]
extern "C" {
    #[wasm_bindgen(js_name = onDrop)]
    fn on_drop(receive: JsValue);
}

pub fn take_drops(state: State, session: Session) {
    let receive = move |files, editor| open_files(state, session, files, editor);
    on_drop(Closure::<dyn Fn(Vec<File>, Option<usize>)>::new(receive).into_js_value());
}

/// Opens them as a new document, or as the text of one side of the open comparison.
pub fn open_files(state: State, session: Session, files: Vec<File>, editor: Option<usize>) {
    spawn_local(async move {
        let read = read_all(files).await.and_then(SourceText::of_files);
        untrack(|| match (read, editor.filter(|_| state.is_comparing.get())) {
            (Err(error), _) => session.tell(Notice::unopened(&error)),
            (Ok((name, source)), None) => session.open_draft(&source.titled_script(&name)),
            (Ok((_, source)), Some(side)) => session.replace_text(|| match side {
                0 => state.source.set(source.alone()),
                _ => state.other.set(Some(source.alone())),
            }),
        });
    });
}

/// Opens pasted text as a new document if it is C or Fortran, and says whether it did.
pub fn open_pasted(session: Session, text: String) -> bool {
    let Some(language) = Language::of_pasted(&text) else { return false };
    let source = SourceText { text, import: Some(language.into()) };
    untrack(|| session.open_draft(&source.script()));
    true
}

/// Each name with its text.
async fn read_all(files: Vec<File>) -> Result<Vec<(String, String)>> {
    let mut texts = Vec::new();
    for file in files {
        let unread =
            |why: &str| Diagnostic::error(Span::NONE, format!("`{}` {why}", file.name().replace('`', "'")));
        if file.size() > MAX_SCRIPT_BYTES as f64 {
            return Err(unread(&format!("is longer than {} KiB", MAX_SCRIPT_BYTES / 1024)));
        }
        let buffer = JsFuture::from(file.array_buffer()).await.map_err(|_| unread("cannot be read"))?;
        let text = String::from_utf8(Uint8Array::new(&buffer).to_vec());
        let text = text.map_err(|_| {
            unread("is not text in UTF-8").hint("save a source as UTF-8, and attach inputs in Result")
        })?;
        texts.push((file.name(), text));
    }
    Ok(texts)
}
