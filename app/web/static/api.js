// Requests to avspot. Paths are relative, because the page's own path holds the token.

export async function request(path, options) {
  const response = await fetch(path, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("avspot has stopped. Start it again to go on.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

// GET, or POST when there is a body; JSON both ways.
export async function api(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(path, body === undefined ? {} : post)).json();
}
