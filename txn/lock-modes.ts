/** PostgreSQL's eight lock modes, weakest first. Rows, tables and advisory locks all use them. */
export const LockMode = {
  accessShare: 0,
  rowShare: 1,
  rowExclusive: 2,
  shareUpdateExclusive: 3,
  share: 4,
  shareRowExclusive: 5,
  exclusive: 6,
  accessExclusive: 7,
} as const;
export type LockMode = (typeof LockMode)[keyof typeof LockMode];

/** The four row lock modes conflict exactly as these four table modes do. */
export const RowLockMode = {
  keyShare: LockMode.accessShare,
  share: LockMode.rowShare,
  noKeyUpdate: LockMode.exclusive,
  update: LockMode.accessExclusive,
} as const;
export type RowLockMode = (typeof RowLockMode)[keyof typeof RowLockMode];

/** For each mode, the modes that it conflicts with: bit n stands for mode n. */
export const conflictMasks: readonly number[] = [
  0b1000_0000, 0b1100_0000, 0b1111_0000, 0b1111_1000, 0b1110_1100, 0b1111_1100, 0b1111_1110,
  0b1111_1111,
];
