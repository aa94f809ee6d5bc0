// Usage: node page.js PROFILE SERVER_PID PORT UNROUTED_PORT OBSERVE_PORT
// Loads Shop.java, looks at its live page, and prints "name: what it saw" lines. It stops that server.
const { once } = require("node:events");
const http = require("node:http");
const browser = require("./browser.js");

const [profile, pid, port, unroutedPort, observePort] = process.argv.slice(2);
const say = (name, value) => console.log(`${name}: ${value}`);
const get = (path, to = port) => http.get({ host: "127.0.0.1", port: to, path, agent: false }).on("error", () => {});
const times = (count, action) => Array.from({ length: count }, action);

async function look({ visit, evaluate, until, send, problems }) {
  await visit(`http://127.0.0.1:${port}/admin/observe/`);
  // One look can catch the browser's request for an icon. The page's own request would be in all of them.
  say("idle", await until(all => all("#status")[0] === "Ready" && all("#waits h2").find(text => text.startsWith("No "))));
  await visit(`http://127.0.0.1:${observePort}/observe`);

  times(220, (_, id) => get(`/orders/${id}?ms=60000`));
  times(30, () => get("/checkout?ms=60000"));
  times(3, () => get("/<img/src=x>&lt;?ms=60000", unroutedPort));
  ["/", "/rates", "/report?ms=40000"].forEach(path => get(path));
  say("hog", await until(all => all("#hogs code")[0]?.split("(")[0]));
  say("pin", await until(all => all("#pins code")[0]?.split("(")[0]));
  say("group", await until(all => all("#waits .count")[0] === "200" &&
    [".what", ".routes", "summary code"].map(part => all(`#waits ${part}`)[0].split("(")[0]).join(" | ")));
  say("downstream", await until(all => all("#waits summary").some(text => /^30Waiting for a reply from http/.test(text))));
  say("limit", await until(all => all("#limits .row").find(text => /^orders-db.*running200/.test(text))));
  say("charts", await until(() => [...document.querySelectorAll("figure")]
    .every(figure => /^M\d/.test(figure.querySelector(".line").getAttribute("d"))) && document.querySelectorAll("figure").length));
  say("name", await until(all => all("#limits b").find(text => text.includes("img"))));
  say("path", await until(all => all("#oldest span").find(text => text.includes("img"))));
  say("injected", await evaluate(all => all("main img, main script").length));

  await evaluate(all => {
    document.querySelector("summary").click();
    window.clickedAt = all("#clock")[0];
  });
  say("stack", await until(all => all("#clock")[0] !== window.clickedAt && all("[open] .stack code:not(.dim)")[0]?.split("(")[0]));

  await send("Emulation.setDeviceMetricsOverride", { width: 380, height: 800, deviceScaleFactor: 1, mobile: false });
  say("narrow", await evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  await send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: "dark" }] });
  say("dark", await until(() => getComputedStyle(document.body).colorScheme === "dark"));
  say("paused", await evaluate(all => (document.getElementById("pause").click(), all("#status")[0])));
  await evaluate(() => document.getElementById("pause").click());
  say("problems", JSON.stringify(problems));

  await once(get("/database/down"), "response");
  await visit(`http://127.0.0.1:${observePort}/observe/`);
  say("unready", await until(all => all("#status")[0] === "Not ready" && all("#notice")[0]));
  times(6, () => get("/report?ms=20000"));
  say("frozen", await until(all => all("#status")[0] === "Frozen" && all("#waits .what")[0]));
  process.kill(Number(pid), "SIGKILL");
  say("gone", await until(all => all("#status")[0] === "Disconnected" && all("main.outdated details").length > 0));
}

browser.open(profile).then(tab => look(tab).finally(tab.close));
