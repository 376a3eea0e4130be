// Which releases the graph and the table show, and the controls that choose them.

import { byId, h, render } from "./dom.js";
import { STATES, compareText, countStates } from "./model.js";
import { icon } from "./widgets.js";

/** @typedef {import("./model.js").Release} Release */
/** @typedef {{search: string, states: Set<string>, cluster: string, namespace: string}} Filter */

/** @returns {Filter} One that lets everything through. */
export const noFilter = () => ({ search: "", states: new Set(), cluster: "", namespace: "" });

/**
 * @param {Release[]} all
 * @param {"cluster"|"namespace"} field
 * @param {string} chosen
 * @returns {?import("./dom.js").View} Null if there is nothing to choose.
 */
function chooser(all, field, chosen) {
  // What is chosen stays on offer after its last release has gone, so that it can be undone.
  const values = [...new Set([...all.map((release) => release[field]), chosen])].filter(Boolean);
  if (values.length < 2 && !chosen) return null;
  return h(
    "select",
    { key: field, name: field, "aria-label": `Filter by ${field}` },
    h("option", { value: "" }, `All ${field}s`),
    values.sort(compareText).map((value) => h("option", { key: value, value }, value)),
  );
}

/**
 * Draws the controls, and returns the releases that pass them.
 * @param {Map<string, Release>} releases
 * @param {Filter} filter
 * @returns {Release[]}
 */
export function applyFilter(releases, { search, states, cluster, namespace }) {
  const all = [...releases.values()];
  const words = search.toLowerCase().split(/\s+/);
  const found = all.filter(
    (release) =>
      (!cluster || release.cluster === cluster) &&
      (!namespace || release.namespace === namespace) &&
      words.every((word) => release.text.includes(word)),
  );
  const chips = Object.entries(countStates(found))
    .filter(([state, count]) => count > 0 || states.has(state))
    .map(([state, count]) =>
      h(
        "button",
        {
          key: state,
          class: "chip",
          "data-state": state,
          "data-action": "toggleState",
          "data-value": state,
          "aria-pressed": String(states.has(state)),
        },
        icon(state),
        `${STATES[state]} `,
        h("b", {}, count.toLocaleString("en")),
      ),
    );
  const facets = byId("facets");
  render(
    facets,
    chooser(all, "cluster", cluster),
    chooser(all, "namespace", namespace),
    h("div", { class: "chips", role: "group", "aria-label": "Filter by state" }, chips),
  );
  for (const select of facets.querySelectorAll("select")) {
    const value = { cluster, namespace }[select.name];
    if (select.value !== value) select.value = value;
  }
  return found.filter(({ state }) => states.size === 0 || states.has(state));
}
