/**
 * Prints a stored expression as PostgreSQL does. Tools compare this text with their models, and a
 * dump is restored from it, so it has to parse back to the same meaning in both databases.
 */
import { argumentsOf, isNull, withoutImplicitCasts } from '../binder/expression-tools.ts';
import type { Call, Cast, Constant, Expression } from '../binder/expression.ts';
import { unsupported } from '../errors.ts';
import type { Execution } from '../executor/execution.ts';
import { extensionOfRoutine, extensionPrefix } from '../functions/extension-members.ts';
import type { OwnCall, Routine } from '../functions/routine.ts';
import { isRowTest } from '../functions/row-tests.ts';
import { quoteIdentifier } from '../identifiers.ts';
import { boolType, int4Type, numericType, recordType } from '../types/builtin.ts';
import { spellType } from '../types/registry.ts';
import { noModifier } from '../types/type.ts';
import { functionName, inputsOf } from '../user-functions/signature.ts';
import { domainCastBy } from './domains.ts';
import { arrayOidOffset } from './own-types.ts';

interface Printing {
  /** Absent for a domain's expression, which has only `VALUE` to read. */
  readonly columns?: readonly { readonly name: string }[];
  readonly execution: Pick<Execution, 'format' | 'session'>;
  /** Leaves out the parentheses that precedence makes needless. */
  readonly pretty?: boolean;
  /** Gives a column's text, in place of `columns`. */
  readonly label?: (id: number) => string;
  /** How far the lines of a CASE are indented. */
  readonly indent?: number;
  /** Departs from PostgreSQL's text where that would be read back as something else. */
  readonly isExact?: boolean;
}

/** The cast to a column's type, which the user did not write, is left out. */
export function deparse(expression: Expression, printing: Printing): string {
  return new Printer(printing).print(withoutImplicitCasts(expression));
}

/** An index key that is not a column or a call needs parentheses of its own. */
export function deparseKey(key: Expression, printing: Printing): string {
  const text = deparse(key, printing);
  return key.kind === 'column' || looksLikeCall(key) ? text : `(${text})`;
}

export function typeText(
  { type, modifier = noModifier }: Pick<Expression, 'type' | 'modifier'>,
  { format }: Pick<Execution, 'format'>,
): string {
  return format.types?.nameOf(type.oid) ?? spellType(type, modifier);
}

export function schemaPrefix(routine: Routine, { searchPath }: Execution['session']): string {
  return extensionPrefix(extensionOfRoutine(routine), searchPath.schemas);
}

export function operatorSign(operator: Routine, session: Execution['session']): string {
  const schema = schemaPrefix(operator, session);
  return schema ? `OPERATOR(${schema}${operator.name})` : operator.name;
}

