import { resolve } from "node:path";

export default {
  base: "./",
  resolve: { alias: { spry: resolve(import.meta.dirname, "../js/dist/index.js") } },
  worker: { format: "es" }, // Spry loads with a top-level await
  build: {
    outDir: "../build/playground",
    emptyOutDir: true,
    reportCompressedSize: false,
    license: { fileName: "licenses.md" },
  },
};
