import path from "node:path";
import { pathToFileURL } from "node:url";

import { expect } from "@playwright/test";

import { test } from "./host.ts";
import { example, root } from "./playground.ts";

test("an embedded page keeps its edits apart from the draft, and opens them in the playground", async ({ playground, page }) => {
  await playground.open();
  await playground.write(example("saxpy"));
  await playground.press("Share");
  await page.getByText("Embed it in a page").click();
  const html = await page.getByRole("textbox", { name: "HTML to embed" }).inputValue();

  // A folder listing plays the host: it has the playground's origin, and so its storage.
  const visitHost = async (): Promise<void> => {
    await page.goto("../examples/");
    await page.evaluate((embed) => { document.body.innerHTML = embed; }, html);
  };
  await visitHost();
  const frame = page.frameLocator("iframe");
  await frame.getByTestId("editor").getByRole("textbox").press("ControlOrMeta+End");
  await page.keyboard.insertText('knl = lp.rename_argument(knl, "alpha", "gain")');
  await visitHost();
  await expect(frame.getByTestId("code")).toContainText("gain");
  await expect(frame.getByRole("button", { name: /Share|Examples|Documents|draft/ })).toHaveCount(0);

  await playground.open((await frame.getByRole("link", { name: "Open in the playground" }).getAttribute("href")) ?? "");
  await expect(playground.code).toContainText("gain");
  await playground.press("Back to my draft");
  await expect(playground.code).toContainText("alpha");
});

test.describe(() => {
  test.use({ serviceWorkers: "allow" });

  test("the site works offline, from one whole release", async ({ playground, page, host }) => {
    const { address } = host;
    const releasesInUse = (): Promise<string[]> =>
      page.evaluate(() => [...new Set(performance.getEntriesByType("resource").flatMap(({ name }) => /app-\w+/.exec(name) ?? []))]);
    const update = (): Promise<string> =>
      page.evaluate(async () => {
        const registration = await navigator.serviceWorker.ready;
        await registration.update();
        const { installing, waiting } = registration;
        if (installing) await new Promise((changed) => { installing.addEventListener("statechange", changed); });
        return (installing ?? waiting)?.state ?? "redundant";
      });
    await playground.open(address);
    await page.waitForFunction(() => navigator.serviceWorker.controller);

    host.release = { name: "two", missing: "full_bg.wasm" };
    expect(await update()).toBe("redundant");
    host.release = undefined;
    await playground.open(`${address}?embed`);
    await playground.write(example("saxpy"));
    await playground.run("match");
    expect(await releasesInUse()).toEqual(["app-one"]);

    host.release = { name: "two" };
    await playground.open(address);
    expect(await releasesInUse()).toEqual(["app-two"]);
    expect(await update()).toBe("installed");
  });

  test("the offline copy stands in for a host that is down, and gives way to another program", async ({ playground, page, host }) => {
    await playground.open(host.address);
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    host.instead = (response): void => void response.writeHead(503).end("down");
    await playground.open(host.address);
    await expect(page.getByTestId("iterations").getByRole("img")).toBeVisible();

    const patience = 4000;
    host.instead = (response): void => void setTimeout(() => response.writeHead(200, { "content-type": "text/html" }).end("another program"), patience + 500);
    await page.goto(host.address);
    await expect(page.locator("body")).toHaveText("another program");
    const traces = async (): Promise<number> => (await navigator.serviceWorker.getRegistrations()).length + (await caches.keys()).length;
    await expect.poll(() => page.evaluate(traces)).toBe(0);
  });
});

test("a start that fails is explained on the page", async ({ page, host, browserName }) => {
  for (const missing of [".wasm", "editor.js", "styles.css"]) {
    host.release = { name: "one", missing };
    await page.goto(host.address);
    await expect(page.locator("#loading")).toContainText(`${missing} with status 404`);
  }
  // Playwright's profile for Firefox lets a file load other files, so there the page starts.
  if (browserName === "firefox") return;
  await page.goto(pathToFileURL(path.join(root, "dist/index.html")).href);
  await expect(page.locator("#loading")).toContainText("will not run it from a file");
});
