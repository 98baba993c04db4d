import type { ReactNode } from 'react';
import type { RunView } from '../../http/shapes.js';
import { migrationText, resumeFields, usageText, waitText } from '../../operations/inspect/wording.js';
import { Facts, Section, Value } from '../ui/values.js';
import { momentText } from '../ui/wording.js';

export function InputAndOutput({ run }: { run: RunView }): ReactNode {
  return (
    <>
      <Section title="Input">
        <Value of={run.input} />
      </Section>
      {run.status === 'completed' && (
        <Section title="Output">
          <Value of={run.output} />
        </Section>
      )}
    </>
  );
}

export function RunDetails({ run }: { run: RunView }): ReactNode {
  const { startedAt, endedAt, usage, waiting, resumes, migrations = [], runIds, caller, stack } = run;
  return (
    <div className="card padded stack reading-width">
      <Facts
        of={[
          ['Started', momentText(startedAt)],
          ['Ended', endedAt && momentText(endedAt)],
          ['Usage', usageText(usage)],
          ['Waiting for', waiting.map(waitText).join(', ')],
          ...resumeFields(resumes),
          ...migrations.map((migration) => ['Migrated', migrationText(migration)] as const),
          ['Temporal run', `${runIds.at(-1)}${runIds.length > 1 ? `, the last of ${runIds.length}` : ''}`],
        ]}
      />
      <InputAndOutput run={run} />
      {caller !== undefined && (
        <Section title="Caller">
          <Value of={caller} />
        </Section>
      )}
      {stack && (
        <Section title="Stack">
          <Value of={stack} />
        </Section>
      )}
    </div>
  );
}
