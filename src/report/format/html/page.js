"use strict";

// Sorting

const FIGURE = /^[(?±~\s]*([-+]?\d[\d,]*\.?\d*)\s?(ns|µs|ms|s\b|[kMGT](?![a-hj-z]))?/;
const SCALES = { ns: 1, µs: 1e3, ms: 1e6, s: 1e9, k: 1e3, M: 1e6, G: 1e9, T: 1e12 };
const byWords = new Intl.Collator("en", { numeric: true }).compare;

function figureIn(text) {
  const found = FIGURE.exec(text);
  return found ? found[1].replaceAll(",", "") * (SCALES[found[2]] ?? 1) : null;
}

/** Cells without a figure come last, in either direction. */
function sorted(lines, heading, direction) {
  const isWords = heading.cellIndex === 0 || heading.classList.contains("prose");
  const keyed = lines.map((line) => {
    const text = line.cells[heading.cellIndex]?.textContent.trim() ?? "";
    return { line, text, figure: isWords ? null : figureIn(text) };
  });
  keyed.sort(
    (a, b) =>
      (a.figure === null) - (b.figure === null) ||
      direction * (a.figure === null ? byWords(a.text, b.text) : a.figure - b.figure),
  );
  return keyed.map(({ line }) => line);
}

/** A heading sorts up, then down, and then brings the groups back. */
function makeSortable(table) {
  const body = table.tBodies[0];
  const original = [...body.rows];
  const lines = original.filter((line) => !line.className);
  const totals = original.filter((line) => line.className === "total");
  const headings = [...table.tHead.rows[0].cells];
  // Sorting mixes the groups, and a line's name may be unique only within its own.
  let group = null;
  for (const line of original) {
    if (line.className === "group") group = line.textContent;
    else if (group && !line.className) line.cells[0].dataset.group = group;
  }
  for (const heading of lines.length > 1 ? headings : []) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => {
      const order = { null: "ascending", ascending: "descending" }[heading.ariaSort];
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      if (!order) return body.replaceChildren(...original);
      heading.ariaSort = order;
      body.replaceChildren(...sorted(lines, heading, order === "ascending" ? 1 : -1), ...totals);
    });
  }
}

// Samples

const PLOT = { top: 22, height: 120, labelsWidth: 56 };
const MIN_SPAN = 20;

function add(parent, name, attributes, text = "") {
  const element = document.createElementNS(document.querySelector("svg").namespaceURI, name);
  Object.entries(attributes).forEach(([key, value]) => element.setAttribute(key, value));
  element.textContent = text;
  return parent.appendChild(element);
}

function duration(ns) {
  const unit = ["s", "ms", "µs"].find((unit) => ns >= SCALES[unit]) ?? "ns";
  return `${(ns / SCALES[unit]).toPrecision(4)} ${unit}`;
}

/** Rounds, of offsets, of samples, as samples.rs packs them. */
function unpacked(text) {
  const samples = (offset) => (offset ? offset.split(" ").map(Number) : []);
  return text.split(";").map((round) => round.split(",").map(samples));
}

/** The span of the axis. A few preempted samples would flatten the rest, so they go on its edge. */
function span(points) {
  const ordered = Float64Array.from(points).sort();
  const low = Math.min(ordered[0], -MIN_SPAN);
  const most = Math.max(ordered[Math.floor(0.9 * ordered.length)], MIN_SPAN);
  return [low, Math.max(Math.min(ordered.at(-1), most + (most - low) / 2), MIN_SPAN)];
}

function drawSamples(figure) {
  const rounds = unpacked(figure.dataset.samples);
  const points = rounds.flat(2);
  if (points.length === 0) return;
  const [low, high] = span(points);
  const { top, height, labelsWidth } = PLOT;
  const y = (point) => top + (height * (high - Math.min(point, high))) / (high - low);
  const x = (round) => `${(100 * round) / rounds.length}%`;
  const offsets = Math.max(...rounds.map((round) => round.length));

  const holder = figure.appendChild(document.createElement("div"));
  holder.style.paddingLeft = `${labelsWidth}px`;
  const plot = add(holder, "svg", { class: "plot", height: top + height + 36, role: "img" });
  plot.ariaLabel = `${points.length} points over ${rounds.length} rounds`;

  const isClear = (point) => point === 0 || Math.abs(y(point) - y(0)) > 12;
  for (const point of [low, 0, high].filter(isClear)) {
    add(plot, "line", { class: point ? "rule" : "parity", x2: "100%", y1: y(point), y2: y(point) });
    const time = duration(figure.dataset.ns * Math.exp(point / 1000));
    add(plot, "text", { class: "tick", x: -6, y: y(point), "text-anchor": "end" }, time);
  }
  const under = (attributes, text) =>
    add(plot, "text", { class: "tick", "text-anchor": "middle", ...attributes }, text);
  for (let round = 0; round < rounds.length; round += Math.ceil(rounds.length / 10)) {
    under({ x: x(round + 0.5), y: top + height + 13 }, round + 1);
  }
  const beyond = points.filter((point) => point > high).length;
  const caption = beyond ? `round; ${beyond} slower, drawn on the top line` : "round";
  under({ x: "50%", y: top + height + 29 }, caption);

  const bytes = figure.dataset.offsets.split(" ");
  const hasKey = offsets > 1;
  if (hasKey) add(plot, "text", { class: "tick", x: -6, y: 6, "text-anchor": "end" }, "offset");
  for (let offset = 0; offset < offsets; offset++) {
    const series = add(plot, "g", { class: `series c${offset % 6}` });
    const href = `#shape${offset % 10}`;
    if (hasKey) {
      add(series, "use", { href, x: 8 + 36 * offset, y: 6 });
      add(series, "text", { class: "tick", x: 16 + 36 * offset, y: 6 }, bytes[offset]);
    }
    rounds.forEach((round, number) => {
      const across = x(number + 0.15 + (0.7 * (offset + 0.5)) / offsets);
      round[offset]?.forEach((point) => add(series, "use", { href, x: across, y: y(point) }));
    });
  }
}

// Wiring

function openLinked() {
  const linked = document.getElementById(location.hash.slice(1));
  if (linked instanceof HTMLDetailsElement) linked.open = true;
}

document.querySelectorAll("table:not(details table)").forEach(makeSortable);
for (const fold of document.querySelectorAll("details")) {
  const draw = () => fold.querySelectorAll("[data-samples]").forEach(drawSamples);
  fold.addEventListener("toggle", draw, { once: true });
}
addEventListener("hashchange", openLinked);
openLinked();
