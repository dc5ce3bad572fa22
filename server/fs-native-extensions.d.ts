declare module 'fs-native-extensions' {
  /** Locks a file exclusively until `fd` is closed. False if another descriptor holds the lock. */
  export function tryLock(fd: number): boolean;
}
