import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";

import { AxeBuilder } from "@axe-core/playwright";
import { expect } from "@playwright/test";

import { root, test } from "./playground.ts";

const folder = path.join(root, "lessons");
const names = readdirSync(folder).filter((name) => name.endsWith(".py")).sort();

/** The right answer to a lesson, then the first wrong one and the words that must turn it down. */
function answers(name: string): { right: string; wrong: string; reason: string } {
  const [right = "", wrong = ""] = readFileSync(path.join(folder, "answers", name), "utf8").split("\n\n");
  return { right, wrong, reason: /^# Wrong: (.+)/.exec(wrong)?.[1]?.replaceAll("`", "") ?? "a reason" };
}

test("every lesson turns down a wrong answer and takes the right one", async ({ playground, page }) => {
  const lesson = page.getByTestId("lesson");
  await playground.open();
  await playground.press("Lessons");
  await page.getByRole("button", { name: /^1\. / }).click();
  for (const [index, name] of names.entries()) {
    const { right, wrong, reason } = answers(name);
    await expect(lesson.getByText(`Lesson ${index + 1}`, { exact: true })).toBeVisible();
    await playground.append(wrong);
    await expect(lesson.getByRole("list").last(), name).toContainText(reason);
    await expect(lesson, name).toHaveAttribute("data-status", "unsolved");
    await playground.editor.press("ControlOrMeta+z");
    await playground.append(right);
    await expect(lesson, name).toHaveAttribute("data-status", "solved");
    if (index + 1 < names.length) await playground.press("Next lesson");
  }
  await page.reload();
  await playground.press("Lessons");
  await expect(page.getByRole("dialog", { name: "Lessons" }).getByText("solved", { exact: true })).toHaveCount(names.length);
});

test("a lecturer's exercise opens from a link, and its text stays text", async ({ playground, page }) => {
  const exercise = `# Lesson: <i>Mine</i>
# See <img src=x onerror="alert(1)">, **bold** and \`x**2\`.
# Challenge: Unroll it.
# Goal: tag unr
knl = lp.make_kernel("{[i]: 0 <= i < 4}", "y[i] = x[i]**2")
# Your steps`;
  const lesson = page.getByTestId("lesson");
  await playground.open(playground.linkTo(exercise));
  await expect(lesson.getByRole("heading", { level: 2 })).toHaveText("<i>Mine</i>");
  await expect(lesson).toContainText('See <img src=x onerror="alert(1)">, bold and x**2.');
  await expect(playground.editor).not.toContainText("Unroll it");
  await playground.append('knl = lp.tag_inames(knl, "i:unr")');
  await expect(lesson).toHaveAttribute("data-status", "solved");
  await playground.press("edit the text");
  await expect(playground.editor).toContainText("Unroll it");
  await playground.write(exercise.replace("tag unr", "tags unr"));
  await expect(lesson).toContainText("did you mean tag?");
});

test("a lesson is solved by a click", async ({ playground, page }) => {
  await playground.open();
  await playground.press("Lessons");
  await page.getByRole("button", { name: /^2\. / }).click();
  await expect(page.getByTestId("lesson")).toHaveAttribute("data-status", "unsolved");
  await playground.press("Transform loop i");
  await page.getByRole("menuitem", { name: /^Parallelise over work-groups/ }).click();
  await expect(page.getByTestId("lesson")).toHaveAttribute("data-status", "solved");
  await expect(playground.editor).toContainText(/Your steps.*"i:g\.0"/s);
});

test("eased goals and a borrowed title show, and count for nothing in the course", async ({ playground, page }) => {
  const first = readFileSync(path.join(folder, "01-iteration-space.py"), "utf8");
  const [lesson, fingerprint] = [page.getByTestId("lesson"), page.getByTestId("fingerprint")];
  await playground.open(playground.linkTo(first.replace("# Goal:", "\n# goal:").replace("# Seal", "\n# Seal")));
  await expect(lesson).toContainText("The loops nest in the order j, i");
  await expect(playground.editor).not.toContainText("Seal");
  const own = await fingerprint.innerText();

  await playground.write(first.replace("order j, i", "nests 1"));
  await expect(lesson).toHaveAttribute("data-status", "solved");
  await expect(lesson).toContainText("it must also meet the lesson's own goals");
  await expect(fingerprint).not.toHaveText(own);

  await playground.write(first.replace(/# Seal.*\n/, "").replace("for i\n        for j", "for j\n        for i"));
  await expect(lesson).toContainText("There is no seal");
  await expect(lesson).toHaveAttribute("data-status", "solved");
  await expect(lesson.getByText("Exercise", { exact: true })).toBeVisible();
  await expect(fingerprint).not.toHaveText(own);
  await playground.press("Lessons");
  const list = page.getByRole("dialog", { name: "Lessons" });
  await expect(list).toContainText("The iteration space");
  await expect(list.getByText("solved", { exact: true })).toHaveCount(0);
});

for (const [colorScheme, width] of [["light", 1440], ["dark", 800]] as const) {
  test(`lessons fit and pass axe in large type: ${colorScheme}, ${width} pixels`, async ({ playground, page }) => {
    const check = async (): Promise<void> => {
      const { violations } = await new AxeBuilder({ page }).analyze();
      expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html ?? ""}`)).toEqual([]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
    };
    await page.emulateMedia({ reducedMotion: "reduce" });
    await page.setViewportSize({ width, height: 900 });
    await playground.open(playground.linkTo(readFileSync(path.join(folder, "02-dependences.py"), "utf8")));
    await playground.press("Large type");
    if (colorScheme === "dark") await playground.press("Switch between light and dark");
    await expect(page.locator("html")).toHaveCSS("font-size", "22px");
    await expect(page.getByTestId("lesson")).toHaveAttribute("data-status", "unsolved");
    await check();
    await playground.press("Lessons");
    await check();
  });
}
