export function isPostgresFunctionName(name: string): boolean {
  return name.startsWith('pg_');
}
export function isMissingOverload(name: string, count: number): boolean {
  return name === 'length' && count === 2;
}
