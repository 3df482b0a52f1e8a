// Runs inside a page, and compares what is drawn there with the same command's JSON.
/* eslint-env browser */
/* global all */
/* exported FIGURES, checkPage, checkExplorer, checkMenu, checkGuess */
"use strict";

function expect(holds, what) {
  if (!holds) throw new Error(what);
}

function expectNear(actual, wanted, what, share = 1e-6) {
  expect(Math.abs(actual - wanted) <= share * Math.abs(wanted), `${what}: ${actual}, not ${wanted}`);
}

function expectSame(actual, wanted, what) {
  expect(actual.length === wanted.length && wanted.length > 0, `${what}: ${actual.length} values`);
  wanted.forEach((value, i) => expectNear(actual[i], value, what));
}

const values = (root, selector, key) => all(root, selector).map((each) => +each.dataset[key]);
const ascending = (numbers) => [...numbers].sort((a, b) => a - b);

function figure(page, caption) {
  const found = all(page, "figure").find((each) => caption.test(each.firstElementChild.textContent));
  expect(found, `no figure ${caption}`);
  return found;
}

function expectInAnswer(page, value) {
  const answer = page.querySelector(".answer").textContent;
  const numbers = answer.replace(/(\d),(?=\d{3})/g, "$1").match(/\d+(\.\d+)?/g).map(Number);
  expect(numbers.some((each) => Math.abs(each / value - 1) < 0.006), `${value} is not in "${answer}"`);
}

const FIGURES = {
  run(page, json) {
    expectInAnswer(page, json.energy.gpu.j_per_token);
    const { split, overhead } = json.energy;
    const joules = [split.floor_j, split.context_j, split.prefill_j, split.decode_j,
                    overhead.host_j, overhead.cooling_j];
    expectSame(values(figure(page, /energy goes/), "rect", "y"),
               joules.map((each) => each / json.tokens.output), "the split");
    for (const [caption, name] of [[/first token/, "ttft_ms"], [/later token/, "tpot_ms"]])
      expectSame(values(figure(page, caption), ".mark", "x"),
                 [json.latency[name].p50, json.latency[name].p99], name);
    const watts = values(figure(page, /Power over time/), '[data-name="Nodes"] .point', "y");
    expectNear(Math.max(...watts), json.power.row.peak_w, "the peak");
  },
  sweep(page, json) {
    const curve = figure(page, /at the GPU/);
    expectSame(values(curve, ".point", "x"), json.points.map((each) => each.settings.power_cap), "caps");
    expectSame(values(curve, ".point", "y"),
               json.points.map((each) => each.metrics.energy.gpu.j_per_token), "the U");
    expectSame(values(curve, ".mark", "x"), [json.minimum.gpu.settings.power_cap], "the minimum");
    const front = json.points.filter((each) => each.pareto);
    expectSame(ascending(values(page, '[data-name="Pareto front"] .point', "y")),
               ascending(front.map((each) => each.metrics.energy.gpu.j_per_token)), "the front");
  },
  compare(page, json) {
    const sides = json.scenarios.map((each) => each.metrics);
    expectSame(values(figure(page, /facility/), "rect", "y"),
               sides.map((each) => each.energy.facility.j_per_token), "energy");
    expectSame(values(figure(page, /first token/), "rect", "y"),
               sides.map((each) => each.latency.ttft_ms.p99), "TTFT");
  },
  tune(page, json) {
    const best = json.best.metrics.energy.gpu.j_per_token;
    expectInAnswer(page, best);
    expectSame(values(page, "rect.marked", "y"), [best], "the best");
  },
  validate(page, json) {
    const rows = json.rows.map((each) => each.metrics["energy.gpu.j_per_token"]);
    const points = ".point:not(.quiet)";
    expectSame(values(page, points, "x"), rows.map((each) => each.measured), "measured");
    expectSame(values(page, points, "y"), rows.map((each) => each.predicted), "predicted");
  },
  capacity(page, json) {
    const nodes = values(figure(page, /Nodes in the row/), "rect", "y");
    expectNear(nodes[0], json.nodes.nameplate, "nameplate");
    expect(nodes.slice(1).includes(json.nodes.safe), "no bar shows the safe nodes");
    expectInAnswer(page, json.nodes.safe);
  },
  learn(page, json) {
    const levels = json.runs.stack.map((each) => each.energy.gpu.j_per_token);
    expectSame(values(page, "rect", "y"), [...levels, levels.at(-1)], "the waterfall");
  },
};

function centre(element, axis) {
  const box = element.getBoundingClientRect();
  return axis === "x" ? box.x + box.width / 2 : box.y + box.height / 2;
}

