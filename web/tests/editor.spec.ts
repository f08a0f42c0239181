import { expect } from "@playwright/test";
import { test } from "./playground";

test("the editor colours, mends, completes, describes and formats", async ({ page, playground }) => {
  await playground.open({ rules: "grid box(2, 2)\nlayer   été # 𝔦\nreport n = count(étè)\n" });
  await expect(page.locator(".token-keyword")).toHaveText(["grid", "layer", "report"]);
  await expect(page.locator(".cm-lintRange-error")).toHaveText("étè");
  await playground.button("1 error").click();
  await page.locator(".cm-panel-lint .cm-diagnosticAction").click();
  expect(await playground.reports()).toEqual(["n: 0"]);

  await playground.editor.press("ControlOrMeta+End");
  await page.keyboard.type("report m = all(not ét");
  await page.getByRole("option", { name: "été" }).click();
  await expect(page.locator("#reports .value")).toHaveText(["0", "true"]);
  await page.locator(".token-property").last().hover();
  await expect(page.locator(".hover")).toContainText("été is a layer");

  await playground.button("Format").click();
  await expect(page.locator(".cm-line").nth(1)).toHaveText(/^layer été +# 𝔦$/);
});
