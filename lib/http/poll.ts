// What a tab that polls `GET events` is sent. Types only, so that the browser code can share them.

export interface LiveEvent {
  event: string;
  data: unknown;
}

export interface PollAnswer {
  events: LiveEvent[];
  /** How long to wait before the next poll. */
  pauseMs: number;
}
