import { useEffect, useState } from "preact/hooks";

/** The URL's fragment, without its `#`. */
export function usePlace(): string {
  const [place, setPlace] = useState(location.hash.slice(1));
  useEffect(() => addEventListener("hashchange", () => setPlace(location.hash.slice(1))), []);
  return place;
}
