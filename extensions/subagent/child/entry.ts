import type { ExtensionFactory } from "@earendil-works/pi-coding-agent";
import { runBuilt } from "../../../lib/build/load.ts";

/** What a child Pi gets as `--extension`. It starts the built form of `extension.ts`. */
const entry: ExtensionFactory = (pi) => runBuilt("subagent-child", pi);
export default entry;
