// A file server for the built site, which can fail as real ones do.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";

import { root, test as base } from "./playground.ts";

const types: Record<string, string> = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

/** Serves `dist/` as if its folder were `app-NAME`, without the files that end in `missing`. With no release, it is down. */
export class Host {
  release: { name: string; missing?: string } | undefined = { name: "one" };
  /** Answers every request in place of the site. */
  instead: ((response: ServerResponse) => void) | undefined;

  readonly server = createServer((request, response) => {
    if (this.instead) {
      this.instead(response);
      return;
    }
    if (!this.release) return void request.socket.destroy();
    const file = request.url === "/" ? "index.html" : (request.url ?? "").slice(1);
    const headers = { "content-type": types[path.extname(file)] ?? "application/octet-stream", "cache-control": "no-store" };
    this.read(file, this.release).then((body) => response.writeHead(200, headers).end(body), () => response.writeHead(404).end());
  });

  get address(): string {
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/`;
  }

  private async read(file: string, { name, missing }: { name: string; missing?: string }): Promise<Buffer | string> {
    const dist = path.join(root, "dist");
    const [built = "no folder"] = /app-\d+/.exec(await readFile(path.join(dist, "index.html"), "utf8")) ?? [];
    if (missing !== undefined && file.endsWith(missing)) throw new Error("not uploaded yet");
    const body = await readFile(path.join(dist, file.replace(`app-${name}/`, `${built}/`)));
    return file.includes("/") ? body : body.toString().replaceAll(built, `app-${name}`);
  }
}

export const test = base.extend<{ host: Host }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  host: async ({}, use) => {
    const host = new Host();
    await once(host.server.listen(0, "127.0.0.1"), "listening");
    await use(host);
    host.server.closeAllConnections();
    host.server.close();
  },
});
