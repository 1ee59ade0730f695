import { createServer } from "node:http";
import { visit } from "./visits.js";

createServer(async (request, response) => {
  response.end(`Visits: ${await visit(request.url)}\n`);
}).listen(3000);
