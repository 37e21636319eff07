import { writeFile } from "node:fs/promises";

import { test as base } from "@playwright/test";

import { example, loopscope } from "./playground.ts";
import { onPath } from "./playwright.config.ts";
import { key, WebKit } from "./webkit.ts";

const editor = '[data-testid="editor"] [role="textbox"]';
const code = '[data-testid="code"]';
const result = '[data-testid="run-result"]';

base.skip(!process.env.CI && !(onPath("WebKitWebDriver") && onPath("xvfb-run")), "WebKitWebDriver or xvfb-run is not installed");

const test = base.extend<{ webkit: WebKit }>({
  webkit: async ({ baseURL }, use, info) => {
    const webkit = await WebKit.start();
    try {
      await webkit.open(baseURL ?? "");
      await use(webkit);
      if (info.status !== info.expectedStatus) await writeFile(info.outputPath("page.png"), await webkit.screenshot());
    } finally {
      await webkit.stop();
    }
  },
});

async function append(webkit: WebKit, line: string): Promise<void> {
  await webkit.type(editor, key.control + key.end);
  await webkit.type(editor, key.enter + line);
}

test("a script is edited, judged, drawn, run, kept and shared", async ({ webkit, baseURL }) => {
  await webkit.expect(code).toContain("matmul");
  await webkit.expect(".step", "data-verdict").toBe("preserves");
  await webkit.expect('[data-testid="iterations"]').toMatch(/\d+ iterations/);
  await append(webkit, 'knl = lp.rename_iname(knl, "k_outer", "panel")');
  await webkit.reload();
  await webkit.expect(code).toContain("panel");
  await webkit.press("Result");
  await webkit.type(".settings label:has(code) input", "19");
  await webkit.press("Run");
  await webkit.expect(result, "data-status").toBe("match");
  await webkit.expect(result, "data-backend").toBe("wasm");

  await webkit.press("WGSL");
  await webkit.press("Share");
  await webkit.expect('[aria-label="Link"]', "value").toContain("#v1.");
  const link = await webkit.read('[aria-label="Link"]', "value");
  await webkit.open(loopscope(["link", "-", "--base", baseURL ?? ""], example("wrong_interchange")));
  await webkit.expect(".step", "data-verdict").toBe("changes");
  await webkit.press("Show the wrong values");
  await webkit.expect(result, "data-status").toBe("mismatch");
  await webkit.open("about:blank");
  await webkit.open(link);
  await webkit.expect(code).toMatch(/@compute.*panel/s);
});

test("a lesson is solved, and its answer kept", async ({ webkit }) => {
  const lesson = '[data-testid="lesson"]';
  await webkit.press("Lessons");
  await webkit.press("1. ");
  await webkit.expect(lesson, "data-status").toBe("unsolved");
  await append(webkit, 'knl = lp.prioritize_loops(knl, "j, i")');
  await webkit.expect(lesson, "data-status").toBe("solved");
  await webkit.reload();
  await webkit.expect(lesson, "data-status").toBe("solved");
  await webkit.press("Undo");
  await webkit.expect(lesson, "data-status").toBe("unsolved");
});
