// The page on a laptop, on a projector, on a phone and in a frame, by the boxes that things take.

import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Locator, type Page } from "@playwright/test";

import { example, test, type Playground } from "./playground.ts";

const PROJECTOR = { width: 1280, height: 720 };
const PHONE = { width: 390, height: 844 };
const SCREENS = [
  { name: "a laptop", size: { width: 1440, height: 900 }, large: false, query: "" },
  { name: "a projector", size: PROJECTOR, large: true, query: "" },
  { name: "a phone", size: PHONE, large: false, query: "" },
  { name: "a frame", size: { width: 760, height: 640 }, large: false, query: "?embed" },
  { name: "a narrow frame", size: { width: 560, height: 480 }, large: false, query: "?embed" },
];

/** How many of these are wholly in view, in the window and in every pane around them. */
function wholeInView(all: Locator): Promise<number> {
  return all.evaluateAll(
    (elements) =>
      new Promise<number>((done) => {
        const observer = new IntersectionObserver((seen) => {
          done(seen.filter(({ intersectionRatio }) => intersectionRatio > 0.99).length);
          observer.disconnect();
        });
        for (const element of elements) observer.observe(element);
        if (elements.length === 0) done(0);
      }),
  );
}

/** The controls that reach past the side of the window or of their pane. */
function cutOff(page: Page): Promise<string[]> {
  return page.locator(":is(.masthead, .bar, .options, .player) :is(button, a, input, select):visible").evaluateAll((controls) =>
    controls.flatMap((control) => {
      const [box, pane] = [control.getBoundingClientRect(), control.closest(".pane")?.getBoundingClientRect()];
      const isInside = box.left >= (pane?.left ?? 0) && box.right <= Math.min(pane?.right ?? innerWidth, innerWidth);
      return isInside ? [] : [control.outerHTML];
    }),
  );
}

/** How many letters fit on a line of the editor. One of a monospaced face is about 0.6 em wide. */
function columns(playground: Playground): Promise<number> {
  return playground.editor.evaluate((content) => content.clientWidth / (0.6 * parseFloat(getComputedStyle(content).fontSize)));
}

async function openLesson(playground: Playground, title: RegExp): Promise<void> {
  await playground.press("Lessons");
  await playground.page.getByRole("dialog").getByRole("button", { name: title }).click();
}

async function expectAccessible(page: Page): Promise<void> {
  await expect(page.locator(".stale")).toHaveCount(0);
  const { violations } = await new AxeBuilder({ page }).analyze();
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html ?? ""}`)).toEqual([]);
}

test("the first screen shows a kernel, a step, its proof, its code and a picture of tiles", async ({ playground, page }) => {
  await playground.open();
  const picture = page.getByTestId("iterations").getByRole("img");
  await expect(picture).toBeInViewport({ ratio: 0.99 });
  expect((await picture.boundingBox())?.height).toBeGreaterThan(300);
  expect(await picture.locator(".region:not(.keys *)").count()).toBeGreaterThan(1);
  await expect(picture).toHaveAccessibleName(/ [1-9]\d+ of \d+ dependences/);
  await expect(playground.editor.getByText("sum(k, a[i, k]")).toBeInViewport();
  await expect(playground.steps.last()).toContainText("for all sizes");
  await expect(playground.steps.last()).toBeInViewport({ ratio: 0.99 });
  expect(await wholeInView(playground.code.locator(".line > span:first-child"))).toBeGreaterThanOrEqual(14);
});

for (const { name, size, large, query } of SCREENS) {
  test(`on ${name}, nothing is cut off and Run brings its outcome into view`, async ({ playground, page }) => {
    await page.setViewportSize(size);
    await playground.open(playground.linkTo(example("saxpy")).replace("#", `${query}#`));
    if (large) await playground.press("Large type");
    await playground.tab("Iteration space");
    await expect(page.getByTestId("iterations").getByRole("img")).toBeVisible();
    expect(await cutOff(page)).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(size.width);
    expect(await columns(playground)).toBeGreaterThan(size.width > 1000 ? 45 : 32);

    await playground.tab("WGSL");
    await expect(playground.code).toBeVisible();
    await playground.editor.click();
    await playground.run("match");
    await expect(playground.result.getByRole("heading", { name: "Match" })).toBeInViewport({ ratio: 0.99 });
    await expect(playground.result.getByText("values match")).toBeInViewport({ ratio: 0.99 });
    await expect(page.getByRole("button", { name: "Run", exact: true })).toBeInViewport();
  });
}

test("an inspector that was dragged small still has room for an outcome", async ({ playground, page }) => {
  await page.addInitScript(() => {
    // Firefox also runs this on the blank page that it starts with, which has no storage.
    if (location.protocol !== "http:") return;
    for (const key of ["", ".tight"]) localStorage.setItem(`loopscope.split.code and inspector${key}`, "88");
  });
  await playground.open(playground.linkTo(example("saxpy")));
  await playground.run("match");
  await expect(playground.result.getByText("values match")).toBeInViewport({ ratio: 0.99 });
});

test("a lecture goes from a lesson to its picture, its code and back, beside a wide editor", async ({ playground, page }) => {
  await page.emulateMedia({ reducedMotion: "reduce" });
  await page.setViewportSize(PROJECTOR);
  await playground.open(playground.linkTo(example("saxpy")));
  await playground.press("Large type");
  await openLesson(playground, /Tiling/);
  const title = page.getByTestId("lesson").getByRole("heading", { name: "Tiling" });
  await expect(title).toBeInViewport();
  expect(await columns(playground)).toBeGreaterThan(45);
  expect(await cutOff(page)).toEqual([]);

  await playground.tab("Iteration space");
  const picture = page.getByTestId("iterations").getByRole("img");
  await expect(picture).toBeInViewport({ ratio: 0.99 });
  expect((await picture.locator(".tick").first().boundingBox())?.height).toBeGreaterThan(15);
  await expectAccessible(page);

  await playground.tab("C");
  await playground.steps.first().getByRole("button").first().click();
  await expect(playground.code).toBeInViewport();
  await page.getByRole("button", { name: "Back to the lesson" }).click();
  await expect(title).toBeInViewport();
});

test("on a phone, a lesson opens at its title, and a witness leads to its picture", async ({ playground, page }) => {
  await page.emulateMedia({ reducedMotion: "reduce", colorScheme: "dark" });
  await page.setViewportSize(PHONE);
  await playground.open(playground.linkTo(example("wrong_interchange")));
  await playground.press("Show the arrow");
  await expect(page.getByTestId("iterations").getByRole("img")).toBeInViewport({ ratio: 0.99 });
  await playground.press("Options");
  await expect(page.getByRole("combobox", { name: "Across" })).toBeVisible();
  await expectAccessible(page);

  await openLesson(playground, /Tiling/);
  await expect(playground.code).toContainText("transpose");
  await expect(page.getByTestId("lesson").getByRole("heading", { name: "Tiling" })).toBeInViewport({ ratio: 0.99 });
  expect(await page.evaluate(() => scrollY)).toBe(0);
  expect(await cutOff(page)).toEqual([]);
});

test("a callout's sentence stays on its line around a piece of code", async ({ playground, page }) => {
  await playground.open(playground.linkTo(example("wrong_interchange")));
  const rows = await page.locator(".step .callout > div").evaluate((body) => {
    body.replaceChildren("The fastest is ", Object.assign(document.createElement("code"), { textContent: "t = 8" }), ".");
    return body.clientHeight / parseFloat(getComputedStyle(body).lineHeight);
  });
  expect(rows).toBeLessThan(1.5);
});
