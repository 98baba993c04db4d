// What users, models and tools wrote. All of it is shown as text.
import { Fragment, useMemo, useState, type ReactNode } from 'react';
import { isRecord } from '../../core/json.js';
import { propertyOf, Shapes, type SchemaNode } from '../../core/schema-node.js';
import { shorten, toJsonText } from '../../core/text.js';
import { inWords, withMarksShown } from './wording.js';

const SHOWN_AT_FIRST = 4_000;
/** Beyond this, colouring makes more elements than a browser lays out at once. */
const MAX_COLOURED = 50_000;
const JSON_TOKEN = /("(?:[^"\\]|\\.)*":?|-?\d[\d.eE+-]*|true|false|null)/;

function useShortened(whole: string): [shown: string, more: ReactNode] {
  const [isWhole, setWhole] = useState(false);
  if (isWhole || whole.length <= SHOWN_AT_FIRST) return [withMarksShown(whole), undefined];
  const more = (
    <button type="button" className="text-button" onClick={() => setWhole(true)}>
      Show all {whole.length.toLocaleString('en')} characters
    </button>
  );
  return [withMarksShown(shorten(whole, SHOWN_AT_FIRST)), more];
}

export function Text({ children, className = '' }: { children: string; className?: string }): ReactNode {
  const [shown, more] = useShortened(children);
  return (
    <>
      <p className={`text ${className}`} dir="auto">
        {shown}
      </p>
      {more}
    </>
  );
}

function coloured(json: string): ReactNode {
  if (json.length > MAX_COLOURED) return json;
  return json.split(JSON_TOKEN).map((part, index) => {
    if (index % 2 === 0 || part.endsWith('"')) return part;
    return (
      <span key={index} className={part.endsWith(':') ? 'json-key' : 'json-literal'}>
        {part}
      </span>
    );
  });
}

/** For engineers: a string as it is, and anything else as JSON. */
export function Value({ of: value }: { of: unknown }): ReactNode {
  const isText = typeof value === 'string' && value !== '';
  const whole = useMemo(() => (isText ? value : toJsonText(value, 2)), [isText, value]);
  const [shown, more] = useShortened(whole);
  if (value === undefined) return <p className="faint">Nothing</p>;
  return (
    <>
      <pre className="value text">{isText ? shown : coloured(shown)}</pre>
      {more}
    </>
  );
}

/** A field's name for people: its title in the schema, or its key in words. */
export function labelOf(key: string, shapes: readonly SchemaNode[]): string {
  const title = shapes.find((shape) => typeof shape.title === 'string')?.title as string | undefined;
  return withMarksShown(title ?? inWords(key));
}

/** A tool gets what its schema makes of the arguments, so a default counts, and a field that it does not know may not. */
function fieldsOf(
  value: Record<string, unknown>,
  [shape, ...others]: readonly SchemaNode[],
): [key: string, field: unknown, remark?: string][] {
  if (!shape?.properties || others.length > 0) return Object.entries(value);
  const isKnown = (key: string): boolean =>
    Boolean(propertyOf(shape, key) ?? shape.additionalProperties ?? shape.patternProperties);
  const defaults = Object.keys(shape.properties).flatMap((key): [string, unknown, string][] => {
    const fallback = propertyOf(shape, key)?.default;
    return Object.hasOwn(value, key) || fallback === undefined ? [] : [[key, fallback, 'By default']];
  });
  const given = Object.entries(value).map(([key, field]): [string, unknown, string?] =>
    isKnown(key) ? [key, field] : [key, field, 'The tool has no such field, and may ignore it'],
  );
  return [...given, ...defaults];
}

function plainly(value: unknown, shapes: readonly SchemaNode[], all: Shapes): ReactNode {
  if (typeof value === 'boolean') return value ? 'Yes' : 'No';
  if (typeof value === 'number') return String(value);
  if (typeof value === 'string' && value !== '') return <Text>{value}</Text>;
  if (Array.isArray(value) && value.length > 0) {
    const itemShapes = all.ofAny(shapes.map(({ items }) => items));
    return (
      <ul className="items">
        {value.map((item, index) => (
          <li key={index}>{plainly(item, itemShapes, all)}</li>
        ))}
      </ul>
    );
  }
  const fields = isRecord(value) ? fieldsOf(value, shapes) : [];
  if (fields.length === 0) return <span className="faint">None</span>;
  return (
    <dl className="facts">
      {fields.map(([key, field, remark]) => {
        const fieldShapes = all.ofAny(shapes.map((shape) => propertyOf(shape, key)));
        return (
          <Fragment key={key}>
            <dt>{labelOf(key, fieldShapes)}</dt>
            <dd>
              {plainly(field, fieldShapes, all)}
              {remark && <p className="faint">{remark}</p>}
            </dd>
          </Fragment>
        );
      })}
    </dl>
  );
}

/** For people who do not read JSON: every field on a labelled line. */
export function PlainValue({ of: value, schema = {} }: { of: unknown; schema?: SchemaNode }): ReactNode {
  const all = new Shapes(schema);
  return plainly(value, all.of(schema), all);
}

/** Labelled lines. Those without a value are left out. */
export function Facts({ of: facts }: { of: readonly (readonly [label: string, value: ReactNode])[] }): ReactNode {
  return (
    <dl className="facts">
      {facts.map(
        ([label, value], index) =>
          Boolean(value) && (
            <Fragment key={index}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}

export function Section({ title, children }: { title: ReactNode; children: ReactNode }): ReactNode {
  return (
    <section className="stack tight">
      <h3>{title}</h3>
      {children}
    </section>
  );
}
