import { useEffect, useState } from "preact/hooks";

/** The URL's fragment, without its `#`. */
export function useFragment(): string {
  const [fragment, setFragment] = useState(location.hash.slice(1));
  useEffect(() => addEventListener("hashchange", () => setFragment(location.hash.slice(1))), []);
  return fragment;
}
