// Drives one tab of headless Chromium through its DevTools pipe.
const { spawn } = require("node:child_process");
const { setTimeout: sleep } = require("node:timers/promises");

exports.open = async profile => {
  // It resolves no name, so it reaches nothing but the server. Its sandbox does not start as root or in a container.
  const chromium = spawn("chromium", [
    "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-first-run", "--no-proxy-server",
    "--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    `--user-data-dir=${profile}`, "--remote-debugging-pipe",
  ], { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
  const ended = new Promise(resolve => chromium.on("exit", resolve));
  const waiting = new Map();
  const problems = [];
  let lastId = 0, unread = "", sessionId;

  chromium.stdio[4].setEncoding("utf8").on("data", text => {
    const messages = (unread + text).split("\0");
    unread = messages.pop();
    for (const { id, method, params, result, error } of messages.map(message => JSON.parse(message))) {
      if (id) waiting.get(id)(error ? Promise.reject(new Error(error.message)) : result);
      else if (method === "Log.entryAdded") problems.push(params.entry.text);
      else if (method === "Runtime.exceptionThrown") problems.push(params.exceptionDetails.exception?.description);
      else if (method === "Runtime.consoleAPICalled" || method === "Page.javascriptDialogOpening") problems.push(method);
    }
  });
  const send = (method, params) => new Promise(resolve => {
    waiting.set(++lastId, resolve);
    chromium.stdio[3].write(`${JSON.stringify({ id: lastId, method, params, sessionId })}\0`);
  });

  /** Runs a function in the page, where all(selector) gives the text of each match. */
  async function evaluate(action) {
    const all = selector => [...document.querySelectorAll(selector)].map(element => element.textContent);
    const { result } = await send("Runtime.evaluate", { expression: `(${action})(${all})`, returnByValue: true });
    return result.value;
  }

  /** Waits until the function returns something true, and returns that; or after 15 s, "never". */
  async function until(condition) {
    for (const deadline = Date.now() + 15000; Date.now() < deadline; await sleep(100)) {
      // Chromium refuses an evaluation that crosses a navigation.
      const value = await evaluate(condition).catch(refusal => console.error(refusal.message));
      if (value) return value;
    }
    return "never";
  }

  const { targetId } = await send("Target.createTarget", { url: "about:blank" });
  ({ sessionId } = await send("Target.attachToTarget", { targetId, flatten: true }));
  await Promise.all(["Log", "Runtime", "Page"].map(domain => send(`${domain}.enable`)));
  const close = () => (chromium.kill(), ended);
  return { send, evaluate, until, problems, close, visit: url => send("Page.navigate", { url }) };
};
