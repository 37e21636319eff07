import { expect } from "@playwright/test";

import { example, test } from "./playground.ts";

test("each step is counted, and stands on the roofline", async ({ playground, page }) => {
  const view = page.getByTestId("counts");
  await playground.open(playground.linkTo(example("tiled_matmul")));
  await playground.tab("Counts");
  await expect(view.getByRole("row", { name: /^Operations/ })).toContainText("2*n**3");
  await expect(view.getByRole("row", { name: /^1 make_kernel/ })).toContainText("0.25");
  await expect(view.getByRole("row", { name: /^6 / })).toContainText("3.97");
  await expect(view.getByRole("img", { name: /^Roofline/ })).toContainText("step 6");
  await playground.type("n", 10);
  await expect(view.getByRole("row", { name: /^Operations/ })).toContainText("2,000");
  await playground.type("Peak GFLOP/s", 500);
  await expect(view.getByRole("img", { name: /below 5 operations per byte/ })).toBeVisible();
  await view.getByRole("button", { name: "1 make_kernel" }).click();
  await expect(view.getByRole("row", { name: /^Global bytes/ })).toContainText("8*n**3 + 4*n**2");
});

test("what a script prints is shown as text", async ({ playground, page }) => {
  const printed = page.getByTestId("printed");
  await playground.open(playground.linkTo(`knl = lp.make_kernel("{[i, j]: 0 <= j <= i < n}", "y[i, j] = 2*x[i, j]")`));
  await expect(printed).toBeHidden();
  await playground.append(`print("<b>", lp.get_op_map(knl, subgroup_size=32).eval_and_sum({"n": 100}))`);
  await expect(printed.locator("pre")).toHaveText("<b> 5050");
  await expect(printed.locator("pre")).toBeInViewport();
  await expect(printed.getByRole("button", { name: "Line 2" })).toBeVisible();
  await expect(playground.problems).not.toContainText("not loaded");
});
