// The page as the tests use it. Any uncaught error on the page fails the test.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import path from "node:path";

import { test as base, expect, type Locator, type Page } from "@playwright/test";

export const root = path.join(import.meta.dirname, "../..");
export const binary = process.env.LOOPSCOPE ?? path.join(root, "target/checked/loopscope");

export class Playground {
  readonly editor: Locator;
  readonly code: Locator;
  readonly result: Locator;
  readonly steps: Locator;
  readonly problems: Locator;

  constructor(
    readonly page: Page,
    private readonly address: string,
  ) {
    this.editor = page.getByTestId("editor").getByRole("textbox");
    this.code = page.getByTestId("code");
    this.result = page.getByTestId("run-result");
    this.steps = page.getByTestId("steps").getByRole("listitem");
    this.problems = page.getByTestId("problems");
  }

  async open(address = "./"): Promise<void> {
    await this.page.goto(address);
    await expect(this.code).not.toBeEmpty();
  }

  /** The link that the command line makes of a script. */
  linkTo(script: string): string {
    return loopscope(["link", "-", "--base", this.address], script);
  }

  async write(script: string): Promise<void> {
    await this.editor.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(script);
  }

  async append(line: string): Promise<void> {
    await this.editor.press("ControlOrMeta+End");
    await this.page.keyboard.insertText(`\n${line}`);
  }

  async press(name: string): Promise<void> {
    await this.page.getByRole("button", { name, exact: true }).click();
  }

  async tab(name: string): Promise<void> {
    await this.page.getByRole("tab", { name, exact: true }).click();
  }

  field(name: string): Locator {
    return this.page.getByRole("spinbutton", { name, exact: true });
  }

  /** Types over a number. Under Firefox, Playwright's `fill` would add to it. */
  async type(name: string, value: number | string): Promise<void> {
    const field = this.field(name);
    await field.press("ControlOrMeta+a");
    await (value === "" ? field.press("Delete") : field.pressSequentially(String(value)));
  }

  async setSize(name: string, size: number): Promise<void> {
    await this.tab("Result");
    await this.type(name, size);
  }

  /** Presses a button that saves a file, and gives its contents. Under Firefox, Playwright sees no downloads. */
  async download(name: string): Promise<Buffer> {
    const saved = await this.page.evaluateHandle(() => ({
      bytes: new Promise<ArrayBuffer>((done) => {
        HTMLAnchorElement.prototype.click = function (): void {
          if (this.download) done(fetch(this.href).then((response) => response.arrayBuffer()));
        };
      }),
    }));
    await this.press(name);
    return Buffer.from(await saved.evaluate(async ({ bytes }) => [...new Uint8Array(await bytes)]));
  }

  async run(status: string): Promise<void> {
    await this.press("Run");
    await expect(this.result).toHaveAttribute("data-status", /^(?!running|stale)/, { timeout: 60_000 });
    expect(await this.result.getAttribute("data-status"), await this.result.innerText()).toBe(status);
  }

  async share(): Promise<string> {
    await this.press("Share");
    return this.page.getByRole("textbox", { name: "Link" }).inputValue();
  }
}

export const test = base.extend<{ playground: Playground }>({
  playground: async ({ page, baseURL }, use) => {
    const errors: string[] = [];
    page.on("pageerror", (error) => errors.push(error.message));
    await use(new Playground(page, baseURL ?? ""));
    expect(errors).toEqual([]);
  },
});

export function example(name: string): string {
  return readFileSync(path.join(root, "examples", `${name}.py`), "utf8");
}

/** Runs the command line, and throws unless it succeeds. */
export function loopscope(args: string[], input = ""): string {
  return execFileSync(binary, args, { input, encoding: "utf8" }).trim();
}
