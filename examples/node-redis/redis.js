import { once } from "node:events";
import { connect } from "node:net";
import { createInterface } from "node:readline";

// Sends one command whose reply is a status or a number, and returns the reply.
export async function redis(command, url = process.env.REDIS_URL) {
  const { hostname, port, password } = new URL(url);
  const socket = connect(port, hostname);
  await once(socket, "connect");
  try {
    for (const words of [["AUTH", decodeURIComponent(password)], command]) {
      const parts = words.map((word) => `$${Buffer.byteLength(word)}\r\n${word}\r\n`);
      socket.write(`*${words.length}\r\n${parts.join("")}`);
    }
    const replies = [];
    for await (const line of createInterface({ input: socket })) {
      if (line.startsWith("-")) throw new Error(line.slice(1));
      if (replies.push(line.slice(1)) === 2) return replies[1];
    }
    throw new Error("Redis closed the connection");
  } finally {
    socket.destroy();
  }
}
