import { existsSync } from "node:fs";
import path from "node:path";

import { defineConfig } from "@playwright/test";

const port = process.env.LOOPSCOPE_TEST_PORT ?? "8137";
const root = path.join(import.meta.dirname, "../..");
const quiet = [
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  // The address bar's pop-ups cost each test a second. This flag replaces Playwright's own, hence the other names.
  "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding",
];

const executablePath =
  process.env.CHROMIUM ??
  (process.env.PATH ?? "")
    .split(path.delimiter)
    .flatMap((folder) => ["chromium", "google-chrome"].map((name) => path.join(folder, name)))
    .find((file) => existsSync(file));

export default defineConfig({
  outputDir: path.join(root, "target/playwright"),
  forbidOnly: Boolean(process.env.CI),
  workers: 1,
  reporter: "list",
  timeout: 90_000,
  expect: { timeout: 30_000 },
  // The checkout is the server's root, which puts the site on a sub-path.
  webServer: { command: `python3 -m http.server ${port} --bind 127.0.0.1`, cwd: root, port: Number(port), stderr: "ignore" },
  use: {
    baseURL: `http://127.0.0.1:${port}/dist/`,
    viewport: { width: 1440, height: 900 },
    serviceWorkers: "block",
    permissions: ["clipboard-read", "clipboard-write"],
  },
  projects: [
    {
      name: "webgpu",
      testMatch: /(webgpu|links)\.spec/,
      use: { launchOptions: { executablePath, args: [...quiet, "--enable-unsafe-webgpu"] } },
    },
    {
      name: "no-webgpu",
      testIgnore: /(webgpu|links)\.spec/,
      use: { launchOptions: { executablePath, args: [...quiet, "--disable-gpu"] } },
    },
  ],
});
