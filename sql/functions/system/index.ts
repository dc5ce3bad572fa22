/** Registers the functions that report on, or act on, sessions and locks. */
export {};
