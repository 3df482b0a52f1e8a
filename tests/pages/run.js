// Usage: run.js FLEETWATT FOLDER. Writes each kind of page into FOLDER, and uses it in Chromium as
// a reader would. Screenshots are left there too.
/* eslint-env node */
"use strict";

const assert = require("assert");
const { execFileSync } = require("child_process");
const fs = require("fs");
const path = require("path");
const { Browser } = require("./browser");

const [fleetwatt, folder] = process.argv.slice(2).map((each) => path.resolve(each));
const FIGURES = fs.readFileSync(path.join(__dirname, "figures.js"), "utf8");
const TITLE = "</script><script>alert(1)</script>";
const PHONE = 360;
const LONGEST_MS = 600000;

const REPORTS = {
  run: "chat --duration 10min",
  sweep: "u-curve --vary power_cap=200:700:50",
  compare: "chat --duration 1min --vary power_cap=none,300W --seeds 3",
  tune: "chat --duration 1min --vary power_cap=300:700:100 --minimize energy.gpu.j_per_token " +
    "--require slo.attainment>=0.9",
  capacity: "chat --duration 1min --replicas 32 --request-rate 100 --row-budget 40.8kW " +
    "--policies uniform --seeds 1 --burst 1m",
  validate: "table.csv",
  learn: "levers --duration 10min",
};

// For each core lesson, given its controls' choices: the runs and the metric of its first line.
const EXPLORERS = {
  "floor": ({ meter }) => ["loads", `energy.${meter}.j_per_token`],
  "batching": ({ meter }) => ["batches", `energy.${meter}.j_per_token`],
  "u-curve": ({ meter }) => ["caps", `energy.${meter}.j_per_token`],
  "locks": () => ["locks", "energy.gpu.j_per_token"],
  "phases": () => ["locks", "latency.ttft_ms.mean"],
  "money": ({ load }) => [load, "cost.per_million_tokens"],
};

const fileOf = (name) => path.join(folder, `${name}.html`);

function write(name, words) {
  return JSON.parse(execFileSync(fleetwatt, [...words, "--html", fileOf(name), "--format", "json"],
    { cwd: folder, maxBuffer: 1e9, stdio: "pipe" }));
}

async function open(browser, name, options) {
  await browser.open(fileOf(name), options);
  await browser.evaluate(FIGURES);
}

const call = (browser, name, ...values) =>
  browser.evaluate(`${name}(${values.map((each) => JSON.stringify(each))})`);
const textOf = (browser, selector) =>
  browser.evaluate(`document.querySelector(${JSON.stringify(selector)}).textContent`);
const countShown = (browser, selector) => browser.evaluate(
  `[...document.querySelectorAll(${JSON.stringify(selector)})]` +
  ".filter((each) => each.getBoundingClientRect().height > 0).length");

async function keepScreenshot(browser, name) {
  fs.writeFileSync(path.join(folder, `${name}.png`), await browser.screenshot());
}

async function checkReport(browser, kind) {
  const hasTitle = kind !== "validate" && kind !== "learn";
  const json = write(kind, [kind, ...REPORTS[kind].split(" "), ...(hasTitle ? ["--title", TITLE] : [])]);
  for (const width of [1000, PHONE]) {
    await open(browser, kind, { width });
    await browser.evaluate(`FIGURES.${kind}(document, ${JSON.stringify(json)}); checkPage(document)`);
    assert(!hasTitle || (await textOf(browser, "h1")).includes(TITLE), "the title is not text");
  }
}

async function checkReading(browser) {
  const json = write("caps", ["sweep", "u-curve", "--vary", "power_cap=200:700:100"]);
  const assertTip = async (index) => {
    const [cap, joules] = (await textOf(browser, ".tip")).match(/(?<=: )[\d.]+/g).map(Number);
    const { settings, metrics } = json.points[index];
    assert.strictEqual(cap, settings.power_cap);
    assert(Math.abs(joules / metrics.energy.gpu.j_per_token - 1) < 0.006, `${joules} J on hover`);
  };
  await open(browser, "caps");
  await browser.point(".point use", { index: 3 });
  await assertTip(3);
  await browser.point("h1");
  await browser.focus(".plot");
  await assertTip(0);
  await browser.press("ArrowRight");
  await assertTip(1);
  await browser.focus("select");
  const seen = new Set();
  for (let step = 0; step < 12; step++) {
    seen.add(await call(browser, "checkMenu", json));
    await browser.press("ArrowDown");
  }
  assert.strictEqual(seen.size, 12, "the menu does not move");
}

async function checkLegendAndBands(browser) {
  write("lines", ["sweep", "u-curve", "--vary", "power_cap=300:700:200", "--vary", "max_num_seqs=8,32",
    "--num-prompts", "100", "--draws", "20"]);
  await open(browser, "lines");
  const lines = "main > figure:first-of-type .series";
  assert.strictEqual(await countShown(browser, `${lines} .band`), 2);
  await browser.point("figure .legend button", { clicks: true });
  assert.strictEqual(await countShown(browser, lines), 1);
  await browser.press(" ");
  assert.strictEqual(await countShown(browser, lines), 2);
  await keepScreenshot(browser, "bands");
}

