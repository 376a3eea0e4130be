// Places the nodes of a dependency graph. It is plain geometry, and knows nothing of the page.
//
// Each connected part is drawn in layers from left to right, and the parts are packed together.
// Many leaves with the same dependencies share a frame with one set of edges, or a hub would make
// a column hundreds long. The unconnected nodes are such a frame too, with no edges.
// The result depends on the graph alone, so nothing moves when a state changes.

/** @typedef {{id: string, needs: string[]}} Vertex Every need must be a vertex too. */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {{width: number, height: number, gapX: number, gapY: number}} Metrics Of a node. */
/**
 * What takes room in a layer: one node, a frame of them, or a lane for edges that pass through.
 * @typedef {Object} Box
 * @property {string[]} ids
 * @property {number} columns Of a frame; 0 for the others.
 * @property {Box[]} needs
 * @property {Box[]} neededBy
 * @property {Box[]} left Its neighbours in the layer before, lanes included.
 * @property {Box[]} right
 */

const SMALLEST_FRAME = 8;
const FRAME_PADDING = 8;
const CELL_GAP = 6;
const PART_GAP = 28;
const STRIP = 8;
const SWEEPS = 4;
/** A longer edge gets no lanes, so that their number stays proportional to the graph's size. */
const LONGEST_LANE = 16;

/** @param {string[]} ids @param {number} width @param {number} height @returns {Box} */
function makeBox(ids, width, height) {
  const links = { needs: [], neededBy: [], left: [], right: [] };
  return { ids, width, height, columns: 0, layer: 0, x: 0, y: 0, ...links };
}

/** @param {string[]} ids @param {number} room @param {Metrics} node @returns {Box} */
function makeFrame(ids, room, node) {
  const fitting = Math.floor((room - 2 * FRAME_PADDING + CELL_GAP) / (node.width + CELL_GAP));
  const columns = Math.max(1, Math.min(fitting, ids.length));
  const span = (count, size) => count * (size + CELL_GAP) - CELL_GAP + 2 * FRAME_PADDING;
  const rows = Math.ceil(ids.length / columns);
  return { ...makeBox(ids, span(columns, node.width), span(rows, node.height)), columns };
}

/** @param {Vertex[]} vertices @param {Metrics} node @param {number} room @returns {Box[]} */
function makeBoxes(vertices, node, room) {
  const needed = new Set(vertices.flatMap(({ needs }) => needs));
  const groups = new Map();
  for (const { id, needs } of vertices) {
    const key = needed.has(id) ? id : `leaves of ${[...needs].sort()}`;
    if (!groups.has(key)) groups.set(key, { ids: [], needs, isLeaf: !needed.has(id) });
    groups.get(key).ids.push(id);
  }
  const needsOf = new Map();
  for (const { ids, needs, isLeaf } of groups.values()) {
    if (isLeaf && needs.length === 0) {
      needsOf.set(makeFrame(ids, room, node), needs);
    } else if (ids.length >= SMALLEST_FRAME) {
      const wanted = Math.ceil(Math.sqrt(ids.length / 3)) * (node.width + 2 * FRAME_PADDING);
      needsOf.set(makeFrame(ids, Math.min(wanted, room * 0.6), node), needs);
    } else {
      for (const id of ids) needsOf.set(makeBox([id], node.width, node.height), needs);
    }
  }
  const boxes = [...needsOf.keys()];
  const boxOf = new Map(boxes.map((box) => [box.ids[0], box]));
  for (const [box, needs] of needsOf) {
    box.needs = needs.map((id) => boxOf.get(id));
    for (const need of box.needs) need.neededBy.push(box);
  }
  return boxes;
}

/** @param {Box[]} boxes @returns {Box[][]} */
function connectedParts(boxes) {
  const seen = new Set();
  const parts = [];
  for (const first of boxes) {
    if (seen.has(first)) continue;
    // A loop over a Set also visits what is added on the way.
    const part = new Set([first]);
    for (const box of part) {
      seen.add(box);
      for (const other of [...box.needs, ...box.neededBy]) part.add(other);
    }
    parts.push([...part]);
  }
  return parts;
}

/** Puts each box after all that it needs. A cycle stays where it got to. @param {Box[]} part */
function assignLayers(part) {
  const unmet = new Map(part.map((box) => [box, box.needs.length]));
  const ready = part.filter((box) => box.needs.length === 0);
  for (const box of ready) {
    for (const next of box.neededBy) {
      next.layer = Math.max(next.layer, box.layer + 1);
      unmet.set(next, unmet.get(next) - 1);
      if (unmet.get(next) === 0) ready.push(next);
    }
  }
  // Edges are shorter when a box sits just before the first that needs it.
  for (const box of ready.reverse()) {
    if (box.neededBy.length > 0) box.layer = Math.min(...box.neededBy.map((b) => b.layer)) - 1;
  }
}

/**
 * Leads edges through the layers between their ends. Those from one box share their lanes.
 * @param {Box[]} part
 * @returns {{layers: Box[][], routes: Box[][]}}
 */
function addLanes(part) {
  const layers = Array.from({ length: Math.max(...part.map((box) => box.layer)) + 1 }, () => []);
  const routes = [];
  const join = (left, right) => {
    left.right.push(right);
    right.left.push(left);
  };
  for (const from of part) {
    layers[from.layer].push(from);
    const trunk = [from];
    for (const to of from.neededBy) {
      const span = to.layer - from.layer;
      const steps = span < 1 || span > LONGEST_LANE ? 1 : span;
      while (trunk.length < steps) {
        const lane = { ...makeBox([], 0, 0), layer: from.layer + trunk.length };
        layers[lane.layer].push(lane);
        join(trunk.at(-1), lane);
        trunk.push(lane);
      }
      join(trunk[steps - 1], to);
      routes.push([...trunk.slice(0, steps), to]);
    }
  }
  return { layers, routes };
}

