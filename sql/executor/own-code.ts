/**
 * V8 learns what a call site calls once for each piece of source text. All closures that one
 * function makes therefore share what is learned, and nothing that they call is inlined. A closure
 * from a fresh copy of that function has its own record, and a tree of them is optimised into one
 * piece of machine code. Only this project's source is ever compiled, never a client's text.
 */
import { compileFunction } from 'node:vm';

type Maker = (...parts: never[]) => unknown;

/** Gives a function that behaves as `maker` does, which must use no name from outside itself. */
export type Copier = <M extends Maker>(maker: M) => M;

export const sharedCode: Copier = (maker) => maker;

let copies = 0;

/** Takes some 50 µs, and the copy starts in the interpreter, so it is only for long runs. */
export const ownCode: Copier = (maker) =>
  // The number keeps V8 from recognising the text.
  compileFunction(`'use strict'; return ${String(maker)}; // ${++copies}`)() as typeof maker;
