// The activities with which the ledger answers for a call, verifies one and undoes one.
import { CancellationScope, type ActivityOptions } from '@temporalio/workflow';
import { failed, type Result } from '../../core/failure.js';
import { jsonBytes, type Json } from '../../core/json.js';
import { outcomeUnknown } from '../../core/tool.js';
import { decodeResult } from '../../core/values.js';
import {
  resultIn,
  type RecallInput,
  type SettleInput,
  type ToolOutput,
  type UndoInput,
  type VerifyInput,
} from '../../format/calls.js';
import { findingIn, outcomeIn, type StoredEntry } from '../../format/ledger.js';
import { MAX_PAYLOAD_BYTES, MAX_REPORT_BYTES } from '../../format/limits.js';
import { ACTIVITY } from '../../format/names.js';
import { declaredTool } from '../../graph/tool.js';
import type { LedgerEffects } from '../../interpreter/effects.js';
import { BOOKKEEPING, type Dispatcher } from '../dispatcher.js';
import { explainOrRethrow } from '../failures.js';
import { TIMEOUT_SLACK_MS } from '../tool-calls.js';

type Calls = Pick<LedgerEffects, 'recall' | 'verify' | 'undo' | 'recordUndone'>;

function optionsFor(entry: StoredEntry, what: 'verify' | 'undo'): ActivityOptions & { summary: string } {
  const startToCloseTimeout = (declaredTool(entry.tool)?.timeoutMs ?? 0) + TIMEOUT_SLACK_MS;
  return { ...BOOKKEEPING, startToCloseTimeout, summary: `${what} ${entry.tool}` };
}

export function ledgerCalls(dispatcher: Dispatcher): Calls {
  return {
    async recall(site, tool, args, answer) {
      const fields = {
        ...answer,
        key: site.key,
        tool: tool.name,
        effect: tool.effect,
        args: jsonBytes(args) <= MAX_REPORT_BYTES ? args : '(too large to be recorded again)',
      };
      const summary = `${tool.name}, ${answer.claims ? 'reused' : 'withheld'}`;
      try {
        const output = await dispatcher.activity<RecallInput, ToolOutput>(ACTIVITY.recall, site, fields, {
          ...BOOKKEEPING,
          summary,
        });
        return decodeResult(resultIn(output));
      } catch (error) {
        return outcomeUnknown(tool.name, `its earlier result cannot be read (${explainOrRethrow(error).reason})`);
      }
    },

    verify(site, entry) {
      const fields = { entry: entry.id, tool: entry.tool, args: entry.args ?? null };
      const options = optionsFor(entry, 'verify');
      // A call that was cancelled is in doubt too, and a saga or a person will want to know.
      return CancellationScope.nonCancellable(() =>
        dispatcher.activity<VerifyInput, Result<Json>>(ACTIVITY.verify, site, fields, options),
      ).then(findingIn, () => undefined);
    },

    async undo(site, entry) {
      const { id, tool, args = null, result } = entry;
      const fields = { entry: id, tool, args, result: result?.ok ? result.value : null };
      if (jsonBytes(fields) > MAX_PAYLOAD_BYTES)
        return {
          outcome: 'notStarted',
          result: failed('PayloadTooLarge', 'the arguments and the result are too large together'),
        };
      try {
        const output = await dispatcher.activity<UndoInput, ToolOutput>(
          ACTIVITY.undo,
          site,
          fields,
          optionsFor(entry, 'undo'),
        );
        return { outcome: outcomeIn(output, tool), result: output };
      } catch (error) {
        return { outcome: 'cutOff', result: failed('ToolFailed', explainOrRethrow(error).reason) };
      }
    },

    async recordUndone(site, entry, by) {
      const fields = { entry: entry.id, tool: entry.tool, settlement: { undone: true as const, by } };
      const summary = `${entry.tool}, undone by a person`;
      await dispatcher.activity<SettleInput, unknown>(ACTIVITY.settle, site, fields, { ...BOOKKEEPING, summary });
    },
  };
}
