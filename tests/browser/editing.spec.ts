import { expect } from "@playwright/test";

import { example, loopscope, test } from "./playground.ts";

test.beforeEach(({ playground }) => playground.open());

test("opens on a tiled matmul, in all four targets", async ({ playground }) => {
  const barriers = { OpenCL: "barrier(", WGSL: "workgroupBarrier()", CUDA: "__syncthreads()", C: "void matmul(" };
  for (const [target, text] of Object.entries(barriers)) {
    await playground.tab(target);
    await expect(playground.code).toContainText(text);
  }
});

test("a step shows its code, its loops and its diff", async ({ playground, page }) => {
  await playground.steps.nth(3).getByRole("button").click();
  await playground.tab("Loops");
  await expect(playground.code).not.toContainText("a_fetch");
  await expect(page.getByTestId("loops")).toContainText("for k_outer");
  await playground.press("Diff");
  await expect(playground.code.locator(".added")).toContainText(["for (int k_outer", "for (int k_inner"]);
  await expect(playground.code.locator(".removed")).toContainText(["k < n"]);

  await playground.steps.nth(3).getByRole("button").press("ArrowDown");
  await expect(playground.code).toContainText("a_fetch");
});

test("an error is underlined in place after wide characters, and earlier steps stay", async ({ playground }) => {
  await playground.write(`# größe 🚀\r\n${example("saxpy")}knl = lp.split_iname(knl, "i_iner", 2)`);
  await expect(playground.problems).toContainText("did you mean i_inner?");
  await expect(playground.editor.locator(".cm-lintRange-error")).toHaveText(/^"?i_iner"?$/);
  await expect(playground.steps).toHaveCount(4);
  await expect(playground.code).toContainText("saxpy");
  await playground.run("error");
});

test("hovering links the script and the code both ways", async ({ playground }) => {
  await playground.write(example("saxpy"));
  await playground.code.locator(".line", { hasText: /y\[.*\] = / }).hover();
  await expect(playground.editor.locator(".linked").first()).toContainText("y[i] = alpha");

  await playground.editor.locator(".cm-line", { hasText: "import numpy" }).hover();
  await expect(playground.code.locator(".linked")).toHaveCount(0);
  await playground.editor.locator(".cm-line", { hasText: "y[i] = alpha" }).hover();
  await expect(playground.code.locator(".linked")).toContainText(["alpha *"]);
});

test("the library gives completion and hover help", async ({ playground, page }) => {
  await playground.editor.getByText("split_iname").first().hover();
  await expect(page.locator(".help")).toContainText("inner_length");
  await playground.append("knl = lp.");
  await page.keyboard.type("prioritize_l");
  await expect(page.getByRole("option").first()).toHaveText("prioritize_loops");
  await playground.append('knl = lp.split_iname(knl, "k_inner", 2, ');
  await page.keyboard.type("inner_t");
  await expect(page.getByRole("option").first()).toHaveText("inner_tag=");
});

test("markup in a script stays text", async ({ playground, page }) => {
  await playground.append('knl = lp.tag_inames(knl, {"k_inner": "<img src=x>"})');
  await expect(playground.problems).toContainText("<img src=x>");
  await expect(page.locator("img[src=x]")).toHaveCount(0);
});

test("the export for loopy is a script", async ({ playground, page }) => {
  await playground.press("Export for loopy");
  await expect(page.getByTestId("export")).toContainText("lp.make_kernel(");
  expect(loopscope(["gen", "-", "--target", "opencl"], await page.getByTestId("export").innerText())).toContain("b_fetch");
});

test("an edit redraws only the lines that it changes, and all stay linked to the script", async ({ playground }) => {
  await playground.write(example("saxpy"));
  const statement = await playground.code.locator(".line", { hasText: "alpha *" }).elementHandle();
  await playground.write(`# Every place in the script moves.\n${example("saxpy").replace('name="saxpy"', 'name="scaled"')}`);
  await expect(playground.code).toContainText("void scaled(");
  await statement.hover();
  await expect(playground.editor.locator(".linked").first()).toContainText("y[i] = alpha");
});
