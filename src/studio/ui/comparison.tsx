import type { ReactNode } from 'react';
import { isRecord } from '../../core/json.js';
import { toJsonText } from '../../core/text.js';
import { Text } from './values.js';

type Row = [path: string, before: unknown, after: unknown];

function hasFields(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && Object.keys(value).length > 0;
}

function fieldOf(value: unknown, key: string): unknown {
  return isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** One row for each field that either side has, as deep as both are objects or absent. */
function rowsOf(before: unknown, after: unknown, path: string): Row[] {
  const present = [before, after].filter((side) => side !== undefined);
  if (present.length === 0 || !present.every(hasFields)) return [[path, before, after]];
  const keys = new Set(present.flatMap((side) => Object.keys(side)));
  return [...keys].flatMap((key) => rowsOf(fieldOf(before, key), fieldOf(after, key), path ? `${path}.${key}` : key));
}

function rowDiffers([, before, after]: Row): boolean {
  return JSON.stringify(before) !== JSON.stringify(after);
}

/** Whether a comparison of the two would mark a field. */
export function valuesDiffer(before: unknown, after: unknown): boolean {
  return rowsOf(before, after, '').some(rowDiffers);
}

/** As JSON, so that "40" and 40 do not look the same. */
function Side({ of: value }: { of: unknown }): ReactNode {
  return <td>{value === undefined ? <span className="faint">–</span> : <Text>{toJsonText(value, 1)}</Text>}</td>;
}

interface Props {
  before: unknown;
  after: unknown;
  titles: readonly [before: string, after: string];
}

/** Two values side by side, field by field, with those that differ marked. */
export function Comparison({ before, after, titles }: Props): ReactNode {
  const rows = rowsOf(before, after, '');
  const hasNames = rows.some(([path]) => path !== '');
  return (
    <table className="comparison">
      <thead>
        <tr>
          {hasNames && <th>Field</th>}
          <th>{titles[0]}</th>
          <th>{titles[1]}</th>
        </tr>
      </thead>
      <tbody>
        {rows.map(([path, one, other], index) => {
          const differs = rowDiffers([path, one, other]);
          return (
            <tr key={index} className={differs ? 'differs' : undefined}>
              {hasNames && (
                <th scope="row">
                  {path}
                  {differs && <span className="unseen"> (differs)</span>}
                </th>
              )}
              <Side of={one} />
              <Side of={other} />
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
