// The loader of Emscripten 3.1.6 hands a file's path to fetch if there is one, as in node 20, and fails.
if (typeof process === "object") delete globalThis.fetch;
