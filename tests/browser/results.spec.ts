// A result is said of the run that was made, and goes with whatever it depends on.

import { execFileSync } from "node:child_process";

import { expect } from "@playwright/test";

import { example, loopscope, test } from "./playground.ts";

const double = "knl = lp.make_kernel('{[i]: 0 <= i < n}', 'b[i] = 2*a[i]')\nknl = lp.split_iname(knl, 'i', 4)";

/** A file in which `a` and `b` are square and full of ones. */
function ones(size: number): string {
  const file = test.info().outputPath("ones.npz");
  const fill = "knl = lp.make_kernel('{[i, j]: 0 <= i, j < n}', ['a[i, j] = 1.0f', 'b[i, j] = 1.0f'])";
  loopscope(["run", "-", "--backend", "interp", "--param", `n=${size}`, "--outputs", file], fill);
  return file;
}

test("a run too large for the interpreter is checked on the data of its file", async ({ playground, page }) => {
  await playground.open(playground.linkTo(example("tiled_matmul")));
  await playground.tab("Result");
  await page.getByLabel("Inputs from a file").setInputFiles(ones(200));
  await expect(playground.field("n")).toHaveAttribute("placeholder", "200");
  await playground.run("match");
  await expect(playground.result).toContainText("All 40000 values match");
  await expect(playground.result.getByRole("cell").first()).toHaveText("200.0");
});

test("a run that nothing can check says so", async ({ playground }) => {
  await playground.open(playground.linkTo("knl = lp.make_kernel('{[i, j]: 0 <= i, j < n}', 'y[i] = sum(j, j*x[i])')"));
  await playground.setSize("n", 9000);
  await playground.run("inconclusive");
  await expect(playground.result.getByRole("heading").first()).toHaveText("Unchecked");
});

test("a result goes out of date with all that it depends on", async ({ playground, page }) => {
  await playground.open(playground.linkTo(double));
  await playground.tab("Result");
  const file = { name: "other.npy", mimeType: "text/plain", buffer: Buffer.from("") };
  const changes = [
    [(): Promise<unknown> => playground.type("n", 9), "settings"],
    [(): Promise<unknown> => playground.type("Seed", 3), "seed"],
    [(): Promise<unknown> => playground.steps.first().getByRole("button").first().click(), "step"],
    [(): Promise<unknown> => page.getByLabel("Device").selectOption("CPU"), "device"],
    [(): Promise<unknown> => playground.append("# More"), "script"],
    [(): Promise<unknown> => page.getByLabel("Inputs from a file").setInputFiles(file), "input files"],
  ] as const;
  for (const [change, words] of changes) {
    await playground.run("match");
    await change();
    await expect(playground.result).toHaveAttribute("data-status", "stale");
    await expect(playground.result).toContainText(`The ${words} ha`);
    await expect(playground.result).not.toContainText("Match");
    await expect(page.getByRole("button", { name: "Copy bug report" })).toBeHidden();
  }
});

test("a size stays as it is typed, and is taken or refused with the reason", { tag: "@engine" }, async ({ playground }) => {
  await playground.open(playground.linkTo(double));
  await playground.tab("Result");
  for (const [text, status, words] of [
    ["1e3", "match", "n = 1000"],
    ["-5", "error", "cannot be -5"],
    ["12.5", "error", "cannot be 12.5"],
    ["0", "inconclusive", "Nothing was compared"],
  ] as const) {
    await playground.type("n", text);
    await playground.run(status);
    await expect(playground.field("n")).toHaveValue(text);
    await expect(playground.result).toContainText(words);
  }
  for (const [name, text, words] of [["n", "1e", "n must be a number"], ["Seed", "-1", "whole number"]] as const) {
    await playground.type(name, text);
    await playground.run("error");
    await expect(playground.result).toContainText(words);
    await playground.type(name, 5);
  }
  await playground.run("match");
});

