import createClient from "openapi-fetch";
import type { paths } from "./api.js";

export type { components, paths } from "./api.js";

export function sluice(baseUrl: string, key?: string) {
  return createClient<paths>({ baseUrl, headers: key ? { Authorization: `Bearer ${key}` } : {} });
}
