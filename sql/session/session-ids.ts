/** In a cluster, a session's id also says which node it is on. */
import type { NodeId } from '../../txn/cluster/network.ts';

const nodesMax = 1024;
const sessionIdMax = 2 ** 31 - 1;

/** The id to try after `last`, which is 0 at first. Ids wrap round. */
export function nextSessionId(last: number, node: NodeId | undefined): number {
  if (node === undefined) return (last % sessionIdMax) + 1;
  const first = nodesMax + (node % nodesMax);
  return last === 0 || last + nodesMax > sessionIdMax ? first : last + nodesMax;
}

export function isSessionOf(node: NodeId, sessionId: number): boolean {
  return sessionId % nodesMax === node % nodesMax;
}
