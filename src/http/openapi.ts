// The OpenAPI document, from the table that serves the routes.
import { z } from 'zod';
import { errorBody } from './answers.js';
import type { AnyRoute } from './route.js';

/** Of the API. A later one only adds. */
const VERSION = '1';

function described(schema: z.ZodType, io: 'input' | 'output'): Record<string, unknown> {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io });
  return rest;
}

function parametersOf({ path, query }: AnyRoute): object[] {
  const inPath = [...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }));
  // As the values that the query's text stands for.
  const { properties = {}, required = [] } = (query ? described(query, 'output') : {}) as {
    properties?: object;
    required?: string[];
  };
  const inQuery = Object.entries(properties).map(([name, schema]: [string, unknown]) => ({
    name,
    in: 'query',
    required: required.includes(name),
    schema,
  }));
  return [...inPath, ...inQuery];
}

function operationOf(route: AnyRoute): object {
  const { method, path, summary, operator, body, answer, stream } = route;
  const words = path.split(/\W+/).slice(2);
  return {
    operationId: method.toLowerCase() + words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join(''),
    summary,
    description: operator && 'Needs the role "operator".',
    parameters: parametersOf(route),
    requestBody: body && { required: true, content: { 'application/json': { schema: described(body, 'input') } } },
    responses: {
      200: {
        description: stream ? 'Server-sent events, whose data has this schema' : 'The answer',
        content: { [stream ? 'text/event-stream' : 'application/json']: { schema: described(answer, 'input') } },
      },
      ...(stream && { 204: { description: 'The run has ended, and no event follows the cursor' } }),
      default: { $ref: '#/components/responses/Refusal' },
    },
  };
}

export function openApiDocument(routes: readonly AnyRoute[]): Record<string, unknown> {
  const paths: Record<string, object> = {};
  for (const route of routes) {
    const path = route.path.replace(/:(\w+)/g, '{$1}');
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(route) };
  }
  const refusal = {
    description: 'A refusal',
    content: { 'application/json': { schema: described(errorBody, 'input') } },
  };
  return {
    openapi: '3.1.0',
    info: { title: 'Polder', version: VERSION, description: "Every route needs a user, by the host's own sign-in." },
    // Relative to this document, so that it holds wherever the handler is mounted.
    servers: [{ url: '..' }],
    paths,
    components: { responses: { Refusal: refusal } },
  };
}
