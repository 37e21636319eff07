// The memory view's figures: a row for each access, and a row for each step.

import { element } from "../dom.ts";
import {
  inBytes,
  item,
  listed,
  ranges,
  rounded,
  type Figures,
  type Host,
  type Memory,
  type Site,
  type Totals,
} from "./data.ts";

type Cell = Node | string;

export function row(...cells: Cell[]): HTMLElement {
  return element("tr", "", ...cells.map((cell) => element("td", "", cell)));
}

export function table(name: string, headings: string[], rows: HTMLElement[]): HTMLElement {
  const head = element("tr", "", ...headings.map((text) => Object.assign(element("th", "", text), { scope: "col" })));
  const made = element("table", "", element("thead", "", head), element("tbody", "", ...rows));
  made.ariaLabel = name;
  return made;
}

export function heading(text: string, kind: string, remark: string): HTMLElement {
  const badge = element("span", "badge plain", kind);
  return element("div", "heading", element("h3", "", text), badge, element("span", "muted", remark));
}

/** The place of a table, which scrolls sideways in a narrow pane. */
export function figures(name: string): HTMLElement {
  return Object.assign(element("div", "figures"), { tabIndex: 0, role: "group", ariaLabel: name });
}

function perWarp({ cost, least, requests }: Site, good: string, bad: string): Cell {
  const [tone, text] =
    cost === least ? ["good", good] : [cost >= 2 * least ? "bad" : "unsure", `${rounded(cost / least)}× ${bad}`];
  return element("span", "", element("span", `badge ${tone}`, text), " ", element("b", "", rounded(cost / requests)));
}

function missRate({ misses, accesses }: Site): Cell {
  const bar = element("span", "meter");
  bar.style.setProperty("--part", `${(100 * misses) / accesses}%`);
  return element(
    "span",
    "",
    `${rounded(misses)} `,
    element("span", "share muted", `${Math.round((100 * misses) / accesses)}%`),
    bar,
  );
}

export function accessTable({ sites, arrays, has_warps }: Memory, host: Host): HTMLElement {
  const hasBanks = has_warps && sites.some((site) => item(arrays, site.array).is_local);
  const headings = [
    "Access",
    "Count",
    "Cache misses",
    ...(has_warps ? ["Transactions per warp"] : []),
    ...(hasBanks ? ["Bank passes per warp"] : []),
  ];
  const rows = sites.map((site) => {
    const name = element(
      "span",
      "",
      element("span", "verb muted", site.is_write ? "write " : "read "),
      element("code", "", site.text),
    );
    const costs = item(arrays, site.array).is_local
      ? ["", "", perWarp(site, "no conflict", "conflict")]
      : [missRate(site), perWarp(site, "coalesced", "too many"), ""];
    const made = row(...[name, rounded(site.accesses), ...costs].slice(0, headings.length));
    made.addEventListener("mouseenter", host.point.bind(host, [site.span]));
    made.addEventListener("mouseleave", host.point.bind(host, []));
    return made;
  });
  return table("Accesses", headings, rows);
}

export function stepButton(step: number, title: string, chosen: number, host: Host): HTMLElement {
  const name = element("code", "", title.replace(/\(.*/s, ""));
  const made = element("button", "", element("span", "verb muted", `${step + 1} `), name);
  made.title = title;
  made.ariaCurrent = step === chosen ? "step" : null;
  made.addEventListener("click", host.choose.bind(host, step));
  return made;
}

export function refusedRow(name: Cell, reason: string, columns: number): HTMLElement {
  const made = row(name, element("span", "reason muted", reason));
  made.lastElementChild?.setAttribute("colspan", String(columns - 1));
  return made;
}

export function stepTable(
  [steps, outcomes]: Totals,
  chosen: number,
  traffic: (figures: Figures) => number,
  host: Host,
): HTMLElement {
  const headings = ["Step", "Operations", "Global", "Local", "Private", "Past the cache", "Barriers", "Per byte"];
  const sizes = new Set(outcomes.flatMap(([, outcome]) => ("Ok" in outcome ? [listed(outcome.Ok.sizes)] : [])));
  const rows = outcomes.map(([step, outcome]) => {
    const name = stepButton(step, item(steps, step).title, chosen, host);
    if ("Err" in outcome) return refusedRow(name, outcome.Err.message, headings.length);
    const { operations, bytes, filled, barriers, part } = outcome.Ok;
    if (sizes.size > 1) name.append(element("span", "muted", ` ${listed(outcome.Ok.sizes)}`));
    if (part.length > 0) name.append(" ", Object.assign(element("span", "badge plain", "in part"), { title: ranges(part) }));
    const intensity = traffic(outcome.Ok) ? rounded(operations / traffic(outcome.Ok)) : "none";
    return row(
      name,
      rounded(operations),
      ...bytes.toReversed().map(inBytes),
      inBytes(filled),
      rounded(barriers),
      element("b", "", intensity),
    );
  });
  return table("Steps compared", headings, rows);
}
