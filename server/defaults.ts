export const defaults = {
  dataDirectory: './latchkey-data',
  host: '127.0.0.1',
  port: 5432,
  auth: 'scram',
  clusterPort: 7432,
  clusterName: 'default',
  loginTimeoutMs: 60_000,
} as const;
