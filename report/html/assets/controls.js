// An explorer holds a view for every setting of its controls, drawn beforehand. This shows the
// one that is asked for.
/* global all, nearestMark */
/* eslint-env browser */
"use strict";

/**
 * The option that a control is set to, from 0; -1 for none.
 * @param {HTMLElement} control
 */
function choiceOf(control) {
  const input = control.querySelector("select, [type=range], input:checked");
  return input ? Number(/** @type {HTMLInputElement} */ (input).value) : -1;
}

/**
 * Says in words where a slider stands.
 * @param {HTMLElement} control
 * @param {string} words
 */
function labelSlider(control, words) {
  all(control, "output")[0].textContent = words;
  all(control, "input")[0].setAttribute("aria-valuetext", words);
}

/**
 * Shows one row of a view's readout as tiles.
 * @param {HTMLElement} view
 * @param {HTMLElement[]} cells
 */
function showTiles(view, cells) {
  const tiles = document.createElement("dl");
  tiles.className = "tiles";
  all(view, ".readout th").forEach((heading, column) => {
    if (column === 0) return; // the slider shows it
    const tile = tiles.appendChild(document.createElement("div"));
    tile.appendChild(document.createElement("dt")).textContent = heading.textContent;
    tile.appendChild(document.createElement("dd")).textContent = cells[column].textContent;
  });
  view.prepend(tiles);
}

/**
 * Draws a line through the points that stand at `x`.
 * @param {HTMLElement} view
 * @param {string | undefined} x
 */
function showCursor(view, x) {
  for (const plot of all(view, ".plot > svg")) {
    all(plot, ".point").forEach((point) => point.classList.toggle("here", point.dataset.x === x));
    const [marker] = all(plot, ".here use");
    if (!marker) continue;
    const line = document.createElementNS(plot.namespaceURI, "line");
    line.setAttribute("class", "cursor-line");
    line.setAttribute("y2", "100%");
    for (const end of ["x1", "x2"]) line.setAttribute(end, String(marker.getAttribute("x")));
    plot.prepend(line);
  }
}

/**
 * The cursor picks a row of the readout, whose first column is the charts' x.
 * @param {HTMLElement} cursor
 * @param {HTMLElement} view
 */
function followCursor(cursor, view) {
  const rows = all(view, ".readout tbody tr");
  all(view, ".tiles, .cursor-line").forEach((each) => each.remove());
  cursor.hidden = rows.length === 0;
  if (cursor.hidden) return;
  const input = /** @type {HTMLInputElement} */ (all(cursor, "input")[0]);
  input.max = String(rows.length - 1);
  const cells = all(rows[choiceOf(cursor)], "td");
  labelSlider(cursor, String(cells[0].textContent));
  showTiles(view, cells);
  showCursor(view, cells[0].dataset.value);
}

/**
 * The views are in the order of a number whose digits are the controls.
 * @param {HTMLElement} explorer
 */
function update(explorer) {
  let index = 0;
  for (const control of all(explorer, "fieldset:not(.cursor)")) {
    const options = all(control, "option, label");
    index = index * options.length + choiceOf(control);
    if (control.matches(".slider")) labelSlider(control, String(options[choiceOf(control)].textContent));
  }
  const views = all(explorer, ".view");
  views.forEach((view, at) => (view.hidden = at !== index));
  all(explorer, ".cursor").forEach((cursor) => followCursor(cursor, views[index]));
}

/**
 * A click on a chart moves the cursor there.
 * @param {HTMLElement} explorer
 * @param {HTMLElement} view
 */
function enablePointing(explorer, view) {
  const input = /** @type {HTMLInputElement | null} */ (explorer.querySelector(".cursor input"));
  for (const plot of all(view, ".plot"))
    plot.onclick = (event) => {
      const mark = nearestMark(plot, event);
      const row = all(view, ".readout td:first-child").findIndex(
        (cell) => mark && cell.dataset.value === mark.dataset.x);
      if (input && row >= 0) input.value = String(row);
      update(explorer);
    };
}

/**
 * Blurs what follows a guess, until the student guesses, skips it or goes on regardless.
 * @param {HTMLElement} guess
 */
function veilAnswer(guess) {
  const skip = guess.appendChild(document.createElement("button"));
  skip.className = "skip";
  skip.textContent = "Show me without guessing";
  guess.classList.add("unanswered");
  const unveil = () => {
    guess.classList.remove("unanswered");
    skip.remove();
  };
  skip.onclick = unveil;
  document.addEventListener("input", unveil);
  for (const kind of ["click", "focusin"])
    document.addEventListener(kind, ({ target }) => {
      if (target instanceof Element && target.closest(".unanswered ~ *")) unveil();
    });
}

document.body.classList.add("live");
for (const explorer of all(document, ".explorer")) {
  explorer.oninput = explorer.onchange = () => update(explorer);
  all(explorer, ".view").forEach((view) => enablePointing(explorer, view));
  update(explorer);
}
all(document, ".guess").forEach(veilAnswer);
// A reload may bring back the controls' old settings after this script has run.
window.onpageshow = () => all(document, ".explorer").forEach(update);
