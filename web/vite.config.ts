import { readFileSync } from "node:fs";
import { defineConfig } from "vite";

// One script and one style sheet, with the font inside, so that `critiqor report` can inline them.
export default defineConfig({
  define: { "process.env.NODE_ENV": '"production"' },
  build: {
    outDir: "critiqor_web/static",
    license: { fileName: "LICENSES.md" },
    lib: {
      entry: "src/main.tsx",
      name: "critiqor",
      formats: ["iife"],
      fileName: () => "app.js",
      cssFileName: "app",
    },
  },
  plugins: [
    {
      name: "font-license",
      generateBundle() {
        const source = readFileSync("node_modules/@fontsource-variable/inter/LICENSE");
        this.emitFile({ type: "asset", fileName: "LICENSE-Inter.txt", source });
      },
    },
  ],
});
