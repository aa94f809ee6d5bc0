// Whatever comes from the server or a user is set as text, never as markup.
const byId = id => document.getElementById(id);
const show = (id, text) => byId(id).textContent = text;

/** Shows a reply's body, indented if it is JSON. */
async function ask(id, url, options) {
  try {
    const reply = await fetch(url, options);
    const isJson = reply.headers.get("Content-Type")?.includes("json");
    show(id, isJson ? JSON.stringify(await reply.json(), null, 2) : await reply.text());
  } catch {
    show(id, "The server did not answer.");
  }
}

function setUpJson() {
  const form = byId("greet");
  form.onsubmit = event => {
    event.preventDefault();
    ask("greeting", `/greeting?${new URLSearchParams(new FormData(form))}`);
  };
  form.requestSubmit();
}

function setUpGrpc() {
  show("host", location.host);
  byId("call").onclick = () => ask("answer", "/grpc");
}

function setUpLoad() {
  const button = byId("load");
  button.onclick = async () => {
    button.disabled = true;
    show("outcome", "Running…");
    await ask("outcome", "/load", { method: "POST" });
    button.disabled = false;
  };
}

function setUpFeed() {
  const heights = Array(121).fill(0);
  const feed = new EventSource("/feed");
  let latest = [];
  feed.onerror = () => show("events", "Reconnecting…");
  feed.onmessage = ({ data }) => {
    const { running, concurrency, waiting, queue, refused } = JSON.parse(data);
    show("running", `${running} / ${concurrency}`);
    show("waiting", `${waiting} / ${queue}`);
    show("refused", refused);
    heights.shift();
    heights.push(99 * waiting / queue);
    byId("queue").setAttribute("d", `M-1,102 ${heights.map((height, x) => `L${x},${100 - height}`).join(" ")} h1 V102`);
    latest = [...latest.slice(-7), data];
    show("events", latest.join("\n"));
  };
}

function addLine({ from, text }) {
  const lines = byId("lines");
  const name = Object.assign(document.createElement("b"), { textContent: from });
  lines.appendChild(document.createElement("li")).append(name, text);
  if (lines.children.length > 200) lines.firstChild.remove();
  lines.scrollTop = lines.scrollHeight;
}

function joinChat() {
  const form = byId("say"), send = form.querySelector("button");
  const socket = new WebSocket(`ws://${location.host}/chat`);
  socket.onopen = () => send.disabled = false;
  socket.onmessage = ({ data }) => addLine(JSON.parse(data));
  socket.onclose = () => {
    if (!send.disabled) addLine({ from: "Room", text: "The connection is lost. Trying again…" });
    send.disabled = true;
    setTimeout(joinChat, 3000);
  };
  form.onsubmit = event => {
    event.preventDefault();
    socket.send(form.elements.text.value);
    form.reset();
  };
}

setUpJson();
setUpGrpc();
setUpLoad();
setUpFeed();
joinChat();
