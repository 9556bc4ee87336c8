const TIMEOUT_MS = 20_000;

/** A request that failed, with a sentence to show. */
export class Failure extends Error {
  readonly code: string | undefined;

  constructor(message: string, code?: string) {
    super(message);
    this.code = code;
  }
}

/** Routes are relative to the page, whose URL holds the token. */
export function get<Answer>(route: string): Promise<Answer> {
  return request(route, {});
}

export function post<Answer>(route: string, body: object = {}): Promise<Answer> {
  return request(route, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
}

async function request<Answer>(route: string, init: RequestInit): Promise<Answer> {
  let response: Response;
  let answer: Answer & { error?: string; code?: string };
  try {
    response = await fetch(route, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });
    answer = await response.json();
  } catch {
    throw new Failure("Pi did not answer. Try again once it is back.", "unreachable");
  }
  if (!response.ok) throw new Failure(answer.error ?? `The request failed (${response.status}).`, answer.code);
  return answer;
}
