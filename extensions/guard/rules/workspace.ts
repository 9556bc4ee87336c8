import { homedir } from "node:os";
import { isUnder, realLocation } from "../../../lib/fs/path.ts";
import { type Checkout, findCheckout } from "../../../lib/git/checkout.ts";

/** The folder that the agent may write: the checkout around `cwd`, or else `cwd` itself. */
export function workspaceOf(cwd: string): Checkout {
  const [found, real] = [findCheckout(cwd), realLocation(cwd)];
  // A repository of dotfiles would make the whole home directory the workspace.
  return found && (found.top === real || !isUnder(found.top, realLocation(homedir()))) ? found : { top: real };
}
