// What a bug report needs from the page: files in and out, the report itself, and native devices beside the page's.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import path from "node:path";

import { expect } from "@playwright/test";

import { binary, example, loopscope, root, test } from "./playground.ts";

test("a seed gives the same outputs here and natively, and they can come back as inputs", { tag: "@engine" }, async ({ playground, page }) => {
  const script = "knl = lp.make_kernel('{[i]: 0 <= i < n}', 'a[i] = 2*a[i]')";
  await playground.open(playground.linkTo(script));
  await playground.setSize("n", 5);
  await playground.type("Seed", 7);
  await playground.run("match");
  const [ours, theirs] = [await playground.download("Outputs"), test.info().outputPath("native.npz")];
  loopscope(["run", "-", "--backend", "interp", "--param", "n=5", "--seed", "7", "--outputs", theirs], script);
  expect(ours).toEqual(readFileSync(theirs));

  await playground.type("n", "");
  await page.getByLabel("Inputs from a file").setInputFiles(theirs);
  await expect(page.getByText("native.npz")).toBeVisible();
  await playground.run("match");
  await expect(playground.result).toContainText("n = 5");

  await page.getByLabel("Inputs from a file").setInputFiles({ name: "a.npy", mimeType: "text/plain", buffer: Buffer.from("no") });
  await expect(page.getByText("a.npy")).toBeVisible();
  await playground.run("error");
  await expect(playground.result).toContainText("cannot read a.npy");
});

test("a downloaded program compiles and checks itself", async ({ playground }) => {
  await playground.open(playground.linkTo(example("saxpy")));
  await playground.tab("C");
  await playground.run("match");
  const program = test.info().outputPath("program");
  execFileSync("cc", ["-xc", "-", "-o", program, "-lm"], { input: await playground.download("C program") });
  expect(execFileSync(program, { encoding: "utf8" })).not.toBe("");
});

test("a bug report holds the script as text, and a command that shows the same fault", async ({ playground, page }) => {
  await playground.open(playground.linkTo(`${example("wrong_interchange")}# \`\`\` <b>\n`));
  await playground.setSize("n", 6);
  await playground.run("mismatch");
  await playground.press("Copy bug report");
  await expect(page.getByRole("button", { name: "Copied" })).toBeVisible();
  const report = await page.evaluate(() => navigator.clipboard.readText());
  for (const words of ["````python\n", "Sizes: n = 6", "Seed: 0", "Browser: Mozilla", "Adapter: CPU", "expected: "]) {
    expect(report).toContain(words);
  }
  const [, link = "", step = ""] = /^loopscope parity '(.*)' --step (\d+)$/m.exec(report) ?? [];
  expect(() => loopscope(["parity", link, "--step", step, "--backend", "wasm"])).toThrow(
    expect.objectContaining({ status: 1, stdout: expect.stringMatching(/mismatch[^]*n ?= ?6/) }),
  );
});

test("under `loopscope serve` a run is repeated on OpenCL, and no link holds the token", async ({ playground, page }) => {
  const server = spawn(binary, ["serve", "--port", "0", "--site", path.join(root, "dist")]);
  try {
    const [line] = (await once(server.stdout, "data")) as [Buffer];
    await playground.open(line.toString().replace("Open", "").trim());
    await playground.write(example("saxpy"));
    expect(await playground.share()).not.toContain("token");
    await page.reload();
    await playground.run("match");
    await expect(page.getByTestId("machine").getByRole("row", { name: /^opencl/ }).first()).toContainText(/\bmatch/);
  } finally {
    server.kill();
  }
});
