import { spawnSync } from "node:child_process";

import { expect, type Locator } from "@playwright/test";

import { example, test, type Playground } from "./playground.ts";

const JACOBI = `knl = lp.make_kernel(
    ["{[t]: 0 <= t < steps}", "{[i, j]: 1 <= i, j < n - 1}", "{[p, q]: 1 <= p, q < n - 1}"], """
    for t
        b[i, j] = (a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1]) / 4
        a[p, q] = b[p, q]
    end
    """, [lp.GlobalArg("a, b", np.float32, shape="n, n"), ...], seq_dependencies=True)
knl = lp.prioritize_loops(knl, "i, t")`;

const LU = `knl = lp.make_kernel("{[k, i, j]: 0 <= k < n and k < i, j < n}", """
    for k, i
        a[i, k] = a[i, k] / a[k, k]
        a[i, j] = a[i, j] - a[i, k] * a[k, j]
    end
    """, [lp.GlobalArg("a", np.float32, shape="n, n"), ...], seq_dependencies=True)
knl = lp.prioritize_loops(knl, "j, k")`;

test.beforeEach(({ page }) => page.emulateMedia({ reducedMotion: "reduce" }));

async function open(playground: Playground, script: string): Promise<void> {
  await playground.open(playground.linkTo(script));
}

/** The most that the mean of a colour differs, out of 255, over squares of 16 pixels of a drawing and a PNG. */
async function difference(drawing: Locator, png: Buffer): Promise<number> {
  const images = [await drawing.screenshot(), png].map((image) => `data:image/png;base64,${image.toString("base64")}`);
  return drawing.evaluate(async (_, addresses) => {
    const means = async (address: string): Promise<Map<string, number>> => {
      const image = await createImageBitmap(await (await fetch(address)).blob());
      const canvas = new OffscreenCanvas(image.width & ~15, image.height & ~15).getContext("2d");
      canvas?.drawImage(image, 0, 0);
      const [width, sums] = [image.width & ~15, new Map<string, number>()];
      canvas?.getImageData(0, 0, width, image.height & ~15).data.forEach((value, at) => {
        const square = [((at >> 2) % width) >> 4, Math.floor((at >> 2) / width) >> 4, at % 4].join();
        sums.set(square, (sums.get(square) ?? 0) + value / 256);
      });
      return sums;
    };
    const [shown, saved] = await Promise.all(addresses.map(means));
    return Math.max(...[...(saved ?? [])].map(([square, mean]) => Math.abs(mean - (shown?.get(square) ?? mean))));
  }, images);
}

test("a witness leads to its arrow, in a picture that can be scrubbed, resized and saved", { tag: "@engine" }, async ({
  playground,
  page,
}) => {
  const view = page.getByTestId("iterations");
  await open(playground, example("wrong_interchange"));
  await playground.press("Show the arrow");
  await expect(view.getByRole("img")).toContainText("witness: a[1, 1]");
  await playground.type("n", 4);
  await expect(view).toContainText("9 iterations, 4 dependences, 4 broken");
  await view.getByRole("slider", { name: "Order of execution" }).fill("2");
  await expect(view.locator(".status")).toHaveText("j = 0, i = 2");

  const saved = await playground.download("Save the iteration space as SVG");
  expect(saved.toString()).toMatch(/^<svg [^>]*xmlns=.*stroke="rgb.*4 broken/s);

  await playground.type("n", 5000);
  await expect(view.getByRole("img")).toContainText("a window on a larger space: i = 1…32, j = 0…31");
  await playground.type("n", 999_999);
  await expect(view).toContainText("choose smaller sizes");
  await playground.press("Reset sizes");
  await expect(view.getByRole("img")).toBeVisible();
});

for (const [name, script] of Object.entries({ Jacobi: JACOBI, LU })) {
  test(`a witness between the sibling loops of ${name} is drawn, and counted as drawn`, async ({ playground, page }) => {
    await open(playground, script);
    await playground.press("Show the arrow");
    const picture = page.getByTestId("iterations").getByRole("img");
    await expect(picture).toContainText(/witness: .* at \(.*and at \(/);
    const strokes = async (selector: string): Promise<number> => {
      const paths = await picture.locator(`${selector}:not(.keys *)`).all();
      return (await Promise.all(paths.map((path) => path.getAttribute("d")))).join("").split("M").length - 1;
    };
    expect([await strokes(".witness .shaft"), await strokes(".halo")]).toEqual([1, 2]);
    const shapes = await picture.locator(".keys .halo + .dots").evaluateAll((ends) => ends.map((end) => end.getAttribute("d")));
    expect(new Set(shapes).size).toBe(2);
    await expect(picture).toHaveAccessibleName(new RegExp(`, ${await strokes(".broken .shaft")} broken( here)?$`));
  });
}

test("a picture's settings stay with their document", async ({ playground, page }) => {
  const view = page.getByTestId("iterations");
  await open(playground, example("wrong_parallel"));
  await playground.tab("Memory");
  await playground.type("n", 7);
  await playground.press("Show the arrow");
  await playground.type("n", 5);
  await view.getByRole("combobox", { name: "Loops" }).selectOption("of this step");
  await playground.press("Examples");
  await page.getByRole("dialog").getByRole("button", { name: /^Skew, then tile/ }).click();
  await expect(view.locator(".status")).toHaveText(/^120 iterations/);
  await playground.tab("Memory");
  await expect(page.getByRole("spinbutton", { name: "n", exact: true })).toHaveValue("32");
});

for (const colorScheme of ["light", "dark"] as const) {
  test(`every saved picture looks in librsvg as on screen: ${colorScheme}`, async ({ playground, page }) => {
    test.skip(process.env.CI !== "true" && spawnSync("rsvg-convert", ["--version"]).status !== 0, "rsvg-convert is not installed");
    await page.emulateMedia({ colorScheme });
    await open(playground, example("wrong_interchange"));
    const pictures = [
      ["Iteration space", "iteration space", /^Iteration space/],
      ["Memory", "arrays", /^The arrays/],
      ["Memory", "roofline", /^Roofline/],
    ] as const;
    for (const [tab, name, label] of pictures) {
      await playground.tab(tab);
      const drawing = page.getByRole("img", { name: label });
      await expect(drawing).toBeVisible();
      await page.getByRole("slider", { name: "Order of execution" }).fill("60");
      const saved = await playground.download(`Save the ${name} as SVG`);
      expect(saved.toString()).not.toMatch(/okl|color\(|var\(/);
      expect(await difference(drawing, spawnSync("rsvg-convert", { input: saved }).stdout), name).toBeLessThan(30);
    }
  });
}

test("staging a transposition trades transactions for bank conflicts", async ({ playground, page }) => {
  const view = page.getByTestId("memory");
  await open(playground, example("transpose"));
  await playground.tab("Memory");
  await expect(view.getByRole("row", { name: "read a_fetch" })).toContainText("32× conflict");
  await expect(view.getByRole("row", { name: "read a[" })).toContainText("coalesced 4");
  await view.getByRole("combobox", { name: "Cells" }).selectOption("lanes");
  await expect(view.locator(".drawing > .held")).toHaveCount(32);
  await view.getByRole("button", { name: "4 split_iname" }).click();
  await expect(view.getByRole("row", { name: "read a[" })).toContainText("8× too many 32");
});
