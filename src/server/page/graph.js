// The dependency graph: what it shows, its zoom, and moving through it with the arrow keys.

import { byId, h, render } from "./dom.js";
import { layOut } from "./layout.js";
import { STATES, compareText, partsOf } from "./model.js";
import { icon } from "./widgets.js";

/** @typedef {import("./dom.js").View} View */
/** @typedef {import("./model.js").Release} Release */

const ROOMY = { height: 44, gapX: 44, gapY: 12, fontSize: 13 };
const DENSE = { height: 24, gapX: 36, gapY: 6, fontSize: 11 };
const MOST_ROOMY_NODES = 40;
const MARGIN = 16;
const TEXT_INSET = 32;
/** Fitting shrinks a wide graph no further than its names can be read; then it scrolls. */
const SMALLEST_FIT = 0.75;
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const canvas = byId("canvas");
const ruler = document.createElement("canvas").getContext("2d");
const fontFamily = getComputedStyle(canvas).fontFamily;

/** The last layout, and what it was made from. */
let cached = { key: "" };
/** The visitor's zoom, or null to fit the width. */
let zoom = null;
let scale = 1;
/** The one node that Tab stops at: a thousand stops would bar the way to the table. */
let tabStop = null;

/** @param {number} step 1 zooms in, -1 zooms out and 0 fits. Takes effect when next drawn. */
export function zoomGraph(step) {
  zoom = step === 0 ? null : Math.min(2, Math.max(0.2, scale * 1.3 ** step));
}

/** @param {string} text @param {string} font Its weight and size. @returns {number} */
function widthOf(text, font) {
  ruler.font = `${font} ${fontFamily}`;
  return ruler.measureText(text).width;
}

/**
 * Cuts the middle out of a text that is too wide, since names often differ only at the end.
 * @param {string} text @param {string} font @param {number} room @returns {string}
 */
function shortened(text, font, room) {
  let short = text;
  for (let kept = text.length >> 1; kept > 1 && widthOf(short, font) > room; kept--) {
    short = `${text.slice(0, kept)}…${text.slice(1 - kept)}`;
  }
  return short;
}

/**
 * The matches, with their direct neighbours for context.
 * @param {Map<string, Release>} releases
 * @param {Release[]} matches
 * @returns {import("./layout.js").Vertex[]}
 */
function verticesOf(releases, matches) {
  const ids = new Set(matches.flatMap(({ id, needs, neededBy }) => [id, ...needs, ...neededBy]));
  return [...ids].sort(compareText).map((id) => ({
    id,
    needs: (releases.get(id)?.needs ?? []).filter((need) => ids.has(need)),
  }));
}

/** @param {import("./layout.js").Vertex[]} vertices @param {number} room @returns {Object} */
function measureAndLayOut(vertices, room) {
  const size = vertices.length > MOST_ROOMY_NODES ? DENSE : ROOMY;
  const parts = vertices.map(({ id }) => partsOf(id));
  const manyClusters = new Set(parts.map(({ cluster }) => cluster)).size > 1;
  // A node of one line has no room for where it is, unless its name alone would be ambiguous.
  const namesRepeat = new Set(parts.map(({ name }) => name)).size < parts.length;
  const labels = new Map(
    parts.map(({ id, cluster, namespace, name }) => {
      const place = manyClusters ? `${cluster}/${namespace}` : namespace;
      if (size === ROOMY) return [id, { name, place }];
      return [id, { name: namesRepeat ? `${place}/${name}` : name, place: "" }];
    }),
  );
  const fonts = { name: `${size === ROOMY ? 600 : 400} ${size.fontSize}px`, place: "400 11px" };
  let textWidth = 56;
  for (const label of labels.values()) {
    for (const line of ["name", "place"]) {
      label[line] = shortened(label[line], fonts[line], 170);
      textWidth = Math.max(textWidth, Math.ceil(widthOf(label[line], fonts[line])));
    }
  }
  const metrics = { ...size, width: TEXT_INSET + textWidth + 12 };
  return { ...layOut(vertices, metrics, room), metrics, labels, isDense: size === DENSE };
}

/**
 * @param {string} id
 * @param {Release|undefined} release Undefined for a dependency that is not listed.
 * @param {{isContext: boolean, isSelected: boolean}} role
 * @returns {View}
 */
function node(id, release, { isContext, isSelected }) {
  const { x, y } = cached.places.get(id);
  const { width, height } = cached.metrics;
  const { name, place } = cached.labels.get(id);
  const state = release?.state ?? "unlisted";
  const title = `${id}: ${STATES[state] ?? "not managed by this project"}`;
  return h(
    release ? "a" : "g",
    {
      key: id,
      class: isContext ? "node context" : "node",
      transform: `translate(${x} ${y})`,
      href: release && `#${id}`,
      tabindex: release && -1,
      "data-id": id,
      "data-state": state,
      "aria-current": isSelected && "true",
    },
    h("title", {}, release?.note ? `${title}\n${release.note}` : title),
    h("rect", { width, height, rx: place ? 8 : 5 }),
    icon(state, { x: 9, y: height / 2 - 8 }),
    h("text", { x: TEXT_INSET, y: place ? 19 : 16 }, name),
    place && h("text", { class: "place", x: TEXT_INSET, y: 34 }, place),
  );
}

