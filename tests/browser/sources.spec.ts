// C and Fortran that is dropped, chosen or pasted.

import { expect, type Locator } from "@playwright/test";

import { test } from "./playground.ts";

const SWEEP = `#include "sweep.h"
void sweep(int n, real a[n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n - 1; j++)
      a[i][j] = WEIGHT * a[i - 1][j + 1];
}
`;
const HEADER = "typedef float real;\n#define WEIGHT 0.375f\n";
const SCALE = `subroutine scale(n, y)
  integer :: n, i
  real :: y(n)
  do i = 1, n
    y(i) = 0.625 * y(i)
  end do
end
`;

/** Each file is given by its bytes, as Latin-1. */
async function drop(target: Locator, files: Record<string, string>): Promise<void> {
  await target.evaluate((element, given) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(given)) {
      dataTransfer.items.add(new File([Uint8Array.from(text, (letter) => letter.charCodeAt(0))], name));
    }
    element.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, files);
}

/** Firefox gives a made-up paste event no data of the caller's, so it is set afterwards. */
async function paste(editor: Locator, text: string): Promise<void> {
  await editor.evaluate((element, given) => {
    const value = new DataTransfer();
    value.setData("text/plain", given);
    element.dispatchEvent(Object.defineProperty(new Event("paste", { bubbles: true, cancelable: true }), "clipboardData", { value }));
  }, text);
}

test("dropped C opens with its header, and its own lines are linked to the code and to a witness", async ({ playground, page }) => {
  await playground.open();
  await drop(playground.code, { "sweep.h": HEADER, "sweep.c": SWEEP.replaceAll("\n", "\r\n") });
  await playground.code.locator(".line", { hasText: "0.375f" }).hover();
  await expect(playground.editor.locator(".cm-line:has(.linked)")).toHaveText([/a\[i\]\[j\] = WEIGHT/]);
  await expect(playground.editor).not.toContainText("typedef");

  await playground.append('knl = lp.prioritize_loops(knl, "j,i")');
  await expect(playground.steps.last()).toHaveAttribute("data-verdict", "changes");
  await expect(playground.steps.last()).toContainText(/line 7/i);
  await page.reload();
  await expect(playground.code).toContainText("0.375f");

  await drop(playground.code, { "old.c": "/* caf\xe9 */" });
  await expect(page.getByText("is not text in UTF-8")).toBeVisible();
  await expect(playground.editor).toContainText("WEIGHT");
});

test("pasted Fortran opens as a new document, but not inside a string, and Python is just pasted", async ({ playground, page }) => {
  await playground.open();
  await playground.editor.press("ControlOrMeta+End");
  await paste(playground.editor, "\na = 1; b = 2");
  await expect(playground.editor).toContainText("a = 1; b = 2");

  await paste(playground.editor, SCALE);
  await expect(playground.code).toContainText("0.625f");
  await playground.editor.getByText("end do").click();
  await page.keyboard.press("End");
  await paste(playground.editor, "\n  do i = 1, n\n    y(i) = y(i) + 0.875\n  end do");
  await expect(playground.code).toContainText(/0\.625f[^]*0\.875f/);

  await page.goBack();
  await expect(playground.editor).toContainText("a = 1; b = 2");
});

test("a file that is dropped on one side of a comparison takes its place", async ({ playground, page }) => {
  await playground.open();
  await playground.press("Compare");
  const side = (name: string): Locator => page.getByRole("textbox", { name: `${name} source` });
  await drop(side("First"), { "scale.f90": SCALE });
  await drop(side("Second"), { "scale.c": "void scale(int n, float y[n]) { for (int i = 0; i < n; i++) y[i] *= 0.625f; }" });
  await expect(side("First")).toContainText("end do");
  await expect(side("Second")).toContainText("*= 0.625f");
  await expect(page.getByTestId("sameness")).toHaveAttribute("data-verdict", "equal");
});
