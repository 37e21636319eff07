//! The course in `lessons/`: its list, and which of its lessons the user has solved.

use leptos::prelude::*;
use loopscope_core::lesson::Lesson;
use loopscope_core::link::Link;

use crate::session::Session;
use crate::views::{LOOPS, MEMORY};
use crate::widgets::{Dialog, Icon, Tone, badge, button};

macro_rules! lessons {
    ($($name:literal),*) => {
        &[$(include_str!(concat!("../../../lessons/", $name, ".py"))),*]
    };
}

struct Part {
    title: &'static str,
    /// The view with which its lessons open.
    view: &'static str,
    units: &'static [Unit],
}

/// A title, and the scripts of some lessons.
type Unit = (&'static str, &'static [&'static str]);

const PARTS: &[Part] = &[
    Part { title: "Part one: loops", view: LOOPS, units: LOOP_UNITS },
    Part { title: "Part two: today's GPU", view: MEMORY, units: GPU_UNITS },
];

const LOOP_UNITS: &[Unit] = &[
    (
        "The order of iterations",
        lessons!["01-iteration-space", "02-dependences", "03-interchange", "04-strip-mining", "05-tiling"],
    ),
    (
        "Working round dependences",
        lessons!["06-skewing", "07-wavefronts", "08-fusion", "09-fission", "10-vectorising"],
    ),
    (
        "On a GPU",
        lessons!["11-work-groups", "12-coalescing", "13-local-memory", "14-bank-conflicts", "15-reductions"],
    ),
    ("The matrix product", lessons!["16-matmul-cpu", "17-matmul-gpu", "18-matmul-fast"]),
    ("On your own", lessons!["19-by-hand", "20-beat-the-optimiser"]),
];

const GPU_UNITS: &[Unit] = &[
    ("Working together", lessons!["21-convolution", "22-histograms", "23-scan", "24-subgroups"]),
    ("Less traffic", lessons!["25-half-precision", "26-layernorm", "27-online-softmax"]),
    ("Towards attention", lessons!["28-pipelines", "29-tensor-cores", "30-attention"]),
];

impl Part {
    fn sources(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.units.iter().flat_map(|(_, sources)| sources.iter().copied())
    }
}

#[derive(Clone, Copy)]
pub struct Course {
    session: Session,
}

/// A lesson of the course.
pub struct Entry {
    /// Counted from 1.
    pub number: usize,
    pub lesson: Lesson,
    pub source: &'static str,
}

impl Course {
    pub fn new(session: Session) -> Self {
        Self { session }
    }

    pub fn get() -> Self {
        expect_context()
    }

    pub fn entries() -> impl Iterator<Item = Entry> {
        let sources = PARTS.iter().flat_map(Part::sources);
        sources
            .zip(1..)
            .filter_map(|(source, number)| Some(Entry { number, lesson: Lesson::read(source)?, source }))
    }

    /// Opens a lesson, with the user's answer so far.
    pub fn open(self, source: &str) {
        let part = PARTS.iter().find(|part| part.sources().any(|own| own == source));
        self.session.open_link(Link {
            source: source.to_owned(),
            view: Some(part.map_or(LOOPS, |part| part.view).to_owned()),
            ..Link::default()
        });
    }

    pub fn record_solved(self, title: String) {
        self.session.solve(title);
    }
}

#[component]
pub fn LessonsButton() -> impl IntoView {
    let (course, open) = (Course::get(), RwSignal::new(false));
    let solved = Memo::new(move |_| course.session.solved());
    let card = move |Entry { number, lesson, source }: Entry| {
        let choose = move |_| {
            course.open(source);
            open.set(false);
        };
        let title = lesson.title.clone();
        let solved = move || solved.read().contains(&title).then(|| badge(Tone::GOOD, "solved"));
        view! {
            <li>
                <button on:click=choose>
                    <b>{format!("{number}. {}", lesson.title)}</b>
                    <span>{lesson.summary().to_owned()}</span>
                    {solved}
                </button>
            </li>
        }
    };
    let unit = move |&(title, sources): &Unit| {
        let cards =
            Course::entries().filter(|entry| sources.contains(&entry.source)).map(card).collect_view();
        view! { <section class="gallery"><h4>{title}</h4> <ul>{cards}</ul></section> }
    };
    let part =
        move |part: &Part| view! { <h3>{part.title}</h3> {part.units.iter().map(unit).collect_view()} };
    view! {
        {button("quiet", Some(Icon::BOOK), "Lessons", move || open.set(true))}
        <Dialog title="Lessons" open>{PARTS.iter().map(part).collect_view()}</Dialog>
    }
}
