import { textType, voidType } from '../../types/builtin.ts';
import { defineScalar, defineSet, nullable, stable, volatile } from '../define.ts';

defineScalar(
  'pg_notify',
  [textType, textType],
  voidType,
  ({ session }, channel, payload) => {
    session.block.notifications.notify(channel ?? '', payload ?? '');
    return '';
  },
  { ...volatile, ...nullable },
);

defineSet(
  'pg_listening_channels',
  [],
  textType,
  ({ session }) => [...session.inbox.channels],
  stable,
);
