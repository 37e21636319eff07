import { readFileSync } from "node:fs";
import path from "node:path";

import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Locator, type Page } from "@playwright/test";

import { example, Playground, root, test } from "./playground.ts";

function fixture(name: string): string {
  return readFileSync(path.join(root, "tests/links", name), "utf8");
}

function rows(page: Page, list = "documents"): Locator {
  return page.getByTestId(list).getByRole("listitem");
}

function solved(page: Page): Locator {
  return page.getByRole("dialog", { name: "Lessons" }).getByText("solved", { exact: true });
}

async function choose(playground: Playground, list: string, title: RegExp): Promise<void> {
  await playground.press(list);
  await playground.page.getByRole("dialog", { name: list }).getByRole("button", { name: title }).click();
}

async function anotherTab(page: Page, address = ""): Promise<Playground> {
  const tab = new Playground(await page.context().newPage(), address);
  await tab.open();
  return tab;
}

async function solve(playground: Playground, name: string): Promise<void> {
  const [right = ""] = readFileSync(path.join(root, "lessons/answers", `${name}.py`), "utf8").split("\n\n");
  await choose(playground, "Lessons", new RegExp(`^${parseInt(name, 10)}\\. `));
  await playground.append(right);
  await expect(playground.page.getByTestId("lesson")).toHaveAttribute("data-status", "solved");
}

test("two tabs keep each other's text and solved lessons", async ({ playground: older, page }) => {
  await older.open();
  await older.append("# both");
  await page.reload();
  const newer = await anotherTab(page);
  await newer.append("# newer");
  await page.bringToFront();
  await older.tab("WGSL");
  await expect(older.editor, "a tab that only reads follows").toContainText("# newer");

  await older.append("# older");
  await newer.page.bringToFront();
  await expect(newer.page.locator(".notice")).toContainText("Both are kept");
  await newer.append("# newer again");
  for (const [tab, own, other] of [[newer, "# newer again", "# older"], [older, "# older", "# newer again"]] as const) {
    await tab.page.bringToFront();
    await tab.page.reload();
    await expect(tab.editor).toContainText(own);
    await expect(tab.editor).not.toContainText(other);
  }

  await solve(older, "01-iteration-space");
  await newer.page.bringToFront();
  await solve(newer, "03-interchange");
  await page.bringToFront();
  await older.press("Lessons");
  await expect(solved(page)).toHaveCount(2);
});

test("each document has its own undo history, across Back, Forward and a reload", async ({ playground, page }) => {
  const undo = page.getByRole("button", { name: "Undo" });
  await playground.open();
  await playground.append("# my draft");
  await playground.open(playground.linkTo(`${example("saxpy")}# sent`));
  await expect(playground.editor).toContainText("# sent");
  await expect(undo).toBeDisabled();
  await playground.append("# visited");
  await playground.press("Back to my draft");
  await page.keyboard.press("ControlOrMeta+z");
  await expect(playground.editor).toContainText("matmul");
  await expect(playground.editor).not.toContainText("# my draft");
  await playground.press("Redo");
  await expect(playground.editor).toContainText("# my draft");

  await page.evaluate(() => { history.back(); });
  await expect(playground.editor).toContainText("# visited");
  await page.reload();
  await undo.click();
  await expect(playground.editor).toContainText("# sent");
  await expect(playground.editor).not.toContainText("# visited");
  await page.evaluate(() => { history.forward(); });
  await expect(playground.editor).toContainText("# my draft");
});

test("a transformation is undone and redone without a visit to the editor", async ({ playground, page }) => {
  await playground.open(playground.linkTo('knl = lp.make_kernel("{[i]: 0 <= i < n}", "y[i] = 2*x[i]")\n'));
  await playground.tab("Loops");
  await page.getByRole("button", { name: "Transform loop i" }).click();
  await page.getByRole("menuitem", { name: /^Strip-mine.*preserves/ }).click();
  await expect(playground.steps).toHaveCount(2);
  await page.keyboard.press("ControlOrMeta+z");
  await expect(playground.steps).toHaveCount(1);
  await page.keyboard.press("ControlOrMeta+Shift+z");
  await expect(playground.steps).toHaveCount(2);
  await playground.press("Undo");
  await expect(playground.steps).toHaveCount(1);
});

