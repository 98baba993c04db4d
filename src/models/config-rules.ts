// Rules for the settings of polder.config.ts.
import { isRecord } from '../core/json.js';
import { suggestion } from '../core/text.js';

/** Gives the problems of a value that stands at `path`. None quotes the value, which may be a key. */
export type Rule = (value: unknown, path: string) => string[];

export function must(wanted: string, holds: (value: unknown) => boolean): Rule {
  return (value, path) => (holds(value) ? [] : [`${path} must be ${wanted}.`]);
}

export function oneOf(...names: string[]): Rule {
  return must(`one of ${names.join(', ')}`, (value) => names.includes(value as string));
}

export function recordOf(rule: Rule, keyRule: Rule = () => []): Rule {
  return (value, path) =>
    isRecord(value)
      ? Object.entries(value).flatMap(([key, item]) => [...keyRule(key, path), ...rule(item, `${path}.${key}`)])
      : [`${path} must be an object.`];
}

export function listOf(rule: Rule): Rule {
  return (value, path) =>
    Array.isArray(value) ? value.flatMap((item, at) => rule(item, `${path}[${at}]`)) : [`${path} must be a list.`];
}

export function fields<T>(rules: Record<keyof T, Rule>, required: readonly string[] = []): Rule {
  const names = Object.keys(rules);
  return (value, path) => {
    if (!isRecord(value)) return [`${path} must be an object.`];
    return [...new Set([...required, ...Object.keys(value)])].flatMap((name) => {
      if (!names.includes(name)) return [`${path} has no setting "${name}".${suggestion(name, names)}`];
      const isOmitted = value[name] === undefined && !required.includes(name);
      return isOmitted ? [] : rules[name as keyof T](value[name], `${path}.${name}`);
    });
  };
}

export const text: Rule = must('text', (value) => typeof value === 'string');
export const flag: Rule = must('true or false', (value) => typeof value === 'boolean');
