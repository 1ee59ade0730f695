// A stand-in for the internet: a web server, a name server that logs each
// question, and an upstream proxy that wants a password.
const http = require("http"), net = require("net"), dgram = require("dgram"), os = require("os");
const address = Object.values(os.networkInterfaces()).flat().find((a) => a.family === "IPv4" && !a.internal).address;

for (const port of [80, 443, 8443]) {
  http.createServer((request, reply) => {
    if (request.url !== "/endless") return reply.end("reached\n");
    const ticks = setInterval(() => reply.write("tick\n"), 100);
    reply.on("close", () => clearInterval(ticks));
  }).listen(port);
}

const names = dgram.createSocket("udp4");
names.on("message", (question, from) => {
  const labels = [];
  let at = 12;
  for (; question[at]; at += question[at] + 1) labels.push(question.toString("latin1", at + 1, at + 1 + question[at]));
  console.log("asked", labels.join("."));
  const wantsA = question.readUInt16BE(at + 1) === 1;
  const head = Buffer.from([question[0], question[1], 0x81, 0x80, 0, 1, 0, +wantsA, 0, 0, 0, 0]);
  const answer = wantsA ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, ...address.split(".").map(Number)] : [];
  names.send(Buffer.concat([head, question.subarray(12, at + 5), Buffer.from(answer)]), from.port, from.address);
});
names.bind(53, address);

http.createServer().on("connect", (request, client) => {
  if (request.headers["proxy-authorization"] !== "Basic " + btoa("staff:upstream-password")) {
    return client.end("HTTP/1.1 407 Who\r\n\r\n");
  }
  console.log("upstream", request.url);
  client.write("HTTP/1.1 200 OK\r\n\r\n");
  client.on("error", () => {}).pipe(net.connect(4443, "127.0.0.1").on("error", () => {})).pipe(client);
}).listen(3128, () => console.log("ready"));

// The upstream proxy ends TLS itself, with a certificate from the company's CA.
if (process.env.COMPANY_PEM) {
  const pem = process.env.COMPANY_PEM;
  require("https").createServer({ key: pem, cert: pem }, (_, reply) => reply.end("reached\n")).listen(4443);
}
