//! The last run on each native device, under `loopscope serve`.

use leptos::prelude::*;
use loopscope_core::host::Checked;

use super::result::tone;
use crate::native::{Cell, Device, Machine};
use crate::widgets::{Icon, Tone, badge, callout, prose};

/// `changed` is what has made the run out of date.
pub fn machine(changed: Memo<Option<&'static str>>) -> AnyView {
    let machine: Machine = expect_context();
    let table = move || {
        let devices = Some(machine.devices.get()).filter(|devices| !devices.is_empty())?;
        let Some(cells) = machine.cells.get().filter(|_| changed.get().is_none()) else {
            let text =
                format!("A run on seeded inputs is repeated on {} devices of this machine.", devices.len());
            return Some(view! { <p class="muted">{text}</p> }.into_any());
        };
        let rows =
            devices.into_iter().enumerate().map(|(at, device)| row(device, cells.get(at))).collect_view();
        Some(view! { <table><caption>"On this machine"</caption> <tbody>{rows}</tbody></table> }.into_any())
    };
    let fault = move || {
        machine.fault.get().map(|why| callout(Tone::WARNING, prose(&format!("No native devices: {why}"))))
    };
    view! { <div class="machine" data-testid="machine">{fault} {table}</div> }.into_any()
}

fn row(device: Device, cell: Option<&Cell>) -> AnyView {
    let standing = cell.and_then(|cell| cell.checked.as_ref()).map(Checked::standing);
    let (tone, status) = match (standing, cell) {
        (Some(standing), _) => (tone(standing), standing.to_string().to_lowercase()),
        (None, Some(cell)) if cell.status == "skipped" => (Tone::INFO, cell.status.clone()),
        (None, Some(cell)) => (Tone::BAD, cell.status.clone()),
        (None, None) => (Tone("plain", Icon::DOTS), "waiting".to_owned()),
    };
    let message = cell.filter(|_| tone != Tone::GOOD).map(|cell| prose(&cell.message));
    view! {
        <tr>
            <th scope="row"><code>{device.backend}</code> " " {device.name}</th>
            <td>{badge(tone, status)} " " {message}</td>
        </tr>
    }
    .into_any()
}
