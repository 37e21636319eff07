// The bytes of a first visit, and the time from a key to its code and to its last verdict, for every example.
//
//     ./dev build && npx playwright test --config bench/playwright.config.ts page.spec.ts
//
// SITE names another folder than dist/, and EXAMPLES is a regular expression that picks examples by name.

import { readdirSync } from "node:fs";
import path from "node:path";

import { expect } from "@playwright/test";

import { test } from "../tests/browser/host.ts";
import { example, root, type Playground } from "../tests/browser/playground.ts";

const KEYS = 5;
const FRAME_MS = 1000 / 60;

/** A script, and the place of the character that a key puts right, after it has been made a 0. */
type Edit = [script: string, at: number];

/** The milliseconds from a key until the end of the frame that shows each. */
type Times = Record<"editor" | "code" | "verdicts", number>;

const EDITS: Record<string, (script: string) => Edit> = {
  "last step": (script) => inStep(script, -1),
  "first step": (script) => inStep(script, 0),
  "kernel": inKernel,
};

/** The key ends the step's first name or number, so the step and all after it are new. */
function inStep(script: string, step: number): Edit {
  const call = [...script.matchAll(/^ *knl = l[ps]\.\w+\(knl,.*?["=]\w+/gm)].at(step);
  if (!call) throw new Error("the example has no step");
  return [script, call.index + call[0].length - 1];
}

/** The key changes a factor that is put in the kernel's first statement. */
function inKernel(script: string): Edit {
  const at = script.indexOf("] = ", script.indexOf("make_kernel(")) + "] = ".length;
  return [`${script.slice(0, at)}25 * ${script.slice(at)}`, at + 1];
}

/** In the page: the times of the next key. The promise is wrapped so that the caller can press the key first. */
function timeNextKey(): { times: Promise<Times> } {
  const { scheduler } = window as unknown as { scheduler: { postTask: (task: () => void, options: object) => void } };
  let start = NaN;
  addEventListener("keydown", (event) => { start = event.timeStamp; }, { once: true, capture: true });
  const changed = (selector: string, options: MutationObserverInit, holds = (): boolean => true): Promise<void> =>
    new Promise((done) => {
      new MutationObserver((_, observer) => {
        if (!holds()) return;
        observer.disconnect();
        done();
      }).observe(document.querySelector(selector) ?? document, { subtree: true, ...options });
    });
  // A task that a frame's callback posts runs once that frame is painted. Its priority puts it before any answer.
  const painted = (): Promise<number> =>
    new Promise((done) => requestAnimationFrame(() => {
      scheduler.postTask(() => { done(performance.now() - start); }, { priority: "user-blocking" });
    }));
  const text = { childList: true, characterData: true };
  const isJudged = (): boolean => !document.querySelector(".step:not([data-verdict])");
  const code = changed("[data-testid=code]", text);
  // The page may draw the code before it marks the old verdicts as stale, but not a task before.
  const verdicts = code
    .then(() => new Promise((done) => { scheduler.postTask(() => { done(null); }, { priority: "user-blocking" }); }))
    .then(() => (isJudged() ? undefined : changed("[data-testid=steps]", { attributes: true }, isJudged)));
  const all = Promise.all([changed(".cm-content", text).then(painted), code.then(painted), verdicts.then(painted)]);
  return { times: all.then(([editor, code, verdicts]) => ({ editor, code, verdicts })) };
}

async function rest({ page }: Playground): Promise<void> {
  await page.waitForFunction(() => !document.querySelector(".stale, [aria-busy=true], .step:not([data-verdict])"));
}

/** The median of each time, unless the key leaves the code as it is. The keys fall at even steps through a frame. */
async function measure(playground: Playground, [script, at]: Edit): Promise<Times | undefined> {
  const { page, code } = playground;
  await playground.write(script.slice(at + 1));
  await page.keyboard.press("ControlOrMeta+Home");
  await page.keyboard.insertText(script.slice(0, at + 1));
  await rest(playground);
  const wanted = await code.textContent();
  const all: Times[] = [];
  for (let repeat = 0; repeat < KEYS; repeat++) {
    for (const key of ["Shift+ArrowLeft", "0", "Shift+ArrowLeft"]) await page.keyboard.press(key);
    await rest(playground);
    const old = await code.textContent();
    if (old === wanted) return undefined;
    const timer = await page.evaluateHandle(timeNextKey);
    await page.waitForTimeout(FRAME_MS * (3 + repeat / KEYS));
    await page.keyboard.press(script.charAt(at));
    all.push(await timer.evaluate(({ times }) => times));
    const [now, errors] = await Promise.all([code.textContent(), playground.problems.locator(".bad").allTextContents()]);
    expect([now === old, errors]).toEqual([false, []]);
  }
  const median = (part: keyof Times): number => all.map((times) => times[part]).sort((a, b) => a - b)[KEYS >> 1] ?? NaN;
  return { editor: median("editor"), code: median("code"), verdicts: median("verdicts") };
}

function multiple(times: Times, part: keyof Times): string {
  return `${(times[part] / times.editor).toFixed(1)} (${times[part].toFixed(0)} ms)`;
}

function row(...cells: string[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

test.use({ site: path.resolve(root, process.env.SITE ?? "dist") });

test("key to screen", async ({ playground, page, host }) => {
  const files = readdirSync(path.join(root, "examples"), { recursive: true, encoding: "utf8" });
  const names = files.flatMap((file) => /.*(?=\.py$)/.exec(file) ?? []).filter((name) => name.match(process.env.EXAMPLES ?? ""));
  console.log(`Until the first code: ${(await host.firstVisit(page)).bytes} bytes, gzipped`);
  for (const [place, edit] of Object.entries(EDITS)) {
    console.log();
    row(`Edit in the ${place}`, "Editor", "Code", "Verdicts");
    row("---", "---", "---", "---");
    const measured: [string, Times][] = [];
    for (const name of names) {
      const times = await measure(playground, edit(example(name)));
      if (!times) {
        row(`\`${name}\``, "", "the key changes no code", "");
        continue;
      }
      measured.push([name, times]);
      row(`\`${name}\``, `${times.editor.toFixed(0)} ms`, multiple(times, "code"), multiple(times, "verdicts"));
    }
    const slowest = (part: keyof Times): string => {
      const [name, times] = measured.reduce((a, b) => (a[1][part] / a[1].editor >= b[1][part] / b[1].editor ? a : b));
      return `${multiple(times, part)}, \`${name}\``;
    };
    row("The slowest", "", slowest("code"), slowest("verdicts"));
  }
});