/**
 * Where edges meet a box: at its middle, or near the top of a tall frame, where one looks first.
 * @param {Box} box
 * @returns {number}
 */
const portOf = (box) => box.y + Math.min(box.height / 2, 80);

/**
 * Sorts a layer by where each box's neighbours are, which untangles edges, and moves each as near
 * to them as it can go. Boxes that would overlap form a run, which settles at their mean.
 * @param {Box[]} layer
 * @param {"left"|"right"} side
 * @param {number} gap
 */
function settle(layer, side, gap) {
  const pull = (box) => box[side].reduce((sum, other) => sum + portOf(other), 0) / box[side].length;
  const wishes = new Map(layer.map((box) => [box, box[side].length ? pull(box) : portOf(box)]));
  layer.sort((a, b) => wishes.get(a) - wishes.get(b));

  const runs = [];
  let offset = 0;
  for (const box of layer) {
    box.y = offset;
    offset += box.height + gap;
    const run = { shift: wishes.get(box) - portOf(box), count: 1 };
    while (runs.length > 0 && runs.at(-1).shift > run.shift) {
      const { shift, count } = runs.pop();
      run.shift = (shift * count + run.shift * run.count) / (count + run.count);
      run.count += count;
    }
    runs.push(run);
  }
  let index = 0;
  for (const { shift, count } of runs) {
    for (const end = index + count; index < end; index++) layer[index].y += shift;
  }
}

/**
 * Lays out one connected part, with its corner at the origin.
 * @param {Box[]} part
 * @param {Metrics} node
 * @returns {{boxes: Box[], routes: Box[][], width: number, height: number}}
 */
function arrange(part, node) {
  assignLayers(part);
  const { layers, routes } = addLanes(part);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const layer of layers) settle(layer, "left", node.gapY);
    for (const layer of [...layers].reverse()) settle(layer, "right", node.gapY);
  }
  for (const layer of layers) settle(layer, "left", node.gapY);

  const boxes = layers.flat();
  const top = boxes.reduce((least, box) => Math.min(least, box.y), Infinity);
  let [x, height] = [0, 0];
  for (const layer of layers) {
    const layerWidth = Math.max(0, ...layer.map((box) => box.width));
    for (const box of layer) {
      Object.assign(box, { x, y: Math.round(box.y - top), layerWidth });
      height = Math.max(height, box.y + box.height);
    }
    x += layerWidth + node.gapX;
  }
  return { boxes, routes, width: x - node.gapX, height };
}

/** @param {Box[]} route @returns {string} An SVG path that bends only between layers. */
function pathOf([first, ...rest]) {
  let path = `M${first.x + first.width} ${portOf(first)}`;
  let previous = first;
  for (const box of rest) {
    const start = previous.x + previous.layerWidth;
    const bend = (start + box.x) / 2;
    path += `H${start}C${bend} ${portOf(previous)} ${bend} ${portOf(box)}`;
    path += ` ${box.x - 6} ${portOf(box)}H${box.x}`;
    previous = box;
  }
  return path;
}

/**
 * Takes the highest free spot for a part.
 * @param {number[]} filled How far down each vertical strip of the drawing is taken.
 * @param {{width: number, height: number}} part
 * @returns {Point}
 */
function claimSpot(filled, { width, height }) {
  const strips = Math.min(filled.length, Math.ceil((width + PART_GAP) / STRIP));
  let [first, y] = [0, Infinity];
  for (let index = 0; index + strips <= filled.length; index++) {
    if (index > 0 && filled[index] === filled[index - 1]) continue;
    const top = Math.max(...filled.slice(index, index + strips));
    if (top < y) [first, y] = [index, top];
  }
  filled.fill(y + height + PART_GAP, first, first + strips);
  return { x: first * STRIP, y };
}

/** @param {{boxes: Box[], routes: Box[][]}} part @returns {number} Like sizes rank alike. */
function rankOf({ boxes, routes }) {
  const count = boxes.reduce((sum, box) => sum + box.ids.length, 0);
  return routes.length === 0 ? 0 : Math.floor(Math.log2(count));
}

/**
 * @param {Vertex[]} vertices
 * @param {Metrics} node
 * @param {number} room The width to fill. A part that is wider sticks out.
 * @returns {{places: Map<string, Point>, frames: Box[], width: number, height: number,
 *            edges: Array<{from: string, to: string[], path: string}>}}
 */
export function layOut(vertices, node, room) {
  const parts = connectedParts(makeBoxes(vertices, node, room))
    .map((part) => arrange(part, node))
    .sort((a, b) => rankOf(b) - rankOf(a));
  const result = { places: new Map(), frames: [], edges: [], width: 0, height: 0 };
  const filled = new Array(Math.max(1, Math.floor((room + PART_GAP) / STRIP))).fill(0);
  for (const { boxes, routes, width, height } of parts) {
    const { x, y } = claimSpot(filled, { width, height });
    for (const box of boxes) {
      box.x += x;
      box.y += y;
      if (box.ids.length > 1) result.frames.push(box);
      const [columns, inset] = box.columns ? [box.columns, FRAME_PADDING] : [1, 0];
      box.ids.forEach((id, index) =>
        result.places.set(id, {
          x: box.x + inset + (index % columns) * (node.width + CELL_GAP),
          y: box.y + inset + Math.floor(index / columns) * (node.height + CELL_GAP),
        }),
      );
    }
    for (const route of routes) {
      result.edges.push({ from: route[0].ids[0], to: route.at(-1).ids, path: pathOf(route) });
    }
    result.width = Math.max(result.width, x + width);
    result.height = Math.max(result.height, y + height);
  }
  return result;
}
