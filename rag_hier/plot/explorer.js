"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const INK = "#3c4048";
const NONE = -1;

// ---- The tree. It is binary: leaves come first, and step s makes node nLeaves + s.
// The last nRoots - 1 steps only join the roots of a forest, and are never taken or drawn.

const nLeaves = data.pairs.length / 2 + 1;
const nNodes = 2 * nLeaves - 1;
const firstUnreal = nNodes - (data.nRoots - 1);
const left = (node) => data.pairs[2 * (node - nLeaves)];
const right = (node) => data.pairs[2 * (node - nLeaves) + 1];
const colorOf = (node) => data.palette[data.colors[node]];
const parents = new Int32Array(nNodes).fill(nNodes);
data.pairs.forEach((child, i) => (parents[child] = nLeaves + (i >> 1)));

const canSplit = (node) => node >= nLeaves;
const canMerge = (node) => node !== NONE && parents[node] < firstUnreal;

// ---- The cut. An open node is split; the regions are the closed children of open nodes.

const isOpen = new Uint8Array(nNodes);
const regionOf = new Int32Array(nNodes); // NONE for an open node
let nRegions = 0;
let selected = NONE;
let hovered = NONE;

function findRegions() {
  nRegions = 0;
  for (let node = nNodes - 1; node >= 0; node--) {
    const above = parents[node] < nNodes ? regionOf[parents[node]] : NONE;
    if (above !== NONE) isOpen[node] = 0;
    regionOf[node] = above !== NONE ? above : isOpen[node] ? NONE : node;
    if (regionOf[node] === node) nRegions++;
  }
  if (selected !== NONE) selected = regionOf[selected];
  hovered = NONE;
}

function cutAt(count) {
  const kept = Math.min(Math.max(Math.round(count), data.nRoots), nLeaves);
  isOpen.fill(0).fill(1, nNodes - (kept - 1));
  findRegions();
}

function split(node) {
  if (!canSplit(node)) return;
  isOpen[node] = 1;
  findRegions();
}

function merge(node) {
  if (!canMerge(node)) return;
  isOpen[parents[node]] = 0;
  selected = node;
  findRegions();
}

// ---- The picture: an image, under a canvas of tints and contours.

const overlay = byId("regions");
overlay.width = Math.max(1, Math.round(720 / Math.max(1, data.aspect)));
overlay.height = Math.max(1, Math.round(720 * Math.min(1, data.aspect)));
const frame = new ImageData(overlay.width, overlay.height);
const leafAt = new Int32Array(overlay.width * overlay.height);
const bgr = data.palette.map((hex) => parseInt(hex.slice(1).match(/../g).reverse().join(""), 16));

function showPlane({ index, image, shape: [rows, columns], runs }) {
  const leaves = new Int32Array(rows * columns);
  for (let i = 0, at = 0; i < runs.length; i += 2) leaves.fill(runs[i], at, (at += runs[i + 1]));
  const { width, height } = overlay;
  for (let y = 0; y < height; y++) {
    const row = Math.floor(((y + 0.5) * rows) / height) * columns;
    for (let x = 0; x < width; x++) {
      leafAt[y * width + x] = leaves[row + Math.floor(((x + 0.5) * columns) / width)];
    }
  }
  byId("image").hidden = !image;
  if (image) byId("image").src = image;
  byId("index").value = index;
}

function drawRegions() {
  const tint = byId("tint").valueAsNumber;
  byId("image").style.filter = `grayscale(${Math.min(1, tint / 80)})`; // keeps the tints true
  const region = new Int32Array(nLeaves + 1).fill(NONE); // both are indexed by leaf + 1
  const fill = new Int32Array(nLeaves + 1);
  for (let leaf = 0; leaf < nLeaves; leaf++) {
    const node = (region[leaf + 1] = regionOf[leaf]);
    const alpha = node === hovered ? (tint > 190 ? tint - 65 : tint + 65) : tint;
    fill[leaf + 1] = (alpha << 24) | bgr[data.colors[node]];
  }
  const pixels = new Int32Array(frame.data.buffer);
  const contour = ((nRegions > 500 ? 110 : 255) << 24) | 0xffffff;
  const { width, height } = overlay;
  const rim = [];
  for (let y = 0, i = 0; y < height; y++) {
    for (let x = 0; x < width; x++, i++) {
      const here = region[leafAt[i] + 1];
      const before = x ? region[leafAt[i - 1] + 1] : here;
      const above = y ? region[leafAt[i - width] + 1] : here;
      const onContour = here !== before || here !== above;
      pixels[i] = onContour ? contour : fill[leafAt[i] + 1];
      if (onContour && (here === selected || before === selected || above === selected)) {
        rim.push([x, y]);
      }
    }
  }
  const context = overlay.getContext("2d");
  context.putImageData(frame, 0, 0);
  if (selected !== NONE) drawRim(context, rim);
}

function drawRim(context, points) {
  for (const [color, radius] of [["black", 2], ["#ffe600", 1]]) {
    context.fillStyle = color;
    for (const [x, y] of points) {
      context.fillRect(x - radius, y - radius, 2 * radius + 1, 2 * radius + 1);
    }
  }
}

