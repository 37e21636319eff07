//! The loop tree of the chosen step.

use leptos::prelude::*;
use loopscope_core::view::{Focus, LoopTree, NodeKind, TreeArray, TreeNode};
use loopscope_web::jobs::Loops;

use crate::actions::MenuDialog;
use crate::answer::Answer;
use crate::state::State;

pub fn view(state: State) -> AnyView {
    let menu = MenuDialog::new(state);
    let tree = Answer::following(move || state.subject.get().map(Loops)).show(move |tree: &LoopTree| {
        view! {
            <div class="loops" data-testid="loops" on:mouseleave=move |_| state.point_at(&[])>
                <ul class="storage" aria-label="Arrays">{tree.arrays.iter().map(|storage| array(menu, storage)).collect_view()}</ul>
                {nest(state, menu, &tree.body)}
                <p class="hint">"Click a loop or an array to transform it."</p>
            </div>
        }
        .into_any()
    });
    (tree, menu.view()).into_any()
}

fn array(menu: MenuDialog, array: &TreeArray) -> AnyView {
    let name = view! { <code><b>{array.name.as_str()}</b> {format!("[{}]", array.shape.join(", "))}</code> };
    view! {
        <li>
            {menu.opener(Focus::Array(array.name), name.into_any())}
            <span class="muted">{format!("{} {}", array.space, array.dtype)}</span>
            {(!array.layout.is_empty()).then(|| view! { <span class="tag">{array.layout.clone()}</span> })}
        </li>
    }
    .into_any()
}

fn nest(state: State, menu: MenuDialog, nodes: &[TreeNode]) -> AnyView {
    let item = |node: &TreeNode| {
        let span = node.span;
        view! {
            <li class:parallel=matches!(node.kind, NodeKind::Loop { simultaneous: true, .. })>
                <div
                    class="node"
                    class:barrier=node.kind == NodeKind::Barrier
                    class:linked=move || !state.pointer.read().among(&[span]).is_empty()
                    on:mouseenter=move |_| state.point_at(&[span])
                >
                    {label(menu, node.kind.clone())}
                </div>
                {(!node.children.is_empty()).then(|| nest(state, menu, &node.children))}
            </li>
        }
    };
    view! { <ul class="nest">{nodes.iter().map(item).collect_view()}</ul> }.into_any()
}

fn label(menu: MenuDialog, kind: NodeKind) -> AnyView {
    let keyword = |word: &'static str, name: String| {
        view! { <code><span class="tok-keyword">{word}</span> " " <b>{name}</b></code> }
    };
    match kind {
        NodeKind::Launch { name } => keyword("launch", name).into_any(),
        NodeKind::Barrier => keyword("barrier", String::new()).into_any(),
        NodeKind::Peeled { range } => keyword("peeled", range).into_any(),
        NodeKind::Statement { text } => view! { <code>{text}</code> }.into_any(),
        NodeKind::Loop { iname, around, tag, range, simultaneous } => view! {
            {menu.opener(Focus::Loop { iname, around }, keyword(if simultaneous { "forall" } else { "for" }, iname.to_string()).into_any())}
            {(!tag.is_empty()).then(|| view! { <span class="tag">{format!("{tag}{}", meaning(&tag))}</span> })}
            <code class="muted">{range}</code>
        }
        .into_any(),
    }
}

fn meaning(tag: &str) -> &'static str {
    match tag.split('.').next() {
        Some("g") => " work-groups",
        Some("l") => " work-items",
        Some("vec") => " lanes",
        _ => "",
    }
}
