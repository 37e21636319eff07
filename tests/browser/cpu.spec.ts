import { expect } from "@playwright/test";

import { test } from "./playground.ts";

test.beforeEach(({ playground }) => playground.open());

test("with no WebGPU a run takes the CPU and says why", async ({ playground }) => {
  await playground.run("match");
  await expect(playground.result).toHaveAttribute("data-backend", "wasm");
  await expect(playground.result).toContainText(/ran on the CPU, because .*WebGPU/);
});

test("a long run does not hold up the code, and can be stopped", async ({ playground }) => {
  await playground.setSize("n", 2500);
  await playground.press("Run");
  await playground.append('knl = lp.rename_iname(knl, "k_outer", "panel")');
  await expect(playground.code).toContainText("panel");
  await expect(playground.result).toHaveAttribute("data-status", "running");

  await playground.press("Stop");
  await expect(playground.result).not.toHaveAttribute("data-status");
  await playground.setSize("n", 5);
  await playground.run("match");
});
