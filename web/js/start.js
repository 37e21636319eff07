// Explains a start that fails. index.html holds this script inline, so it runs when nothing else can be loaded.

(() => {
  /** After this long the page says that it is still waiting. */
  const SLOW_MS = 20000;
  const placeholder = document.getElementById("loading") ?? document.createElement("p");
  const watching = new AbortController();
  const options = { capture: true, signal: watching.signal };
  /** An error before the start may be an extension's, and leave the page unharmed. */
  let isUp = false;

  /** @type {(text: string) => void} */
  const say = (text) => {
    if (isUp) return;
    placeholder.textContent = text;
    document.body.prepend(placeholder);
  };

  /** @type {(address: string) => Promise<string | undefined>} */
  const faultOf = async (address) => {
    const name = address.replace(/.*\//, "");
    const response = await fetch(address).catch(() => undefined);
    if (!response) return `${name} could not be fetched. Check the connection, and reload the page.`;
    const type = response.headers.get("content-type") ?? "no type";
    const isMistyped = name.endsWith(".js") ? !type.includes("script") : type.includes("html");
    if (response.ok && !isMistyped) return undefined;
    const answer = response.ok ? type : `status ${response.status}`;
    return `the host answers for ${name} with ${answer}. It must serve every file of the site, .js and .wasm included. ` +
      "If the site was just updated, reload the page.";
  };

  /** @type {(cause: string) => Promise<string>} */
  const explain = async (cause) => {
    if (location.protocol === "file:") {
      return "a browser will not run it from a file. Serve its folder, for instance with “python3 -m http.server” or “loopscope serve”.";
    }
    if (!("WebAssembly" in window)) return "this browser has no WebAssembly, or has it turned off.";
    const named = [...document.querySelectorAll("link")].filter(({ rel }) => /preload|stylesheet/.test(rel)).map(({ href }) => href);
    const fetched = performance.getEntriesByType("resource").map(({ name }) => name).filter((name) => /\.(js|wasm)$/.test(name));
    const faults = await Promise.all([...new Set([...named, ...fetched])].map(faultOf));
    return faults.find(Boolean) ?? `${cause}. Reload the page; if that does not help, try a newer browser.`;
  };

  const slow = setTimeout(() => { say("loopscope is still loading. The connection may be slow; reloading the page is safe."); }, SLOW_MS);
  /** @type {() => void} */
  const stop = () => {
    clearTimeout(slow);
    watching.abort();
  };

  /** @type {(cause: unknown) => void} */
  const fail = (cause) => {
    stop();
    placeholder.setAttribute("role", "alert");
    say("loopscope could not start.");
    void explain(String(cause)).then((why) => { say(`loopscope could not start: ${why}`); });
  };

  addEventListener("error", (event) => {
    if (event.target instanceof HTMLScriptElement) fail("one of its scripts could not be loaded");
    else if (event instanceof ErrorEvent) fail(event.error ?? event.message);
  }, options);
  addEventListener("unhandledrejection", (event) => { fail(event.reason); }, options);
  addEventListener("TrunkApplicationStarted", () => {
    stop();
    // Without its styles the page starts, but cannot be used.
    isUp = getComputedStyle(document.documentElement).getPropertyValue("--paper") !== "";
    if (isUp) placeholder.remove();
    else fail("its styles could not be loaded");
  });
})();
