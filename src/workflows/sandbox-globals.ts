// Globals that Node has and Temporal's sandbox lacks, so that a node runs on Temporal as it does in memory.
import { uuid4 } from '@temporalio/workflow';
import { deserialize, serialize } from '@ungap/structured-clone';
import { messageOf } from '../core/failure.js';

function structuredClone<T>(value: T): T {
  try {
    return deserialize(serialize(value)) as T;
  } catch (cause) {
    throw Object.assign(new Error(`The value could not be cloned: ${messageOf(cause)}`), { name: 'DataCloneError' });
  }
}

/** A library that finds `crypto` expects this too. */
function getRandomValues<T extends ArrayBufferView>(array: T): T {
  const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
  bytes.set(bytes.map(() => Math.random() * 256));
  return array;
}

/** They draw on the run's random numbers, which a replay repeats. */
export const SANDBOX_CRYPTO: { randomUUID: () => string; getRandomValues: typeof getRandomValues } = {
  randomUUID: uuid4,
  getRandomValues,
};

/** An app's own polyfills stay. */
export function addSandboxGlobals(): void {
  const globals = globalThis as Record<string, unknown>;
  globals.structuredClone ??= structuredClone;
  globals.crypto ??= { ...SANDBOX_CRYPTO };
}
