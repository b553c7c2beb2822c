import createClient from "openapi-fetch";
import type { paths } from "./api.js";

export type { components, paths } from "./api.js";

// Without this, a reply's type would include the strings of the Markdown, CSV and stream formats.
type Json = "application/json" | "application/problem+json";

export function sluice(baseUrl: string, key?: string) {
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  return createClient<paths, Json>({ baseUrl, headers });
}
