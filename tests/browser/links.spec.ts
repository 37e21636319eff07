import { deflateSync } from "node:zlib";

import { expect } from "@playwright/test";

import { example, loopscope, test } from "./playground.ts";

test("a link from Share is copied, and runs under parity", async ({ playground, page }) => {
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
  await expect(page.getByRole("spinbutton", { name: "n", exact: true })).toHaveValue("19");
});

test("a draft survives a reload, and a link never overwrites it", async ({ playground, page }) => {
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
  await playground.press("Back to my draft");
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
