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

pub fn has(source: &str) -> bool {
    SHELVES.iter().any(|(_, examples)| examples.contains(&source))
}

/// An example opens on its picture.
pub fn link(source: &str) -> Link {
    Link { source: source.to_owned(), view: Some(ITERATIONS.to_owned()), ..Link::default() }
}

#[component]
pub fn GalleryButton() -> impl IntoView {
    let (session, open) = (Session::get(), RwSignal::new(false));
    let card = move |&source: &&'static str| {
        let mut heading = source.lines().map(|line| line.trim_start_matches("# "));
        let choose = move |_| {
            session.open_link(link(source));
            open.set(false);
        };
        view! { <li><button on:click=choose><b>{heading.next()}</b> <span>{heading.next()}</span></button></li> }
    };
    let shelf = move |&(title, examples): &(&'static str, &[&'static str])| {
        view! { <section class="gallery"><h3>{title}</h3> <ul>{examples.iter().map(card).collect_view()}</ul></section> }
    };
    view! {
        {button("quiet", Some(Icon::GRID), "Examples", move || open.set(true))}
        <Dialog title="Examples" open>{SHELVES.iter().map(shelf).collect_view()}</Dialog>
    }
}
