import { AxeBuilder } from "@axe-core/playwright";
import { expect } from "@playwright/test";

import { test } from "./playground.ts";

const COLUMNS = `knl = ls.parse_c("""
void scale(int n, float a[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      a[i][j] *= 2;
}""")
`;

test("Optimise adds proved steps as one undo, and times them", async ({ playground, page }) => {
  await playground.open(playground.linkTo(COLUMNS));
  await playground.setSize("n", 512);
  await playground.press("Optimise");
  await expect(page.getByTestId("adviser")).toContainText(/Added \d+ steps? for the CPU \(there is no WebGPU/);
  await expect(playground.editor).toContainText("Optimised for one core of a CPU (wasm), with n = 512.");
  await expect(page.getByTestId("timing").getByRole("status")).toHaveText("CPU, WebAssembly. Sizes: n = 512.");
  await expect(page.getByTestId("adviser")).toContainText(/as fast as before. Sizes: n = 512/);
  await expect(page).toHaveTitle(/^Untitled/);
  const count = await playground.steps.count();
  await expect(page.locator(".step[data-verdict=preserves]")).toHaveCount(count - 1);

  await page.getByRole("checkbox", { name: "Regroup sums" }).check();
  await playground.press("Optimise again");
  await expect(playground.editor.getByText("Optimised for")).toHaveText([/may be regrouped/]);
  await playground.press("Undo");
  await expect(playground.editor).not.toContainText("regrouped");
  await playground.press("Undo");
  await expect(playground.steps).toHaveCount(1);
  await expect(page.getByTestId("adviser")).toBeHidden();
});

test("on a phone, a nudge leads by keyboard to its step, and in the end to nothing", async ({ playground, page }) => {
  const adviser = page.getByTestId("adviser");
  const press = (name: string): Promise<void> => page.getByRole("button", { name, exact: true }).press("Enter");
  await page.setViewportSize({ width: 390, height: 844 });
  await playground.open(playground.linkTo(COLUMNS));
  await press("Suggest a next step");
  await expect(adviser).toContainText("Show the step");
  await expect(adviser).not.toContainText("knl = ");
  await press("Show the step");
  await expect(adviser.getByRole("group")).toBeFocused();
  const line = await adviser.locator("pre").innerText();
  expect((await new AxeBuilder({ page }).include(".steps-pane").analyze()).violations).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(390);
  await press("Apply the step");
  await expect(playground.editor).toContainText(line);
  await expect(playground.steps.nth(1)).toHaveAttribute("data-verdict", "preserves");

  await playground.write("knl = lp.make_kernel('{[i]: 0 <= i < 1}', 'a[i] = 0')");
  await press("Suggest a next step");
  await expect(adviser).toContainText("finds no step");
});

test("in a lesson the optimiser warns before it shows anything", async ({ playground, page }) => {
  await playground.open();
  await playground.press("Lessons");
  await page.getByRole("button", { name: /Beat the optimiser/ }).click();
  await expect(page.getByTestId("lesson")).toHaveAttribute("data-status", "unsolved");
  await playground.press("Optimise");
  await expect(page.getByTestId("adviser")).toContainText("may give away the answer");
  await expect(playground.steps).toHaveCount(1);
  await playground.press("Optimise anyway");
  await expect(playground.editor).toContainText(/Your steps.*Optimised for/s);
  await expect(page.getByTestId("lesson")).toHaveAttribute("data-status", "unsolved");
});
