// The answer to the lesson on a CPU matrix product, timed step by step in the page as WebAssembly, at n = 1024.

import { readFileSync } from "node:fs";
import path from "node:path";

import { expect } from "@playwright/test";

import { root, test } from "../tests/browser/playground.ts";

test("the matmul lesson on the CPU", async ({ playground, page }) => {
  const read = (folder: string): string => readFileSync(path.join(root, folder, "16-matmul-cpu.py"), "utf8");
  const [right = ""] = read("lessons/answers").split("\n\n");
  await playground.open(playground.linkTo(read("lessons") + right));
  await playground.tab("Timing");
  await playground.type("n", 1024);
  await playground.press("Time every step");
  const timing = page.getByTestId("timing");
  await expect(timing.getByRole("status")).toContainText("n = 1024", { timeout: 300_000 });
  console.log(await timing.getByRole("table").innerText());
});
