// What goes into runs: starts, messages, events and files.
import { z } from 'zod';
import { newWorkflowId } from '../../client/agent-client.js';
import type { RunOptions } from '../../client/run-options.js';
import { isOpen, RunLink } from '../../client/run-link.js';
import { AgentError } from '../../core/failure.js';
import { formatBytes, preview } from '../../core/text.js';
import { publicEntry } from '../../format/ledger.js';
import type { ModelId } from '../../prompt/messages.js';
import * as answers from '../answers.js';
import { MAX_UPLOAD_BYTES } from '../limits.js';
import type { Routes, Site } from '../route.js';
import type { Start } from '../shapes.js';
import { describeFor, isReserved } from '../sources/server-source.js';
import { upload, withOwnFiles } from '../uploads.js';
import type { User } from '../user.js';
import { refuseUnofferedAgent } from './agents.js';
import * as fields from './fields.js';

/** Base64 takes four characters for three bytes. The rest is for the name and the type. */
const MAX_UPLOAD_BODY_BYTES = Math.ceil((MAX_UPLOAD_BYTES * 4) / 3) + 10_000;

function refuseReserved(name: string, what: string): void {
  if (isReserved(name))
    throw new AgentError('InvalidInput', `${what} that starts with "polder." is Polder's own. Use another.`);
}

/** Only the backend can have put somebody else's run under a tenant's prefix. It is not joined or sent to. */
async function refuseTakenId(asked: Site & { user: User }, id: string, joins: boolean): Promise<void> {
  const client = asked.source.client();
  const taken = await new RunLink(client.client, id).find();
  if (!taken) return;
  if (!(await describeFor(asked.user, client, { workflowId: id, runId: taken.runId })))
    throw new AgentError('InvalidInput', `The id ${preview(id)} cannot be used. Take another.`);
  if (!joins && !isOpen(taken) && !asked.user.mayOperate) await refuseHidingDoubts(asked, id);
}

/** Only the latest run under an id can be settled, so a new one would take a doubtful payment out of the inbox. */
async function refuseHidingDoubts({ source, user }: Site & { user: User }, id: string): Promise<void> {
  const { entries } = await (await source.find(id, user)).ledger();
  if (entries.some(({ entry }) => publicEntry(entry).inDoubt))
    user.mustOperate(`The run ${preview(id)} has ended with a write in doubt. To use its id again`);
}

/** The settings of a new run. Who it belongs to comes from the user alone. */
async function startOf(
  asked: Site & { user: User },
  agent: string,
  start: Start & Pick<RunOptions, 'ifExists'>,
): Promise<RunOptions & { id: string; input: unknown }> {
  const { user, app } = asked;
  const { storage, model } = start;
  if (storage !== undefined || model !== undefined) user.mustOperate('To set storage or the model');
  const catalog = await app.ifGiven();
  refuseUnofferedAgent(asked, catalog, agent);
  const id = start.id === undefined ? newWorkflowId(agent) : user.ownId(start.id);
  refuseReserved(id, 'An id');
  if (start.id !== undefined) await refuseTakenId(asked, id, start.ifExists === 'join');
  return {
    id,
    storage,
    model: model as ModelId | undefined,
    labels: user.labels,
    input: catalog ? await catalog.input(agent, start.input) : start.input,
    caller: catalog ? await catalog.caller(agent, user.caller) : user.caller,
  };
}

export const startingRoutes: Routes<`POST /api/${'runs' | 'agents/:name/messages' | 'runs/:id/messages' | 'runs/:id/interrupt' | 'publish' | 'files'}`> =
  {
    'POST /api/runs': {
      summary: 'Start a run',
      body: z.strictObject({ agent: fields.name, ...fields.start, ifExists: z.literal('join').optional() }),
      answer: z.looseObject({ id: z.string() }),
      async serve(asked) {
        const client = asked.source.client();
        const { agent, attachments, ifExists, ...start } = await withOwnFiles(client, asked.user, asked.body);
        if (ifExists && start.id === undefined)
          throw new AgentError('InvalidInput', 'ifExists needs an id that a retry would repeat.');
        const { input, ...options } = await startOf(asked, agent, { ...start, ifExists });
        return { id: (await client.start(agent, input, { ...options, attachments, ifExists })).id };
      },
    },

    'POST /api/agents/:name/messages': {
      summary: 'Send a message to the open run with this id, or start a run for it',
      body: z.strictObject({ ...fields.start, ...fields.message }),
      answer: answers.sent,
      async serve(asked) {
        const client = asked.source.client();
        const {
          text,
          messageId,
          attachments,
          input = '',
          ...start
        } = await withOwnFiles(client, asked.user, asked.body);
        const options = await startOf(asked, asked.name, { ...start, input });
        const { run, ...sent } = await client.send(asked.name, text, { ...options, messageId, attachments });
        return { id: run.id, ...sent };
      },
    },

    'POST /api/runs/:id/messages': {
      summary: 'Send a message to an open run',
      body: z.strictObject(fields.message),
      answer: answers.sent,
      async serve({ source, user, run, body }) {
        const { text, messageId, attachments } = await withOwnFiles(source.client(), user, body);
        return { id: run.id, ...(await source.client().get(run.id).send(text, { id: messageId, attachments })) };
      },
    },

    'POST /api/runs/:id/interrupt': {
      summary: 'Stop the turn that is running, and leave the conversation open',
      body: z.strictObject({}),
      answer: z.looseObject({ interrupted: z.boolean() }),
      serve: async ({ source, run }) => ({ interrupted: await source.client().get(run.id).interrupt() }),
    },

    'POST /api/publish': {
      summary: 'Publish an outside event',
      operator: true,
      body: z.strictObject({
        topic: fields.name,
        key: fields.name.describe('For a user with labels, the id of a run of theirs'),
        value: z.unknown(),
        id: fields.name.optional().describe('Makes a resend harmless'),
      }),
      answer: answers.done,
      async serve({ source, app, user, body }) {
        const client = source.client();
        const { topic, key, value, id } = await withOwnFiles(client, user, body);
        refuseReserved(topic, 'A topic');
        // A mailbox has no labels, and any tenant's run may wait under a business key.
        if (user.labels) await source.find(key, user);
        const catalog = await app.ifGiven();
        await client.publish(topic, catalog ? await catalog.event(topic, value) : value, { key, id });
        return { ok: true };
      },
    },

    'POST /api/files': {
      summary: 'Upload a file',
      body: z.strictObject({
        name: z.string(),
        mediaType: z.string(),
        data: z.string().meta({ contentEncoding: 'base64' }),
      }),
      maxBodyBytes: MAX_UPLOAD_BODY_BYTES,
      answer: fields.upload,
      serve({ source, user, body: { data, ...options } }) {
        const bytes = Buffer.from(data, 'base64');
        // Node skips what is not base64, and the file would be stored damaged.
        if (bytes.toString('base64') !== data.replace(/\s/g, ''))
          throw new AgentError(
            'InvalidInput',
            'The data is not base64. Send it padded, and with no "data:" before it.',
          );
        if (bytes.length > MAX_UPLOAD_BYTES)
          throw new AgentError('FileTooLarge', `A file may be ${formatBytes(MAX_UPLOAD_BYTES)} here. Split it.`);
        return upload(source.client(), user, bytes, options);
      },
    },
  };
