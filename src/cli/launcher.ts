#!/usr/bin/env node
// The installed program. It is built as CommonJS, where `require` and `__dirname` exist.
import { join } from "node:path";
import { loadChunk } from "./chunks.js";

loadChunk(join(__dirname, "main.cjs"), require);
