// The page's only way to the server: the routes of the HTTP API, at addresses relative to the page.
import { isRecord, parseJson } from '../../core/json.js';
import type { Api, ErrorBody } from '../../http/shapes.js';
import { currentToken } from './token.js';

export type Route = keyof Api;
export type Answer<R extends Route> = Api[R]['answer'];

/** `of` is the route's `:id` or `:name`. */
export type Parts<R extends Route> = Omit<Api[R], 'answer' | 'query'> &
  (Api[R] extends { query: infer Query } ? { query?: Query } : unknown) &
  (R extends `${string}/:${string}` ? { of: string } : unknown);

export interface AnyParts {
  of?: string;
  query?: Record<string, string | number | boolean | string[] | undefined>;
  body?: unknown;
}

export class ApiError extends Error {
  /** `status` is 0 if no answer came. */
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** It may be over in a moment, or once the user has signed in again in another tab. */
export function mayPass(error: unknown): boolean {
  return error instanceof ApiError && (error.status === 401 || ['Unreachable', 'ServerUnavailable'].includes(error.code));
}

function unreachable(status: number, method: string): ApiError {
  const remedy = method === 'POST' ? ' This may have been received all the same, so look before you try again.' : '';
  return new ApiError(status, 'Unreachable', `The server cannot be reached.${remedy}`);
}

function errorIn(text: string, status: number): ApiError | undefined {
  const body = parseJson(text)?.value;
  if (!isRecord(body) || !isRecord(body.error)) return undefined;
  const { code, message } = (body as unknown as ErrorBody).error;
  return new ApiError(status, code, message);
}

function addressOf(path: string, { of = '', query = {} }: AnyParts): string {
  const given = Object.entries(query).flatMap(([name, value]) => [value ?? []].flat().map((one) => [name, `${one}`]));
  const address = path.slice(1).replace(/:\w+/, () => encodeURIComponent(of));
  return given.length > 0 ? `${address}?${new URLSearchParams(given).toString()}` : address;
}

export async function send<R extends Route>(route: R, parts: Parts<R>, init: RequestInit = {}): Promise<Response> {
  const [method = '', path = ''] = route.split(' ');
  const { body } = parts as AnyParts;
  const headers = new Headers(init.headers);
  const token = currentToken();
  if (token) headers.set('Authorization', `Bearer ${token}`);
  if (body) headers.set('Content-Type', 'application/json');
  const request = { ...init, method, headers, body: JSON.stringify(body), redirect: 'manual' as const };
  const response = await fetch(addressOf(path, parts), request).catch(() => {
    throw unreachable(0, method);
  });
  if (response.ok) return response;
  // A proxy with a sign-in of its own redirects to it.
  if (response.type === 'opaqueredirect') throw new ApiError(401, 'Unauthenticated', 'You are not signed in.');
  const { status } = response;
  const refusal = errorIn(await response.text().catch(() => ''), status);
  if (refusal) throw refusal;
  throw status >= 502 ? unreachable(status, method) : new ApiError(status, `HTTP ${status}`, 'The server refused this.');
}

export async function request<R extends Route>(route: R, parts: Parts<R>, init?: RequestInit): Promise<Answer<R>> {
  const response = await send(route, parts, init);
  return (await response.json().catch(() => {
    throw unreachable(response.status, route.split(' ')[0] ?? '');
  })) as Answer<R>;
}
