import { useEffect, useRef, useState } from "preact/hooks";
import { type Failure, get } from "../../../lib/web/api.ts";
import type { Conversation, Entry, EntryPage } from "../audit/entry.ts";

/** A conversation's entries. Only new ones are fetched. After a failure, the next `version` tries again. */
export function useEntries({ id, first, last }: Conversation, version: number): [Entry[], Failure | undefined] {
  const [loaded, setLoaded] = useState<EntryPage>({ entries: [], through: first - 1 });
  const [failure, setFailure] = useState<Failure>();
  const busy = useRef(false);
  useEffect(() => {
    if (busy.current || loaded.through >= last) return;
    busy.current = true;
    get<EntryPage>(`conversations/${encodeURIComponent(id)}?after=${loaded.through}`)
      .finally(() => {
        busy.current = false;
      })
      .then(({ entries, through }) => {
        if (entries.length > 0) setLoaded({ entries: [...loaded.entries, ...entries], through });
        setFailure(undefined);
      }, setFailure);
  }, [loaded, last, version]);
  return [loaded.entries, failure];
}
