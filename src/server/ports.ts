import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';

export const LOOPBACK = '127.0.0.1';
export const DEFAULT_PORT = 7233;
export const STUDIO_PORT = 4233;
/** Temporal's own rule for the port of its UI. */
export const UI_PORT_OFFSET = 1000;

async function bindBriefly(port: number): Promise<number> {
  const probe = createServer().listen(port, LOOPBACK);
  await once(probe, 'listening');
  const bound = (probe.address() as AddressInfo).port;
  await once(probe.close(), 'close');
  return bound;
}

export function freePort(): Promise<number> {
  return bindBriefly(0);
}

export function isPortFree(port: number): Promise<boolean> {
  return bindBriefly(port).then(
    () => true,
    () => false,
  );
}
