// Shows a chart's values on hover, touch and focus, and lets the legend hide series.
// Every figure is already in the page: nothing here computes one.
/* eslint-env browser */
"use strict";

/**
 * @param {ParentNode} root
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function all(root, selector) {
  return Array.from(root.querySelectorAll(selector));
}

/**
 * The points or bars of a figure that are on show.
 * @param {HTMLElement} figure
 */
function marksOf(figure) {
  return all(figure, ".series:not(.off) .point, .bars rect");
}

/**
 * Where a mark is in the window.
 * @param {Element} mark
 */
function centreOf(mark) {
  const box = mark.getBoundingClientRect();
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/**
 * @param {HTMLElement} figure
 * @param {MouseEvent} pointer
 * @returns {HTMLElement | undefined}
 */
function nearestMark(figure, pointer) {
  const across = figure.querySelector(".bars") ? 0 : 1;
  const marks = marksOf(figure);
  const distances = marks.map(centreOf).map((at) =>
    Math.hypot(across * (at.x - pointer.clientX), at.y - pointer.clientY));
  return marks[distances.indexOf(distances.reduce((a, b) => Math.min(a, b), Infinity))];
}

/**
 * Shows the values of a mark beside it, or of none.
 * @param {HTMLElement} figure
 * @param {HTMLElement} [mark]
 */
function read(figure, mark) {
  const [tip] = all(figure, ".tip");
  all(figure, ".read").forEach((each) => each.classList.remove("read"));
  tip.textContent = mark ? String(mark.dataset.tip).replace(/; /g, "\n") : "";
  if (!mark) return;
  mark.classList.add("read");
  const frame = figure.getBoundingClientRect();
  const at = centreOf(mark);
  const left = Math.min(at.x - frame.x - tip.offsetWidth / 2, frame.width - tip.offsetWidth);
  tip.style.left = `${Math.max(left, 0)}px`;
  tip.style.top = `${at.y - frame.y - tip.offsetHeight - 14}px`;
}

/**
 * The arrow keys go from mark to mark, through one series after another.
 * @param {HTMLElement} figure
 * @param {KeyboardEvent} event
 */
function readByKey(figure, event) {
  const marks = marksOf(figure);
  const at = marks.findIndex((mark) => mark.classList.contains("read"));
  /** @type {Record<string, number>} */
  const targets = {
    ArrowLeft: at - 1, ArrowUp: at - 1, ArrowRight: at + 1, ArrowDown: at + 1, Home: 0, End: -1,
  };
  if (event.key === "Escape") read(figure);
  if (!(event.key in targets)) return;
  event.preventDefault();
  read(figure, marks[(targets[event.key] + marks.length) % marks.length]);
}

/** @param {HTMLElement} figure */
function enableReading(figure) {
  const [area] = all(figure, ".plot, .bars");
  if (!area) return;
  // The browser's own tooltip serves only where there is no script.
  for (const mark of marksOf(figure)) {
    const [title] = all(mark, "title");
    mark.dataset.tip = String(title.textContent);
    title.remove();
  }
  const tip = figure.appendChild(document.createElement("div"));
  tip.className = "tip";
  tip.setAttribute("role", "status");
  area.tabIndex = 0;
  area.setAttribute("role", "group");
  area.setAttribute("aria-label", "Chart. The arrow keys read its values.");
  area.onpointermove = area.onpointerdown = (event) => read(figure, nearestMark(figure, event));
  area.onpointerleave = (event) => event.pointerType === "touch" || read(figure);
  area.onfocus = () => tip.textContent || read(figure, marksOf(figure)[0]);
  area.onblur = () => read(figure);
  area.onkeydown = (event) => readByKey(figure, event);
}

/** @param {HTMLElement} figure */
function enableLegend(figure) {
  all(figure, ".legend button").forEach((button, index) => {
    button.removeAttribute("disabled");
    button.setAttribute("aria-pressed", "true");
    button.onclick = () => {
      const isShown = button.getAttribute("aria-pressed") === "false";
      button.setAttribute("aria-pressed", String(isShown));
      all(figure, `[data-series="${index}"]`).forEach((each) => each.classList.toggle("off", !isShown));
    };
  });
}

all(document, "figure").forEach(enableReading);
all(document, "figure").forEach(enableLegend);
