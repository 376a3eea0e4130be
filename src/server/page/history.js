// Timelines: the recent syncs of the project, and what they did to one release.

import { byId, h, render } from "./dom.js";
import { counted, outcomeOf, stateOf } from "./model.js";
import { AGENT_STATES } from "./summary.js";
import { ago, badge, commitId, duration, icon, releaseLink } from "./widgets.js";

/** @typedef {import("./dom.js").View} View */

/** @param {Object} change @returns {string} Such as "Upgraded · 2.4.0 · revision 7". */
function headline(change) {
  const revision = change.revision && `revision ${change.revision}`;
  return [outcomeOf(change), change.chartVersion, revision].filter(Boolean).join(" · ");
}

/** @param {?string} error @returns {?View} */
const failure = (error) => error && h("p", { class: "error" }, error);

/** @param {Object[]} history Of one release, newest first. @returns {View} */
export function releaseHistory(history) {
  const entries = history.map((entry) =>
    h(
      "li",
      { key: `${entry.time} ${entry.commit}`, "data-state": stateOf(entry) },
      icon(stateOf(entry)),
      h(
        "div",
        {},
        h("p", { class: "line" }, h("strong", {}, headline(entry)), ago(entry.time)),
        h("p", {}, commitId(entry.commit), " ", entry.subject),
        failure(entry.error) || h("p", { class: "muted" }, `Reason: ${entry.reason}`),
      ),
    ),
  );
  return h("ol", { class: "timeline" }, entries);
}

/** @param {Object} change @returns {View} */
function changeEntry(change) {
  return h(
    "li",
    { "data-state": stateOf(change) },
    icon(stateOf(change)),
    h(
      "div",
      {},
      h(
        "p",
        {},
        releaseLink(change.id, change.id),
        " ",
        h("span", { class: "muted" }, headline(change)),
      ),
      failure(change.error),
    ),
  );
}

/** @param {Object} sync @returns {View} */
function syncEntry({ time, commit, subject, state, seconds, error, changes, moreChanges }) {
  const { label, look } = AGENT_STATES[state];
  const total = changes.length + moreChanges;
  return h(
    "details",
    { key: `${time} ${commit}`, class: "sync" },
    h(
      "summary",
      {},
      badge(look, label),
      h("span", { class: "subject" }, commitId(commit), " ", subject ?? (!commit && error)),
      h(
        "span",
        { class: "muted" },
        `${counted(total, "change")} · ${duration(seconds)} · `,
        ago(time),
      ),
    ),
    failure(error),
    total === 0 && h("p", { class: "muted" }, "No release was changed."),
    total > 0 && h("ol", { class: "timeline" }, changes.map(changeEntry)),
    moreChanges > 0 && h("p", { class: "muted" }, `And ${moreChanges.toLocaleString("en")} more.`),
  );
}

/** @param {?Object} history The body of api/v1/history, or null until it has come. */
export function drawSyncs(history) {
  const message = history ? "No sync has been recorded yet." : "Loading…";
  render(
    byId("syncs"),
    history?.syncs.length
      ? history.syncs.map(syncEntry)
      : h("p", { class: "card-foot muted" }, message),
  );
}
