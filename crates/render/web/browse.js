// Uses reports in headless Chromium as a reader would, and prints as JSON what was on show after each action.
//
//   node browse.js open=plan.html filter=orders sort=Partitions scheme=dark screenshot=plan.png
//
// The browser is `chromium` on PATH, or the one that CHROMIUM names.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
if (!executablePath) throw new Error("install Chromium, or name it in CHROMIUM");

const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
page.setDefaultTimeout(120_000);

/** @type {string[]} Errors, dialogs and requests for anything but the report. */
const trouble = [];
page.on("pageerror", (error) => trouble.push(error.message));
page.on("console", (message) => trouble.push(message.text()));
page.on("dialog", (dialog) => dialog.dismiss().then(() => trouble.push(`dialog: ${dialog.message()}`)));
page.on("request", (request) => request.isNavigationRequest() || trouble.push(`request: ${request.url()}`));

/** @type {Record<string, (value: string) => Promise<unknown>>} */
const actions = {
  open: (file) => page.goto(pathToFileURL(file).href),
  filter: (words) => page.getByRole("searchbox").fill(words),
  sort: (column) => page.locator("th").getByText(column, { exact: true }).first().click(),
  press: (label) => page.locator(".pager").getByText(label).filter({ visible: true }).first().click(),
  scheme: (scheme) => page.emulateMedia({ colorScheme: scheme === "dark" ? "dark" : "light" }),
  width: (width) => page.setViewportSize({ width: Number(width), height: 900 }),
  screenshot: (path) => page.evaluate(() => scrollTo(0, 0)).then(() => page.screenshot({ path, fullPage: true })),
};

function onShow() {
  /** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
  const visible = (selector, within = document) =>
    [...within.querySelectorAll(selector)].filter((each) => each instanceof HTMLElement).filter((each) => each.offsetParent);
  /** @type {(selector: string, within?: ParentNode) => string[]} */
  const texts = (selector, within) => visible(selector, within).map((each) => each.innerText);
  return {
    text: document.body.innerText,
    background: getComputedStyle(document.body).backgroundColor,
    overflows: document.documentElement.scrollWidth > innerWidth,
    tables: visible("table").map((table) => visible("tbody tr", table).map((row) => texts("td", row))),
    charts: visible("figure").map((figure) => ({
      title: texts("b", figure)[0],
      heights: visible(".columns i", figure).map((bar) => bar.offsetHeight),
    })),
    laneEnds: visible(".lane i").map((lane) => lane.offsetWidth + parseInt(getComputedStyle(lane).marginLeft, 10)),
  };
}

try {
  const views = [];
  for (const argument of process.argv.slice(2)) {
    const [action, ...value] = argument.split("=");
    const started = performance.now();
    await actions[action](value.join("="));
    views.push({ ...(await page.evaluate(onShow)), milliseconds: Math.round(performance.now() - started) });
  }
  console.log(JSON.stringify({ views, trouble }));
} finally {
  await browser.close();
}
