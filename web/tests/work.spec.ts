import { deflateSync } from "node:zlib";
import { expect } from "@playwright/test";
import { EAST, linkTo, Playground, test } from "./playground";

test("a link carries the rule, the input, the settings and the step", async ({
  page,
  playground,
  browser,
}) => {
  await playground.open({ rules: EAST });
  await page.getByRole("textbox", { name: "far" }).fill("2");
  await page.getByLabel("seed").fill("18446744073709551615");
  await page.getByRole("tab", { name: "Input" }).click();
  await page.getByRole("textbox", { name: "Input" }).fill("........\n##......");
  await playground.goTo(2);
  const other = new Playground(await browser.newPage());
  await other.page.goto(await playground.link());
  await other.showsRow("....##..");
  expect(await other.project()).toEqual(await playground.project());
  await other.page.close();
});

test("work survives a reload, a link, an example and another tab", async ({ page, playground, context }) => {
  await playground.open({ name: "mine", rules: EAST });
  await playground.write(`# first\n${EAST}`);
  await page.waitForURL(/#work=/);
  await page.reload();
  await expect(playground.editor).toContainText("# first");
  const address = page.url();

  for (const elsewhere of ["#example=life", linkTo({ name: "theirs", rules: EAST })]) {
    await page.goto(elsewhere);
    await expect(playground.editor).not.toContainText("# first");
    await playground.button("Go back to it").click();
    await expect(playground.editor).toContainText("# first");
  }

  const other = new Playground(await context.newPage());
  await other.page.goto("");
  await expect(other.editor).toContainText("# first");
  await other.write(`# second\n${EAST}`);
  await other.reports();
  await playground.write(`# third\n${EAST}`);
  await expect(page).not.toHaveURL(address);
  await other.page.reload();
  await expect(other.editor).toContainText("# second");
  await playground.button("Gallery").click();
  await expect(page.locator(".draft strong")).toHaveText(["mine", "mine"]);
});

test("a damaged link gets a message, and the page goes on", async ({ page, playground }) => {
  const whole = linkTo({ rules: EAST });
  const packed = (text: string | Buffer) => `#link=${deflateSync(text).toString("base64url")}`;
  const damaged = [
    whole.slice(0, -3),
    whole.slice(0, 40) + whole.slice(44),
    "#link=%%",
    "#link",
    packed('{"version":1,"project":{"rules":7}}\n'),
    packed(Buffer.alloc(64 << 20)),
  ];
  for (const link of damaged) {
    await page.goto(link);
    await expect(page.getByRole("alert")).toContainText("This link is damaged");
    await playground.button("Dismiss").click();
    await expect(playground.editor).toContainText("rule season");
  }
  await page.goto("#example=forrest");
  await expect(page.getByRole("alert")).toContainText("did you mean the shipped rule forest?");
});

test("text from rules, inputs and links stays text", async ({ page, playground }) => {
  const markup = "<u id=bad>x</u>";
  const rules = `${EAST}layer more # ${markup}\nreport said = "${markup}"\nprint("${markup}")\nexample "${markup}" { report cells = 1 }\n`;
  await playground.open({ name: markup, inputName: markup, rules });
  expect(await playground.reports()).toEqual(["cells: 1", `said: ${markup}`]);
  await expect(page.locator("#reports .print")).toHaveText(markup);
  await page.locator(".token-property", { hasText: "more" }).hover();
  await expect(page.locator(".hover")).toContainText(markup);
  await page.getByRole("tab", { name: "Input" }).click();
  await expect(page.locator("#examples")).toContainText(markup);
  await page.getByRole("textbox", { name: "Input" }).fill(markup);
  await expect(page.locator("#trouble")).toContainText(markup);
  await page.goto("#example=life");
  await expect(page.locator(".notice")).toContainText(markup);
  await playground.button("Gallery").click();
  await expect(page.locator(".draft")).toContainText(markup);
  await expect(page.locator("#bad")).toHaveCount(0);
});