test("an edited example and a script from C survive a reload at once", async ({ playground, page }) => {
  await playground.open();
  await choose(playground, "Examples", /^A first kernel/);
  await playground.append("# edited");
  await page.reload();
  await expect(playground.editor).toContainText("# edited");

  await playground.press("C or Fortran");
  await page.locator("#c-code").press("ControlOrMeta+a");
  await page.keyboard.insertText("for (int i = 0; i < n; i++) typed[i] = 1;");
  await page.reload();
  await playground.press("C or Fortran");
  await playground.press("Open the translation");
  await page.reload();
  await expect(playground.editor).toContainText("typed[i]");

  await choose(playground, "Examples", /^A first kernel/);
  await expect(playground.editor).not.toContainText("# edited");
  await playground.press("Open my version");
  await expect(playground.editor).toContainText("# edited");
});

test("a pasted script opens on its last step, and the one that it replaced can be had back", async ({ playground, page }) => {
  await playground.open();
  await playground.append("# precious");
  await playground.steps.nth(1).getByRole("button").first().click();
  await playground.write(example("saxpy"));
  await expect(playground.code).toContainText("saxpy");
  await expect(playground.steps.last().getByRole("button").first()).toHaveAttribute("aria-current", "step");

  await page.reload();
  await playground.press("Documents");
  await page.getByText("Deleted and replaced (1)").click();
  await playground.press("Restore");
  await rows(page).getByRole("button", { name: /\(replaced\)/ }).click();
  await expect(playground.editor).toContainText("# precious");
});

