// The top of the page: its controls, the agent's state and the commit.

import { byId, h, render } from "./dom.js";
import { STATES, countStates, counted } from "./model.js";
import { ago, commitId, errorText, fact, icon } from "./widgets.js";

/** @typedef {import("./dom.js").View} View */
/** @typedef {import("./model.js").Release} Release */

/** The label of each state of the agent or of a sync, and the release state that it looks like. */
export const AGENT_STATES = {
  starting: { label: "Starting", look: "waiting" },
  syncing: { label: "Syncing", look: "progressing" },
  synced: { label: "Synced", look: "synced" },
  degraded: { label: "Degraded", look: "drifted" },
  error: { label: "Error", look: "failed" },
  standby: { label: "Standby", look: "suspended" },
  superseded: { label: "Superseded", look: "skipped" },
};

const MOST_ERRORS = 50;

/** @param {Object} status @param {Object<string, number>} counts @returns {string} */
function sentence(status, counts) {
  const total = status.releases.length;
  if (status.state === "starting") return "The first sync is not planned yet.";
  if (status.state === "error") return "The commit could not be fetched or read.";
  if (status.state === "standby") {
    return `${status.leader ?? "Another syncer"} is the leader. This replica takes over if it stops.`;
  }
  if (total === 0) return "There are no releases.";
  return `${counts.synced.toLocaleString("en")} of ${counted(total, "release")} in sync`;
}

/** @param {Object<string, number>} counts @param {number} total @returns {View} */
function proportions(counts, total) {
  const present = Object.entries(counts).filter(([, count]) => count > 0);
  // One failure among a thousand releases must still be seen.
  const weight = (count) => Math.max(count / total, 0.008);
  const whole = present.reduce((sum, [, count]) => sum + weight(count), 0);
  let start = 0;
  const parts = present.map(([state, count]) => {
    const share = (100 * weight(count)) / whole;
    start += share;
    return h(
      "rect",
      { "data-state": state, x: `${start - share}%`, width: `${share}%`, y: -2, height: 10 },
      h("title", {}, `${STATES[state]}: ${count}`),
    );
  });
  return h("svg", { class: "proportions", height: 6, "aria-hidden": "true" }, parts);
}

/** @param {Object} status @param {Map<string, Release>} releases @returns {?View} */
function errorList(status, releases) {
  // The error of a release starts with its id, and is shown with that release.
  const errors = status.errors.filter(({ message }) => !releases.get(message.split(":")[0])?.error);
  if (errors.length === 0) return null;
  return h(
    "div",
    { key: "errors", id: "errors", class: "notice", "data-state": "failed", tabindex: 0 },
    errors.slice(0, MOST_ERRORS).map(errorText),
    errors.length > MOST_ERRORS && h("p", {}, `And ${errors.length - MOST_ERRORS} more.`),
  );
}

/** @param {Object} status @param {Map<string, Release>} releases */
export function drawSummary(status, releases) {
  const { label, look } = AGENT_STATES[status.state];
  const counts = countStates(releases.values());
  const isBehind = status.commit && status.appliedCommit !== status.commit;
  render(
    byId("summary"),
    h(
      "div",
      { key: "overview", class: "overview" },
      h(
        "div",
        { class: "verdict", "data-state": look },
        h("span", { class: "emblem" }, icon(look)),
        h(
          "div",
          {},
          h("h2", { id: "state", "aria-live": "polite" }, label),
          h("p", { class: "muted" }, sentence(status, counts)),
        ),
      ),
      status.state !== "standby" &&
        h(
          "dl",
          {},
          fact(
            "Commit",
            commitId(status.commit) ?? "none yet",
            " ",
            h("span", { id: "subject", title: status.subject }, status.subject),
          ),
          isBehind && fact("Fully applied", commitId(status.appliedCommit) ?? "none yet"),
          fact("Last sync", ago(status.lastSync)),
          fact("Drift check", ago(status.lastDriftCheck)),
        ),
    ),
    releases.size > 0 && proportions(counts, releases.size),
    status.suspended &&
      h(
        "p",
        { class: "notice", "data-state": "suspended" },
        "The whole project is suspended, on one cluster or more. Lift that with ",
        h("code", {}, "syncer resume --all"),
        ".",
      ),
    errorList(status, releases),
  );
}

/**
 * Draws the bar, the title of the tab, and the warning that the agent is out of reach.
 * @param {?Object} status
 * @param {{outage: ?string, heardAt: ?Date, signedIn: boolean, canWrite: boolean}} connection
 */
export function drawBar(status, { outage, heardAt, signedIn, canWrite }) {
  const state = outage ? "Unreachable" : status && AGENT_STATES[status.state].label;
  document.title = [state, status?.project, "syncer"].filter(Boolean).join(" · ");
  render(byId("project"), status?.project);
  render(
    byId("controls"),
    state &&
      h(
        "span",
        { id: "live", "data-state": outage ? "failed" : "synced" },
        outage ? "Offline" : status.writable ? "Live" : "Live, read-only",
      ),
    canWrite &&
      h(
        "button",
        { key: "sync", class: "primary", "data-action": "sync" },
        icon("sync"),
        "Sync now",
      ),
    h(
      "button",
      { key: "theme", id: "theme", class: "quiet", "aria-label": "Switch between light and dark" },
      icon("theme"),
    ),
    signedIn && h("button", { key: "out", class: "quiet", "data-action": "signOut" }, "Sign out"),
  );
  render(
    byId("outage"),
    outage &&
      h(
        "p",
        { class: "notice", "data-state": "failed" },
        h("strong", {}, "Cannot reach the agent. "),
        `${outage} `,
        status && `This is how things stood at ${heardAt.toLocaleTimeString()}. `,
        "Still trying.",
      ),
  );
}
