// The page's requests to its server.
const PATIENCE = 10_000; // milliseconds

export class Refusal extends Error {
  constructor({ error, ...details }) {
    super(error);
    Object.assign(this, details);
  }
}

export async function ask(route, signal, body) {
  const response = await fetch(route, { method: body ? "POST" : "GET", body, signal });
  if (response.ok) return response;
  const { status } = response;
  const reply = await response.json().catch(() => ({})); // a proxy's page is no JSON
  throw new Refusal({ error: `The server answered with status ${status}.`, ...reply, status });
}

// An answer may take any time, and asking again would lose the place in the queue. So a server
// that shows no sign of life is only reported.
export async function askPatiently(route, signal, report, body) {
  let isWaiting = true;
  const watch = setInterval(async () => {
    const health = fetch("health", { signal: AbortSignal.timeout(PATIENCE) });
    const problem = await health.then(() => "", () => "The server is not answering. Waiting…");
    if (isWaiting) report(problem);
  }, PATIENCE / 2);
  try {
    return await (await ask(route, signal, body)).json();
  } finally {
    isWaiting = false;
    clearInterval(watch);
  }
}

// A full queue would refuse a file only after all of it was sent.
export async function waitForRoom(signal, report) {
  while ((await askPatiently("health", signal, report)).fileQueueFull) {
    report("The server is busy. Waiting for a turn…");
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
  report("");
}
