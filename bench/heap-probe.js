// Loaded into the server with --import and --expose-gc. Prints the live heap on each SIGUSR2.
process.on('SIGUSR2', () => {
  globalThis.gc();
  console.log(`live heap ${process.memoryUsage().heapUsed}`);
});