function quoteLiteral(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** PostgreSQL compares dates with timestamps directly, where we cast one side. */
function asCompared(operand: Expression, { callee: { routine } }: Call): Expression {
  const written = withoutImplicitCasts(operand);
  const compares = routine.kind === 'scalar' && routine.comparison !== undefined;
  return compares && written.type.category === 'D' && operand.type.category === 'D'
    ? written
    : operand;
}

/** An argument, with the implicit casts that printing shows and without the others. */
export function asPrinted(argument: Expression, parent: Expression): Expression {
  if (parent.kind !== 'call') return argument;
  return parent.keywords ? withoutImplicitCasts(argument) : asCompared(argument, parent);
}

function looksLikeCall(expression: Expression): boolean {
  if (expression.kind === 'call') {
    const isAtTimeZone = expression.keywords && expression.callee.routine.name === 'timezone';
    return expression.syntax === 'function' && !isAtTimeZone && !domainCastBy(expression);
  }
  return !expression.test && ['coalesce', 'greatest', 'least', 'nullIf'].includes(expression.kind);
}

const trimmedEnds = { btrim: 'BOTH', ltrim: 'LEADING', rtrim: 'TRAILING' };
const infixKinds = new Set(['and', 'or', 'not', 'isNull', 'distinct', 'any', 'all']);
const precedences: Readonly<Record<string, number>> = { '+': 1, '-': 1, '*': 2, '/': 2, '%': 2 };

function isOperator(expression: Expression): expression is Call {
  return expression.kind === 'call' && expression.syntax === 'operator';
}

function precedenceOf(expression: Expression): number | undefined {
  const binary = isOperator(expression) && expression.args.length === 2;
  return binary ? precedences[expression.callee.routine.name] : undefined;
}

/** `x IS NOT NULL` is kept as the negation of `x IS NULL`. */
function isNotNull(expression: Expression): boolean {
  return expression.kind === 'not' && expression.args[0].kind === 'isNull';
}

/** IS NULL would look at its fields. */
function isRow({ type }: Expression): boolean {
  return type === recordType || type.fields !== undefined;
}

/** The operand of a test such as `IS NOT FALSE`, which is `NOT COALESCE(NOT operand, false)`. */
function testedBy(expression: Expression): Expression {
  const depth = 1 + (expression.test?.match(/NOT|FALSE/g)?.length ?? 0);
  return Array.from({ length: depth }).reduce<Expression>(
    (part) => argumentsOf(part)[0],
    expression,
  );
}

/** Whether pretty printing may leave `child` without parentheses under `parent`. */
function bindsTighter(child: Expression, parent: Expression): boolean {
  if (child.test) return bindsTighter(isNull(child), parent);
  if (child.kind === 'cast' && [child, ...child.args].some(({ type }) => type.category === 'S')) {
    return bindsTighter(child.args[0], child);
  }
  if (!isOperator(child) && !infixKinds.has(child.kind)) return true;
  const logical = ['and', 'or', 'not'].includes(parent.kind) && !isNotNull(parent);
  if (child.kind === 'any' || child.kind === 'all') return false;
  if (child.kind === 'or') return parent.kind === 'or';
  if (child.kind === 'and' || (child.kind === 'not' && !isNotNull(child))) {
    return parent.kind === 'and' || parent.kind === 'or';
  }
  const [inner, outer] = [precedenceOf(child), precedenceOf(parent)];
  if (inner === undefined || outer === undefined) return logical;
  return inner > outer || (inner === outer && (parent as Call).args[0] === child);
}

class Printer {
  readonly #printing: Printing;
  #caseDepth = 0;

  constructor(printing: Printing) {
    this.#printing = printing;
  }

  print(expression: Expression): string {
    if (expression.spelling) return expression.spelling;
    if (expression.test) {
      return this.#grouped(
        `${this.#operand(testedBy(expression), isNull(expression))} ${expression.test}`,
      );
    }
    switch (expression.kind) {
      case 'column':
        return this.#column(expression.id);
      case 'constant':
        return this.#constant(expression);
      case 'cast':
        return this.#cast(expression);
      case 'call':
        return this.#call(expression);
      case 'coalesce':
      case 'greatest':
      case 'least':
      case 'nullIf':
        return `${expression.kind.toUpperCase()}(${expression.args.map((each) => this.#branch(each)).join(', ')})`;
      case 'record':
        return `ROW(${this.#list(expression.args)})${expression.explicit ? `::${this.#typeOf(expression)}` : ''}`;
      case 'field': {
        const [record, index] = expression.args;
        const { name } = (record.type.fields ?? record.fields ?? [])[
          (index as Constant).value as number
        ];
        return `(${this.print(record)}).${quoteIdentifier(name)}`;
      }
      case 'array': {
        const text = `ARRAY[${this.#list(expression.args)}]`;
        return expression.args.length > 0 ? text : `${text}::${this.#typeOf(expression)}`;
      }
      case 'subscript':
      case 'slice':
        return this.#subscripts(expression.args, expression.kind === 'slice');
      case 'case':
        return this.#case(expression.args);
      default:
        return this.#grouped(this.#infix(expression));
    }
  }

  #column(id: number): string {
    const { label, columns } = this.#printing;
    return label?.(id) ?? (columns ? quoteIdentifier(columns[id].name) : 'VALUE');
  }

  #infix(expression: Expression): string {
    const operands = (args: readonly Expression[]): string[] =>
      args.map((each) => this.#operand(each, expression));
    switch (expression.kind) {
      case 'and':
      case 'or':
        return operands(expression.args).join(` ${expression.kind.toUpperCase()} `);
      case 'not': {
        const [inner] = expression.args;
        if (inner.kind === 'isNull')
          return `${operands(inner.args)[0]} IS ${isRow(inner.args[0]) ? 'DISTINCT FROM' : 'NOT'} NULL`;
        return `NOT ${operands([inner])[0]}`;
      }
      case 'isNull':
        return `${operands(expression.args)[0]} IS ${isRow(expression.args[0]) ? 'NOT DISTINCT FROM ' : ''}NULL`;
      case 'distinct':
        return operands(expression.args).join(' IS DISTINCT FROM ');
      case 'any':
      case 'all': {
        const [value, array] = operands(expression.args);
        const name = operatorSign(expression.operator.routine, this.#printing.execution.session);
        return `${value} ${name} ${expression.kind.toUpperCase()} (${array})`;
      }
      default:
        throw unsupported(`printing a stored expression of kind ${expression.kind}`);
    }
  }

  #grouped(text: string): string {
    return this.#printing.pretty ? text : `(${text})`;
  }

  #operand(child: Expression, parent: Expression): string {
    const text = this.print(child);
    return this.#printing.pretty && !bindsTighter(child, parent) ? `(${text})` : text;
  }

  #list(args: readonly Expression[]): string {
    return args.map((each) => this.print(each)).join(', ');
  }

  /** In PostgreSQL a whole row has its table's type, which `NULL::record` would not match. */
  #branch(branch: Expression): string {
    const isNullRow =
      branch.kind === 'constant' && branch.type === recordType && branch.value === null;
    return isNullRow ? 'NULL' : this.print(branch);
  }

  #typeOf(expression: Expression): string {
    return typeText(expression, this.#printing.execution);
  }

  #literal({ type, value }: Constant): string {
    return value === null
      ? 'NULL'
      : quoteLiteral(type.output(value, this.#printing.execution.format));
  }

  /** Bare only where the text would be read back as the same type. */
  #constant(constant: Constant): string {
    const { type, value } = constant;
    if (type === boolType && value !== null) return String(value);
    const literal = this.#literal(constant);
    const bare = type === int4Type ? /^'\d+'$/ : type === numericType ? /^'\d+\.\d+'$/ : undefined;
    return bare?.test(literal) ? literal.slice(1, -1) : `${literal}::${this.#typeOf(constant)}`;
  }

  #cast(cast: Cast): string {
    if ((cast.type.element ?? cast.type) === recordType && !cast.explicit)
      return this.print(cast.args[0]);
    const source = withoutImplicitCasts(cast.args[0]);
    const text =
      source.kind === 'constant' && source.type === cast.type
        ? this.#literal(source)
        : this.#grouped(this.#operand(source, cast));
    return `${text}::${this.#typeOf(cast)}`;
  }

  #call(call: Call): string {
    const { routine } = call.callee;
    const { session } = this.#printing.execution;
    const domainId = domainCastBy(call);
    if (domainId !== undefined) {
      const [value] = call.args;
      const name = this.#printing.execution.format.types?.nameOf(domainId);
      const written = value.kind === 'cast' ? value.args[0] : value;
      if (domainId >= arrayOidOffset && written.kind === 'constant' && written.type === call.type) {
        return `${this.#literal(written)}::${name}`;
      }
      return `${this.#grouped(this.#operand(written, call))}::${name}`;
    }
    if (call.callee.own) return this.#ownCall(call, call.callee.own);
    if (routine.name === 'name_subscript') return this.#subscripts(call.args, false);
    if (call.syntax === 'function') {
      const list = (): string[] =>
        call.args.map(
          (each, at) =>
            (call.variadic && at === call.args.length - 1 ? 'VARIADIC ' : '') + this.print(each),
        );
      const hasNamesake =
        this.#printing.isExact &&
        !extensionOfRoutine(routine) &&
        session.catalog.findFunctions({ name: routine.name }, session.searchPath).length > 0;
      const schema = hasNamesake ? 'pg_catalog.' : schemaPrefix(routine, session);
      return (
        this.#withKeywords(call) ??
        `${schema}${quoteIdentifier(routine.name)}(${list().join(', ')})`
      );
    }
    const name = operatorSign(routine, session);
    const operands = call.args.map((each) => this.#operand(asCompared(each, call), call));
    // The parser makes one constant of a minus sign and a number.
    if (this.#printing.isExact && operands.length === 1 && /^[\d.]+$/.test(operands[0]))
      operands[0] += `::${this.#typeOf(call.args[0])}`;
    if (isRowTest(call)) return this.#grouped(`${operands[0]} ${name}`);
    return this.#grouped(
      operands.length === 1 ? `${name} ${operands[0]}` : operands.join(` ${name} `),
    );
  }

  #ownCall({ args }: Call, { id, name, positions, firstNamed = Infinity }: OwnCall): string {
    const { session } = this.#printing.execution;
    const own = session.catalog.findFunction(id);
    const list = args.map((each, at) => {
      const input = own && inputsOf(own)[positions[at]];
      const label = at >= firstNamed ? `${quoteIdentifier(input?.name ?? '')} => ` : '';
      return (input?.mode === 'variadic' ? 'VARIADIC ' : '') + label + this.print(each);
    });
    return `${own ? functionName(session, own) : quoteIdentifier(name)}(${list.join(', ')})`;
  }

  #withKeywords(call: Call): string | undefined {
    if (!call.keywords) return undefined;
    const { name } = call.callee.routine;
    const [first, second, third, fourth] = call.args.map(withoutImplicitCasts);
    const after = (word: string, part?: Expression): string =>
      part ? ` ${word} ${this.print(part)}` : '';
    switch (name) {
      case 'timezone':
        return `(${this.#operand(second, call)} AT TIME ZONE ${this.#operand(first, call)})`;
      case 'extract':
        if (first.kind !== 'constant') return undefined;
        return `EXTRACT(${quoteIdentifier(first.value as string)}${after('FROM', second)})`;
      case 'btrim':
      case 'ltrim':
      case 'rtrim':
        return `TRIM(${trimmedEnds[name]}${second ? ` ${this.print(second)}` : ''}${after('FROM', first)})`;
      case 'position':
        return `POSITION((${this.print(second)}) IN (${this.print(first)}))`;
      case 'overlay':
        return `OVERLAY(${this.print(first)}${after('PLACING', second)}${after('FROM', third)}${after('FOR', fourth)})`;
      case 'substring':
        if (call.args[1].type !== int4Type) return undefined;
        return `SUBSTRING(${this.print(first)}${after('FROM', second)}${after('FOR', third)})`;
      default:
        return undefined;
    }
  }

  #subscripts([array, ...indexes]: readonly Expression[], slices: boolean): string {
    const steps = indexes.map((each) => this.print(withoutImplicitCasts(each)));
    const bounds = slices
      ? steps.flatMap((step, i) => (i % 2 ? `${steps[i - 1]}:${step}` : []))
      : steps;
    const text = this.print(array);
    const base = /^[\w."]+$/.test(text) && array.kind === 'column' ? text : `(${text})`;
    return `${base}[${bounds.join('][')}]`;
  }

  #case(args: readonly Expression[]): string {
    const margin = `\n${' '.repeat((this.#printing.indent ?? 0) + 4 * this.#caseDepth++)}`;
    const parts = args.map((each, i) => {
      const word =
        i === args.length - 1 ? `${margin}    ELSE` : i % 2 ? ' THEN' : `${margin}    WHEN`;
      const text = this.#branch(each);
      return text.startsWith('\n') ? word + text : `${word} ${text}`;
    });
    this.#caseDepth--;
    return `${margin}CASE${parts.join('')}${margin}END`;
  }
}
