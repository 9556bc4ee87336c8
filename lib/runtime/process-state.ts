export interface ProcessState<Value> {
  value: Value | undefined;
  /** Returns the value and clears it. */
  take(): Value | undefined;
}

/** A value that outlives `/reload`, `/new` and `/fork`, each of which makes a new hub and may load a new build. */
export function processState<Value>(name: string): ProcessState<Value> {
  const slots = globalThis as Record<symbol, ProcessState<Value> | undefined>;
  const key = Symbol.for(`pi-belay.${name}`);
  slots[key] ??= {
    value: undefined,
    take() {
      const { value } = this;
      this.value = undefined;
      return value;
    },
  };
  return slots[key];
}
