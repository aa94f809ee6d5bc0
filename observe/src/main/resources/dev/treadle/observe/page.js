"use strict";

// Peers choose some of the text shown here, so it reaches the document only as text nodes.

const BASE = location.pathname.replace(/\/+$/, "");
const POLL_MILLIS = 1000;
const HEALTH_POLL_MILLIS = 5000;
const STALE_MILLIS = 4000;
const TIMEOUT_MILLIS = 15000;
const FROZEN_MILLIS = 1000;
const REFUSING_MILLIS = 5000;
const LIMITS_SHOWN = 12;
const ROUTES_SHOWN = 4;
const OLDEST_SHOWN = 8;

const view = {
  state: null, // The last reply of /live.
  receivedAt: Date.now(),
  refusedAt: new Map(), // When each limit was last seen to refuse.
  usedLimits: new Set(),
  failure: null, // Why the last poll failed.
  checksDown: [],
  paused: false,
  cursor: null, // Where the pointer is in a chart, from 0 to 1.
  openStacks: new Set(),
};

const isFrozen = () => view.state.stalledMillis >= FROZEN_MILLIS;
const isRefusing = limit => view.receivedAt - (view.refusedAt.get(limit.name) ?? 0) < REFUSING_MILLIS;

// Elements

const byId = id => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const html = (tag, classes, ...children) => fill(document.createElement(tag), { class: classes }, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const keyed = (key, element) => fill(element, { "data-key": key }, []);

/** Makes an element's children like those wanted, changing only what differs, so that selection and focus survive. */
function update(parent, wanted) {
  const keyOf = node => node.dataset?.key;
  const keys = new Set(wanted.map(keyOf));
  const kept = new Map();
  for (const node of [...parent.children].filter(keyOf)) {
    if (keys.has(keyOf(node))) kept.set(keyOf(node), node);
    else node.remove();
  }
  wanted.forEach((fresh, index) => {
    const here = parent.childNodes[index] ?? null;
    const old = keyOf(fresh) ? kept.get(keyOf(fresh)) : here;
    const reusable = old?.nodeName === fresh.nodeName && keyOf(old) === keyOf(fresh);
    if (reusable) copy(fresh, old);
    const node = reusable ? old : fresh;
    if (node !== here) parent.insertBefore(node, here);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function copy(fresh, old) {
  if (fresh.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const { name, value } of fresh.attributes) {
    if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  update(old, [...fresh.childNodes]);
}

const setText = (id, text) => update(byId(id), [new Text(text)]);
const list = (id, rows, ifEmpty) => update(byId(id), rows.length ? rows : [html("p", "dim", ifEmpty)]);

// Words and numbers

const number = value => value.toLocaleString("en-US");
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const timeOfDay = millis => new Date(millis).toLocaleTimeString("en-GB");

function duration(millis) {
  if (millis >= 7200e3) return `${(millis / 3600e3).toFixed(1)} h`;
  if (millis >= 120e3) return `${Math.round(millis / 60e3)} min`;
  if (millis >= 1000) return `${Number((millis / 1000).toFixed(1))} s`;
  return `${millis >= 10 ? Math.round(millis) : Number(millis.toPrecision(2))} ms`;
}

function doing({ waitingFor, pinned }) {
  const words = waitingFor === "nothing" ? "Running" : waitingFor === "sleep" ? "Sleeping" : `Waiting for ${waitingFor}`;
  return pinned ? `${words} while pinned` : words;
}

function colourOf({ waitingFor, pinned }) {
  if (pinned || waitingFor === "a carrier") return "red";
  if (waitingFor === "nothing") return "violet";
  if (waitingFor === "sleep") return "grey";
  if (/^(limit|pool) /.test(waitingFor)) return "amber";
  return /^(a reply|a socket|a connection|an HTTP)/.test(waitingFor) ? "blue" : "teal";
}

// Charts

/** A bar of parts, each with a colour and a value. */
function meter(parts, whole) {
  let start = 0;
  return svg("svg", { class: "meter", "aria-hidden": true }, parts.map(({ colour, value }) => {
    const width = 100 * value / Math.max(1, whole);
    const x = (start += width) - width;
    return svg("rect", { class: colour, x: `${x}%`, width: `${width}%`, height: "100%" });
  }));
}

/** The time that the charts cover: all the history, and at least a minute. */
function timeline(history) {
  const end = history.at(-1)?.time ?? 0;
  const span = Math.max(60e3, end - (history[0]?.time ?? 0));
  const xOf = second => 1 - (end - second.time) / span;
  const pointed = view.cursor === null ? undefined : history.find(second => xOf(second) >= view.cursor);
  return { history, span, xOf, pointed };
}

const COUNTS = { least: 10, format: number, note: "", stretch: value => value };
// On a linear scale, one slow route would press the median flat.
const TIMES = { least: 1, format: duration, note: "log scale, ", stretch: millis => Math.log1p(10 * millis) };

/** The least of 1, 2, 5, 10, 20… that holds every value. */
function ceiling({ history }, series, scale) {
  const most = Math.max(scale.least, ...series.flatMap(({ value }) => history.map(value)));
  const power = 10 ** Math.floor(Math.log10(most));
  return [1, 2, 5, 10].map(step => step * power).find(top => top >= most);
}

function plot(time, series, scale) {
  const top = scale.stretch(ceiling(time, series, scale));
  const point = (second, value) =>
    [time.xOf(second), 1 - scale.stretch(value) / top].map(share => (1000 * share).toFixed(1));
  const shapes = series.flatMap(({ colour, value }) => {
    // A second without a value breaks the line.
    const runs = [[]];
    for (const second of time.history) {
      if (value(second) === null) runs.push([]);
      else runs.at(-1).push(point(second, value(second)));
    }
    const path = close => runs.filter(run => run.length).map(run => `M${run.join(" ")}${close(run)}`).join("");
    return [
      svg("path", { class: `area ${colour}`, d: path(run => `V1000H${run[0][0]}z`) }),
      svg("path", { class: `line ${colour}`, d: path(() => "h0") }),
    ];
  });
  const cursor = time.pointed && svg("path", { class: "cursor", d: `M${1000 * time.xOf(time.pointed)} 0V1000` });
  const frame = { class: "plot", viewBox: "0 0 1000 1000", preserveAspectRatio: "none", "aria-hidden": true };
  return svg("svg", frame, shapes, cursor);
}

function chart(time, title, scale, ...fields) {
  const series = fields.map(([field, label, colour]) => ({ label, colour, value: second => second[field] }));
  const second = time.pointed ?? time.history.at(-1);
  const readings = series.map(({ label, colour, value }) => {
    const reading = second ? value(second) : null;
    return html("span", reading ? colour : "grey",
      html("b", "tinted", reading === null ? "–" : scale.format(reading)), " ", html("small", "", label));
  });
  return html("figure", "",
    html("h2", "", title),
    html("div", "readings", readings),
    html("small", "scale", scale.note, scale.format(ceiling(time, series, scale))),
    plot(time, series.toReversed(), scale),
    html("div", "spread",
      html("small", "", `${duration(Math.round(time.span / 1000) * 1000)} ago`),
      html("small", "", time.pointed ? timeOfDay(time.pointed.time) : "now")));
}

function showCharts(time) {
  update(byId("charts"), [
    chart(time, "Replies a second", COUNTS, ["rate", "all", "blue"], ["errors", "errors", "red"]),
    chart(time, "Latency", TIMES, ["p50", "median", "blue"], ["p99", "p99", "amber"]),
    chart(time, "In flight", COUNTS, ["inFlight", "requests", "teal"]),
    chart(time, "Waiting for a carrier", COUNTS, ["schedulerQueue", "ready to run", "violet"]),
  ]);
}

// Sections

/** Leaves out the frames that lead to the application's outermost one, which are alike in every stack. */
function frames({ stack, callSite }) {
  const isOwn = frame => frame === callSite || !/^(javax?|jdk|sun|dev\.treadle)\./.test(frame);
  const shown = stack.slice(0, stack.findLastIndex(isOwn) + 1 || stack.length);
  const lines = shown.map(frame => html("code", isOwn(frame) ? "" : "dim", frame));
  return shown.length < stack.length ? [...lines, html("code", "dim", "…")] : lines;
}

function groupRow(group, threads) {
  const colour = colourOf(group);
  const others = group.routeCount - ROUTES_SHOWN;
  const routes = group.routes.slice(0, ROUTES_SHOWN).map(({ route, threads }) =>
    html("span", "", route, group.routeCount > 1 && html("span", "dim", `\u00a0×\u00a0${number(threads)}`)));
  const row = html("details", colour,
    html("summary", "",
      html("div", "", html("b", "count", number(group.threads)), meter([{ colour, value: group.threads }], threads)),
      html("div", "",
        html("b", "what tinted", doing(group)),
        html("div", "routes", routes, others > 0 && html("span", "dim", `and ${plural(others, "more route")}`)),
        html("code", "dim", group.callSite)),
      html("div", "age", html("small", "", "oldest "), duration(group.oldestMillis))),
    html("div", "stack", frames(group)));
  row.open = view.openStacks.has(group.key);
  return keyed(group.key, row);
}

function showWaits({ count, threads, groups, moreGroups }, ageMillis) {
  const age = ageMillis > 2 * POLL_MILLIS && html("small", "", ` as of ${duration(ageMillis)} ago`);
  const subtasks = threads > count && html("small", "", ` in ${plural(threads, "thread")}, counting their subtasks`);
  // In a freeze the few that hold the carriers are the cause, and the many only suffer.
  const blame = group => isFrozen() && (group.pinned || group.waitingFor === "nothing");
  update(byId("waits"), [
    html("h2", "", `${count ? plural(count, "request") : "No request"} in flight`, subtasks, age),
    count ? meter(groups.map(group => ({ colour: colourOf(group), value: group.threads })), threads)
      : html("p", "dim", "Requests show here, grouped by what they wait for."),
    ...groups.toSorted((a, b) => blame(b) - blame(a)).map(group => groupRow(group, threads)),
    moreGroups > 0 && html("p", "row dim", `and ${plural(moreGroups, "smaller group")}`),
  ].filter(Boolean));
}

function gauge(label, value, bound, colour) {
  const bounded = bound < 2 ** 31 - 1;
  return html("div", "",
    html("b", "", number(value)), html("small", "", bounded ? ` / ${number(bound)} ${label}` : ` ${label}`),
    meter([{ colour, value }], bound));
}

const queueOf = limit => ({ waiting }) => Object.hasOwn(waiting, limit.name) ? waiting[limit.name] : 0;

function limitRow(limit, time) {
  const value = queueOf(limit);
  const refusing = isRefusing(limit);
  const full = limit.running >= limit.concurrency;
  const [queued, label] = time.pointed ? [value(time.pointed), "queued then"] : [limit.waiting, "queued"];
  return keyed(limit.name, html("div", `row ${refusing ? "red" : "amber"}`,
    html("div", "spread",
      html("b", "", limit.name),
      html("span", "",
        (refusing || full) && html("b", "tinted", refusing ? "refusing" : "full"),
        limit.refused > 0 && html("small", "", ` ${number(limit.refused)} refused`))),
    html("div", "gauges",
      gauge("running", limit.running, limit.concurrency, full ? "amber" : "green"),
      gauge(label, queued, limit.queue, refusing ? "red" : "amber"),
      plot(time, [{ colour: time.history.some(value) ? "amber" : "grey", value }], COUNTS))));
}

/** Those in trouble come first. One that has been in use keeps its row and its order by name, so that rows do not jump. */
function showLimits(limits, time) {
  for (const limit of limits) {
    if (limit.running || limit.refused || time.history.some(queueOf(limit))) view.usedLimits.add(limit.name);
  }
  const trouble = limit => isRefusing(limit) + (limit.waiting > 0);
  const shown = limits.filter(limit => view.usedLimits.has(limit.name))
    .sort((a, b) => trouble(b) - trouble(a)).slice(0, LIMITS_SHOWN);
  const rest = limits.filter(limit => !shown.includes(limit));
  const names = rest.slice(0, LIMITS_SHOWN).map(limit => `${limit.name} ${limit.running}/${number(limit.concurrency)}`);
  if (rest.length > names.length) names.push(`${number(rest.length - names.length)} more`);
  const others = rest.length ? [html("p", "row", html("small", "", `Quieter: ${names.join(" · ")}`))] : [];
  list("limits", [...shown.map(limit => limitRow(limit, time)), ...others], "None.");
}

const requestRow = request => html("div", `row request ${colourOf(request)}`,
  html("b", "", duration(request.ageMillis)), html("span", "", request.route), html("span", "tinted", doing(request)));

const siteRow = (colour, callSite, millis, detail) => html("div", `row ${colour}`,
  html("div", "spread", html("code", "", callSite), html("b", "tinted", duration(millis))), html("small", "", detail));

const hogRow = hog => siteRow(hog.pinned ? "red" : "violet", hog.callSite, hog.heldMillis,
  `${hog.pinned ? "Pinned" : "Running"} for ${hog.route}, ` +
  (hog.agoMillis < view.state.snapshotAgeMillis + POLL_MILLIS ? "now" : `${duration(hog.agoMillis)} ago`));

const pinRow = pin => siteRow("red", pin.callSite, pin.totalMillis,
  `${plural(pin.count, "time")}, at most ${duration(pin.longestMillis)}: ${pin.reason}`);

function showState() {
  const { state } = view;
  if (!state) return;
  const time = timeline(state.history);
  const facts = [
    ...Object.entries(state.info).map(([name, value]) => `${name} ${value}`),
    plural(state.connections, "connection"),
    plural(state.carriers, "carrier"),
  ];
  setText("facts", facts.join(" · "));
  setText("clock", timeOfDay(view.receivedAt));
  showCharts(time);
  showWaits(state.requests, state.snapshotAgeMillis);
  showLimits(state.limits, time);
  list("oldest", state.requests.oldest.slice(0, OLDEST_SHOWN).map(requestRow), "None.");
  list("hogs", state.hogs.map(hogRow), "None seen while this page was open.");
  list("pins", state.pins.map(pinRow), "None recorded. The server records them if reportPins is set.");
}

// Status

/** The worst that is true. */
function status() {
  const { state } = view;
  const age = Date.now() - view.receivedAt;
  const shown = state ? ` What is shown is from ${timeOfDay(view.receivedAt)}, ${duration(age - age % 1000)} ago.` : "";
  if (view.paused || document.hidden) return { word: "Paused", colour: "grey", notice: `Paused.${shown}` };
  if (view.failure) return { word: "Disconnected", colour: "red", notice: view.failure + shown, outdated: true };
  if (age > STALE_MILLIS) {
    return { word: "Stale", colour: "amber", notice: `The server is slow to answer.${shown}`, outdated: true };
  }
  if (!state) return { word: "Connecting", colour: "grey" };
  if (isFrozen()) {
    const notice = `No virtual thread has been able to start for ${duration(state.stalledMillis)}. ` +
      "The requests that are running or pinned hold every carrier.";
    return { word: "Frozen", colour: "red", notice };
  }
  if (!state.ready) return { word: "Not ready", colour: "amber", notice: "The server is starting or stopping." };
  if (view.checksDown.length) {
    return { word: "Not ready", colour: "amber", notice: `Health checks that are down: ${view.checksDown.join(", ")}.` };
  }
  return state.limits.some(isRefusing) ? { word: "Overloaded", colour: "amber" } : { word: "Ready", colour: "green" };
}

function showStatus() {
  const { word, colour, notice = "", outdated = false } = status();
  setText("status", word);
  setText("notice", notice);
  byId("notice").hidden = !notice;
  byId("status").className = byId("notice").className = colour;
  document.querySelector("main").classList.toggle("outdated", outdated);
  document.title = `${word} · ${location.host}`;
}

// Polling

const ask = path => fetch(location.origin + BASE + path, { signal: AbortSignal.timeout(TIMEOUT_MILLIS) });

async function pollLive() {
  let state;
  try {
    const reply = await ask("/live");
    if (reply.ok) state = await reply.json();
    view.failure = reply.ok ? null : `The server answers with status ${reply.status}.`;
  } catch {
    view.failure = "The server does not answer.";
  }
  if (state && !view.paused) {
    const before = new Map(view.state?.limits.map(limit => [limit.name, limit.refused]));
    view.state = state;
    view.receivedAt = Date.now();
    for (const { name, refused } of state.limits) {
      if (refused > before.get(name)) view.refusedAt.set(name, view.receivedAt);
    }
    showState();
  }
  showStatus();
}

async function pollHealth() {
  try {
    const { checks } = await (await ask("/health")).json();
    view.checksDown = Object.keys(checks).filter(name => checks[name] !== "UP");
  } catch {
    // pollLive reports a server that does not answer.
  }
}

/** One call at a time, so that a server in trouble gets no pile of them, and none from a page that nobody sees. */
async function repeat(poll, millis) {
  const start = Date.now();
  try {
    if (!view.paused && !document.hidden) await poll();
  } finally {
    setTimeout(repeat, Math.max(100, start + millis - Date.now()), poll, millis);
  }
}

// Controls

byId("pause").addEventListener("click", ({ target }) => {
  view.paused = !view.paused;
  target.setAttribute("aria-pressed", view.paused);
  target.textContent = view.paused ? "Resume" : "Pause";
  if (view.paused) showStatus();
  else pollLive();
});

document.addEventListener("visibilitychange", () => document.hidden || pollLive());

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const followSystem = () => document.documentElement.classList.toggle("dark", prefersDark.matches);
prefersDark.addEventListener("change", followSystem);
byId("theme").addEventListener("click", () => document.documentElement.classList.toggle("dark"));

byId("waits").addEventListener("toggle", ({ target }) => {
  if (target.open) view.openStacks.add(target.dataset.key);
  else view.openStacks.delete(target.dataset.key);
}, true);

function point({ type, target, clientX }) {
  const box = type === "pointermove" && target.closest(".plot")?.getBoundingClientRect();
  const cursor = box ? (clientX - box.left) / box.width : null;
  if (cursor !== view.cursor) {
    view.cursor = cursor;
    showState();
  }
}
document.querySelector("main").addEventListener("pointermove", point);
document.querySelector("main").addEventListener("pointerleave", point);

followSystem();
setInterval(showStatus, POLL_MILLIS);
repeat(pollLive, POLL_MILLIS);
repeat(pollHealth, HEALTH_POLL_MILLIS);
