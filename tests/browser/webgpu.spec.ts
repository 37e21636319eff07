import { expect } from "@playwright/test";

import { example, test } from "./playground.ts";

test.beforeEach(({ playground }) => playground.open());

test("the matmul runs on WebGPU at a size that the user sets", async ({ playground }) => {
  await playground.setSize("n", 21);
  await playground.run("match");
  await expect(playground.result).toHaveAttribute("data-backend", "wgpu");
  await expect(playground.result).toContainText("c[21, 21]");
});

test("a size too large for the interpreter is checked in full, against the CPU", async ({ playground }) => {
  await playground.setSize("n", 200);
  await playground.run("match");
  await expect(playground.result).toContainText("All 40000 values match");
  await expect(playground.result).toContainText("compiled for the CPU");
});

test("every step of a kernel with many groups is timed", async ({ playground, page }) => {
  await playground.write(example("saxpy"));
  await playground.tab("Timing");
  await playground.press("Time every step");
  await expect(page.getByTestId("timing").getByRole("row")).toContainText(["Speed-up", /×/, /×/, /×/, /tag_inames.*×/]);
});

test("the optimiser starts again from the plain kernel, for the GPU, and its result matches", async ({ playground, page }) => {
  await playground.write(example("saxpy"));
  await playground.setSize("n", 20_000);
  await playground.press("Optimise");
  await playground.press("Retry with the steps off");
  await expect(page.getByTestId("adviser")).toContainText(/Added \d+ steps? for the GPU.*as fast as before/s);
  await expect(playground.editor).toContainText(/Optimised for a GPU.*# off: /s);
  await playground.run("match");
  await expect(playground.result).toHaveAttribute("data-backend", "wgpu");
});

test("float64 is narrowed only on request", async ({ playground, page }) => {
  await playground.write(example("saxpy").replace("float32", "float64"));
  await playground.tab("WGSL");
  await expect(page.getByRole("tabpanel", { name: "Code" })).toContainText("Narrowed to 32 bits");
  await playground.run("match");
  await expect(playground.result).not.toHaveAttribute("data-backend", "wgpu");
  await playground.press("Narrow to 32 bits on WebGPU");
  await expect(playground.result).toHaveAttribute("data-backend", "wgpu");
  await expect(playground.result).toHaveAttribute("data-status", "match");
});

test("a limit of the device is reported, and the CPU offered", async ({ playground }) => {
  await playground.write(example("saxpy").replace("64", "2048"));
  await playground.run("error");
  await expect(playground.result).toContainText("2048");
  await playground.press("Try the CPU");
  await expect(playground.result).toHaveAttribute("data-status", "match");
});

for (const [fault, planted, message] of [
  ["a shader that the browser rejects", 'descriptor.code += "@"', "could not compile the shader"],
  ["a lost device", "this.destroy()", /lost|gave no results/],
] as const) {
  test(`${fault} is reported, and the next run works`, async ({ playground, page }) => {
    await playground.write(example("saxpy"));
    await playground.run("match");
    for (const worker of page.workers()) {
      await worker.evaluate(`{
        const create = GPUDevice.prototype.createShaderModule;
        GPUDevice.prototype.createShaderModule = function (descriptor) {
          GPUDevice.prototype.createShaderModule = create;
          ${planted};
          return create.call(this, descriptor);
        };
      }`);
    }
    await playground.run("error");
    await expect(playground.result).toContainText(message);
    await playground.run("match");
    await expect(playground.result).toHaveAttribute("data-backend", "wgpu");
  });
}

test("a link from the command line opens, follows an edit and runs", async ({ playground }) => {
  await playground.open(playground.linkTo(example("saxpy").replaceAll("\n", "\r\n")));
  await expect(playground.code).toContainText("saxpy");
  await playground.append('knl = lp.rename_argument(knl, "x", "addend")');
  await expect(playground.code).toContainText("addend");
  await playground.run("match");
  await expect(playground.result).toHaveAttribute("data-backend", "wgpu");
});
