/* cyanea: answers program synthesis (SyGuS) queries, and learns which solver to try and for how long.
 *
 * This file is generated from src/ffi by `make header`. These rules hold for every function:
 *
 * Errors.     A function that takes `error` returns 0, or one of CYANEA_ERROR_*. On failure it changes nothing and
 *             leaves `out` alone; if `error` is not NULL, it stores there a new error for cyanea_error_free.
 * Ownership.  Inputs are copied. A handle that comes from `out` or from a `_new` is the caller's, and goes back through
 *             its own `_free`, once. `_free` takes NULL. Handles may be freed in any order, on any thread, but not
 *             while another thread may still pass them to a function.
 * Lifetime.   A returned string is UTF-8, ends in NUL, and lives as long as the handle that it came from.
 * Threads.    Every function may be called from any thread, at the same time as any other. Work is done on the
 *             calling thread, on a stack of the library's own. No global or thread-local state outlasts a call.
 * NULL.       A NULL argument that is not documented as optional, an index out of range, or a name that is not UTF-8
 *             is CYANEA_ERROR_MISUSE. A function with no `error` gives 0 or "" instead, unless it says otherwise.
 *             An array may be NULL if its length is 0.
 * Budgets.    A `seconds` or `cost` budget below 0 means the selector's default. NaN and infinity are misuse.
 * Callbacks.  They run on the thread that called the library, on several at once if the host shares a selector. They
 *             must return: no longjmp and no exception. Inside one, cyanea_solve and cyanea_plan_run on the same
 *             selector are CYANEA_ERROR_MISUSE, and all else works.
 * The host.   The library never prints, exits, starts a thread for solving or installs a signal handler. Its child
 *             processes get none of the host's descriptors, and die with the host. After a fork, both processes may
 *             go on using every handle, if no other thread was inside the library at that moment.
 */
