import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";

import { test } from "./playground.ts";

const MENDED = `void slopes(int n, const float level[n + 1], float height[n + 1], float slope[n]) {
  for (int i = 0; i <= n; i++) {
    height[i] = 2 * level[i];
    if (i > 0) slope[i - 1] = height[i] - height[i - 1];
  }
}`;

async function expectVerdict(page: Page, verdict: string): Promise<void> {
  await expect(page.getByTestId("sameness")).toHaveAttribute("data-verdict", verdict);
}

test("two sources are compared as they are typed, kept across a reload, and shared", async ({ playground, page }) => {
  const second = page.getByRole("textbox", { name: "Second source" });
  await playground.open();
  await playground.append("# my script");
  await playground.press("Compare");
  await expectVerdict(page, "differs");
  await expect(page.getByTestId("divergence")).toContainText(/slope\[0\] = .*level\[1\].*slope\[0\] = .*height\[1\]/s);
  await expect(page.locator(".parting")).toHaveCount(2);

  await second.press("ControlOrMeta+a");
  await page.keyboard.insertText(MENDED.replace("i - 1];", "i - 1;"));
  await expectVerdict(page, "not compared");
  await expect(page.getByTestId("sameness")).toContainText(/Second: Line \d/);
  await second.press("ControlOrMeta+a");
  await page.keyboard.insertText(MENDED);
  await expectVerdict(page, "equal");
  await expect(page.locator(".parting")).toHaveCount(0);

  await page.reload();
  await expect(second).toContainText("slope[i - 1]");
  await playground.press("Compare");
  await expect(playground.editor).toContainText("# my script");
  await playground.press("Compare");
  const link = await playground.share();
  await page.evaluate(() => { localStorage.clear(); });
  await page.goto("about:blank");
  await page.goto(link);
  await expect(second).toContainText("slope[i - 1]");
  await expectVerdict(page, "equal");
});

test("each example of a comparison has its verdict, and fits a phone", async ({ playground, page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await playground.open();
  await playground.press("Compare");
  const examples = page.getByRole("group", { name: "Examples of comparisons" }).getByRole("button");
  for (const [index, verdict] of [[1, "equal"], [2, "differs"], [3, "equal"], [0, "differs"]] as const) {
    await examples.nth(index).click();
    await expectVerdict(page, verdict);
  }
  await expect(page.getByTestId("sameness").getByRole("status")).toBeInViewport();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(390);
});

test("a comparison passes axe", async ({ playground, page }) => {
  await playground.open();
  await playground.press("Compare");
  await expectVerdict(page, "differs");
  const { violations } = await new AxeBuilder({ page }).analyze();
  expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html ?? ""}`)).toEqual([]);
});
