export const defaults = {
  dataDirectory: './latchkey-data',
  host: '127.0.0.1',
  port: 5432,
  auth: 'scram',
  loginTimeoutMs: 60_000,
} as const;
