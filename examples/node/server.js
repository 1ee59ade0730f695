import { createServer } from "node:http";
import { total } from "./total.js";

// GET /2m/30s answers 150000.
createServer((request, response) => {
  response.end(`${total(request.url.split("/").filter(Boolean))}\n`);
}).listen(3000);
