import { expect } from "@playwright/test";

import { example, test } from "./playground.ts";

test.beforeEach(({ playground }) => playground.open());

test("an illegal step has a witness, and one click shows the wrong values", async ({ playground }) => {
  await playground.write(example("wrong_interchange"));
  await expect(playground.steps.last()).toHaveAttribute("data-verdict", "changes");
  await expect(playground.steps.last()).toContainText("With n = 3");
  await playground.press("Show the wrong values");
  await expect(playground.result).toHaveAttribute("data-status", "mismatch");
  await expect(playground.result).toContainText("n = 3");
  await expect(playground.result).toContainText("Worst element");
});

test("a hint is applied as one undo, and badges say what qualifies a verdict", async ({ playground, page }) => {
  const summary = page.getByTestId("summary");
  await playground.write(`${example("wrong_interchange")}knl = lp.split_iname(knl, "i", 4)\n`);
  await expect(playground.steps.last()).toContainText("preserves, inherits a change from step 2");
  await expect(page.getByTestId("divergence")).toContainText(/Before.*After/s);
  await playground.press("Apply the hint");
  await expect(summary).toHaveText("meaning kept, for all sizes");
  await playground.press("Undo");
  await expect(playground.steps).toHaveCount(3);
  await playground.press("Accept the change");
  await expect(playground.steps.nth(1)).toContainText("changes, accepted");
  await expect(summary).toHaveText("a change of meaning is accepted");
});

test("a race that the CPU hides is still reported", async ({ playground }) => {
  await playground.write(example("wrong_parallel"));
  await playground.run("match");
  await expect(playground.result).toContainText("Match, by luck");
  await expect(playground.result).toContainText(/race.*total\[/s);
});

test("the table gives each dependence's distance and carrier", async ({ playground, page }) => {
  await playground.write(example("wrong_interchange"));
  await expect(playground.steps).toHaveCount(2);
  await playground.steps.first().getByRole("button").click();
  await playground.tab("Dependences");
  const view = page.getByTestId("dependences");
  await expect(view.getByRole("row", { name: "flow" })).toContainText("i 1 j -1");
  await expect(view).toContainText("i is sequential");
  await expect(view).toContainText("j is parallel");
});

test("every example in the gallery is as legal as its shelf says", async ({ playground, page }) => {
  await playground.press("Examples");
  const titles = await page.locator(".gallery", { hasNotText: "Two sources compared" }).locator("b").allInnerTexts();
  const illegal = await page.locator(".gallery", { hasText: "change the result" }).locator("b").allInnerTexts();
  await page.keyboard.press("Escape");
  expect(illegal.length).toBeGreaterThan(0);
  for (const title of titles) {
    await playground.press("Examples");
    await page.getByRole("dialog").getByText(title, { exact: true }).click();
    await expect(playground.editor).toContainText(title);
    await playground.press("Run");
    await expect(playground.result.getByRole("heading").first()).toHaveText(illegal.includes(title) ? /Mismatch|by luck/ : "Match");
    await expect(page.getByTestId("summary")).toContainText(illegal.includes(title) ? "error" : "meaning kept");
  }
});
