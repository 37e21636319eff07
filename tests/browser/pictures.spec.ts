import { expect } from "@playwright/test";

import { example, test } from "./playground.ts";

test.beforeEach(({ playground }) => playground.open());

test("a witness leads to its arrow, in a picture that can be scrubbed, resized and saved", async ({
  playground,
  page,
}) => {
  const view = page.getByTestId("iterations");
  await playground.write(example("wrong_interchange"));
  await playground.press("Show the arrow");
  await expect(view.getByRole("img")).toContainText("witness: a[1, 1]");
  await playground.type("n", 4);
  await expect(view).toContainText("9 iterations, 4 dependences, 4 broken");
  await view.getByRole("slider", { name: "Order of execution" }).fill("2");
  await expect(view.locator(".status")).toHaveText("j = 0, i = 2");

  const saved = await playground.download("Save the iteration space as SVG");
  expect(saved.toString()).toMatch(/^<svg [^>]*xmlns=.*stroke="rgb.*4 broken/s);

  await playground.type("n", 5000);
  await expect(view).toContainText("too large to draw");
  await playground.press("Reset sizes");
  await expect(view.getByRole("img")).toBeVisible();
});

test("staging a transposition trades transactions for bank conflicts", async ({ playground, page }) => {
  const view = page.getByTestId("memory");
  await playground.write(example("transpose"));
  await playground.tab("Memory");
  await expect(view.getByRole("row", { name: "read a_fetch" })).toContainText("8× conflict");
  await expect(view.getByRole("row", { name: "read a[" })).toContainText("coalesced 4");
  await view.getByRole("button", { name: "3 split_iname" }).click();
  await expect(view.getByRole("row", { name: "read a[" })).toContainText("4× too many 16");
});
