// What `loopscope serve` leaves in the browser.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";

import { expect, test } from "@playwright/test";

import { binary } from "./playground.ts";

/** A site that registers a worker and keeps a cache, as a release does. */
const PAGE = `<script>navigator.serviceWorker.register("offline.js")</script>`;
const WORKER = `oninstall = (event) => event.waitUntil(caches.open("loopscope " + registration.scope + " app-1"));`;

test.use({ serviceWorkers: "allow" });

test("`serve` removes a service worker that was left at its address, and leaves none", async ({ page }, info) => {
  const kept = (): Promise<number[]> =>
    page.evaluate(async () => [(await navigator.serviceWorker.getRegistrations()).length, (await caches.keys()).length]);
  const before = createServer((request, response) => {
    const isWorker = request.url === "/offline.js";
    response.writeHead(200, { "Content-Type": isWorker ? "text/javascript" : "text/html" }).end(isWorker ? WORKER : PAGE);
  }).listen(0, "127.0.0.1");
  await once(before, "listening");
  const { port } = before.address() as AddressInfo;
  try {
    await page.goto(`http://127.0.0.1:${port}/`);
    await expect.poll(kept).toEqual([1, 1]);
  } finally {
    before.close().closeAllConnections();
  }

  const site = info.outputPath("site");
  mkdirSync(site, { recursive: true });
  writeFileSync(path.join(site, "index.html"), PAGE);
  writeFileSync(path.join(site, "offline.js"), WORKER);
  const server = spawn(binary, ["serve", "--port", String(port), "--site", site]);
  try {
    await once(server.stdout, "data");
    // The first visit meets the worker that was left, and the second registers one afresh.
    for (let visit = 0; visit < 2; visit++) {
      await page.reload();
      await expect.poll(kept).toEqual([0, 0]);
    }
  } finally {
    server.kill();
  }
});