async function checkGuessing(browser) {
  assert.deepStrictEqual(await call(browser, "checkGuess"), ["", true]);
  const verdicts = [];
  for (let index = 0; index < await countShown(browser, ".guess label"); index++) {
    await browser.point(".guess label", { index, clicks: true });
    const [verdict, isVeiled] = await call(browser, "checkGuess");
    assert(!isVeiled, "the answer stays veiled");
    verdicts.push(verdict);
  }
  assert.strictEqual(verdicts.filter((each) => each.includes("Right.")).length, 1, verdicts);
}

// Sets each control by key to the options of a view, and gives that view's runs and metric.
async function choose(browser, lesson, json, view) {
  const names = Object.keys(view.choices);
  for (const [number, name] of names.entries()) {
    const options = [...new Set(json.views.map((each) => each.choices[name]))];
    const control = `.explorer:not(.guess) fieldset:nth-child(${number + 1})`;
    const isSlider = await countShown(browser, `${control} [type=range]`);
    await browser.focus(`${control} input`);
    await browser.press(isSlider ? "Home" : " ");
    for (let step = options.indexOf(view.choices[name]); step > 0; step--) await browser.press("ArrowRight");
  }
  const [group, metric] = EXPLORERS[lesson](view.choices);
  for (const name of names.filter((each) => each in view.runs[group][0].settings))
    assert.strictEqual(String(view.runs[group][0].settings[name]), view.choices[name]);
  return [view.runs[group], metric];
}

async function checkLesson(browser, lesson) {
  const json = write(lesson, ["learn", lesson]);
  assert(fs.statSync(fileOf(lesson)).size < 2e6, "the page is over 2 MB");
  for (const [width, scheme, place] of [[1000, "light", 1], [PHONE, "dark", 0.4]]) {
    await open(browser, lesson, { width, scheme });
    await keepScreenshot(browser, `${lesson}-${scheme}-guess`);
    await checkGuessing(browser);
    await browser.evaluate("checkPage(document)");
    const view = json.views[Math.round(place * (json.views.length - 1))];
    const [runs, metric] = await choose(browser, lesson, json, view);
    await browser.focus(".cursor input");
    for (const key of ["Home", "ArrowRight", "ArrowRight"]) await browser.press(key);
    await call(browser, "checkExplorer", runs, metric, 2);
    await browser.point(".view:not([hidden]) .point use", { index: 4, clicks: true });
    await call(browser, "checkExplorer", runs, metric, 4);
    await keepScreenshot(browser, `${lesson}-${scheme}`);
  }
  await browser.point("summary", { clicks: true });
  assert.match(await textOf(browser, "details[open] p"), /^Answer: .*\d/);
}

async function checkWithoutScreenOrScript(browser) {
  const paper = "getComputedStyle(document.body).backgroundColor";
  await open(browser, "u-curve", { scheme: "dark" });
  const [charts, dark] = [await countShown(browser, "figure"), await browser.evaluate(paper)];
  for (const options of [{ hasScript: false }, { media: "print", scheme: "dark" }]) {
    await browser.open(fileOf("u-curve"), options);
    assert.strictEqual(await countShown(browser, "figure"), charts);
    assert(await countShown(browser, ".readout tr") > 10, "the readout's figures are missing");
    assert.strictEqual(await countShown(browser, "[type=range]"), 0);
    assert.strictEqual(await browser.evaluate("getComputedStyle(document.querySelector('.answer')).filter"),
      "none");
    assert.notStrictEqual(await browser.evaluate(paper), dark);
  }
}

const CHECKS = [
  ...Object.keys(REPORTS).map((kind) => [kind, (browser) => checkReport(browser, kind)]),
  ["hover, focus and the menu of metrics", checkReading],
  ["the legend and bands", checkLegendAndBands],
  ...Object.keys(EXPLORERS).map((name) => [`learn ${name}`, (browser) => checkLesson(browser, name)]),
  ["in print, and without script", checkWithoutScreenOrScript],
];

async function main() {
  fs.rmSync(folder, { recursive: true, force: true });
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, "table.csv"),
    "max_concurrency,input_tokens,output_tokens,energy.gpu.j_per_token\n" +
    "1,128,128,3\n8,128,128,0.5\n64,128,128,0.1\n");
  const browser = new Browser(path.join(folder, "profile"));
  setTimeout(() => browser.process.kill(), LONGEST_MS).unref();
  process.exitCode = 1; // if Chromium dies, this function never ends
  await browser.start();
  let failures = 0;
  for (const [name, check] of CHECKS) {
    const problems = await check(browser).then(() => [], (error) => [error.message]);
    problems.push(...browser.complaints.splice(0));
    console.log(problems.length ? `FAILED ${name}: ${problems.join("\n")}` : `ok ${name}`);
    failures += problems.length;
  }
  await browser.close();
  process.exitCode = failures ? 1 : 0;
}

main();
