// The service worker, which keeps one whole release so that the site works offline.
//
// A release is a page and the one folder that it names. The page comes from the network when it can, and a
// folder's files never change, so no mixture of cache and network can pair the files of two releases.

export {};

declare const self: ServiceWorkerGlobalScope;
/** `tools/fingerprint.sh` defines the release's folder, and the files in it with spaces between them. */
declare const FOLDER: string, FILES: string;

/** How long to wait for a network that is present but does not answer. */
const PATIENCE_MS = 4000;

/** What tells the playground's page, of any release, from whatever else is served at its address. */
const MARK = "<title>loopscope</title>";

const page = self.registration.scope;
// Other copies of the site may share this origin, and so its caches.
const prefix = `loopscope ${page} `;
const cacheName = prefix + FOLDER;

self.addEventListener("install", (event) => { event.waitUntil(keepRelease()); });
// The browser waits for the tabs of the release before to close, so none loses its files.
self.addEventListener("activate", (event) => { event.waitUntil(dropReleases(cacheName).then(() => self.clients.claim())); });

self.addEventListener("fetch", (event) => {
  const { request } = event;
  const address = request.url.replace(/[?#].*/, "");
  if (request.mode === "navigate" && [page, `${page}index.html`].includes(address)) {
    const fresh = fetch(request);
    event.waitUntil(fresh.then((response) => leaveIfForeign(response.clone()), () => undefined));
    event.respondWith(freshOrKept(fresh));
  } else if (address.startsWith(`${page}${FOLDER}/`)) {
    event.respondWith(caches.match(address, { cacheName }).then((kept) => kept ?? fetch(request)));
  }
});

/** A failure leaves the release before in charge, and the browser tries again at the next visit. */
async function keepRelease(): Promise<void> {
  const response = await fetch(page, { cache: "no-cache" });
  if (!(await response.clone().text()).includes(`${FOLDER}/`)) throw new Error("the page is of another release");
  const cache = await caches.open(cacheName);
  await cache.addAll(FILES.split(" ").map((file) => `${FOLDER}/${file}`));
  await cache.put(page, response);
}

async function dropReleases(except?: string): Promise<void> {
  const others = (await caches.keys()).filter((name) => name.startsWith(prefix) && name !== except);
  await Promise.all(others.map((name) => caches.delete(name)));
}

async function freshOrKept(fresh: Promise<Response>): Promise<Response> {
  const kept = await caches.match(page, { cacheName }).catch(() => undefined);
  if (!kept) return fresh;
  const answer = fresh.then((response) => (isOutage(response) ? kept : response), () => kept);
  // A program on this computer that is slow to answer is busy, not out of reach, and its port may have changed hands.
  if (/^(.*\.)?localhost$|^127(\.\d+){3}$|^\[::1\]$/.test(self.location.hostname)) return answer;
  return Promise.race([answer, new Promise<Response>((done) => setTimeout(done, PATIENCE_MS, kept))]);
}

function isOutage({ status }: Response): boolean {
  return status >= 500 || status === 408 || status === 429;
}

/** The address has passed to something else. However late that answer came, the next visit goes straight to it. */
async function leaveIfForeign(response: Response): Promise<void> {
  if (isOutage(response) || (await response.text()).includes(MARK)) return;
  await Promise.all([self.registration.unregister(), dropReleases()]);
}
