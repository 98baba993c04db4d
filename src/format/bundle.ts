// What a workflow bundle says about itself to the worker that is about to use it.

/** The key of a `BundleReport` among the bundle's workflows. */
export const BUNDLE_REPORT: unique symbol = Symbol.for('polder.BundleReport');

/** What must agree between a bundle and its worker. */
export interface BundleManifest {
  /** Polder's version. */
  version: string;
  agents: string[];
  /** The hash of each tool's declaration. */
  tools: [name: string, hash: string][];
  traced: boolean;
  payloadConverter: boolean;
  failureConverter: boolean;
  /** If polder.config.ts sets one. */
  heartbeatTimeoutMs?: number;
}

export interface BundleReport {
  manifest: BundleManifest;
  /** Names of workflows that the host and the app both export. */
  collisions: string[];
  /** Present if the app's top-level code threw. */
  failure?: { thrown: unknown };
}
