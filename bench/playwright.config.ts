// The page's benchmarks, in the browser and on the server of its tests.

import { defineConfig } from "@playwright/test";

import tests, { withoutWebGpu } from "../tests/browser/playwright.config.ts";

export default defineConfig({ ...tests, workers: 1, timeout: 600_000, projects: [{ use: withoutWebGpu }] });
