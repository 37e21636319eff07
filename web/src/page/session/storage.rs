//! The browser's storage, and the small values that components keep in it.

use js_sys::{Date, Math, Object};
use leptos::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::model::Storage;

const PREFIX: &str = "loopscope.";

#[derive(Clone, Copy)]
pub enum Browser {
    /// What all tabs share.
    Local,
    /// What one tab keeps across reloads.
    Tab,
}

impl Browser {
    /// `None` where the user or an embedding page forbids it.
    fn area(self) -> Option<web_sys::Storage> {
        match self {
            Self::Local => window().local_storage().ok()?,
            Self::Tab => window().session_storage().ok()?,
        }
    }

    fn signal<T: Serialize + DeserializeOwned + Send + Sync + 'static>(
        self,
        key: String,
        default: T,
    ) -> RwSignal<T> {
        let kept = self.get(&key).and_then(|text| serde_json::from_str(&text).ok());
        let value = RwSignal::new(kept.unwrap_or(default));
        let save = move |value: &T| serde_json::to_string(value).is_ok_and(|text| self.set(&key, &text));
        Effect::watch(move || value.track(), move |_, _, _| value.with_untracked(&save), false);
        value
    }
}

impl Storage for Browser {
    fn keys(&self) -> Vec<String> {
        let keys = self.area().into_iter().flat_map(|area| Object::keys(&area));
        keys.filter_map(|key| Some(key.as_string()?.strip_prefix(PREFIX)?.to_owned())).collect()
    }

    fn get(&self, key: &str) -> Option<String> {
        self.area()?.get_item(&format!("{PREFIX}{key}")).ok()?
    }

    fn set(&self, key: &str, value: &str) -> bool {
        self.area().is_some_and(|area| area.set_item(&format!("{PREFIX}{key}"), value).is_ok())
    }

    fn remove(&self, key: &str) {
        self.area().map(|area| area.remove_item(&format!("{PREFIX}{key}")));
    }

    fn now(&self) -> u64 {
        Date::now() as u64
    }

    fn unique(&self) -> String {
        format!("{:x}-{:x}", self.now(), Math::random().to_bits())
    }
}

/// A preference that survives a reload, where the browser allows it.
pub fn stored<T: Serialize + DeserializeOwned + Send + Sync + 'static>(
    key: String,
    default: T,
) -> RwSignal<T> {
    Browser::Local.signal(key, default)
}

/// Text that survives a reload of this tab, and that no other tab can change.
pub fn stored_in_tab(key: &str, default: &str) -> RwSignal<String> {
    Browser::Tab.signal(key.to_owned(), default.to_owned())
}
