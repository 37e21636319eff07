//! What the session has to tell the user, in the bars below the header.

use loopscope_core::Diagnostic;
use loopscope_core::link::Link;

use crate::widgets::Tone;

#[derive(Clone, PartialEq)]
pub struct Notice {
    pub tone: Tone,
    pub text: String,
    /// The label of a button, and the id of the document that it opens.
    pub offer: Option<(&'static str, String)>,
}

impl Notice {
    pub fn new(tone: Tone, text: impl Into<String>) -> Self {
        Self { tone, text: text.into(), offer: None }
    }

    pub fn offering(self, label: &'static str, id: String) -> Self {
        Self { offer: Some((label, id)), ..self }
    }

    pub fn unopened(error: &Diagnostic) -> Self {
        let hint = error.hint.as_ref().map(|hint| format!("; {hint}")).unwrap_or_default();
        Self::new(Tone::BAD, format!("Nothing was opened: {}{hint}.", error.message))
    }

    pub fn other_release(link: &Link) -> Option<Self> {
        let (made, this) = (&link.release, env!("CARGO_PKG_VERSION"));
        let text = format!(
            "This link was made by loopscope {made:.20} and this is {this}, so its code and verdicts may differ."
        );
        (!made.is_empty() && made != this).then(|| Self::new(Tone::INFO, text))
    }

    pub fn left_out(link: &Link) -> Option<Self> {
        let text = format!(
            "This work took inputs from {}, which no link or document holds. Runs use seeded inputs until you \
             attach the same in Result.",
            file_names(link)?
        );
        Some(Self::new(Tone::WARNING, text))
    }
}

/// The files that a link leaves out, for a sentence. The link may be a stranger's, so the list is kept short.
pub fn file_names(link: &Link) -> Option<String> {
    const MOST: usize = 6;
    let quoted = link.left_out.iter().take(MOST).map(|name| format!("`{:.60}`", name.replace('`', "'")));
    let more = if link.left_out.len() > MOST { " and more" } else { "" };
    (!link.left_out.is_empty()).then(|| quoted.collect::<Vec<_>>().join(", ") + more)
}