// Where a reader would put a value, going by the numbers on the axis.
function rulerOf(chart, axis) {
  const ticks = all(chart, `.tick.${axis}:not(.crowded)`);
  const isLog = /log scale/.test(chart.querySelector(`.${axis}-label`).textContent);
  const warp = isLog ? Math.log : Number;
  const read = (text) =>
    parseFloat(text.replaceAll(",", "")) * ({ k: 1e3, M: 1e6, G: 1e9 }[text.at(-1)] || 1);
  expect(ticks.length >= 2, "an axis has under two numbers");
  const [a, b] = [ticks[0], ticks.at(-1)].map((tick) => [warp(read(tick.textContent)), centre(tick, axis)]);
  return (value) => a[1] + ((warp(value) - a[0]) * (b[1] - a[1])) / (b[0] - a[0]);
}

function checkPlaces(chart) {
  const hasBars = chart.querySelector(".bars");
  for (const axis of hasBars ? ["x"] : ["x", "y"]) {
    const ruler = rulerOf(chart, axis);
    for (const each of all(chart, hasBars ? "rect" : ".point")) {
      const box = each.getBoundingClientRect();
      const drawn = hasBars ? [box.left, box.right] : [centre(each.querySelector("use"), axis)];
      const wanted = ruler(+each.dataset[hasBars ? "y" : axis]);
      expect(drawn.some((at) => Math.abs(at - wanted) < 2.5), `drawn at ${drawn}, not ${wanted}`);
      expect(/\d/.test(each.dataset.tip), "a point has no value on hover");
    }
  }
}

function checkLabels(chart, width) {
  const labels = all(chart, ".tick, .note, .callout")
    .map((each) => [each.textContent, each.getBoundingClientRect()])
    .filter(([, box]) => box.width > 0);
  labels.forEach(([text, a], i) => {
    expect(a.left >= 0 && a.right <= width, `"${text}" is cut off`);
    for (const [other, b] of labels.slice(i + 1))
      expect(a.right <= b.left || b.right <= a.left || a.bottom - 2 <= b.top || b.bottom - 2 <= a.top,
             `"${text}" overlaps "${other}"`);
  });
}

// A reader takes a label to belong to the nearest mark.
function checkCallouts(chart) {
  for (const callout of all(chart, ".callout")) {
    const box = callout.getBoundingClientRect();
    const distance = (mark) => Math.hypot(
      Math.max(box.left - centre(mark, "x"), centre(mark, "x") - box.right, 0),
      centre(callout, "y") - centre(mark, "y"));
    expect(distance(callout.previousElementSibling) < Math.min(...all(chart, ".mark").map(distance)) + 3,
           `"${callout.textContent}" is nearer to another mark than to its own`);
  }
}

const isShown = (element) => element.checkVisibility();

function checkCharts(root) {
  for (const chart of all(root, "figure").filter(isShown)) {
    checkPlaces(chart);
    checkLabels(chart, innerWidth);
    checkCallouts(chart);
  }
}

function checkPage(page) {
  expect(all(page, "link, img, iframe, [src]").length === 0, "it loads something");
  expect(page.scripts.length === 1, "it has a script that is not ours");
  expect(page.querySelector("h1 + .answer, h1 + .guess + .answer"), "it does not lead with the answer");
  expect(page.querySelector("dl + footer"), "it does not end with the facts");
  expect(page.documentElement.scrollWidth <= page.documentElement.clientWidth, "it is wider than the screen");
  checkCharts(page);
}

function shownView(explorer) {
  const views = all(explorer, ".view").filter(isShown);
  expect(views.length === 1, `${views.length} views are on show`);
  return views[0];
}

const at = (json, path) => path.split(".").reduce((part, key) => part[key], json);

// The view on show must be that of `runs`: its first line, and the tile at the cursor.
function checkExplorer(runs, path, row) {
  const view = shownView(document.querySelector(".explorer:not(.guess)"));
  const line = view.querySelector(".series");
  const drawn = values(line, ".point", "y");
  const wanted = runs.map((run) => at(run, path));
  const unit = line.dataset.name === "Prefill" ? wanted[wanted.length - 1] : 1;
  expectSame(values(line, ".point", "x"), runs.map((run) => run.value), "x");
  expectSame(drawn, wanted.map((each) => each / unit), path);
  expectSame(values(line, ".here", "x"), [runs[row].value], "the cursor");
  const tile = view.querySelector(".tiles dd").textContent;
  const digits = (number) => number / 10 ** Math.floor(Math.log10(number) + 0.01);
  expectNear(digits(parseFloat(tile.replace(/[$,]/g, ""))), digits(wanted[row]), `the tile ${tile}`, 0.05);
  checkCharts(view);
}

function checkMenu(json) {
  const name = document.querySelector("select").selectedOptions[0].textContent;
  expectSame(values(shownView(document.querySelector(".explorer")), ".point", "y"),
             json.points.map((point) => at(point.metrics, name)), name);
  return name;
}

// The verdict on show, and whether the answer is still veiled.
function checkGuess() {
  const verdicts = all(document, ".guess .view").filter(isShown).map((view) => view.textContent.trim());
  return [verdicts.join(), getComputedStyle(document.querySelector(".answer")).filter !== "none"];
}
