// `npm run build` bundles this first, so that it runs on a Node that cannot run TypeScript.
import { build } from "./build.ts";
import { currentBuild } from "./dist.ts";

if (!currentBuild()) await build();
