// Fails unless the committed bundle is exactly what the source builds.
import { readdirSync, readFileSync } from "node:fs";
import { build } from "vite";

const folder = "critiqor_web/static";
const [{ output }] = await build({ logLevel: "error", build: { write: false } });
const built = new Map(output.map((file) => [file.fileName, Buffer.from(file.code ?? file.source)]));
const committed = new Map(readdirSync(folder).map((name) => [name, readFileSync(`${folder}/${name}`)]));
const matches = (name) => built.has(name) && committed.get(name)?.equals(built.get(name));
const stale = [...new Set([...built.keys(), ...committed.keys()])].filter((name) => !matches(name));

if (stale.length) {
  console.error(`${stale.join(", ")} in ${folder} differ from the source. Run \`npm run build\` and commit.`);
  process.exit(1);
}
console.log("The bundle matches its source.");
