// How the pages' scripts talk to the server.

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export async function send(path, body) {
  const posting = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  // Against the origin, since fetch refuses a base address that holds the token as a password.
  const response = await fetch(new URL(path, location.origin), body ? posting : {}).catch(() => {
    throw new Error("The server does not answer. Start it again, then repeat this step.");
  });
  if (!response.ok) {
    const problem = await response.json().catch(() => ({}));
    const error = new Error(problem.detail ?? `The server failed (${response.status}).`);
    throw Object.assign(error, { status: response.status, problem });
  }
  return response;
}
