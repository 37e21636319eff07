import { existsSync } from "node:fs";
import path from "node:path";

import { defineConfig, type PlaywrightTestConfig } from "@playwright/test";

const port = process.env.LOOPSCOPE_TEST_PORT ?? "8137";
const root = path.join(import.meta.dirname, "../..");
const macChrome = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";
const quiet = [
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  // The address bar's pop-ups cost each test a second. This flag replaces Playwright's own, hence the other names.
  "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding",
];

/** Firefox runs only those of their tests that have the tag `@engine`. */
const aboutTheCompiler = ["comparison", "counts", "lessons", "links", "optimizing", "pictures", "reports", "results", "transforming", "verdicts"];

export function onPath(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  return folders.flatMap((folder) => names.map((name) => path.join(folder, name))).find((file) => existsSync(file));
}

function chromium(flag: string): PlaywrightTestConfig["use"] {
  const executablePath = process.env.CHROMIUM ?? onPath("chromium", "google-chrome") ?? [macChrome].find(existsSync);
  return { launchOptions: { executablePath, args: [...quiet, flag] }, permissions: ["clipboard-read", "clipboard-write"] };
}

export const withoutWebGpu = chromium("--disable-gpu");

export default defineConfig({
  outputDir: path.join(root, "target/playwright"),
  forbidOnly: Boolean(process.env.CI),
  workers: 2,
  reporter: "list",
  timeout: 300_000,
  expect: { timeout: 60_000 },
  // The checkout is the server's root, which puts the site on a sub-path.
  webServer: { command: `python3 -m http.server ${port} --bind 127.0.0.1`, cwd: root, port: Number(port), stderr: "ignore" },
  use: {
    baseURL: `http://127.0.0.1:${port}/dist/`,
    viewport: { width: 1440, height: 900 },
    serviceWorkers: "block",
  },
  projects: [
    { name: "webgpu", testMatch: /webgpu\.spec/, use: chromium("--enable-unsafe-webgpu") },
    { name: "no-webgpu", testIgnore: /(webgpu|webkit)\.spec/, use: withoutWebGpu },
    { name: "webkit", testMatch: /webkit\.spec/ },
    {
      name: "firefox",
      testIgnore: /(webgpu|webkit)\.spec/,
      // axe judges the markup, and these files judge what the compiler answers. Both are the same in every browser.
      grepInvert: [/pass(es)? axe/, new RegExp(`\\b(${aboutTheCompiler.join("|")})\\.spec(?!.*@engine)`)],
      // This channel drives the system's own Firefox, through WebDriver BiDi. Playwright 1.65 sends a command that
      // Firefox ESR 153 lacks, which is why package.json pins 1.64.
      use: { browserName: "firefox", channel: "moz-firefox", launchOptions: { executablePath: onPath("firefox-esr", "firefox") } },
    },
  ],
});
