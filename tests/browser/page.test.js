import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";

import { launch, repository, serve, shell } from "./support.js";

const SHOP = join(repository, "fixtures/shop");
const NIGHTLY = "?resource=job.nightly&target=prod";
const HOSTILE = "</script><b>=1+1";
let browser, shop;

before(async () => ([browser, shop] = await Promise.all([launch(), serve(SHOP, "--as-of", "2027-01-01")])));
after(async () => {
  shop?.stop();
  await browser?.close();
});

/** Opens a page, and fails the test if it logs an error or asks any other origin for anything. */
async function open(t, address, options) {
  const page = await browser.newPage({ permissions: ["clipboard-read", "clipboard-write"], ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => new URL(request.url()).origin !== new URL(address).origin && faults.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return page;
}

function folder(t, files = {}) {
  const path = mkdtempSync(join(tmpdir(), "bricklint-"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(path, name), text);
  t.after(() => rmSync(path, { recursive: true }));
  return path;
}

/** Does something to the page, and waits until the address has followed. */
async function change(page, action) {
  const was = page.url();
  await action();
  await page.waitForFunction((was) => location.href !== was && !document.body.ariaBusy, was);
}

const control = (page, label) => page.getByLabel(label, { exact: true });
const value = (page, selector) => page.locator(`${selector} data`).first().getAttribute("value");
const perMonth = (page) => value(page, '[data-figure="per_month"]');

async function assertAgreesWithCommand(page, cwd, target = null) {
  await page.click("#copy-command");
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  const estimate = JSON.parse(shell(cwd, `${copied} --format json`)).estimates.find((own) => own.target === target);
  assert.equal(await perMonth(page), estimate.per_month.total);
  assert.equal(await value(page, '[data-figure="per_run"]'), estimate.per_run.total);
  for (const [name, option] of Object.entries(estimate.comparison)) {
    assert.equal(await value(page, `[data-option="${name}"] .amount`), option.per_month.total, name);
  }
  const shown = await page.locator('[data-figure="per_month"] data').textContent();
  assert.ok(Math.abs(Number(shown.replace(/[$,]/g, "")) - Number(estimate.per_month.total)) <= 0.5, shown);
}

async function type(page, label, text) {
  await control(page, label).fill(text);
  await page.keyboard.press("Enter");
}

test("each control moves the figures to those of the copied command", async (t) => {
  const page = await open(t, shop.address);
  await change(page, () => page.locator(".ranking tr", { hasText: "prod" }).getByRole("link", { name: "nightly" }).click());
  const actions = [
    () => control(page, "Max workers slider").fill("8"),
    () => type(page, "Node type", "r5d.xlarge"),
    () => control(page, "VMs").selectOption("On demand"),
    () => control(page, "Photon").check(),
    () => control(page, "Photon speed-up slider").fill("2.5"),
    () => control(page, "Scales with cores").check(),
    () => control(page, "Size").selectOption("Fixed"),
    () => control(page, "Workers").fill("3"),
    () => control(page, "Task orders slider").fill("12"),
    () => control(page, "Schedule").selectOption("Weekdays"),
    () => type(page, "Quartz cron", "0 0 1,13 * * ?"),
    () => control(page, "Region").selectOption("eu-west-1"),
    () => control(page, "Tier").selectOption("enterprise"),
    () => control(page, "DBU discount slider").fill("20"),
  ];
  for (const action of actions) {
    const was = await perMonth(page);
    await change(page, action);
    assert.notEqual(await perMonth(page), was, String(action));
    await assertAgreesWithCommand(page, SHOP, "prod");
  }
  assert.equal(await page.locator('[data-option="serverless"]').count(), 0);
  await change(page, () => control(page, "Serverless DBUs an hour").fill("6"));
  assert.equal(await page.locator('[data-option="serverless"]').count(), 1);
  await assertAgreesWithCommand(page, SHOP, "prod");

  const reopened = await open(t, page.url());
  assert.equal(await perMonth(reopened), await perMonth(page));
  assert.equal(await control(reopened, "Workers").inputValue(), "3");
});

test("the keyboard alone brings a job within its policy", async (t) => {
  const page = await open(t, shop.address + NIGHTLY);
  assert.match(await page.textContent("#verdict"), /max_workers is 24, but policy "etl-jobs" allows at most 10/);
  const focused = () => page.evaluate(() => document.activeElement.id);
  for (let presses = 0; presses < 20 && (await focused()) !== "slide-set-max.main"; presses++) await page.keyboard.press("Tab");
  for (let workers = 24; workers > 10; workers--) await page.keyboard.press("ArrowLeft");
  await page.waitForURL(/max\.main=10$/);
  assert.match(await page.textContent("#verdict"), /Allowed by policy etl-jobs/);
  assert.equal(await control(page, "Max workers").inputValue(), "10");

  await change(page, () => page.keyboard.press("Home"));
  assert.equal(await control(page, "Min workers").inputValue(), "0");
  await control(page, "Size").focus();
  await change(page, () => page.keyboard.press("ArrowUp"));
  assert.equal(await focused(), "set-size.main");
});

test("a cheaper node type saves what it says, and Back undoes it", async (t) => {
  const page = await open(t, `${shop.address}?resource=job.report&target=prod`);
  const [was, saving] = [await perMonth(page), await value(page, ".cheaper")];
  await change(page, () => page.locator(".cheaper a").first().click());
  assert.equal(await value(page, '[data-figure="change"]'), `-${saving}`);
  await page.goBack();
  await page.locator(`[data-figure="per_month"] data[value="${was}"]`).waitFor();
});

test("a name stays text on the page and in the saved report", async (t) => {
  const cluster = { spark_version: "17.3.x-scala2.13", node_type_id: "i3.xlarge", num_workers: 2 };
  const tasks = [{ task_key: HOSTILE, notebook_task: { notebook_path: "/a" }, new_cluster: cluster }];
  const schedule = { quartz_cron_expression: "0 0 2 * * ?", timezone_id: "UTC" };
  const path = folder(t, { "job.json": JSON.stringify({ name: HOSTILE, schedule, tasks }) });
  const server = await serve(path);
  t.after(server.stop);
  const page = await open(t, server.address);
  await change(page, () => page.getByRole("link", { name: HOSTILE }).click());
  await change(page, () => control(page, `Task ${HOSTILE}`).fill("45"));
  assert.equal(await page.textContent("h2"), HOSTILE);
  await assertAgreesWithCommand(page, path);

  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save")]);
  await download.saveAs(join(path, "saved.html"));
  const saved = await open(t, pathToFileURL(join(path, "saved.html")).href);
  assert.equal(await saved.textContent("h2"), HOSTILE);
  assert.equal(await perMonth(saved), await perMonth(page));
});

test("with no project it is a calculator", async (t) => {
  const path = folder(t);
  const server = await serve(path);
  t.after(server.stop);
  const page = await open(t, server.address);
  await change(page, () => control(page, "Cloud").selectOption("azure"));
  await change(page, () => type(page, "Node type", "Standard_DS3_v2"));
  assert.match(await page.locator('#nodes [value="Standard_DS3_v2"]').textContent(), /^4 cores · 14 GB · \$[\d.]+ an hour$/);
  await assertAgreesWithCommand(page, path);
});

test("the project's table can be searched and sorted, on the page and in the report", async (t) => {
  const report = join(folder(t), "report.html");
  writeFileSync(report, shell(SHOP, "bricklint cost --as-of 2027-01-01 --format html"));
  const names = (page) => page.locator(".ranking tbody tr:visible td:first-child a").allTextContents();
  for (const address of [shop.address, pathToFileURL(report).href]) {
    const page = await open(t, address);
    const step = (action) => (address === shop.address ? change(page, action) : action());
    assert.deepEqual((await names(page)).slice(0, 3), ["report", "nightly", "forecast"]);
    await step(() => page.locator(".ranking th").getByText("Per run").click());
    await step(() => page.getByRole("searchbox").fill("prod"));
    assert.deepEqual(await names(page), ["forecast", "nightly", "report", "cluster team"]);
  }
});

test("it fits a narrow screen, and follows the colour scheme", async (t) => {
  const backgrounds = new Set();
  for (const [query, colorScheme] of [["", "light"], [`${NIGHTLY}&max.main=8`, "dark"]]) {
    const page = await open(t, shop.address + query, { colorScheme, viewport: { width: 360, height: 740 } });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
  }
  assert.equal(backgrounds.size, 2);
});

test("it says so when the server is gone", async (t) => {
  const server = await serve(SHOP);
  t.after(server.stop);
  const page = await browser.newPage();
  await page.goto(server.address + NIGHTLY);
  await page.route("**/figures?*", (route) => route.abort());
  await control(page, "Photon").check();
  await page.locator("#lost").waitFor();
});