function regionUnder({ offsetX, offsetY }) {
  const x = Math.floor(((offsetX + 0.5) / overlay.clientWidth) * overlay.width);
  const y = Math.floor(((offsetY + 0.5) / overlay.clientHeight) * overlay.height);
  return regionOf[leafAt[y * overlay.width + Math.min(x, overlay.width - 1)]] ?? NONE;
}

// ---- The dendrogram: the open nodes, and enough of the highest closed ones for context.

const canvas = byId("tree");
const MARGIN = { left: 60, right: 4, top: 8, bottom: 16 };
let tips = [];

function layOut() {
  const firstShown = nNodes - (Math.min(Math.max(40, 2 * nRegions), nLeaves) - 1);
  const forks = [];
  tips = [];
  for (const stack = [nNodes - 1]; stack.length; ) {
    const node = stack.pop();
    if (isOpen[node] || node >= firstShown) {
      if (node < firstUnreal) forks.push(node);
      stack.push(right(node), left(node));
    } else tips.push(node);
  }
  return forks.reverse(); // children first
}

/** A few round levels, and the map from a level to its y. */
function makeAxis(levels, height) {
  const positive = levels.filter((level) => level > 0);
  const log = byId("log").checked && positive.length > 0;
  const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
  const warp = log ? Math.log10 : (level) => level;
  const low = log ? warp(least(positive) / 2) : Math.min(0, least(levels));
  const high = warp(levels.reduce((a, b) => Math.max(a, b), log ? 0 : low));
  const span = high - low || 1;
  const base = height - MARGIN.bottom;
  const toY = (level) => base - Math.max(0, (warp(level) - low) / span || 0) * (base - MARGIN.top);
  const ticks = [];
  if (log) {
    for (let power = Math.floor(low); power <= high; power += Math.ceil(span / 6)) {
      ticks.push(...(span < 2.5 ? [1, 2, 5] : [1]).map((factor) => factor * 10 ** power));
    }
  } else {
    const unit = 10 ** Math.floor(Math.log10(span / 5));
    const step = unit * [1, 2, 5, 10].find((factor) => span / (unit * factor) <= 6);
    for (let i = Math.ceil(low / step); i * step <= low + span; i++) ticks.push(i * step);
  }
  return { toY, base, ticks: ticks.filter((tick) => warp(tick) >= low && toY(tick) > 4) };
}

function drawTree() {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  const forks = layOut();
  const levelOf = (node) => data.scales[byId("scale").selectedIndex].levels[node - nLeaves];
  const axis = makeAxis(forks.map(levelOf), height);
  const slot = (width - MARGIN.left - MARGIN.right) / tips.length;
  drawTicks(context, axis, width);
  drawBands(context, slot, axis.base);
  const x = new Float32Array(nNodes);
  const y = new Float32Array(nNodes).fill(axis.base);
  const room = new Float32Array(nNodes).fill(slot);
  tips.forEach((node, i) => (x[node] = MARGIN.left + (i + 0.5) * slot));
  for (const node of forks) {
    x[node] = (x[left(node)] + x[right(node)]) / 2;
    room[node] = room[left(node)] + room[right(node)];
  }
  const visible = forks.filter((node) => room[node] > 1.5); // a narrower subtree is one stem
  for (const node of visible) y[node] = axis.toY(levelOf(node));
  drawBranches(context, visible, x, y, Math.min(2, Math.max(0.7, slot / 3)));
}

function drawTicks(context, { ticks, toY }, width) {
  Object.assign(context, { font: "12px system-ui", textAlign: "right", textBaseline: "middle" });
  for (const level of ticks) {
    context.fillStyle = "#e9ebee";
    context.fillRect(MARGIN.left, toY(level), width, 1);
    context.fillStyle = INK;
    context.fillText(format(level), MARGIN.left - 6, toY(level), MARGIN.left - 8);
  }
}

/** A strip under the tips of each region, and a band behind the one in hand. */
function drawBands(context, slot, base) {
  for (let start = 0, end = 0; start < tips.length; start = end) {
    const node = regionOf[tips[start]];
    while (regionOf[tips[end]] === node) end++;
    const [x, width] = [MARGIN.left + start * slot, (end - start) * slot];
    if (node === selected || node === hovered) {
      context.fillStyle = colorOf(node) + (node === selected ? "55" : "28");
      context.fillRect(x, 0, Math.max(width, 2), base);
    }
    if (Math.floor(x) === Math.floor(x + width)) continue;
    context.fillStyle = colorOf(node);
    context.fillRect(x, base + 2, Math.max(width - 1, 1), MARGIN.bottom - 4);
  }
}

function drawBranches(context, forks, x, y, pen) {
  const shade = (node) => (regionOf[node] === NONE ? INK : colorOf(regionOf[node]));
  const box = (node, x0, y0, x1, y1) => {
    context.fillStyle = shade(node);
    context.fillRect(x0 - pen / 2, y0 - pen / 2, x1 - x0 + pen, y1 - y0 + pen);
  };
  for (const node of forks) {
    const [a, b] = [left(node), right(node)];
    for (const child of [a, b]) box(child, x[child], y[node], x[child], y[child]);
    box(node, x[a], y[node], x[b], y[node]);
  }
}

