// Usage: node ws.js PORT CASE. Prints what npm's ws saw.
const { randomBytes } = require('node:crypto');
const { on, once } = require('node:events');
const WebSocket = require('ws');

const [port, name] = process.argv.slice(2);
const prose = (size) => Buffer.alloc(size, 'the quick brown fox ');

async function connect(path, terms = {}) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}${path}`, { perMessageDeflate: terms && { threshold: 0, ...terms } });
  const messages = on(socket, 'message');
  socket.next = async () => (await messages.next()).value[0];
  socket.once('upgrade', (response) => (socket.tcp = response.socket));
  await once(socket, 'open');
  return socket;
}

async function echoes(terms) {
  const socket = await connect('/echo', terms);
  let same = 0;
  for (const size of [0, 1, 255, 256, 512, 513, 65536, 1 << 20]) {
    for (const [content, binary] of [[prose(size), false], [randomBytes(size), true]]) {
      socket.send(content, { binary });
      same += content.equals(await socket.next());
    }
  }
  return `${socket.extensions} ${same}`;
}

const cases = {
  sizes: () => echoes({}),
  windows: () => echoes({ serverMaxWindowBits: 9, clientMaxWindowBits: 9 }),
  async shrinks() {
    const socket = await connect('/echo');
    socket.send(prose(1 << 20));
    return (await socket.next()).length === 1 << 20 && socket.tcp.bytesRead < 50_000;
  },
  async fragments() {
    const socket = await connect('/echo');
    socket.send('a€', { fin: false });
    socket.ping();
    socket.send('', { fin: false });
    socket.send('b');
    return socket.next();
  },
  async bomb() {
    const socket = await connect('/echo');
    socket.send(Buffer.alloc((16 << 20) + 1));
    return (await once(socket, 'close'))[0];
  },
  async broadcast() {
    const sockets = [await connect('/room'), await connect('/room'), await connect('/room', false)];
    await Promise.all(sockets.map((socket) => socket.next()));
    sockets[0].send(prose(5000));
    const received = await Promise.all(sockets.map((socket) => socket.next()));
    return received.filter((message) => message.equals(prose(5000))).length;
  },
};

cases[name]().then((result) => {
  console.log(String(result));
  process.exit(0);
});
