import { useEffect, useRef, useState } from "preact/hooks";
import { type Failure, get } from "../../../lib/web/api.ts";
import type { Conversation, Entry, Stretch } from "../record/entry.ts";

/** A conversation's entries, to which those that follow are added. After a failure, the next `beat` tries again. */
export function useEntries({ id, first, last }: Conversation, beat: number): [Entry[], Failure | undefined] {
  const [held, setHeld] = useState<Stretch>({ entries: [], through: first - 1 });
  const [failure, setFailure] = useState<Failure>();
  const busy = useRef(false);
  useEffect(() => {
    if (busy.current || held.through >= last) return;
    busy.current = true;
    get<Stretch>(`conversations/${encodeURIComponent(id)}?after=${held.through}`)
      .finally(() => {
        busy.current = false;
      })
      .then(({ entries, through }) => {
        if (entries.length > 0) setHeld({ entries: [...held.entries, ...entries], through });
        setFailure(undefined);
      }, setFailure);
  }, [held, last, beat]);
  return [held.entries, failure];
}
