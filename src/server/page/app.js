// Holds the page's state, keeps it fresh, and turns what the visitor does into changes to it.

import * as api from "./api.js";
import { drawDetail } from "./detail.js";
import { byId, h, render } from "./dom.js";
import { applyFilter, noFilter } from "./filter.js";
import { drawGraph, revealInGraph, zoomGraph } from "./graph.js";
import { drawSyncs } from "./history.js";
import { describe } from "./model.js";
import { drawBar, drawSummary } from "./summary.js";
import { drawTable } from "./table.js";

const POLL_MS = 2000;
const TOAST_MS = 6000;
const TABS = { releases: "Releases", syncs: "Recent syncs" };
/** As in style.css: on a screen this narrow, the detail covers the page. */
const narrow = matchMedia("(max-width: 1099px)");

/** @returns {Object} What is known of the agent before it has answered, or after signing out. */
const nothingKnown = () => ({
  status: null,
  releases: new Map(),
  record: null,
  history: null,
  problem: null,
  outage: null,
  heardAt: null,
  needsToken: false,
});

let known = nothingKnown();
const choice = {
  tab: "releases",
  filter: noFilter(),
  sort: { column: "State", reversed: false },
  allRows: false,
  selected: null,
};

/** Counts polls, so that the reply to an older one cannot overwrite what a newer one found. */
let polls = 0;
let pollTimer, toastTimer;
/** Where the focus goes back to when the detail closes. */
let opener = null;

/** Draws all but the releases. It is cheap, and keeps "5 min ago" true, so every poll does it. */
function drawFrame() {
  const { status, releases, record, problem, outage, heardAt, needsToken } = known;
  const canWrite = Boolean(status?.writable);
  const isOpen = Boolean(status && choice.selected) && status.state !== "standby";
  drawBar(status, { outage, heardAt, canWrite, signedIn: Boolean(status) && api.hasToken() });
  document.body.classList.toggle("stale", outage !== null);
  byId("sign-in").hidden = !needsToken;
  byId("summary").hidden = !status;
  byId("content").hidden = !status || status.state === "standby";
  byId("detail").hidden = !isOpen;
  byId("page").inert = isOpen && narrow.matches;
  document.body.classList.toggle("has-detail", isOpen);
  if (!status) return;

  drawSummary(status, releases);
  const tabs = Object.entries(TABS).map(([tab, label]) => {
    byId(tab).hidden = tab !== choice.tab;
    const isCurrent = tab === choice.tab && "page";
    return h(
      "button",
      { "data-action": "tab", "data-value": tab, "aria-current": isCurrent },
      label,
    );
  });
  render(byId("tabs"), tabs);
  if (choice.tab === "syncs") drawSyncs(known.history);
  if (isOpen) {
    drawDetail(choice.selected, releases, {
      record: record?.id === choice.selected ? record : null,
      problem: problem ?? outage,
      canWrite,
    });
  }
}

function draw() {
  drawFrame();
  if (!known.status) return;
  const matches = applyFilter(known.releases, choice.filter);
  drawGraph(known.releases, matches, choice.selected);
  drawTable(matches, known.releases.size, choice);
}

/** Forgets the token and all that it showed. @param {string} why */
function askForToken(why) {
  polls += 1;
  clearTimeout(pollTimer);
  api.setToken(null);
  known = { ...nothingKnown(), needsToken: true };
  for (const id of ["summary", "facets", "canvas", "table", "syncs", "detail"]) render(byId(id));
  render(byId("refusal"), why);
  draw();
  byId("token").focus();
}

/** @param {Object} status */
function accept(status) {
  const [isFirst, isNew] = [!known.status, status !== known.status];
  Object.assign(known, { status, outage: null, heardAt: new Date(), needsToken: false });
  if (!isNew) return;
  known.releases = describe(status);
  draw();
  if (isFirst && choice.selected) showSelected();
}

/** @returns {Promise<Object>} What the open views need besides the status. */
async function fetchExtras() {
  try {
    const isListed = known.releases.has(choice.selected);
    const [record, history] = await Promise.all([
      isListed ? api.get(api.releasePath(choice.selected)) : null,
      choice.tab === "syncs" ? api.get("history") : known.history,
    ]);
    return { record, history, problem: null };
  } catch (error) {
    return { problem: error.message };
  }
}

