import { Ban, ExternalLink, RotateCcw } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { counted } from '../../core/text.js';
import type { RunView } from '../../http/shapes.js';
import { blockedText, elapsed, waitText } from '../../operations/inspect/wording.js';
import { Chat } from '../agents/chat.js';
import { inlined } from '../api/inlined.js';
import { refreshRun, useAction, useApi, useSession } from '../api/queries.js';
import { mayPass, request } from '../api/requests.js';
import { RunRequests } from '../inbox/inbox-screen.js';
import { linkTo, linkWith, usePlace } from '../location.js';
import { Labels, RunBadge } from '../ui/badges.js';
import { Button, Dialog } from '../ui/controls.js';
import { ScreenHead, Tabs } from '../ui/screen.js';
import { Loaded, Notice, problemText, Refusal } from '../ui/states.js';
import { useNow } from '../ui/time.js';
import { Text } from '../ui/values.js';
import { compactNumber, costText, momentText, tokensOf } from '../ui/wording.js';
import { FailureText } from './failure.js';
import { LedgerTab } from './ledger-tab.js';
import { useLiveRun, type LiveRun } from './live-run.js';
import { ResumeDialog } from './resume-dialog.js';
import { RunDetails } from './run-details.js';
import { Steps } from './steps.js';

function CancelDialog({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const cancel = useAction(() => request('POST /api/runs/:id/cancel', { of: id, body: {} }));
  return (
    <Dialog title="Cancel this run?" onClose={onClose}>
      <p>
        Its calls are stopped, and its open requests withdrawn. Writes inside a saga are undone, and all others stay as
        they are.
      </p>
      <Refusal error={cancel.error} />
      <div className="row">
        <Button onClick={onClose}>Keep it running</Button>
        <Button look="danger" busy={cancel.isPending} onClick={() => cancel.mutate(undefined, { onSuccess: onClose })}>
          Cancel the run
        </Button>
      </div>
    </Dialog>
  );
}

function Actions({ run }: { run: RunView }): ReactNode {
  const { mayOperate } = useSession();
  const [open, setOpen] = useState<'cancel' | 'resume'>();
  const close = (): void => setOpen(undefined);
  return (
    <div className="row pushed run-actions">
      {/^https?:/.test(run.temporalUrl ?? '') && (
        <a className="button quiet" href={run.temporalUrl} target="_blank" rel="noreferrer">
          Temporal UI <ExternalLink />
        </a>
      )}
      {mayOperate && run.status === 'running' && (
        <Button icon={Ban} onClick={() => setOpen('cancel')}>
          Cancel…
        </Button>
      )}
      {mayOperate && run.status !== 'running' && (
        <Button
          icon={RotateCcw}
          look={run.status === 'completed' ? undefined : 'primary'}
          onClick={() => setOpen('resume')}
        >
          Resume…
        </Button>
      )}
      {open === 'cancel' && <CancelDialog id={run.id} onClose={close} />}
      {open === 'resume' && <ResumeDialog run={run} onClose={close} />}
    </div>
  );
}

function Lead({ run }: { run: RunView }): ReactNode {
  const { agent, startedAt, endedAt, usage, labels } = run;
  const { isLive } = useSession();
  const now = useNow(1_000);
  const end = endedAt ?? (isLive ? now : undefined);
  return (
    <div className="row">
      <p className="dotted">
        <span>{inlined ? agent : <a href={linkTo(['agents', agent])}>{agent}</a>}</span>
        <span>{momentText(startedAt)}</span>
        {end && <span>{elapsed(end - startedAt)}</span>}
        <span>{counted(usage.modelCalls, 'model call')}</span>
        <span>{compactNumber(tokensOf(usage))} tokens</span>
        {usage.cost !== undefined && <span>cost {costText(usage.cost)}</span>}
      </p>
      <Labels of={labels} />
    </div>
  );
}

function PartialNotice({ id, live: { isLoadingEarlier, earlierError } }: { id: string; live: LiveRun }): ReactNode {
  if (earlierError) {
    const retry = !mayPass(earlierError) && <Button onClick={() => void refreshRun(id)}>Try again</Button>;
    return (
      <Notice tone="warn" action={retry}>
        <Text>{`This is the latest part of a long run. The rest could not be read. ${problemText(earlierError)}`}</Text>
      </Notice>
    );
  }
  return (
    <Notice tone="neutral">
      {isLoadingEarlier
        ? 'This is the latest part of a long run. The rest is being read.'
        : 'The start of this run is not at hand, so only its later part is shown.'}
    </Notice>
  );
}

function Notices({ run, live }: { run: RunView; live: LiveRun }): ReactNode {
  const { error, blocked, waiting, partial } = run;
  const { tab } = usePlace().query;
  const asked = waiting.filter(({ kind }) => kind !== 'message');
  const toRequests = (
    <a className="button" href={linkWith({ tab: 'requests' })}>
      Review
    </a>
  );
  return (
    <>
      {error && (
        <Notice tone={run.status === 'cancelled' ? 'neutral' : 'bad'}>
          <FailureText of={error} />
        </Notice>
      )}
      {blocked !== undefined && (
        <Notice tone="bad">
          <Text>{blockedText(blocked)}</Text>
        </Notice>
      )}
      {asked.length > 0 && tab !== 'requests' && tab !== 'chat' && (
        <Notice tone="warn" action={toRequests}>
          <Text>{`Waiting for a person: ${asked.map(waitText).join(', ')}`}</Text>
        </Notice>
      )}
      {partial && <PartialNotice id={run.id} live={live} />}
    </>
  );
}

function Run({ run, live }: { run: RunView; live: LiveRun }): ReactNode {
  const { isLive } = useSession();
  const { tab } = usePlace().query;
  const agent = useApi('GET /api/agents/:name', { of: run.agent }).data;
  const isAsking = run.waiting.some(({ kind }) => kind !== 'message');
  return (
    <div className="screen full">
      <ScreenHead
        title={run.id}
        parent={inlined ? undefined : { name: 'Runs', link: linkTo(['runs']) }}
        lead={<Lead run={run} />}
      >
        <RunBadge run={run} />
        <Actions run={run} />
      </ScreenHead>
      <Notices run={run} live={live} />
      <Tabs
        of={[
          { id: 'steps', name: 'Steps', content: <Steps run={run} graph={agent?.graph} drafts={live.drafts} /> },
          isLive &&
            agent?.chat && {
              id: 'chat',
              name: 'Chat',
              content: <Chat key={run.resumes.length} agent={agent} id={run.id} />,
            },
          { id: 'ledger', name: 'Ledger', content: <LedgerTab run={run} /> },
          { id: 'details', name: 'Details', content: <RunDetails run={run} /> },
          (isAsking || tab === 'requests') && {
            id: 'requests',
            name: 'Requests',
            content: (
              <div className="reading-width">
                <RunRequests id={run.id} />
              </div>
            ),
          },
        ]}
      />
    </div>
  );
}

export function RunScreen({ id }: { id: string }): ReactNode {
  const live = useLiveRun(id);
  return (
    <Loaded from={live.view} what="The run">
      {(run) => <Run run={run} live={live} />}
    </Loaded>
  );
}
