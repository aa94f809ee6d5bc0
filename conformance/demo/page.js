// Usage: node page.js PROFILE URL
// Uses the demo's page as a visitor would, and prints "name: what it saw" lines.
const browser = require("../observe/browser.js");

const [profile, url] = process.argv.slice(2);
const say = (name, value) => console.log(`${name}: ${value}`);

async function look({ visit, evaluate, until, send, problems }) {
  await visit(url);
  say("json", await until(all => JSON.parse(all("#greeting")[0] || "{}").greeting));
  say("feed", await until(all => all("#waiting")[0].includes("/") && all("#waiting")[0]));

  await until(() => !document.querySelector("#say button").disabled);
  await evaluate(() => {
    document.querySelector("#say input").value = "<img src=x onerror=alert(1)> &lt; café";
    document.querySelector("#say button").click();
    document.getElementById("call").click();
  });
  say("chat", await until(() => document.querySelector("#lines li:nth-child(2)")?.lastChild.textContent));
  say("injected", await evaluate(all => all("main img").length));
  say("grpc", await until(all => all("#answer")[0].startsWith("{") && JSON.parse(all("#answer")[0]).status));

  await evaluate(() => document.getElementById("load").click());
  say("queued", await until(all => parseInt(all("#waiting")[0]) > 100 && all("#running")[0]));
  const live = await (await fetch(`${url}observe/requests`)).text();
  say("observed", /waiting for limit 'warehouse'/i.test(live));
  await until(all => Number(all("#refused")[0]) > 0);
  say("sent", await until(all => [...all("#outcome")[0].matchAll(/^(?:200|503) +(\d+)/gm)]
    .reduce((sum, row) => sum + Number(row[1]), 0)));
  say("drained", await until(all => all("#running")[0].startsWith("0 ") && all("#waiting")[0]));

  await send("Emulation.setDeviceMetricsOverride", { width: 380, height: 800, deviceScaleFactor: 1, mobile: false });
  say("narrow", await evaluate(() => document.documentElement.scrollWidth <= innerWidth));
  say("problems", JSON.stringify(problems));
}

browser.open(profile).then(tab => look(tab).finally(tab.close));
