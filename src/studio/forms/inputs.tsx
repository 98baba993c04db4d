// The controls for single values. Each gives `undefined` when it is empty, and keeps its form from being sent while it is wrong.
import { useId, useState, type ChangeEvent, type ReactNode } from 'react';
import { parseJson } from '../../core/json.js';
import type { SchemaNode } from '../../core/schema-node.js';
import { toJsonText, toText } from '../../core/text.js';
import { Field } from '../ui/controls.js';

export interface InputProps {
  label: string;
  shape: SchemaNode;
  required: boolean;
  value: unknown;
  onChange: (value: unknown) => void;
}

const MAX_RADIO_BUTTONS = 5;
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;

type Reading = { value: unknown } | { problem: string };

/** Keeps what was typed, which may be no value yet. */
function useTyped(first: string, read: (text: string) => Reading, onChange: InputProps['onChange']) {
  const [text, setText] = useState(first);
  function change({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>): void {
    const reading = target.value.trim() === '' ? { value: undefined } : read(target.value.trim());
    setText(target.value);
    target.setCustomValidity('problem' in reading ? reading.problem : '');
    if ('value' in reading) onChange(reading.value);
  }
  return { value: text, onChange: change };
}

/** For a browser that does not fit a field to its text. A phone's line holds about this much. */
function rowsFor(text: string): number {
  return text.split('\n').reduce((rows, line) => rows + Math.max(1, Math.ceil(line.length / 35)), 0);
}

export function TextInput({ label, shape, required, value, onChange }: InputProps): ReactNode {
  const shared = {
    value: toText(value ?? ''),
    required: required && Boolean(shape.minLength ?? shape.format ?? shape.pattern),
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) =>
      onChange(target.value === '' && !required ? undefined : target.value),
  };
  return (
    <Field label={label} hint={shape.description} optional={!required}>
      {(field) =>
        shape.format === 'date' ? (
          <input type="date" {...field} {...shared} />
        ) : (
          <textarea rows={rowsFor(shared.value)} dir="auto" {...field} {...shared} />
        )
      }
    </Field>
  );
}

/** "1,200" is refused, since it is two different amounts in two countries. A number too long to hold stays as its digits. */
function readNumber(text: string): Reading {
  const parsed = NUMBER.test(text) ? parseJson(text) : undefined;
  return parsed ?? { problem: 'Enter a number such as 1200.50, with a point and no other separator.' };
}

export function NumberInput({ label, shape, required, value, onChange }: InputProps): ReactNode {
  const typed = useTyped(toText(value ?? ''), readNumber, onChange);
  return (
    <Field label={label} hint={shape.description} optional={!required}>
      {(field) => <input autoComplete="off" required={required} {...field} {...typed} />}
    </Field>
  );
}

function localText(moment: unknown): string {
  const date = new Date(typeof moment === 'string' ? moment : NaN);
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

function readMoment(text: string): Reading {
  const moment = new Date(text).toJSON() as string | null;
  return moment ? { value: moment } : { problem: 'Enter a date and a time.' };
}

export function MomentInput({ label, shape, required, value, onChange }: InputProps): ReactNode {
  const typed = useTyped(localText(value), readMoment, onChange);
  const zone = `In your time zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`;
  return (
    <Field label={label} hint={[shape.description, zone].join(' ').trim()} optional={!required}>
      {(field) => <input type="datetime-local" step={1} required={required} {...field} {...typed} />}
    </Field>
  );
}

function readJson(text: string): Reading {
  return parseJson(text) ?? { problem: 'This is not JSON. Text needs double quotes, as in "yes".' };
}

export function JsonInput({ label, shape, required, value, onChange }: InputProps): ReactNode {
  const typed = useTyped(value === undefined ? '' : toJsonText(value, 2), readJson, onChange);
  return (
    <Field label={`${label} (JSON)`} hint={shape.description} optional={!required}>
      {(field) => <textarea className="json" spellCheck={false} required={required} {...field} {...typed} />}
    </Field>
  );
}

function optionText(option: unknown): string {
  if (typeof option === 'boolean') return option ? 'Yes' : 'No';
  return toText(option);
}

export function ChoiceInput(props: InputProps & { options: readonly unknown[] }): ReactNode {
  const { label, shape, required, options, value, onChange } = props;
  const name = useId();
  // A radio button cannot be unset, so an optional choice is a list.
  if (required && options.length <= MAX_RADIO_BUTTONS) {
    return (
      <fieldset>
        <legend>{label}</legend>
        {options.map((option, index) => (
          <label key={index} className="choice">
            <input type="radio" name={name} required checked={option === value} onChange={() => onChange(option)} />
            {optionText(option)}
          </label>
        ))}
        {shape.description && <p className="faint text">{shape.description}</p>}
      </fieldset>
    );
  }
  return (
    <Field label={label} hint={shape.description} optional={!required}>
      {(field) => (
        <select
          {...field}
          required={required}
          value={options.includes(value) ? options.indexOf(value) : ''}
          onChange={({ target }) => onChange(target.value === '' ? undefined : options[Number(target.value)])}
        >
          <option value="">{required ? 'Choose…' : 'Not set'}</option>
          {options.map((option, index) => (
            <option key={index} value={index}>
              {optionText(option)}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}
