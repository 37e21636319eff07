// The time from a keystroke to new code on screen, and to the new verdicts, over all examples. It prints a table.
//
//     ./dev build && npx playwright test --config bench/playwright.config.ts

import { readdirSync } from "node:fs";
import path from "node:path";

import { expect } from "@playwright/test";

import { example, root, test } from "../tests/browser/playground.ts";

const EDITS = 20;

/**
 * In the page: the milliseconds from the next key until the frames that show the code with `name`, and its verdicts.
 * The promise is wrapped so that the caller can wait for the listener, and only then press the key.
 */
function nextEdit(name: string): { times: Promise<[number, number]> } {
  let start = NaN;
  addEventListener("keydown", (event) => { start = event.timeStamp; }, { once: true, capture: true });
  const changed = (holds: () => boolean): Promise<void> =>
    new Promise((done) => {
      const observer = new MutationObserver(() => {
        if (!holds()) return;
        observer.disconnect();
        done();
      });
      if (holds()) done();
      else observer.observe(document.body, { subtree: true, childList: true, characterData: true, attributes: true });
    });
  // A task that a frame's callback posts runs once that frame is laid out and painted.
  const painted = (): Promise<number> =>
    new Promise((done) => requestAnimationFrame(() => setTimeout(() => { done(performance.now() - start); })));
  const hasCode = (): boolean => document.querySelector("[data-testid=code]")?.textContent.includes(name) ?? false;
  const isJudged = (): boolean => !document.querySelector(".step:not([data-verdict])");
  const code = changed(hasCode);
  return { times: Promise.all([code.then(painted), code.then(() => changed(isJudged)).then(painted)]) };
}

function quantile(times: number[], share: number): string {
  return `${(times.toSorted((a, b) => a - b)[Math.ceil(share * times.length) - 1] ?? NaN).toFixed(0)} ms`;
}

test("edit to screen", async ({ playground, page }) => {
  const files = readdirSync(path.join(root, "examples"), { recursive: true, encoding: "utf8" });
  const times = new Map<string, [number, number][]>();
  await playground.open();
  for (const name of files.filter((file) => file.endsWith(".py")).map((file) => file.slice(0, -3))) {
    await playground.write(`${example(name)}knl = knl.copy(name="k")`);
    await expect(playground.code).toContainText("void k(");
    await page.keyboard.press("ArrowLeft");
    await page.keyboard.press("ArrowLeft");
    const own: [number, number][] = [];
    for (let edit = 1; edit <= EDITS; edit++) {
      await page.waitForTimeout(200);
      const measured = await page.evaluateHandle(nextEdit, `k${"1".repeat(edit)}(`);
      await page.keyboard.press("1");
      own.push(await measured.evaluate((edited) => edited.times));
    }
    times.set(`\`${name}.py\``, own);
  }
  times.set("All", [...times.values()].flat());
  console.log("| Example | Code, median | Code, p95 | Verdicts, median | Verdicts, p95 |\n| --- | --- | --- | --- | --- |");
  for (const [name, own] of times) {
    const columns = [own.map(([code]) => code), own.map(([, verdicts]) => verdicts)];
    console.log(`| ${name} | ${columns.flatMap((column) => [quantile(column, 0.5), quantile(column, 0.95)]).join(" | ")} |`);
  }
});