test("a witness shows wrong values that the device hides, and leaves the user's sizes and files", async ({ playground, page }) => {
  await playground.open(playground.linkTo(example("wrong_parallel")));
  await playground.setSize("n", 40);
  const file = test.info().outputPath("total.npz");
  loopscope(["run", "-", "--backend", "interp", "--param", "n=40", "--outputs", file], example("wrong_parallel"));
  await page.getByLabel("Inputs from a file").setInputFiles(file);
  await playground.press("Show the wrong values");
  await expect(playground.result).toHaveAttribute("data-status", "mismatch");
  await expect(playground.result).toContainText("n = 33");
  await expect(playground.field("n")).toHaveValue("40");
  await playground.run("match");
  await expect(playground.result).toContainText("n = 40");
});

test("the report of a lucky match gives the verdicts, the witness and the target", async ({ playground, page }) => {
  await playground.open(playground.linkTo(example("wrong_parallel")));
  await playground.tab("CUDA");
  await playground.run("match");
  await expect(playground.steps.last()).toHaveAttribute("data-verdict", "changes");
  await playground.press("Copy bug report");
  await expect(page.getByRole("button", { name: "Copied" })).toBeVisible();
  const report = await page.evaluate(() => navigator.clipboard.readText());
  expect(report).toContain("Match, by luck");
  expect(report).toMatch(/3\. tag_inames.*: changes\n +With n = 33, iteration/);
  await playground.tab("C");
  await page.goto(/\(<(.*)>\)/.exec(report)?.[1] ?? "");
  await expect(page.getByRole("tab", { name: "CUDA" })).toHaveAttribute("aria-selected", "true");
});

test("the program of a run that mismatched fails too", async ({ playground }) => {
  await playground.open(playground.linkTo(example("wrong_interchange")));
  await playground.tab("C");
  await playground.setSize("n", 6);
  await playground.run("mismatch");
  const program = test.info().outputPath("program");
  execFileSync("cc", ["-xc", "-", "-o", program, "-lm"], { input: await playground.download("C program") });
  expect(() => execFileSync(program)).toThrow(expect.objectContaining({ status: 1 }));
});

test("a program that takes long to make shows that it is being made, and can be stopped", async ({ playground, page }) => {
  const long = "knl = lp.make_kernel('{[i, j]: 0 <= i, j < n}', 'y[i] = sum(j, x[j] + i)')";
  await playground.open(playground.linkTo(`${long}\nknl = lp.add_dtypes(knl, {'x': np.int32})\nknl = lp.split_iname(knl, 'i', 4)`));
  await playground.setSize("n", 16000);
  await playground.run("match");
  await playground.press("OpenCL program");
  await expect(page.getByRole("progressbar", { name: "Making the file" })).toBeVisible();
  await playground.press("Stop");
  await expect(page.getByRole("progressbar")).toBeHidden();
  await playground.type("n", 5);
  await playground.run("match");
});

test("tuning takes a size that suits every candidate, and tells its result in one sentence", async ({ playground, page }) => {
  await playground.open(playground.linkTo(`t = ls.choose(8, 12, 24)
knl = lp.make_kernel("{[i]: 0 <= i < n}", "b[i] = 2*a[i]", assumptions=f"n mod {t} = 0 and n < 5000")
knl = lp.split_iname(knl, "i", t)`));
  await playground.tab("Tune");
  await playground.press("Tune");
  const [tune, said] = [page.getByTestId("tune"), page.getByTestId("tune").locator("p", { hasText: "The fastest is" })];
  await expect(said).toBeVisible();
  await expect(tune).toContainText("n = 4992");
  await expect(tune).not.toContainText("Left out");
  const [whole, name] = [await said.boundingBox(), await said.locator("code").first().boundingBox()];
  expect(name?.x).toBeGreaterThan((whole?.x ?? 0) + 50);
  await playground.type("n", 48);
  await expect(tune).toContainText("The settings have changed");
  await expect(said).toBeHidden();
});