function branchUnder({ offsetX }) {
  const share = (offsetX - MARGIN.left) / (canvas.clientWidth - MARGIN.left - MARGIN.right);
  return regionOf[tips[Math.floor(share * tips.length)]] ?? NONE;
}

// ---- The statistics of the selected region. Names are only ever set as text.

const statistics = data.statistics.map(({ name, values }) => {
  const bytes = Uint8Array.from(atob(values), (character) => character.charCodeAt(0));
  const floats = new Float32Array(bytes.buffer);
  const width = floats.length / nNodes;
  return { name, of: (node) => [...floats.subarray(node * width, (node + 1) * width)] };
});

function format(value) {
  const size = Math.abs(value);
  const rounded = +value.toPrecision(4);
  if (size !== 0 && (size < 1e-3 || size >= 1e6)) return rounded.toExponential();
  return String(size >= 1000 ? Math.round(value) : rounded);
}

function bars(values, color) {
  const chart = Object.assign(document.createElement("div"), { className: "bars" });
  for (const value of values) {
    const bar = Object.assign(document.createElement("span"), { title: format(value) });
    bar.style.height = `${(100 * value) / Math.max(...values) || 0}%`;
    bar.style.background = color;
    chart.append(bar);
  }
  return chart;
}

function showStatistics() {
  byId("selection").textContent = selected === NONE ? "No region selected" : "Selected region";
  byId("split").disabled = !canSplit(selected);
  byId("merge").disabled = !canMerge(selected);
  byId("statistics").replaceChildren();
  if (selected === NONE) return;
  const { name, levels } = data.scales[0];
  const rows = statistics.map((statistic) => [statistic.name, statistic.of(selected)]);
  if (canSplit(selected)) rows.push([`formed at ${name}`, [levels[selected - nLeaves]]]);
  if (canMerge(selected)) rows.push([`merges at ${name}`, [levels[parents[selected] - nLeaves]]]);
  for (const [label, values] of rows) {
    const row = byId("statistics").insertRow();
    row.appendChild(document.createElement("th")).textContent = label;
    const asBars = values.length > 4 && values.every((value) => value >= 0);
    const content = asBars ? bars(values, colorOf(selected)) : values.map(format).join(", ");
    row.insertCell().append(content);
  }
}

// ---- Controls. The slider is logarithmic, and drawing waits for the next frame.

const sliderSpan = Math.log(nLeaves / data.nRoots);
let pending = false;

function redraw() {
  if (pending) return;
  pending = true;
  requestAnimationFrame(() => {
    pending = false;
    drawRegions();
    drawTree();
  });
}

/** Show the new state everywhere but in the control that the user is holding. */
function update(source) {
  const position = Math.log(nRegions / data.nRoots) / sliderSpan || 0;
  if (source !== "slider") byId("slider").value = position;
  if (source !== "count") byId("count").value = nRegions;
  showStatistics();
  redraw();
}

function on(id, type, action) {
  byId(id).addEventListener(type, (event) => {
    action(event);
    update(type === "input" ? id : null);
  });
}

function pick(node, { shiftKey }) {
  if (shiftKey) merge(node);
  else if (node === selected) split(node);
  else selected = node;
}

function hover(node) {
  if (node !== hovered) redraw();
  hovered = node;
}

for (const [id, under] of [["regions", regionUnder], ["tree", branchUnder]]) {
  on(id, "click", (event) => pick(under(event), event));
  byId(id).addEventListener("pointermove", (event) => hover(under(event)));
  byId(id).addEventListener("pointerleave", () => hover(NONE));
}
on("slider", "input", ({ target }) => cutAt(data.nRoots * Math.exp(sliderSpan * target.value)));
on("slider", "keydown", (event) => {
  const change = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
  if (!change) return;
  event.preventDefault();
  cutAt(nRegions + change);
});
on("count", "input", ({ target }) => target.value && cutAt(target.valueAsNumber));
byId("count").addEventListener("change", () => update());
on("split", "click", () => split(selected));
on("merge", "click", () => merge(selected));
on("plane", "input", ({ target }) => showPlane(data.planes[target.value]));
for (const id of ["tint", "scale", "log"]) byId(id).addEventListener("input", redraw);
addEventListener("resize", redraw);

// ---- The first view.

const topLevels = data.scales[0].levels.slice(-40);
byId("log").checked = topLevels[0] > 0 && topLevels.at(-1) > 30 * topLevels[0];
byId("scale").append(...data.scales.map(({ name }) => new Option(name)));
byId("picture").style.setProperty("--aspect", data.aspect);
byId("planes").hidden = data.planes.length < 2;
Object.assign(byId("plane"), { max: data.planes.length - 1, value: data.planes.length >> 1 });
Object.assign(byId("count"), { min: data.nRoots, max: nLeaves });
if (!data.planes[0].image) byId("tint").value = 255;
showPlane(data.planes[byId("plane").value]);
cutAt(data.nRegions);
update();
