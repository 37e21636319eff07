// A file server for the built site, which can fail as real ones do.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { gzipSync } from "node:zlib";

import type { Page } from "@playwright/test";

import { root, test as base } from "./playground.ts";

const types: Record<string, string> = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

/** Serves a site as if its folder were `app-NAME`, without the files that end in `missing`. With no release, it is down. */
export class Host {
  release: { name: string; missing?: string } | undefined = { name: "one" };
  /** Answers every request in place of the site. */
  instead: ((response: ServerResponse) => void) | undefined;
  private readonly sent: { file: string; body: Buffer | string; at: number }[] = [];

  constructor(private readonly site: string) {}

  readonly server = createServer((request, response) => {
    if (this.instead) {
      this.instead(response);
      return;
    }
    if (!this.release) return void request.socket.destroy();
    const file = request.url === "/" ? "index.html" : (request.url ?? "").slice(1);
    const headers = { "content-type": types[path.extname(file)] ?? "application/octet-stream", "cache-control": "no-store" };
    this.read(file, this.release).then(
      (body) => response.writeHead(200, headers).end(body, () => this.sent.push({ file, body, at: Date.now() })),
      () => response.writeHead(404).end(),
    );
  });

  get address(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/`;
  }

  /** Opens the site, and gives the files that were sent before it showed any code, and their bytes when gzipped. */
  async firstVisit(page: Page): Promise<{ files: string[]; bytes: number }> {
    await page.addInitScript(() => {
      new MutationObserver((_, observer) => {
        if (!document.querySelector("[data-testid=code] .line")) return;
        document.documentElement.dataset.firstCode = String(Date.now());
        observer.disconnect();
      }).observe(document, { subtree: true, childList: true });
    });
    await page.goto(this.address);
    const shown = Number(await page.locator("[data-first-code]").getAttribute("data-first-code"));
    const sent = this.sent.filter(({ at }) => at <= shown);
    return { files: sent.map(({ file }) => file), bytes: sent.reduce((sum, { body }) => sum + gzipSync(body).length, 0) };
  }

  private async read(file: string, { name, missing }: { name: string; missing?: string }): Promise<Buffer | string> {
    const [built = "no folder"] = /app-\d+/.exec(await readFile(path.join(this.site, "index.html"), "utf8")) ?? [];
    if (missing !== undefined && file.endsWith(missing)) throw new Error("not uploaded yet");
    const body = await readFile(path.join(this.site, file.replace(`app-${name}/`, `${built}/`)));
    return file.includes("/") ? body : body.toString().replaceAll(built, `app-${name}`);
  }
}

export const test = base.extend<{ site: string; host: Host }>({
  site: [path.join(root, "dist"), { option: true }],
  host: async ({ site }, use) => {
    const host = new Host(site);
    await once(host.server.listen(0, "127.0.0.1"), "listening");
    await use(host);
    host.server.closeAllConnections();
    host.server.close();
  },
});
