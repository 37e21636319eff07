import { AxeBuilder } from "@axe-core/playwright";
import { expect } from "@playwright/test";

import { example, test } from "./playground.ts";

for (const [colorScheme, width] of [["light", 1440], ["dark", 800]] as const) {
  test(`every view fits and passes axe: ${colorScheme}, ${width} pixels`, async ({ playground, page }) => {
    await page.emulateMedia({ reducedMotion: "reduce" });
    await page.setViewportSize({ width, height: 900 });
    await playground.open();
    await playground.write(example("wrong_interchange"));
    if (colorScheme === "dark") await playground.press("Switch between light and dark");
    await playground.run("mismatch");
    await playground.press("Diff");
    for (const tab of await page.getByRole("tablist", { name: "Views" }).getByRole("tab").all()) {
      await tab.click();
      await expect(page.locator(".stale")).toHaveCount(0);
      const { violations } = await new AxeBuilder({ page }).analyze();
      expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html ?? ""}`)).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
    }
  });
}

test("the keyboard moves a pane's edge, and a reload keeps it and the theme", async ({ playground, page }) => {
  await playground.open();
  const handle = page.getByRole("separator", { name: "Resize input and output" });
  await handle.press("ArrowRight");
  await playground.press("Switch between light and dark");
  await page.reload();
  await expect(handle).toHaveAttribute("aria-valuenow", "50");
  await expect(page.locator("html")).toHaveAttribute("data-theme", "dark");
});
