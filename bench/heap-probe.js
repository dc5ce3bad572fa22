// Loaded into the server with --import and --expose-gc. Prints its vital signs on each SIGUSR2.
process.on('SIGUSR2', () => {
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  const { user, system } = process.cpuUsage();
  console.log(`live heap ${heapUsed}, buffers ${arrayBuffers}, cpu µs ${user + system}`);
});
