// What the site weighs, what it loads first, and how long its workers live.

import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";

import { expect, type Page } from "@playwright/test";

import { test } from "./host.ts";
import { example, root } from "./playground.ts";

/** From now on, gives how many workers the page has ended. */
async function countEndings(page: Page): Promise<() => Promise<number>> {
  const ended = await page.evaluateHandle(() => {
    const workers: Worker[] = [];
    const terminate = Reflect.get(Worker.prototype, "terminate");
    Worker.prototype.terminate = function (): void {
      workers.push(this);
      terminate.call(this);
    };
    return workers;
  });
  return () => ended.evaluate((workers) => workers.length);
}

test("the site is at most 5 MB gzipped", () => {
  const files = readdirSync(path.join(root, "dist"), { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const sizes = files.map((file) => gzipSync(readFileSync(path.join(file.parentPath, file.name))).length);
  expect(files.map((file) => file.name)).toContain("full_bg.wasm");
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThanOrEqual(5_000_000);
});

test("all of the site but its front page lies in a folder that is named by its contents", () => {
  expect(readdirSync(path.join(root, "dist")).sort()).toEqual([expect.stringMatching(/^app-\d+$/), "index.html", "offline.js"]);
});

test.describe(() => {
  test.use({ serviceWorkers: "allow" });

  test("a first visit shows code before the checker and runner arrive, after at most 2.2 MB gzipped", async ({ page, host }) => {
    const { files, bytes } = await host.firstVisit(page);
    expect(files).toContain("app-one/compiler_bg.wasm");
    expect(files).not.toContain("app-one/full_bg.wasm");
    expect(bytes, files.join()).toBeLessThanOrEqual(2_200_000);
  });
});

test("the editor and the code need no checker or runner, which are fetched again if they fail", async ({ playground, host }) => {
  host.release = { name: "one", missing: "full_bg.wasm" };
  await playground.open(host.address);
  await playground.write(example("saxpy"));
  await expect(playground.code).toContainText("saxpy");
  await expect(playground.problems).toContainText("its code could not be loaded (404)");

  host.release = { name: "one" };
  await playground.append("# another edit");
  await expect(playground.steps.last()).toHaveAttribute("data-verdict", "preserves");
});

test("a worker that has grown large is ended when it rests, and the others stay", async ({ playground, page }) => {
  await playground.open();
  await playground.write(example("saxpy"));
  await playground.setSize("n", 12_000_000);
  const endings = await countEndings(page);
  await playground.press("Run");
  await expect(playground.result).toContainText("y[12000000]");
  await expect.poll(endings).toBe(1);
  await playground.setSize("n", 5);
  await playground.run("match");
});

test("a worker that dies is replaced, and the text is kept", async ({ playground, page }) => {
  await playground.open();
  await expect(playground.steps.last()).toHaveAttribute("data-verdict", "preserves");
  const mend = await page.evaluateHandle(() => {
    const sound = Object.getOwnPropertyDescriptors(Worker.prototype);
    Worker.prototype.postMessage = function (): void {
      this.terminate();
      this.dispatchEvent(new ErrorEvent("error", { message: "planted fault" }));
    };
    return (): void => { Object.defineProperties(Worker.prototype, sound); };
  });
  await playground.write(example("saxpy"));
  await expect(playground.problems).toContainText("planted fault");
  await mend.evaluate((call) => { call(); });
  await playground.append("# another edit");
  await expect(playground.code).toContainText("saxpy");
});
