// Why code cannot take a recording over, each with its remedy.
import type { Failure } from '../../core/failure.js';
import { preview } from '../../core/text.js';
import { decodeValue } from '../../core/values.js';
import type { Json } from '../../core/json.js';
import { lastName } from '../../format/ids.js';
import type { AgentStep, Step, WriteStep } from '../../format/recording.js';

export function misfit(node: string, message: string): Failure {
  return { code: 'CodeChanged', node, message };
}

function callText(tool: string, args: Json): string {
  return `${tool} ${preview(decodeValue(args))}`;
}

/** Such as `the approval of refund`. */
function stepText(step: Step): string {
  switch (step.kind) {
    case 'model':
      return 'a model call';
    case 'read':
    case 'write':
      return `a call of ${step.tool}`;
    case 'approval':
      return `the approval of ${step.request.kind === 'approval' ? step.request.call.name : 'a call'}`;
    case 'agent':
      return `the sub-agent ${step.agent}`;
    case 'event':
    case 'publish':
      return `an event of ${step.address.topic}`;
    case 'verify':
    case 'undo':
    case 'settle':
      return `the ${step.kind === 'settle' ? 'settling' : step.kind} of ${step.tool}`;
    case 'edit':
      return `a value for "${step.name}" that a person set`;
    default:
      return step.kind === 'interrupt' ? 'an interrupt' : `a ${step.kind}`;
  }
}

/** If two paths differ at one level, that node was renamed. Otherwise the last has moved. */
function declaration(was: string, is: string): string {
  const [old, present] = [was.split('/'), is.split('/')];
  const differing = old.length === present.length ? old.flatMap((name, at) => (name === present[at] ? [] : [at])) : [];
  const [level = 0] = differing;
  return differing.length === 1
    ? `If "${present[level]}" was called "${old[level]}", give it .renamedFrom('${old[level]}').`
    : `If it is now ${is}, give that node .renamedFrom('${was}').`;
}

/** `present`: the node at which the code does the like. */
export function nodeGone(was: string, what: string, present?: string): Failure {
  const name = lastName(was);
  const declare = present
    ? declaration(was, present)
    : `If it was renamed, give it .renamedFrom('${name}'), and if it has moved, .renamedFrom('${was}').`;
  return misfit(was, `The run ${what} here, and the code no longer has this node. ${declare}`);
}

export function stepGone(step: Step, present?: string): Failure {
  const gone = nodeGone(step.node, `has ${stepText(step)}`, present);
  return { ...gone, message: `${gone.message} If it is gone for good, pass --accept ${step.node}.` };
}

export function otherArguments(node: string, step: WriteStep, args: Json): Failure {
  return misfit(
    node,
    `The run has called ${callText(step.tool, step.args)}, and the code would call it with ${preview(decodeValue(args))}. ` +
      `Make the arguments the same: the clock or random numbers may be the cause. If it is the same effect, pass --accept ${step.tool}.`,
  );
}

export function otherApproval(node: string, tool: string, asked: Json, args: Json): Failure {
  return misfit(
    node,
    `A person was asked about ${callText(tool, asked)}, and the code would call it with ${preview(decodeValue(args))}. ` +
      `An approval passes to no other arguments. Make them the same, or pass --allow ${tool} to ask anew.`,
  );
}

export function newEffect(node: string, what: string, name: string): Failure {
  return misfit(
    node,
    `The code would ${what} before the run's position, which the run has not done. If it should, pass --allow ${name}.`,
  );
}

export function writeNotReached({ node, tool, args }: WriteStep): Failure {
  return misfit(
    node,
    `The run has called ${callText(tool, args)}, and the code does not come to that call. Keep a way to it for open runs, or pass --accept ${node} to leave it outstanding in the ledger.`,
  );
}

export function calledBySubAgent(node: string, tool: string, step: AgentStep): Failure {
  return misfit(
    node,
    `The code would call ${tool}, and the sub-agent ${step.agent} at ${step.node} may have made that very call. Keep that sub-agent before it for open runs, or let them end on their own code.`,
  );
}

export function notReached(step: Step, remedy: string): Failure {
  return misfit(step.node, `The run has had ${stepText(step)}, and the code does not come to it. ${remedy}`);
}
