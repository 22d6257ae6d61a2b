// node agent.mjs MODEL_URL OTLP_ENDPOINT PROMPT
import { Mastra } from "@mastra/core";
import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import { Observability } from "@mastra/observability";
import { OtelExporter } from "@mastra/otel-exporter";
import { z } from "zod";

const [url, endpoint, prompt] = process.argv.slice(2);

const find_order = createTool({
  id: "find_order",
  description: "Says where an order is.",
  inputSchema: z.object({ order: z.string() }),
  execute: async ({ order }) => {
    if (order === "A17") throw new Error("no such order");
    return `Order ${order} is in Leeds.`;
  },
});

const clerk = new Agent({
  id: "clerk",
  name: "clerk",
  instructions: "Find orders.",
  model: { id: "openai/gpt-4o-mini", url, apiKey: "scripted" },
  tools: { find_order },
});

const exporter = new OtelExporter({
  provider: { custom: { endpoint: `${endpoint}/v1/traces`, protocol: "http/json" } },
});
const observability = new Observability({
  configs: { critiqor: { serviceName: "shop", exporters: [exporter] } },
});

const mastra = new Mastra({ agents: { clerk }, observability, logger: false });
const result = await mastra.getAgent("clerk").generate(prompt, { maxSteps: 20 });
await observability.shutdown();
console.log(result.text);