test("a lesson keeps its answer and can be started again", async ({ playground, page }) => {
  await playground.open();
  await choose(playground, "Lessons", /^3\. /);
  await playground.append("# half done");
  const namesake = "# Lesson: Interchange\n# Challenge: Another.\n# Goal: tag unr\n" + example("saxpy").replace(/^#.*\n/gm, "");
  await playground.open(playground.linkTo(namesake));
  await expect(playground.code).toContainText("saxpy");
  await playground.append("# an exercise");
  await page.reload();

  await choose(playground, "Lessons", /^3\. /);
  await expect(playground.editor).toContainText("# half done");
  await playground.press("Start again");
  await expect(playground.editor).not.toContainText("# half done");
  await playground.press("Undo");
  await expect(playground.editor).toContainText("# half done");
  await playground.open(playground.linkTo(namesake));
  await expect(playground.editor).toContainText("# an exercise");
});

test("documents are named, deleted, restored, and carried in a file", async ({ playground, page }) => {
  const upload = (name: string, contents: string | Buffer): Promise<void> =>
    page.getByLabel("Import").setInputFiles({ name, mimeType: "application/json", buffer: Buffer.from(contents) });
  await playground.open();
  await solve(playground, "01-iteration-space");
  await choose(playground, "Documents", /^New draft/);
  await playground.append("# mine");
  await expect(playground.steps.last()).toHaveAttribute("data-verdict", /./);
  await playground.press("Documents");
  await rows(page).first().getByRole("button", { name: "Rename" }).click();
  await expect(page.getByRole("textbox", { name: "Name" })).toBeFocused();
  await page.keyboard.insertText("<b>Mine</b>");
  await page.keyboard.press("Enter");
  await expect(page.getByTestId("document")).toContainText("<b>Mine</b>");
  await rows(page).first().getByRole("button", { name: "Delete" }).click();
  await expect(rows(page, "deleted")).toContainText(["<b>Mine</b>"]);
  await expect(page.getByTestId("editor")).not.toContainText("# mine");
  expect((await new AxeBuilder({ page }).include("dialog[open]").analyze()).violations).toEqual([]);
  await playground.press("Restore");
  const file = await playground.download("Export all");

  await page.evaluate(() => { localStorage.clear(); });
  await page.reload();
  await playground.press("Documents");
  const said = page.getByRole("dialog", { name: "Documents" }).getByRole("status");
  await upload("cut.json", file.subarray(0, -9));
  await expect(said).toContainText("Nothing was imported");
  await upload("all.json", file);
  await expect(said).toContainText("Added 2 documents and 1 solved lesson.");
  await upload("all.json", file);
  await expect(said).toContainText("Already here: 2 documents.");
  await upload("frozen.json", fixture("documents-1.json"));
  await expect(said).toContainText("Added 1 document and 1 solved lesson. Left out as unreadable: 1 document.");
  await rows(page).getByRole("button", { name: /^<b>Mine/ }).click();
  await expect(playground.editor).toContainText("# mine");
});

test("what release 0.1 stored opens whole, and what is unreadable is left alone", async ({ playground, page }) => {
  const cut = '{"work": {"source": "# cut';
  const stored = { ...(JSON.parse(fixture("storage-0.1.json")) as Record<string, string>), "loopscope.document.a.b": cut };
  await page.goto("../examples/");
  await page.evaluate((items) => { Object.assign(localStorage, items); }, stored);
  await playground.open();
  await page.reload();
  await expect(playground.editor).toContainText("# Größe");
  await expect(playground.steps.nth(1).getByRole("button").first()).toHaveAttribute("aria-current", "step");
  await expect(playground.code).toContainText("@compute");
  await expect(page.getByLabel("n", { exact: true })).toHaveValue("100");
  await expect(page.getByLabel("Seed")).toHaveValue("7");
  await expect(page.getByLabel("Device")).toHaveValue("CPU");
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
  await expect(page.locator("html")).toHaveAttribute("data-type", "large");
  await expect(page.getByRole("separator", { name: "Resize input and output" })).toHaveAttribute("aria-valuenow", "38");
  await playground.press("Lessons");
  await expect(solved(page)).toHaveCount(2);
  await page.keyboard.press("Escape");

  await playground.append("# more");
  await playground.press("Documents");
  await expect(rows(page)).toHaveCount(1);
  await expect(page.getByRole("dialog", { name: "Documents" })).toContainText("1 document in this browser cannot be read");
  expect(JSON.parse((await playground.download("Export all")).toString())).toMatchObject({ unreadable: { "document.a.b": cut } });
});

test("text that a full storage refuses is kept by the tab, and stored once there is room", async ({ playground, page }) => {
  page.on("dialog", (dialog) => void dialog.accept());
  await playground.open();
  await playground.append("# stored");
  await page.evaluate(() => {
    for (let size = 1 << 22, count = 0; size >= 1; ) {
      try {
        localStorage.setItem(`filler ${count++}`, "x".repeat(size));
      } catch {
        size >>= 1;
      }
    }
  });
  await playground.append("# refused");
  await expect(page.locator(".notice")).toContainText("will not store your work");
  await page.reload();
  await expect(playground.editor).toContainText("# refused");
  await choose(playground, "Examples", /^A first kernel/);
  await choose(playground, "Documents", /# refused$/);

  await page.evaluate(() => { for (const key of Object.keys(localStorage)) if (key.startsWith("filler")) localStorage.removeItem(key); });
  await playground.append("# room");
  await expect(page.getByTestId("document")).toContainText("Saved");
  await expect(page.locator(".notice")).toHaveCount(0);
});

test("with storage forbidden the page works, and a reload keeps the text", async ({ playground, page }) => {
  page.on("dialog", (dialog) => void dialog.accept());
  await page.addInitScript(() => {
    for (const name of ["localStorage", "sessionStorage"]) {
      Object.defineProperty(window, name, { get: () => { throw new DOMException("forbidden", "SecurityError"); } });
    }
  });
  await playground.open();
  await playground.append("# nowhere to go");
  await page.reload();
  await expect(playground.editor).toContainText("# nowhere to go");
  await expect(page.getByTestId("document")).toContainText("Not saved");
  expect((await playground.download("Export all")).toString()).toContain("# nowhere to go");
});

test("the header is one row with nothing cut off, on a phone and on a projector", async ({ playground, page }) => {
  await playground.open();
  await playground.append("# long enough to have a title");
  await playground.setSize("n", 2500);
  await playground.press("Run");
  await expect(page.getByRole("button", { name: "Stop" }).first()).toBeVisible();
  for (const type of ["normal", "large"]) {
    for (const [width, height] of [[1280, 720], [800, 900], [390, 844]] as const) {
      await page.setViewportSize({ width, height });
      const boxes = await page.locator(".masthead > .button").evaluateAll((buttons) =>
        buttons.map((button) => button.getBoundingClientRect()).map(({ left, right, top, bottom }) => ({ left, right, top, bottom })));
      expect(await page.locator(".script-bar").evaluate((bar) => bar.scrollWidth - bar.clientWidth), `Script at ${width}`).toBe(0);
      expect(boxes.length).toBeGreaterThanOrEqual(9);
      for (const [index, box] of boxes.entries()) {
        const place = `button ${index} at ${width} in ${type} type`;
        expect(box.left, place).toBeGreaterThanOrEqual(boxes[index - 1]?.right ?? 0);
        expect(box.right - box.left, place).toBeGreaterThanOrEqual(24);
        expect(box.right, place).toBeLessThanOrEqual(width);
        expect(box.top, place).toBeLessThan(boxes[0]?.bottom ?? 0);
      }
    }
    await playground.press("Large type");
  }
});
