/** Opens the transaction layer on the files of a data directory. */
import type { Logger } from 'pino';
import { openDataFiles, type DataFiles } from '../engine/data-files.ts';
import type { FileLogOptions } from '../engine/file-log-device.ts';
import { defaultBudgets } from '../txn/budgets.ts';
import { openKvNode, type KvNode, type KvNodeOptions } from '../txn/kv-node.ts';
import { Fiber, type Task } from '../txn/task.ts';
import { systemEnvironment as environment } from './system-environment.ts';

export interface NodeOptions extends Pick<KvNodeOptions, 'onFatal' | 'budgets' | 'connect'> {
  readonly directory: string;
  /** Without it nothing is synced to disk. */
  readonly durable: boolean;
  readonly logger: Pick<Logger, 'debug'>;
  /** Added to each log flush, to measure how a slower disk would do. */
  readonly flushDelayMs?: number;
  readonly helper?: FileLogOptions['helper'];
}

export interface Node extends Pick<KvNode, 'coordinator' | 'store' | 'idle'> {
  close(): Promise<void>;
}

export function openFiles({
  directory,
  durable,
  budgets,
  flushDelayMs = 0,
  helper,
}: NodeOptions): Promise<DataFiles> {
  const segmentBytes = budgets?.segmentBytes ?? defaultBudgets.segmentBytes;
  return openDataFiles({ environment, directory, durable, segmentBytes, flushDelayMs, helper });
}

/** Rejects with a `StorageError` for an unknown format version or a damaged log. */
export async function openNode(options: NodeOptions): Promise<Node> {
  const startedMs = environment.monotonicMs();
  const files = await openFiles(options);
  let failed = false;
  const onFatal = (error: Error): void => {
    failed = true;
    options.onFatal(error);
  };
  let node: KvNode;
  try {
    node = await runTask(openKvNode({ ...options, ...files, environment, onFatal }));
  } catch (error) {
    await files.close();
    throw error;
  }
  options.logger.debug(
    { durationMs: Math.round(environment.monotonicMs() - startedMs) },
    'store opened',
  );
  return {
    coordinator: node.coordinator,
    store: node.store,
    idle: () => node.idle(),
    async close(): Promise<void> {
      try {
        await runTask(node.close());
      } catch (error) {
        // `onFatal` has had it.
        if (!failed) throw error;
      } finally {
        await files.close();
      }
    },
  };
}

/** `signal` interrupts the task with its reason. */
export function runTask<T>(task: Task<T>, signal?: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    function* settle(): Task<void> {
      signal?.throwIfAborted();
      resolve(yield* task);
    }
    const fiber = new Fiber(queueMicrotask);
    const interrupt = (): void => fiber.interrupt(signal?.reason);
    signal?.addEventListener('abort', interrupt);
    fiber.run(settle(), (error) => {
      signal?.removeEventListener('abort', interrupt);
      if (error !== undefined) reject(error);
    });
  });
}
