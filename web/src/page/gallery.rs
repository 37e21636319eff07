//! The gallery of `examples/`. An example's first two lines are its title and its summary.

use leptos::prelude::*;
use loopscope_core::link::Link;

use crate::session::Session;
use crate::views::ITERATIONS;
use crate::widgets::{Dialog, Icon, button};

macro_rules! example {
    ($name:literal) => {
        include_str!(concat!("../../../examples/", $name, ".py"))
    };
}

pub const OPENING: &str = example!("tiled_matmul");

const SHELVES: &[(&str, &[&str])] = &[
    ("Reordering loops", &[example!("saxpy"), example!("fusion"), example!("skewed_tiles")]),
    ("Using a GPU well", &[OPENING, example!("transpose"), example!("row_sums")]),
    (
        "Steps that change the result",
        &[example!("wrong_interchange"), example!("wrong_fusion"), example!("wrong_parallel")],
    ),
    (
        "Near the vendors' libraries",
        &[
            example!("fast/matmul"),
            example!("fast/matmul_cpu"),
            example!("fast/transpose"),
            example!("fast/stencil"),
            example!("fast/sum"),
            example!("fast/scan"),
        ],
    ),
];

macro_rules! pair {
    ($first:literal, $second:literal) => {
        [
            include_str!(concat!("../../../examples/pairs/", $first)),
            include_str!(concat!("../../../examples/pairs/", $second)),
        ]
    };
}

/// Two sources to compare. The first has the title and the summary.
pub const PAIRS: [[&str; 2]; 4] = [
    pair!("fused_first.c", "fused_second.c"),
    pair!("tiled_first.c", "tiled_second.c"),
    pair!("unrolled_first.c", "unrolled_second.c"),
    pair!("script_first.py", "script_second.c"),
];

pub fn has(link: &Link) -> bool {
    match link.texts() {
        (source, None) => SHELVES.iter().any(|(_, examples)| examples.contains(&source)),
        (source, Some(other)) => PAIRS.contains(&[source, other]),
    }
}

pub fn comparison([first, second]: [&str; 2]) -> Link {
    Link { source: first.to_owned(), other: Some(second.to_owned()), ..Link::default() }
}

/// The title and the summary.
pub fn heading(source: &str) -> [String; 2] {
    let mut lines = source.lines().map(|line| line.trim_start_matches(['#', '/', ' ']));
    [(); 2].map(|()| lines.next().unwrap_or_default().to_owned())
}

/// An example opens on its picture.
pub fn link(source: &str) -> Link {
    Link { source: source.to_owned(), view: Some(ITERATIONS.to_owned()), ..Link::default() }
}

#[component]
pub fn GalleryButton() -> impl IntoView {
    let (session, open) = (Session::get(), RwSignal::new(false));
    let card = move |link: Link| {
        let [title, summary] = heading(&link.source);
        let choose = move |_| {
            session.open_link(link.clone());
            open.set(false);
        };
        view! { <li><button on:click=choose><b>{title}</b> <span>{summary}</span></button></li> }
    };
    let shelf = move |(title, links): (&'static str, Vec<Link>)| {
        view! { <section class="gallery"><h3>{title}</h3> <ul>{links.into_iter().map(card).collect_view()}</ul></section> }
    };
    let shelves = || {
        let scripts =
            SHELVES.iter().map(|&(title, sources)| (title, sources.iter().copied().map(link).collect()));
        scripts.chain([("Two sources compared", PAIRS.map(comparison).into())])
    };
    view! {
        {button("quiet", Some(Icon::GRID), "Examples", move || open.set(true))}
        <Dialog title="Examples" open>{shelves().map(shelf).collect_view()}</Dialog>
    }
}
