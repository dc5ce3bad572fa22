/** Registers the functions that report on, or act on, sessions and locks. */
import './advisory-locks.ts';
import './backends.ts';
import './notifications.ts';
import './session-info.ts';
import './sleep.ts';
import './steering.ts';
import './transaction-ids.ts';
