import { readFileSync } from "node:fs";
import path from "node:path";

import { expect } from "@playwright/test";

import { example, root, test } from "./playground.ts";

/** A browser that has not heard of four recent limits, and refuses their names as the specification tells it to. */
const OLDER_BROWSER = `{
  for (const kind of ["Buffers", "Textures"]) {
    for (const stage of ["Vertex", "Fragment"]) delete GPUSupportedLimits.prototype["maxStorage" + kind + "In" + stage + "Stage"];
  }
  const request = GPUAdapter.prototype.requestDevice;
  GPUAdapter.prototype.requestDevice = async function (descriptor) {
    for (const [name, value] of Object.entries(descriptor?.requiredLimits ?? {})) {
      if (value !== undefined && !(name in this.limits)) throw new DOMException("no limit " + name, "OperationError");
    }
    const device = await request.call(this, descriptor);
    const compute = ["maxComputeWorkgroupStorageSize", "maxComputeInvocationsPerWorkgroup", "maxStorageBuffersPerShaderStage"];
    globalThis.hasAllLimits = compute.every((name) => device.limits[name] === this.limits[name]);
    return device;
  };
}`;

test("a browser that lacks the newest limits runs on WebGPU, with its adapter's limits", async ({ playground, page }) => {
  await page.route(/worker-start[^/]*\.js/, async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: `${OLDER_BROWSER}\n${await response.text()}` });
  });
  await playground.open();
  await playground.write(example("saxpy"));
  await playground.run("match");
  await expect(playground.result).toHaveAttribute("data-backend", "wgpu");
  expect(await Promise.all(page.workers().map((worker) => worker.evaluate("globalThis.hasAllLimits")))).toContain(true);
});

for (const name of ["barrier_bound_in_local_memory", "barrier_bound_in_written_array", "bound_in_local_memory", "long_table"]) {
  test(`${name.replaceAll("_", " ")} runs on WebGPU`, async ({ playground }) => {
    await playground.open();
    await playground.write(readFileSync(path.join(root, "tests/targets", `${name}.py`), "utf8"));
    await playground.run("match");
    await expect(playground.result).toHaveAttribute("data-backend", "wgpu");
  });
}
