import { readFileSync } from "node:fs";
import path from "node:path";
import { deflateSync } from "node:zlib";

import { expect } from "@playwright/test";

import { example, loopscope, root, test } from "./playground.ts";

test("a link from Share is copied, and runs under parity", { tag: "@engine" }, async ({ playground, page }) => {
  await playground.open();
  await playground.setSize("n", 19);
  const link = await playground.share();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(link);
  expect(page.url()).toBe(link);
  expect(loopscope(["parity", link])).toContain("match");
});

test("a link restores the step, target, view and sizes", async ({ playground, page }) => {
  await playground.open();
  await playground.steps.nth(1).getByRole("button").click();
  await playground.tab("WGSL");
  await playground.setSize("n", 19);
  const link = await playground.share();
  await page.evaluate(() => { localStorage.clear(); });
  await page.goto("about:blank");

  await playground.open(link);
  await expect(playground.steps.nth(1).getByRole("button")).toHaveAttribute("aria-current", "step");
  await expect(playground.code).toContainText("@compute");
  await expect(page.getByLabel("n", { exact: true })).toHaveValue("19");
});

test("a draft survives a reload, and a link never overwrites it", { tag: "@engine" }, async ({ playground, page }) => {
  await playground.open();
  await playground.append("# my draft");
  await page.reload();
  await expect(playground.editor).toContainText("# my draft");

  const link = playground.linkTo(example("saxpy"));
  await playground.open(link);
  await expect(playground.code).toContainText("saxpy");
  await playground.append("# a visit");
  await expect(page).not.toHaveURL(link);
  await page.reload();
  await expect(playground.editor).toContainText("# a visit");
  await playground.press("Documents");
  await page.getByTestId("documents").getByRole("button", { name: /# my draft$/ }).click();
  await expect(playground.editor).toContainText("# my draft");
});

test("a link that cannot be read gets a message, and the page still works", async ({ playground, page }) => {
  const link = playground.linkTo(example("saxpy"));
  const complaints = {
    "cut short": link.slice(0, -20),
    damaged: `${link.slice(0, -20)}${"A".repeat(20)}`,
    "newer loopscope": link.replace("#v1.", "#v2."),
    "holds no script": "./#not-a-link",
  };
  for (const [complaint, address] of Object.entries(complaints)) {
    await playground.open(address);
    await expect(page.locator(".notice")).toContainText(complaint);
    await expect(playground.code).toContainText("matmul");
  }
});

test("a link from another release opens, and says so", async ({ playground, page }) => {
  const data = deflateSync(JSON.stringify({ source: example("saxpy"), release: "0.0.1" })).toString("base64url");
  await playground.open(`./#v1.${data.length}.${data}`);
  await expect(playground.code).toContainText("saxpy");
  await expect(page.locator(".notice")).toContainText("made by loopscope 0.0.1");
});

test("a link keeps the narrowing, and both ends say which files it leaves out", async ({ playground, page }) => {
  await playground.open();
  await playground.tab("Result");
  await page.getByLabel("Device").selectOption("WebGPU, narrowed");
  await page.getByLabel("Inputs from a file").setInputFiles({ name: "a.npy", mimeType: "text/plain", buffer: Buffer.from("a") });
  await expect(page.getByText("a.npy").first()).toBeVisible();
  const link = await playground.share();
  await expect(page.locator(".shared")).toContainText("leaves out your inputs from a.npy");
  await page.goto("about:blank");

  await playground.open(link);
  await expect(page.getByLabel("Device")).toHaveValue("WebGPU, narrowed");
  await expect(page.locator(".notice")).toContainText("took inputs from a.npy");
});

test("the frozen links open in the page", async ({ playground }) => {
  const frozen = JSON.parse(readFileSync(path.join(root, "tests/links/v1.json"), "utf8")) as { url: string; holds: { source: string } }[];
  for (const { url, holds } of frozen) {
    await playground.open(`./${new URL(url).hash}`);
    await expect(playground.editor.locator(".cm-line")).toHaveText(holds.source.split(/\r?\n/));
  }
});
