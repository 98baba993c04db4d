// Holds a running node to the storage keys that its contract names.
import { AgentError } from '../core/failure.js';
import type { Contract } from '../graph/node.js';

/** The contract of a node that is running, which binds whatever it runs in turn. */
export interface ContractGuard {
  readonly contract: Contract;
  readonly path: string;
}

/** `require` is a read that found nothing and cannot do without. */
export type Access = 'read' | 'require' | 'write' | 'remove';

const ALLOWED_BY: Record<Access, readonly [keyof Contract, ...(keyof Contract)[]]> = {
  read: ['reads', 'optionalReads', 'writes', 'optionalWrites', 'removes'],
  require: ['reads'],
  write: ['writes', 'optionalWrites'],
  remove: ['removes'],
};

export function checkAccess(guards: readonly ContractGuard[], access: Access, name: string): void {
  const lists = ALLOWED_BY[access];
  for (const { contract, path } of guards) {
    if (lists.some((list) => contract[list]?.some((key) => key.name === name))) continue;
    throw new AgentError(
      'ContractViolated',
      `The contract of ${path} does not let it ${access} "${name}". Add the key to its "${lists[0]}".`,
    );
  }
}

export function unwrittenKey(name: string): AgentError {
  return new AgentError(
    'ContractViolated',
    `Its contract says that it writes "${name}", and it ended without a value there. Set the key, or move it to "optionalWrites".`,
  );
}
