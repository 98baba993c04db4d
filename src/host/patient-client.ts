// Waits out a server's rate limit. The SDK repeats a refused request only a few times, and on a host's connection
// perhaps never. The very same request is sent again, with its request id, so nothing takes effect twice.
import type { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as delay } from 'node:timers/promises';
import type { CallContext, Client } from '@temporalio/client';
import { GRPC, grpcStatus, isRateLimit } from './grpc.js';

type Call = (request: unknown) => Promise<unknown>;

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 5_000;
const PATIENCE_MS = 10 * 60_000;

async function waitingOut(call: () => Promise<unknown>, { deadline, abortSignal }: CallContext = {}): Promise<unknown> {
  const giveUpAt = Math.min(Date.now() + PATIENCE_MS, Number(deadline ?? Infinity));
  let refusal: Error | undefined;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    try {
      return await call();
    } catch (error) {
      if (refusal && grpcStatus(error) === GRPC.deadlineExceeded) throw refusal;
      if (!isRateLimit(error) || Date.now() + pauseMs >= giveUpAt) throw error;
      refusal = error as Error;
    }
    // At random, so that those who were refused together do not come back together.
    await delay(pauseMs * (0.5 + Math.random() / 2), undefined, { signal: abortSignal }).catch(() => undefined);
    if (abortSignal?.aborted) throw refusal;
  }
}

function withFields<T extends object>(original: T, fields: object): T {
  return Object.create(original, Object.getOwnPropertyDescriptors(fields)) as T;
}

function makePatient(client: Client): Client {
  const { callContextStorage } = client.connection as { callContextStorage?: AsyncLocalStorage<CallContext> };
  const service = client.connection.workflowService as unknown as Record<string, Call>;
  const workflowService = new Proxy(service, {
    get: (_service, method: string) => (request: unknown) =>
      waitingOut(() => (service[method] as Call)(request), callContextStorage?.getStore()),
  });
  const connection = withFields(client.connection, { workflowService });
  return withFields(client, { connection, workflow: withFields(client.workflow, { connection }) });
}

const patientClients = new WeakMap<Client, Client>();

/** A view of the client whose `workflow` and `workflowService` wait. The client itself stays as its owner made it. */
export function patient(client: Client): Client {
  const view = patientClients.get(client) ?? makePatient(client);
  patientClients.set(client, view).set(view, view);
  return view;
}
