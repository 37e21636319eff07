import { AxeBuilder } from "@axe-core/playwright";
import { expect } from "@playwright/test";

import { example, test } from "./playground.ts";

const stencil = `import loopy as lp
k = lp.make_kernel("{[i, j]: 1 <= i, j < n}", ["for i", "for j", "a[i, j] = a[i - 1, j + 1]", "end", "end"])
`;
const split = `${stencil}k = lp.split_iname(k, "j", 16)\n`;

test("the menu foretells a verdict, and writes lines that one undo takes back", { tag: "@engine" }, async ({ playground, page }) => {
  await playground.open(playground.linkTo(stencil));
  await playground.tab("Loops");
  await page.getByRole("button", { name: "Transform loop i" }).press("Enter");
  await expect(page.getByRole("menuitem", { name: /^Strip-mine.*preserves/ })).toBeFocused();
  await expect(page.getByRole("menuitem", { name: /^Fuse/ })).toBeDisabled();
  await page.keyboard.press("ArrowDown");
  await expect(page.getByTestId("preview")).toContainText(/"i_outer, j_outer, i_inner, j_inner".*changes/s);
  expect((await new AxeBuilder({ page }).include("dialog[open]").analyze()).violations).toEqual([]);

  await page.keyboard.press("Enter");
  await expect(playground.steps.nth(3)).toHaveAttribute("data-verdict", "changes");
  await playground.editor.press("ControlOrMeta+z");
  await expect(playground.steps).toHaveCount(1);
});

test("the menu is that of the copy that was clicked, at the size that is chosen", async ({ playground, page }) => {
  await playground.open(playground.linkTo(`knl = lp.make_kernel("{[i, j, k]: 0 <= i, j, k < n}", "c[i, j] = sum(k, a[i, k]*b[k, j])")`));
  await playground.tab("Loops");
  await playground.press("Transform loop i");
  await page.getByRole("group", { name: "Size" }).getByRole("button", { name: "8", exact: true }).click();
  await page.getByRole("menuitem", { name: /^Tile i, j, k by 8/ }).click();
  await page.getByRole("button", { name: "Transform loop j_inner" }).nth(1).click();
  await expect(page.getByRole("menuitem", { name: /^Interchange with k_inner/ })).toBeEnabled();
});

test("a warning about a later line is one paragraph", async ({ playground, page }) => {
  await playground.open(playground.linkTo(split));
  await playground.steps.first().getByRole("button").first().click();
  await playground.press("Transform loop j");
  await page.getByRole("menuitem", { name: /^Parallelise over work-groups/ }).focus();
  await expect(page.getByTestId("preview").locator(".callout p")).toHaveText([/^A later line.*j is tagged.*split\.$/]);
});

test("a pad removes the transposition's bank conflicts, and shows as done", async ({ playground, page }) => {
  await playground.open(playground.linkTo(example("transpose")));
  await playground.tab("Loops");
  await playground.press("Transform array a_fetch");
  await page.getByRole("menuitem", { name: /^Pad rows from 32 to 33/ }).click();
  await expect(page.getByTestId("loops")).toContainText("padded to [32, 33]");
  await playground.press("Transform array a_fetch");
  await expect(page.getByRole("menuitem", { name: /^Pad/ })).toBeDisabled();
  await page.keyboard.press("Escape");
  await playground.tab("Memory");
  const rows = page.getByTestId("memory").getByRole("row", { name: "a_fetch" });
  await expect(rows).toHaveCount(2);
  await expect(rows.filter({ hasText: "× conflict" })).toHaveCount(0);
});

test("a step is switched off and on, and its size dragged", { tag: "@engine" }, async ({ playground, page }) => {
  await playground.open(playground.linkTo(split));
  await page.getByRole("switch", { name: "Step 2" }).click();
  await expect(playground.editor).toContainText("# off: k = lp.split_iname");
  await expect(page.getByRole("switch", { checked: false })).toBeFocused();
  await page.keyboard.press("Space");
  await expect(playground.steps).toHaveCount(2);

  const size = await playground.editor.getByText("16", { exact: true }).boundingBox();
  if (!size) throw new Error("the size is not in view");
  await page.mouse.move(size.x + 4, size.y + 4);
  await page.mouse.down();
  await page.mouse.move(size.x + 4 + 26, size.y + 4, { steps: 4 });
  await page.mouse.up();
  await expect(playground.steps.last()).toContainText("20");
  await page.keyboard.press("ControlOrMeta+z");
  await expect(playground.steps.last()).toContainText("16");
});

test("every step is timed, and timing can be stopped", { tag: "@engine" }, async ({ playground, page }) => {
  await playground.open(playground.linkTo(split));
  await playground.tab("Timing");
  const timing = page.getByTestId("timing");
  await playground.type("n", 4000);
  await playground.press("Time every step");
  await playground.press("Stop");
  await expect(timing.getByRole("progressbar")).toBeHidden();

  await playground.type("n", 64);
  await playground.press("Time every step");
  await expect(timing.getByRole("status")).toHaveText("CPU, WebAssembly. Sizes: n = 64.");
  await expect(timing.getByRole("row")).toContainText(["Speed-up over step 1", "1.00×", /split_iname.*\d×/]);
});

test("C becomes a script, and what cannot be read is pointed at", async ({ playground, page }) => {
  await playground.open(playground.linkTo(stencil));
  await playground.press("C or Fortran");
  const code = page.getByRole("dialog").getByRole("textbox");
  await code.fill("// é\nfor (int i = 0; i < n; i++) y[i] = rand();");
  await expect(page.getByTestId("translation").locator("mark")).toContainText("rand()");
  await expect(page.getByRole("button", { name: "Open the translation" })).toBeDisabled();

  await code.fill("for (int i = 0; i < n; i++) doubled[i] = 2 * x[i];");
  await playground.press("Open the translation");
  await expect(playground.code).toContainText("doubled[i] =");
});

test("tuning leaves out what is illegal, and writes the winner back", async ({ playground, page }) => {
  await playground.open(playground.linkTo(`knl = lp.make_kernel("{[i, j]: 1 <= i, j < n}", "a[i, j] = a[i - 1, j] + 1")
knl = lp.tag_inames(knl, {ls.choose("i", "j"): "g.0"})`));
  await playground.tab("Tune");
  await playground.type("n", 64);
  await playground.press("Tune");
  await expect(page.getByTestId("tune").getByRole("row")).toContainText(["Speed-up", /"i".*Left out/, /"j".*1\.00×/]);
  await playground.press("Write it into the script");
  await expect(playground.editor).toContainText('ls.choose("j", "i")');
  await expect(page.getByTestId("tune")).toContainText("The script uses it");
});
