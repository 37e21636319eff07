//! One piece of the user's work.

use loopscope_core::lesson::Lesson;
use loopscope_core::link::Link;
use serde::{Deserialize, Serialize};

/// The most characters in a title.
const MAX_TITLE: usize = 80;

/// Browsers and exported files hold these fields, so their names are permanent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Document {
    /// What the user has called it.
    pub name: Option<String>,
    pub origin: Origin,
    /// The example, lesson or link that it began as.
    pub start: Option<Link>,
    /// Its text and settings.
    pub work: Link,
    /// When its text last changed, in milliseconds since 1970.
    pub edited: u64,
    pub deleted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Draft,
    Example,
    /// A lesson of the course.
    Lesson,
    Link,
    /// A link that another page showed in a frame.
    Embedded,
}

impl Document {
    pub fn new(origin: Origin, mut work: Link) -> Self {
        // The editor holds only line feeds, and spans must count the same text as it does.
        for text in [&mut work.source].into_iter().chain(&mut work.other) {
            *text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        let start = (origin != Origin::Draft).then(|| work.clone());
        Self { name: None, origin, start, work, edited: 0, deleted: false }
    }

    pub fn title(&self) -> String {
        let source = &self.work.source;
        let comment =
            || ["#", "//"].into_iter().find_map(|mark| Some(heading(source).strip_prefix(mark)?.trim()));
        let is_keyword = |(at, _): &(usize, &str)| source[..*at].ends_with([' ', '\t', '\n', ',']);
        let kernel = || source[source.match_indices(r#"name=""#).find(is_keyword)?.0..].split('"').nth(1);
        let lesson = Lesson::read(source).map(|lesson| lesson.title);
        let titles = [self.name.as_deref(), lesson.as_deref(), comment(), kernel()];
        let title = titles.into_iter().flatten().find(|title| !title.is_empty());
        title
            .unwrap_or(if self.is_comparison() { "Comparison" } else { "Untitled" })
            .chars()
            .take(MAX_TITLE)
            .collect()
    }

    pub fn is_comparison(&self) -> bool {
        self.work.other.is_some()
    }

    /// A copy whose title ends in `remark`.
    pub fn copy(&self, remark: &str) -> Self {
        let (title, remark) = (self.title(), format!(" ({remark})"));
        let stem: String = title.trim_end_matches(&remark).chars().take(MAX_TITLE - remark.len()).collect();
        Self { name: Some(stem + &remark), deleted: false, ..self.clone() }
    }

    /// The work whose text "Start again" brings back, if the document has moved on from it.
    pub fn first_work(&self) -> Option<&Link> {
        self.beginning().filter(|first| first.texts() != self.work.texts())
    }

    /// Whether this is what the user has made of `fresh`.
    pub fn continues(&self, fresh: &Self) -> bool {
        self.origin == fresh.origin
            && self.beginning().is_some_and(|start| match self.origin {
                // A release may reword a lesson or an example.
                Origin::Lesson | Origin::Example => heading(&start.source) == heading(&fresh.work.source),
                // A page may show one script in several frames, each at another step.
                Origin::Embedded => *start == fresh.work,
                Origin::Link | Origin::Draft => start.texts() == fresh.work.texts(),
            })
    }

    /// A lesson or an example with another script pasted over it is one no longer.
    pub fn beginning(&self) -> Option<&Link> {
        let is_titled = matches!(self.origin, Origin::Lesson | Origin::Example);
        self.start.as_ref().filter(|start| !is_titled || heading(&start.source) == heading(&self.work.source))
    }
}

fn heading(source: &str) -> &str {
    source.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default()
}
