// Remembers how each worker's connection was made, so that another thread can make its like. The SDK keeps that
// where JavaScript cannot read it. A host connects before it hands Polder anything, so this starts on import.
import type { ConnectionOptions } from '@temporalio/client';
import { NativeConnection, type NativeConnectionOptions } from '@temporalio/worker';

export type ConnectionSettings = Pick<ConnectionOptions, 'address' | 'tls' | 'metadata'> & { apiKey?: string };

const known = new WeakMap<NativeConnection, ConnectionSettings>();

function amend(connection: NativeConnection, change: ConnectionSettings): void {
  const settings = known.get(connection);
  if (settings) known.set(connection, { ...settings, ...change });
}

/** The step that follows the connection's plugins. */
const connector = NativeConnection as unknown as {
  connectConfigured: (this: unknown, options: NativeConnectionOptions) => Promise<NativeConnection>;
};
const { connectConfigured } = connector;
// eslint-disable-next-line @typescript-eslint/unbound-method -- each is called with its `this`
const { setApiKey, setMetadata } = NativeConnection.prototype;

connector.connectConfigured = async function (options) {
  const connection = await connectConfigured.call(this, options);
  const { address, tls, metadata, apiKey, proxy } = options;
  if (!proxy) known.set(connection, { address, tls, metadata, apiKey });
  return connection;
};

NativeConnection.prototype.setApiKey = function (apiKey) {
  amend(this, { apiKey });
  return setApiKey.call(this, apiKey);
};

NativeConnection.prototype.setMetadata = function (metadata) {
  amend(this, { metadata });
  return setMetadata.call(this, metadata);
};

/** Undefined for a connection through a proxy, and for one that was made before Polder was imported. */
export function settingsOf(connection: NativeConnection): ConnectionSettings | undefined {
  return known.get(connection);
}
