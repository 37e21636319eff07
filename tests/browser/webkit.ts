// WebKit, the engine of Safari, through the WebDriver of its GTK port. Playwright can drive only a WebKit of its own.

import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";

import { expect } from "@playwright/test";

/** The key under which WebDriver names an element. */
const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
/** WebDriver's codes for keys. A modifier is held to the end of the text. */
export const key = { control: "\uE009", end: "\uE010", enter: "\uE007" };

export class WebKit {
  private constructor(
    private readonly driver: ChildProcess,
    private base: string,
  ) {}

  static async start(): Promise<WebKit> {
    const port = await freePort();
    // It leads a process group, so that one signal also ends the X server and the browser.
    const command = ["--auto-servernum", "--server-args=-screen 0 1440x1000x24", "WebKitWebDriver", "--host=127.0.0.1", `--port=${port}`];
    const webkit = new WebKit(spawn("xvfb-run", command, { detached: true, stdio: "ignore" }), `http://127.0.0.1:${port}`);
    try {
      await expect(() => webkit.send("GET", "/status")).toPass({ timeout: 60_000 });
      const capabilities = { alwaysMatch: { timeouts: { implicit: 60_000 } } };
      webkit.base += `/session/${(await webkit.send<{ sessionId: string }>("POST", "/session", { capabilities })).sessionId}`;
      await webkit.send("POST", "/window/rect", { width: 1440, height: 1000 });
      return webkit;
    } catch (error) {
      await webkit.stop();
      throw error;
    }
  }

  async stop(): Promise<void> {
    await this.send("DELETE", "").catch(() => undefined);
    if (this.driver.pid && this.driver.exitCode === null) process.kill(-this.driver.pid);
  }

  async open(url: string): Promise<void> {
    await this.send("POST", "/url", { url });
  }

  async reload(): Promise<void> {
    await this.send("POST", "/refresh", {});
  }

  /** Presses the button, tab or item of a menu whose name starts so. */
  async press(name: string): Promise<void> {
    const button = await this.find("xpath", `//button[starts-with(normalize-space(), "${name}") or @aria-label="${name}"]`);
    await this.send("POST", `/element/${button}/click`, {});
  }

  async type(selector: string, text: string): Promise<void> {
    await this.send("POST", `/element/${await this.find("css selector", selector)}/value`, { text });
  }

  /** The text or an attribute of the last element that `selector` finds, to be asserted until it holds. */
  expect(selector: string, attribute?: string): ReturnType<typeof expect.poll<string>> {
    return expect.poll(() => this.read(selector, attribute), { message: selector });
  }

  read(selector: string, attribute?: string): Promise<string> {
    const script = `const last = [...document.querySelectorAll(arguments[0])].at(-1);
      return (arguments[1] ? last?.getAttribute(arguments[1]) : last?.textContent) ?? "";`;
    return this.send("POST", "/execute/sync", { script, args: [selector, attribute] });
  }

  async screenshot(): Promise<Buffer> {
    return Buffer.from(await this.send<string>("GET", "/screenshot"), "base64");
  }

  private async find(using: string, value: string): Promise<string> {
    return (await this.send<{ [ELEMENT]: string }>("POST", "/element", { using, value }))[ELEMENT];
  }

  private async send<T>(method: string, route: string, body?: object): Promise<T> {
    const response = await fetch(this.base + route, { method, body: body && JSON.stringify(body) });
    const { value } = (await response.json()) as { value: T };
    if (!response.ok) throw new Error(`${route} ${JSON.stringify(body)}: ${JSON.stringify(value)}`);
    return value;
  }
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
