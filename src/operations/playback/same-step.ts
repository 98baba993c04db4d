// The recorded step that a call repeats exactly.
import { hashJson } from '../../core/hash.js';
import { encodePayload } from '../../core/values.js';
import type { Json } from '../../core/json.js';
import type { Blob } from '../../format/calls.js';
import { hashArguments } from '../../format/ledger.js';
import { addressHash } from '../../format/mailbox.js';
import type { ModelStep, Step } from '../../format/recording.js';
import { wordingOf } from '../../interpreter/reenactment/migration-rules.js';
import type { Call, CallOf } from '../../interpreter/reenactment/reenactment.js';
import type { Script } from '../../interpreter/reenactment/script.js';

function isValue(blob: Blob, value: unknown): boolean {
  return (typeof blob === 'string' ? blob : hashJson(blob)) === hashJson(encodePayload(value, 'A model request'));
}

/** A key covers the request too, but changes with a node's name. */
function asksTheSame({ site, call }: CallOf<'model'>, { key, model, request }: ModelStep): boolean {
  if (key === site.key) return true;
  if (model !== call.model || request?.prompt.hash !== call.transcript.hash) return false;
  return isValue(request.tools, call.tools) && isValue(request.params, call.params);
}

/** Whether a step did what a call asks for, wherever that was. */
export function isSame(call: Call, step: Step): boolean {
  if (call.kind !== step.kind) return false;
  switch (step.kind) {
    case 'model':
      return asksTheSame(call as CallOf<'model'>, step);
    case 'read':
    case 'write': {
      const { tool, hash } = call as CallOf<'read'>;
      return step.tool === tool.name && step.hash === hash;
    }
    case 'approval': {
      const { tool, hash } = call as CallOf<'approval'>;
      const asked = step.request.kind === 'approval' ? step.request.call : undefined;
      return asked?.name === tool.name && hashArguments(asked.args as Json) === hash;
    }
    case 'question':
      return wordingOf(step.request) === wordingOf((call as CallOf<'question'>).request);
    case 'event':
      return addressHash(step.address) === addressHash((call as CallOf<'event'>).address);
    case 'publish': {
      const { address, event } = call as CallOf<'publish'>;
      return (
        addressHash(step.address) === addressHash(address) &&
        hashArguments(step.event.value) === hashArguments(event.value)
      );
    }
    case 'agent': {
      const { agent, hash } = call as CallOf<'agent'>;
      return step.agent === agent.name && step.hash === hash;
    }
    case 'verify':
    case 'undo':
    case 'settle':
      return step.entry === (call as CallOf<'undo'>).entry;
    default:
      return true;
  }
}

/** The oldest at the call's own place that no call has taken. An entry is the same in any place. */
export function sameStep(script: Script, call: Call): Step | undefined {
  const fits = (step: Step): boolean => isSame(call, step);
  return 'entry' in call ? script.find(call.kind, fits) : script.findAt<Step['kind']>(call.site, call.kind, fits);
}
