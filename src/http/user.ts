// Who asks, and what they may see and do.
import { createHash } from 'node:crypto';
import { AgentError } from '../core/failure.js';
import { preview } from '../core/text.js';
import { checkedLabels, hasLabels, labelHashes, type Labels } from '../format/labels.js';
import type { HumanRequest } from '../format/people.js';
import { entryAskedAbout } from '../interpreter/ledger/saga.js';

/** What `authenticate` knows of a signed-in user. No request can set any of it. */
export interface HttpUser {
  /** It is recorded with what they answer, settle and resume. */
  name: string;
  /** A request with an `assignee` needs that role. `operator` cancels, resumes, settles and publishes. */
  roles?: string[];
  /** They see only runs that have all of these, and the runs that they start get them. */
  labels?: Record<string, string>;
  /** The `caller` of the runs that they start. */
  caller?: unknown;
}

const OPERATOR = 'operator';

/** The entry of the ledger that a saga's question is about. */
export function entryOfRequest(request: HumanRequest): string | undefined {
  return request.kind === 'question' ? entryAskedAbout(request.question) : undefined;
}

export class User {
  readonly name: string;
  readonly roles: string[];
  /** Undefined for a user who sees every run. */
  readonly labels: Labels | undefined;
  readonly caller: unknown;

  /** A label that is undefined by mistake must not leave the user unconfined, so anything odd is thrown. */
  constructor(
    { name, roles = [], labels, caller }: HttpUser,
    private readonly hasEveryRole: boolean = false,
  ) {
    if (typeof name !== 'string' || name === '') throw new TypeError('authenticate gave a user with no name.');
    if (!Array.isArray(roles)) throw new TypeError('authenticate gave roles that are no list.');
    this.name = name;
    this.roles = roles;
    this.labels = checkedLabels(labels);
    this.caller = caller;
  }

  private has(role: string): boolean {
    return this.hasEveryRole || this.roles.includes(role);
  }

  get mayOperate(): boolean {
    return this.has(OPERATOR);
  }

  mustOperate(what: string): void {
    if (!this.mayOperate)
      throw new AgentError('Forbidden', `${what} needs the role "${OPERATOR}". Ask someone who has it.`);
  }

  /** To answer a saga is to say what stands in the ledger, as settling does. */
  missingRole(request: HumanRequest): string | undefined {
    const role = request.assignee ?? (entryOfRequest(request) === undefined ? undefined : OPERATOR);
    return role === undefined || this.has(role) ? undefined : role;
  }

  sees(labels: Labels | undefined): boolean {
    return hasLabels(labels, this.labels);
  }

  /** The labels of a filter, with the user's own. */
  within(wanted: Labels = {}): Labels {
    const labels = { ...wanted, ...this.labels };
    if (hasLabels(labels, wanted)) return labels;
    throw new AgentError('Forbidden', `You see only runs with the labels ${preview(this.labels)}. Change the filter.`);
  }

  /** The same for all users with the same labels, and for no other. */
  get tenant(): string {
    return createHash('sha256')
      .update(JSON.stringify(labelHashes(this.labels ?? {}).sort()))
      .digest('hex')
      .slice(0, 16);
  }

  /** All tenants share the server's ids. With a prefix, none can take another's, or learn that it is taken. */
  ownId(id: string): string {
    const prefix = `${this.tenant}-`;
    return !this.labels || id.startsWith(prefix) ? id : prefix + id;
  }
}
