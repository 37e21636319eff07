import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";

import { expect } from "@playwright/test";

import { example, root, test } from "./playground.ts";

test("an embedded page leaves the draft alone, and opens its work in the playground", async ({ playground, page }) => {
  await playground.open();
  await playground.write(example("saxpy"));
  await playground.press("Share");
  await page.getByText("Embed it in a page").click();
  const html = await page.getByRole("textbox", { name: "HTML to embed" }).inputValue();
  const draft = (): Promise<string | null> => page.evaluate(() => localStorage.getItem("loopscope.draft"));
  const before = await draft();
  expect(before).toContain("saxpy");

  // A folder listing plays the host: it has the playground's origin, and so its storage.
  await page.goto("../examples/");
  await page.evaluate((embed) => { document.body.innerHTML = embed; }, html);
  const frame = page.frameLocator("iframe");
  await frame.getByTestId("editor").getByRole("textbox").press("ControlOrMeta+End");
  await page.keyboard.insertText('knl = lp.rename_argument(knl, "alpha", "gain")');
  await expect(frame.getByTestId("code")).toContainText("gain");
  await expect(frame.getByRole("button", { name: /Share|Examples|draft/ })).toHaveCount(0);
  expect(await draft()).toBe(before);

  await playground.open((await frame.getByRole("link", { name: "Open in the playground" }).getAttribute("href")) ?? "");
  await expect(playground.code).toContainText("gain");
  await expect(page.getByRole("button", { name: "Back to my draft" })).toBeVisible();
});

const types: Record<string, string> = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

/** Serves `dist/` as if its folder were `app-NAME`, without the file `missing`. With no release, it is down. */
class Host {
  release: { name: string; missing?: string } | undefined;

  readonly server = createServer((request, response) => {
    if (!this.release) return void request.socket.destroy();
    const file = request.url === "/" ? "index.html" : (request.url ?? "").slice(1);
    const headers = { "content-type": types[path.extname(file)] ?? "application/octet-stream", "cache-control": "no-store" };
    this.read(file, this.release).then((body) => response.writeHead(200, headers).end(body), () => response.writeHead(404).end());
  });

  private async read(file: string, { name, missing }: { name: string; missing?: string }): Promise<Buffer | string> {
    const dist = path.join(root, "dist");
    const [built = "no folder"] = /app-\d+/.exec(await readFile(path.join(dist, "index.html"), "utf8")) ?? [];
    if (path.basename(file) === missing) throw new Error("not uploaded yet");
    const body = await readFile(path.join(dist, file.replace(`app-${name}/`, `${built}/`)));
    return file.includes("/") ? body : body.toString().replaceAll(built, `app-${name}`);
  }
}

test.describe(() => {
  test.use({ serviceWorkers: "allow" });

  test("the site works offline, from one whole release", async ({ playground, page }) => {
    const host = new Host();
    await new Promise<void>((listening) => host.server.listen(0, "127.0.0.1", listening));
    const address = `http://127.0.0.1:${(host.server.address() as AddressInfo).port}/`;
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
    try {
      host.release = { name: "one" };
      await playground.open(address);
      await page.waitForFunction(() => navigator.serviceWorker.controller);

      host.release = { name: "two", missing: "worker_bg.wasm" };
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
    } finally {
      host.server.closeAllConnections();
      host.server.close();
    }
  });
});
