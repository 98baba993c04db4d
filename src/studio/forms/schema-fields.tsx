// A form's fields from a JSON Schema. What a person does not touch stays exactly as it was, and the run's own schema has the last word.
import { Plus, X } from 'lucide-react';
import { useMemo, useState, type MouseEvent, type ReactNode } from 'react';
import { isRecord } from '../../core/json.js';
import { requiredBy, Shapes, type SchemaNode } from '../../core/schema-node.js';
import { Button, IconButton } from '../ui/controls.js';
import { labelOf } from '../ui/values.js';
import { blankValue, kindOf, type FieldKind } from './field-kind.js';
import { ChoiceInput, JsonInput, MomentInput, NumberInput, TextInput, type InputProps } from './inputs.js';

interface Within {
  all: Shapes;
  depth: number;
}

type PartProps = InputProps & Within;

function Properties({ shape, value, onChange, all, depth, except }: PartProps & { except?: string }): ReactNode {
  const fields = isRecord(value) ? value : {};
  const properties = Object.entries(shape.properties ?? {}).filter(([key]) => key !== except);
  return properties.map(([key, node]) => (
    <Part
      key={key}
      node={node}
      label={labelOf(key, all.of(node))}
      required={requiredBy(shape).includes(key)}
      value={Object.hasOwn(fields, key) ? fields[key] : undefined}
      onChange={(changed) => onChange({ ...fields, [key]: changed })}
      all={all}
      depth={depth + 1}
    />
  ));
}

function Variants({ kind, ...props }: PartProps & { kind: FieldKind & { type: 'variants' } }): ReactNode {
  const { value, onChange, all, depth } = props;
  const chosen = kind.variants.find(({ tag }) => isRecord(value) && value[kind.key] === tag);
  const choose = (tag: unknown): void =>
    onChange(blankValue(kind.variants.find((variant) => variant.tag === tag)?.shape, all, depth));
  return (
    <>
      <ChoiceInput
        label={labelOf(kind.key, [])}
        shape={{}}
        required
        options={kind.variants.map(({ tag }) => tag)}
        value={chosen?.tag}
        onChange={choose}
      />
      {chosen && <Properties key={kind.variants.indexOf(chosen)} {...props} shape={chosen.shape} except={kind.key} />}
    </>
  );
}

function Items({ label, shape, value, onChange, all, depth }: PartProps): ReactNode {
  const items: unknown[] = Array.isArray(value) ? value : [];
  // Controls keep what was typed, so after a removal they start again from their new values.
  const [removals, setRemovals] = useState(0);
  function remove(index: number): void {
    onChange(items.toSpliced(index, 1));
    setRemovals(removals + 1);
  }
  return (
    <>
      {items.map((item, index) => (
        <div key={`${removals} ${index}`} className="list-item">
          <Part
            node={shape.items}
            label={`${label} ${index + 1}`}
            required
            value={item}
            onChange={(changed) => onChange(items.with(index, changed))}
            all={all}
            depth={depth + 1}
          />
          <IconButton icon={X} label={`Remove ${label} ${index + 1}`} onClick={() => remove(index)} />
        </div>
      ))}
      <div>
        <Button
          icon={Plus}
          aria-label={`Add to ${label}`}
          disabled={items.length >= (shape.maxItems ?? Infinity)}
          onClick={() => onChange([...items, blankValue(shape.items, all, depth + 1)])}
        >
          Add
        </Button>
      </div>
    </>
  );
}

/** Fields that belong together. An optional group has no fields until it is asked for. */
function Group({
  label,
  shape,
  required,
  value,
  onChange,
  depth,
  empty,
  children,
}: PartProps & { empty: unknown; children: ReactNode }): ReactNode {
  const isPresent = required || (value !== undefined && value !== null);
  if (depth === 0 && required) return children;
  return (
    <fieldset className="stack tight">
      <legend>{label}</legend>
      {shape.description && <p className="faint text">{shape.description}</p>}
      {isPresent && <div className="stack nested">{children}</div>}
      {!required && (
        <button type="button" className="text-button" onClick={() => onChange(isPresent ? undefined : empty)}>
          {isPresent ? 'Leave this out' : 'Fill this in'}
        </button>
      )}
    </fieldset>
  );
}

function Part({ node, ...given }: Omit<PartProps, 'shape'> & { node: unknown }): ReactNode {
  const { all, depth } = given;
  const kind = kindOf(node, all, depth);
  const isEmptyAsNull = kind.nullable && given.required;
  const props: PartProps = {
    ...given,
    shape: kind.shape,
    required: given.required && !kind.nullable,
    onChange: (value) => given.onChange(value === undefined && isEmptyAsNull ? null : value),
  };
  switch (kind.type) {
    case 'text':
      return <TextInput {...props} />;
    case 'number':
      return <NumberInput {...props} />;
    case 'moment':
      return <MomentInput {...props} />;
    case 'json':
      return <JsonInput {...props} />;
    case 'choice':
      return <ChoiceInput {...props} options={kind.options} />;
    case 'object':
      return (
        <Group {...props} empty={blankValue(kind.shape, all, depth) ?? {}}>
          <Properties {...props} />
        </Group>
      );
    case 'variants':
      return (
        <Group {...props} empty={{}}>
          <Variants {...props} kind={kind} />
        </Group>
      );
    case 'list':
      return (
        <Group {...props} empty={[]}>
          <Items {...props} />
        </Group>
      );
  }
}

export function blankValueOf(schema: SchemaNode): unknown {
  return blankValue(schema, new Shapes(schema));
}

interface Props extends Pick<InputProps, 'label' | 'value' | 'onChange'> {
  schema: SchemaNode;
  /** Offers to edit the whole value as JSON. */
  withJson?: boolean;
  optional?: boolean;
}

export function SchemaFields({ schema, withJson, optional, ...props }: Props): ReactNode {
  const all = useMemo(() => new Shapes(schema), [schema]);
  const [isJson, setJson] = useState(false);
  function toggle({ currentTarget }: MouseEvent<HTMLButtonElement>): void {
    // What is not JSON yet would be lost.
    if (!isJson || currentTarget.form?.reportValidity()) setJson(!isJson);
  }
  return (
    <>
      {isJson ? (
        <JsonInput {...props} shape={{}} required={!optional} />
      ) : (
        <Part {...props} node={schema} required={!optional} all={all} depth={0} />
      )}
      {withJson && kindOf(schema, all, 0).type !== 'json' && (
        <button type="button" className="text-button" onClick={toggle}>
          {isJson ? 'Edit in fields' : 'Edit as JSON'}
        </button>
      )}
    </>
  );
}