/** Asks the agent now, and again and again while the page is in sight. */
async function poll() {
  clearTimeout(pollTimer);
  const turn = ++polls;
  try {
    const status = await api.get("status");
    if (turn !== polls) return;
    accept(status);
    const extras = await fetchExtras();
    if (turn !== polls) return;
    Object.assign(known, extras);
  } catch (error) {
    if (turn !== polls) return;
    if (error.status === 401) {
      askForToken(api.hasToken() ? "The agent did not accept that token." : "");
      return;
    }
    known.outage = error.message;
  }
  if (!document.hidden) pollTimer = setTimeout(poll, POLL_MS);
  drawFrame();
}

/**
 * Sends a command and says how it went.
 * @param {string} path
 * @param {Object} body
 * @param {string} done
 */
async function command(path, body, done) {
  let [state, text] = ["synced", done];
  try {
    await api.post(path, body);
  } catch (error) {
    [state, text] = ["failed", error.message];
  }
  render(byId("toast"), h("p", { class: "notice", "data-state": state }, text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => render(byId("toast")), TOAST_MS);
  if (!known.needsToken) poll();
}

function showSelected() {
  revealInGraph(choice.selected);
  byId("detail").focus({ preventScroll: true });
}

/** The hash names the open release, so that it can be linked to and Back closes it. */
function followHash() {
  const id = location.hash.slice(1);
  choice.selected = /^[^/]+\/[^/]+\/[^/]+$/.test(id) ? id : null;
  known.problem = null;
  if (!byId("detail").contains(document.activeElement)) opener = document.activeElement;
  draw();
  if (choice.selected) showSelected();
  else opener?.focus({ preventScroll: true });
  if (!known.needsToken) poll();
}

/** What a click on an element with `data-action` does. The page is drawn again afterwards. */
const ACTIONS = {
  open(_, row) {
    if (!getSelection().isCollapsed) return;
    row.querySelector("a").focus({ preventScroll: true });
    location.hash = row.dataset.id;
  },
  close() {
    // Emptying the hash instead would scroll to the top.
    history.pushState(null, "", location.pathname + location.search);
    followHash();
  },
  tab(tab) {
    choice.tab = tab;
    poll();
  },
  sort(column) {
    choice.sort = { column, reversed: choice.sort.column === column && !choice.sort.reversed };
  },
  toggleState(state) {
    if (!choice.filter.states.delete(state)) choice.filter.states.add(state);
  },
  clearFilter() {
    choice.filter = noFilter();
    byId("search").value = "";
    byId("search").focus();
  },
  showAllRows: () => (choice.allRows = true),
  zoom: (step) => zoomGraph(Number(step)),
  sync: () => command("sync", {}, "A sync was requested."),
  signOut: () => askForToken(""),
};

document.addEventListener("click", (event) => {
  const element = event.target.closest("a, [data-action]");
  if (!element?.dataset.action) return;
  ACTIONS[element.dataset.action](element.dataset.value, element);
  draw();
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.id === "sign-in") {
    api.setToken(byId("token").value.trim());
    form.reset();
    render(byId("refusal"));
    poll();
    return;
  }
  const verb = form.dataset.submit;
  const reason = form.elements.reason?.value.trim();
  const done = `${verb === "suspend" ? "Suspended" : "Resumed"} ${choice.selected}.`;
  form.querySelector("button").focus();
  command(`${api.releasePath(choice.selected)}/${verb}`, reason ? { reason } : {}, done);
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, select");
  if (event.key === "Escape" && choice.selected && event.target.id !== "search") {
    ACTIONS.close();
  } else if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    byId("search").focus();
  }
});

byId("search").addEventListener("input", ({ target }) => {
  choice.filter.search = target.value;
  draw();
});

byId("facets").addEventListener("change", ({ target }) => {
  choice.filter[target.name] = target.value;
  draw();
});

document.addEventListener("visibilitychange", () => {
  if (document.hidden) clearTimeout(pollTimer);
  else if (!known.needsToken) poll();
});

// The graph is laid out for its width, which the page's own scrollbar changes too.
let graphWidth = 0;
new ResizeObserver(([{ contentRect }]) => {
  if (contentRect.width !== graphWidth) requestAnimationFrame(draw);
  graphWidth = contentRect.width;
}).observe(byId("content"));

narrow.addEventListener("change", drawFrame);
addEventListener("hashchange", followHash);
followHash();
