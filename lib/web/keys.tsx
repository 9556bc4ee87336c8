import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { Dialog } from "./dialog.tsx";

export interface Key {
  key: string;
  does: string;
  /** Left out for a key that is handled elsewhere and only listed here. */
  run?(): void;
}

/** A page's single-key shortcuts, with the button and the `?` key that list them. */
export function Keys({ keys }: { keys: Key[] }): JSX.Element {
  const [listed, setListed] = useState(false);
  const all = [...keys, { key: "?", does: "Show these keys", run: () => setListed(true) }];
  const current = useRef(all);
  current.current = all;

  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      // AltGr, which some layouts need for brackets, reports itself as Ctrl and Alt.
      const chord = event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"));
      const typing = (event.target as Element).closest("input, textarea, select");
      if (chord || typing || document.querySelector("dialog[open]")) return;
      const run = current.current.find(({ key }) => key === event.key)?.run;
      if (!run) return;
      event.preventDefault();
      run();
    };
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);

  return (
    <>
      <button type="button" class="quiet keys-button" aria-label="Keyboard shortcuts" onClick={() => setListed(true)}>
        ?
      </button>
      {listed && (
        <Dialog title="Keyboard shortcuts" onClose={() => setListed(false)}>
          <dl class="keys">
            {all.map(({ key, does }) => (
              <div key={key}>
                <dt>
                  <kbd>{key}</kbd>
                </dt>
                <dd>{does}</dd>
              </div>
            ))}
          </dl>
        </Dialog>
      )}
    </>
  );
}
