// Connections by Temporal's own environment variables and profiles.
import { Client, Connection } from '@temporalio/client';
import type { DataConverter } from '@temporalio/common';
import { loadClientConnectConfig } from '@temporalio/envconfig';
import { AgentError, messageOf } from '../core/failure.js';
import { DEFAULT_TASK_QUEUE } from '../format/names.js';
import { loadedConverter } from './data-converter.js';
import { GRPC, grpcStatus, isRateLimit, RATE_LIMITED } from './grpc.js';
import { sendWellFormedText } from './well-formed.js';

const DEFAULT_ADDRESS = '127.0.0.1:7233';
/** A page of history can pass gRPC's default of 4 MB. */
const MAX_RECEIVED_BYTES = 128 * 1024 * 1024;
/** By default it grows to two minutes, in which a server that is back goes unnoticed. */
const MAX_RECONNECT_PAUSE_MS = 5_000;
const GRPC_REFUSED: readonly unknown[] = [GRPC.permissionDenied, GRPC.unauthenticated];

/** Where a server is, and how to sign in. */
export interface ServerTarget {
  connectionOptions: ReturnType<typeof loadClientConnectConfig>['connectionOptions'] & { address: string };
  namespace: string;
  /** The address was given, and is not the default. */
  configured: boolean;
}

export function serverTarget(address?: string): ServerTarget {
  if (address) return { connectionOptions: { address }, namespace: 'default', configured: true };
  try {
    const { connectionOptions, namespace } = loadClientConnectConfig();
    return {
      connectionOptions: { ...connectionOptions, address: connectionOptions.address || DEFAULT_ADDRESS },
      namespace: namespace || 'default',
      configured: Boolean(connectionOptions.address),
    };
  } catch (error) {
    throw new AgentError(
      'InvalidConfig',
      `Temporal's connection settings cannot be read: ${messageOf(error)}. Check TEMPORAL_PROFILE and TEMPORAL_CONFIG_FILE.`,
    );
  }
}

/** The one rule for commands, workers and clients. With two, `polder run` would start runs that no worker polls for. */
export function chooseTaskQueue(given: string | undefined, fromConfig?: string): string {
  return given ?? (process.env.POLDER_TASK_QUEUE || fromConfig) ?? DEFAULT_TASK_QUEUE;
}

export function serverUnavailable({ connectionOptions }: ServerTarget, cause: unknown): AgentError {
  if (isRateLimit(cause)) return new AgentError('ServerUnavailable', RATE_LIMITED, { cause });
  // The client's error has a gRPC code, and the worker's only the words for it.
  if (GRPC_REFUSED.includes(grpcStatus(cause)) || /valid authentication|have permission/.test(messageOf(cause))) {
    return new AgentError(
      'InvalidConfig',
      `The Temporal server at ${connectionOptions.address} refused the credentials. Check TEMPORAL_API_KEY and TEMPORAL_NAMESPACE, or the profile.`,
      { cause },
    );
  }
  return new AgentError(
    'ServerUnavailable',
    `No Temporal server answers at ${connectionOptions.address}. Start one with "polder dev", or check TEMPORAL_ADDRESS and its TLS and API key settings.`,
    { cause },
  );
}

export async function connectClient(target: ServerTarget, dataConverter?: DataConverter): Promise<Client> {
  sendWellFormedText();
  try {
    const connection = await Connection.connect({
      ...target.connectionOptions,
      connectTimeout: '5s',
      channelArgs: {
        'grpc.max_receive_message_length': MAX_RECEIVED_BYTES,
        'grpc.max_reconnect_backoff_ms': MAX_RECONNECT_PAUSE_MS,
      },
    });
    return new Client({ connection, namespace: target.namespace, dataConverter: loadedConverter(dataConverter) });
  } catch (error) {
    throw serverUnavailable(target, error);
  }
}
