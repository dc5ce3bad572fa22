import type { Environment } from '../../engine/environment.ts';
import type { Link, LinkListener } from './links.ts';

/** A link within one process, so that a node can address itself like any other. */
export function loopbackLink(
  environment: Environment,
  near: LinkListener,
  accept: (link: Link) => LinkListener,
): Link {
  let open = true;
  const endFacing = (other: () => LinkListener): Link => ({
    send: (message) => environment.defer(() => open && other().onMessage(message)),
    close(): void {
      if (open) environment.defer(() => other().onClose('closed', true));
      open = false;
    },
  });
  const far = accept(endFacing(() => near));
  return endFacing(() => far);
}