/** @param {string} id @returns {View} */
function arrowhead(id) {
  const size = { markerWidth: 7, markerHeight: 8, markerUnits: "userSpaceOnUse" };
  return h("marker", { id, refX: 7, refY: 4, ...size }, h("path", { d: "M0 .5 7 4 0 7.5z" }));
}

/** @param {?string} id @returns {?Element} */
const linkTo = (id) => canvas.querySelector(`a[data-id="${CSS.escape(id)}"]`);

/** @param {?Element} link */
function setTabStop(link) {
  tabStop?.setAttribute("tabindex", -1);
  tabStop = link;
  tabStop?.setAttribute("tabindex", 0);
}

/** @param {Map<string, Release>} releases @param {Release[]} matches @param {?string} selected */
export function drawGraph(releases, matches, selected) {
  byId("graph").hidden = matches.length === 0;
  if (canvas.clientWidth === 0) return;

  const vertices = verticesOf(releases, matches);
  const room = Math.floor(canvas.clientWidth / (zoom ?? 1)) - 2 * MARGIN;
  const key = JSON.stringify([vertices, room]);
  const isNewLayout = key !== cached.key;
  if (isNewLayout) cached = { key, ...measureAndLayOut(vertices, room) };

  const [width, height] = [cached.width + 2 * MARGIN, cached.height + 2 * MARGIN];
  scale = zoom ?? Math.min(1, Math.max(SMALLEST_FIT, canvas.clientWidth / width));
  const matched = new Set(matches.map(({ id }) => id));
  const edges = cached.edges.map(({ from, to, path }) => {
    const isLit = from === selected || to.includes(selected);
    const ends = { key: `${from} ${to[0]}`, "data-from": from, "data-to": to.join(" ") };
    return { isLit, view: h("path", { ...ends, class: isLit ? "edge lit" : "edge", d: path }) };
  });
  render(
    canvas,
    h(
      "svg",
      {
        class: cached.isDense && "dense",
        viewBox: `${-MARGIN} ${-MARGIN} ${width} ${height}`,
        width: Math.floor(width * scale),
        height: Math.floor(height * scale),
        role: "group",
        "aria-label": "Dependency graph. The arrow keys move between releases.",
      },
      h("defs", {}, arrowhead("arrow"), arrowhead("lit-arrow")),
      cached.frames.map(({ x, y, width, height }) =>
        h("rect", { class: "frame", x, y, width, height, rx: 10 }),
      ),
      // What is drawn last lies on top.
      edges.sort((a, b) => a.isLit - b.isLit).map(({ view }) => view),
      vertices.map(({ id }) =>
        node(id, releases.get(id), { isContext: !matched.has(id), isSelected: id === selected }),
      ),
    ),
  );
  if (isNewLayout) avoidEmptyView(matches);
  if (!tabStop?.isConnected) setTabStop(linkTo(matches[0].id));
  render(
    byId("graph-note"),
    matches.length < releases.size
      ? "The matches, with their neighbours in outline"
      : "A release comes after those that point to it",
  );
}

/** The corner of a tall graph can be empty, and look like no graph. @param {Release[]} matches */
function avoidEmptyView(matches) {
  const isInSight = ({ x, y }) => {
    const [left, top] = [x * scale - canvas.scrollLeft, y * scale - canvas.scrollTop];
    return left >= 0 && left < canvas.clientWidth && top >= 0 && top < canvas.clientHeight;
  };
  if ([...cached.places.values()].some(isInSight)) return;
  const leftOf = ({ id }) => cached.places.get(id).x;
  revealInGraph(matches.reduce((best, other) => (leftOf(other) < leftOf(best) ? other : best)).id);
}

/** Scrolls the graph, and not the page, until a release is in sight. @param {string} id */
export function revealInGraph(id) {
  const box = linkTo(id)?.getBoundingClientRect();
  if (!box) return;
  const view = canvas.getBoundingClientRect();
  if (box.left < view.left || box.right > view.right) {
    canvas.scrollLeft += box.left - view.left - (view.width - box.width) / 2;
  }
  if (box.top < view.top || box.bottom > view.bottom) {
    canvas.scrollTop += box.top - view.top - (view.height - box.height) / 2;
  }
}

canvas.addEventListener("keydown", (event) => {
  const direction = DIRECTIONS[event.key];
  const here = cached.places?.get(event.target.dataset.id);
  if (!direction || !here || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const [dx, dy] = direction;
  let best = { cost: Infinity };
  for (const link of canvas.querySelectorAll("a")) {
    const { x, y } = cached.places.get(link.dataset.id);
    const ahead = (x - here.x) * dx + (y - here.y) * dy;
    const aside = Math.abs((x - here.x) * dy + (y - here.y) * dx);
    if (ahead > 0 && ahead + 2 * aside < best.cost) best = { cost: ahead + 2 * aside, link };
  }
  best.link?.focus();
});

canvas.addEventListener("focusin", (event) => {
  if (event.target.matches("a")) setTabStop(event.target);
});
