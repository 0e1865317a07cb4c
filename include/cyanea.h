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

#ifndef CYANEA_H
#define CYANEA_H

#include <stddef.h>
#include <stdint.h>

/**
 * Outcome: there is a verified solution.
 */
#define CYANEA_SOLVED 0

/**
 * Outcome: it is proved that there is no solution. The reason says of what.
 */
#define CYANEA_INFEASIBLE 1

/**
 * Outcome: more time would not help.
 */
#define CYANEA_GAVE_UP 2

/**
 * Outcome: the time ran out.
 */
#define CYANEA_OUT_OF_TIME 3

/**
 * Outcome: the cost budget ran out.
 */
#define CYANEA_OUT_OF_COST 4

/**
 * Outcome: the `memory` limit was reached.
 */
#define CYANEA_OUT_OF_MEMORY 5

/**
 * Outcome: the cancel flag was raised.
 */
#define CYANEA_CANCELLED 6

/**
 * Reason: the outcome says all there is.
 */
#define CYANEA_REASON_NONE 0

/**
 * Reason: no term of the grammar meets the constraints. A wider grammar might.
 */
#define CYANEA_REASON_NOTHING_IN_GRAMMAR 1

/**
 * Reason: no function at all meets the constraints.
 */
#define CYANEA_REASON_NO_FUNCTION 2

/**
 * Reason: the step needs cvc5 or z3, and it is not installed.
 */
#define CYANEA_REASON_MISSING_SOLVER 3

/**
 * Reason: a model could not be asked. The step teaches nothing, even if it is reported.
 */
#define CYANEA_REASON_OUTAGE 4

/**
 * Error kind: the input is not well-formed or not well-sorted.
 */
#define CYANEA_ERROR_MALFORMED 1

/**
 * Error kind: the input is well-formed, but uses a feature that cyanea lacks.
 */
#define CYANEA_ERROR_UNSUPPORTED 2

/**
 * Error kind: the input is past a documented limit.
 */
#define CYANEA_ERROR_LIMIT 3

/**
 * Error kind: a program that is needed is not installed. The message says which.
 */
#define CYANEA_ERROR_MISSING_SOLVER 4

/**
 * Error kind: the call breaks a rule of this header.
 */
#define CYANEA_ERROR_MISUSE 5

/**
 * Error kind: a file could not be read or written.
 */
#define CYANEA_ERROR_IO 6

/**
 * Error kind: a fault in cyanea. Every handle is still safe to free.
 */
#define CYANEA_ERROR_INTERNAL 7

/**
 * Verdict: the candidate is in the grammar and meets the constraints.
 */
#define CYANEA_VERDICT_VALID 0

/**
 * Verdict: the candidate is not allowed, as it lies outside the grammar.
 */
#define CYANEA_VERDICT_NOT_ALLOWED 1

/**
 * Verdict: the candidate breaks a constraint.
 */
#define CYANEA_VERDICT_REFUTED 2

/**
 * Verdict: the time ran out, the call was cancelled, or the SMT solver could not tell. The detail says which.
 */
#define CYANEA_VERDICT_UNKNOWN 3

/**
 * Log level: something that the user should fix, such as a state file that cannot be written.
 */
#define CYANEA_LOG_WARNING 0

/**
 * Log level: a step has begun or ended.
 */
#define CYANEA_LOG_PROGRESS 1

/**
 * Model status: the reply is whole.
 */
#define CYANEA_MODEL_COMPLETE 0

/**
 * Model status: the reply was cut off at the output cap.
 */
#define CYANEA_MODEL_TRUNCATED 1

/**
 * Model status: the request is too long for the model's context. A shorter one follows.
 */
#define CYANEA_MODEL_OVERFLOW 2

/**
 * Model status: a failure that is worth another try after a short wait.
 */
#define CYANEA_MODEL_BUSY 3

/**
 * Model status: a failure that another try would not mend, such as a refused key.
 */
#define CYANEA_MODEL_UNAVAILABLE 4

/**
 * Model status: the request was sent, but was abandoned or got no readable reply. It is charged.
 */
#define CYANEA_MODEL_LOST 5

/**
 * Saved state. It never changes, so threads may share it.
 */
typedef struct cyanea_bytes cyanea_bytes;

/**
 * A flag that ends calls early. Threads may share it, and one flag may serve many calls. It cannot be lowered again.
 */
typedef struct cyanea_cancel cyanea_cancel;

/**
 * Where a model callback leaves its reply. It is lent to that one call, on its thread, and is never freed.
 */
typedef struct cyanea_completion cyanea_completion;

/**
 * What a selector is made from: options, host solvers and callbacks. Threads may share it.
 */
typedef struct cyanea_config cyanea_config;

/**
 * Why a call failed. It never changes, so threads may share it.
 */
typedef struct cyanea_error cyanea_error;

/**
 * The steps to try on one query, in order, until one answers. A solver may have more than one. Threads may share it.
 */
typedef struct cyanea_plan cyanea_plan;

/**
 * One problem, or one vector of features. It never changes, so threads and selectors may share it.
 */
typedef struct cyanea_query cyanea_query;

/**
 * Where a solver callback leaves its answer. It is lent to that one call, on its thread, and is never freed.
 */
typedef struct cyanea_reply cyanea_reply;

/**
 * What a solve or a step came to. It never changes, so threads may share it. Its strings live as long as it does.
 */
typedef struct cyanea_result cyanea_result;

/**
 * A text that arrives in pieces, and yields a query at each `check-synth`. Threads may share it.
 */
typedef struct cyanea_script cyanea_script;

/**
 * Chooses solvers, runs them and learns. Threads may share it: it is never locked while a solver or a callback runs,
 * so solves go on side by side, each with child processes of its own.
 */
typedef struct cyanea_selector cyanea_selector;

/**
 * What verification made of a candidate. It never changes, so threads may share it. Its strings live as long as it
 * does.
 */
typedef struct cyanea_verdict cyanea_verdict;

/**
 * Runs one step of a host's solver, from a fresh start, and returns its outcome, such as `CYANEA_SOLVED`.
 *
 * The library cannot interrupt it, so it must keep to `seconds` and watch `cancel`. The three handles are lent for
 * the call, and must not be freed. On a problem, a solution is verified, and `CYANEA_INFEASIBLE` counts as giving
 * up, since it comes with no proof. On a query that is only features, the outcome stands.
 */
typedef int32_t (*cyanea_solver_callback)(void *context,
                                          const cyanea_query *query,
                                          double seconds,
                                          double cost,
                                          const cyanea_cancel *cancel,
                                          cyanea_reply *reply);

/**
 * Frees a callback's context. It is called once, when no configuration, selector or plan can use the callback any
 * more, on the thread that lets go of the last of them. It must not call the library.
 */
typedef void (*cyanea_release_callback)(void *context);

/**
 * Takes one message, with no newline. `level` is one of `CYANEA_LOG_*`. The message is lent for the call.
 */
typedef void (*cyanea_log_callback)(void *context, int32_t level, const char *message);

/**
 * Makes one call of a model, and returns one of `CYANEA_MODEL_*`.
 *
 * `messages` is a JSON array of objects with a `role` and a `content`, as the OpenAI and Anthropic APIs take it.
 * The reply may have `max_output` tokens. The library cannot interrupt the callback, so it must keep to `seconds`
 * and watch `cancel`. The string and the two handles are lent for the call.
 */
typedef int32_t (*cyanea_model_callback)(void *context,
                                         const char *messages,
                                         int64_t max_output,
                                         double seconds,
                                         const cyanea_cancel *cancel,
                                         cyanea_completion *completion);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The library's version, such as "0.1.0". The string is static. Any thread.
 */
const char *cyanea_version(void);

/**
 * Adds a host solver that `cyanea_solve` and `cyanea_plan_run` run by calling `solver`.
 *
 * `context` is passed to it as it is. `release` may be NULL, and is not called if this call fails.
 */
int32_t cyanea_config_add_callback_solver(cyanea_config *config,
                                          const char *name,
                                          cyanea_solver_callback solver,
                                          void *context,
                                          cyanea_release_callback release,
                                          cyanea_error **error);

/**
 * Sets where messages go, in place of any earlier log. With none they are dropped: the library never prints.
 *
 * `context` is passed to `log` as it is. `release` may be NULL, and is not called if this call fails.
 */
int32_t cyanea_config_set_log(cyanea_config *config,
                              cyanea_log_callback log,
                              void *context,
                              cyanea_release_callback release,
                              cyanea_error **error);

/**
 * Gives the `define-fun`s of a solution, or for any other outcome its cause, and what the step cost.
 *
 * The text is copied. Without this call the text is empty and the cost is 0.
 */
int32_t cyanea_reply_set(cyanea_reply *reply, const char *text, size_t length, double cost, cyanea_error **error);

/**
 * A flag that is not raised. Free it with `cyanea_cancel_free`.
 */
cyanea_cancel *cyanea_cancel_new(void);

/**
 * Raises the flag. Calls that were given it return within 50 ms, as `CYANEA_CANCELLED`. Safe from any thread, and
 * from a signal handler. NULL does nothing.
 */
void cyanea_cancel_request(const cyanea_cancel *cancel);

/**
 * 1 if the flag is raised, else 0. Safe from any thread, and from a signal handler.
 */
int32_t cyanea_cancel_is_requested(const cyanea_cancel *cancel);

/**
 * Frees a flag.
 */
void cyanea_cancel_free(cyanea_cancel *cancel);

/**
 * The default configuration. Free it with `cyanea_config_free`.
 */
cyanea_config *cyanea_config_new(void);

/**
 * Sets one option. `cyanea options` lists the keys. Numbers use a decimal point, whatever the locale.
 *
 * The names in `solvers`, and the programs and files that options name, are checked by `cyanea_selector_new`.
 */
int32_t cyanea_config_set(cyanea_config *config, const char *key, const char *value, cyanea_error **error);

/**
 * Adds a solver that plans may name. The host runs its steps and reports them, and `cyanea_solve` leaves it out.
 *
 * The name must be new, and have no comma.
 */
int32_t cyanea_config_add_host_solver(cyanea_config *config, const char *name, cyanea_error **error);

/**
 * Frees a configuration. Selectors that were made from it have their own copy.
 */
void cyanea_config_free(cyanea_config *config);

/**
 * The cause, after `LINE:COLUMN: ` if it lies in a text. It lives as long as `error`.
 */
const char *cyanea_error_message(const cyanea_error *error);

/**
 * One of `CYANEA_ERROR_*`, the same that the failed call returned. 0 for NULL.
 */
int32_t cyanea_error_kind(const cyanea_error *error);

/**
 * The line of the fault, from 1. 0 if it does not lie in a text.
 */
uint32_t cyanea_error_line(const cyanea_error *error);

/**
 * The column of the fault, in characters from 1. 0 if it does not lie in a text.
 */
uint32_t cyanea_error_column(const cyanea_error *error);

/**
 * Frees an error and its message.
 */
void cyanea_error_free(cyanea_error *error);

/**
 * Adds the solvers `NAME-p1` to `NAME-p6`, whose requests go to `model`. It needs no HTTP in the library.
 *
 * `context` is passed to it as it is. `release` may be NULL, and is not called if this call fails.
 */
int32_t cyanea_config_add_callback_model(cyanea_config *config,
                                         const char *name,
                                         cyanea_model_callback model,
                                         void *context,
                                         cyanea_release_callback release,
                                         cyanea_error **error);

/**
 * Gives what the model wrote, or for a failure its cause, and the provider's token counts.
 *
 * The text is copied, and bytes that are not UTF-8 are replaced. A cause is logged, so leave keys out of it. A count
 * below 0 is estimated. Without this call the text is empty and both counts are estimated.
 */
int32_t cyanea_completion_set(cyanea_completion *completion,
                              const char *text,
                              size_t length,
                              int64_t input_tokens,
                              int64_t output_tokens,
                              cyanea_error **error);

/**
 * Chooses solvers and budgets for `query`. The steps together keep within `seconds` and `cost`.
 *
 * Only a report changes what the selector knows. Free the plan with `cyanea_plan_free`.
 */
int32_t cyanea_plan_new(cyanea_selector *selector,
                        const cyanea_query *query,
                        double seconds,
                        double cost,
                        cyanea_plan **out,
                        cyanea_error **error);

/**
 * The number of steps, which is 0 if no solver applies.
 */
size_t cyanea_plan_length(const cyanea_plan *plan);

/**
 * The name of a step's solver. It lives as long as `plan`.
 */
const char *cyanea_plan_solver(const cyanea_plan *plan, size_t step);

/**
 * The time for this step alone. For a host solver each step is a fresh start.
 */
double cyanea_plan_seconds(const cyanea_plan *plan, size_t step);

/**
 * The cost that this step may spend.
 */
double cyanea_plan_cost(const cyanea_plan *plan, size_t step);

/**
 * Runs one step on this thread and verifies its answer, but learns nothing, so that the host can judge it first.
 *
 * A native solver resumes its earlier steps. A host solver with no callback is a misuse. `cancel` may be NULL.
 * Free the result with `cyanea_result_free`.
 */
int32_t cyanea_plan_run(cyanea_plan *plan,
                        size_t step,
                        const cyanea_cancel *cancel,
                        cyanea_result **out,
                        cyanea_error **error);

/**
 * Teaches the selector how a step went: its outcome, and what this step alone took.
 *
 * A step is reported once at most, and `seconds` and `cost` must be finite and not negative. Steps that were not
 * run need no report, and `CYANEA_CANCELLED` teaches nothing.
 */
int32_t cyanea_plan_report(cyanea_plan *plan,
                           size_t step,
                           int32_t outcome,
                           double seconds,
                           double cost,
                           cyanea_error **error);

/**
 * `cyanea_plan_report`, with the host's own reward in place of the configured one. It is 0 or more; more is better.
 */
int32_t cyanea_plan_report_reward(cyanea_plan *plan,
                                  size_t step,
                                  int32_t outcome,
                                  double seconds,
                                  double cost,
                                  double reward,
                                  cyanea_error **error);

/**
 * Frees a plan, with the searches and child processes that its steps left off.
 */
void cyanea_plan_free(cyanea_plan *plan);

/**
 * Reads and sort-checks one problem: SyGuS-IF 2.1 or 1, or SMT-LIB Horn clauses. `text` needs no NUL.
 *
 * The `check-synth` may be left out. For a text with several, use `cyanea_script`. Free the query with
 * `cyanea_query_free`. Any thread.
 */
int32_t cyanea_query_parse(const char *text, size_t length, cyanea_query **out, cyanea_error **error);

/**
 * A query that is only the host's own features, for choosing among host solvers.
 *
 * The numbers must be finite, and all the queries of one selector must have equally many. Free the query with
 * `cyanea_query_free`. Any thread.
 */
int32_t cyanea_query_from_features(const double *features, size_t count, cyanea_query **out, cyanea_error **error);

/**
 * The problem in SyGuS-IF 2.1, or "" for a query that is only features. It lives as long as `query`.
 */
const char *cyanea_query_text(const cyanea_query *query);

/**
 * The number of features that the selector sees.
 */
size_t cyanea_query_feature_count(const cyanea_query *query);

/**
 * One feature, rounded to single precision as the selector keeps it.
 */
double cyanea_query_feature(const cyanea_query *query, size_t index);

/**
 * Frees a query. Plans that were made for it keep what they need.
 */
void cyanea_query_free(cyanea_query *query);

/**
 * One of `CYANEA_SOLVED` to `CYANEA_CANCELLED`. For NULL it is `CYANEA_GAVE_UP`.
 */
int32_t cyanea_result_outcome(const cyanea_result *result);

/**
 * The standard SyGuS response: `(`, one `define-fun` a line and `)`; or `infeasible`; or `fail`.
 *
 * A Horn file gets `sat` and a model, `unsat` or `unknown`. The last line has no newline.
 */
const char *cyanea_result_text(const cyanea_result *result);

/**
 * The solver that answered, or that ran the step. "" for a solve with no answer.
 */
const char *cyanea_result_solver(const cyanea_result *result);

/**
 * The time taken.
 */
double cyanea_result_seconds(const cyanea_result *result);

/**
 * The cost spent.
 */
double cyanea_result_cost(const cyanea_result *result);

/**
 * One of `CYANEA_REASON_*`. It tells "nothing in this grammar" from "no function at all".
 */
int32_t cyanea_result_reason(const cyanea_result *result);

/**
 * The reason in words, for people. It may be empty.
 */
const char *cyanea_result_detail(const cyanea_result *result);

/**
 * The number of functions in a solution, in the order of their declarations. 0 for any other outcome.
 */
size_t cyanea_result_function_count(const cyanea_result *result);

/**
 * A function's name, without quoting bars.
 */
const char *cyanea_result_function_name(const cyanea_result *result, size_t index);

/**
 * A function's body, as a term over its declared parameters.
 */
const char *cyanea_result_function_body(const cyanea_result *result, size_t index);

/**
 * For an unsafe transition or Horn system, the number of facts on the path to a bad state. Otherwise 0.
 */
size_t cyanea_result_path_length(const cyanea_result *result);

/**
 * One fact of that path, such as `(inv 0 1)`. The first is initial, and each follows from earlier ones by a clause.
 */
const char *cyanea_result_path_fact(const cyanea_result *result, size_t index);

/**
 * All of the result as one JSON object, with each step's solver, time, cost and cause of failure.
 */
const char *cyanea_result_json(const cyanea_result *result);

/**
 * Frees a result and its strings.
 */
void cyanea_result_free(cyanea_result *result);

/**
 * An empty script. Free it with `cyanea_script_free`.
 */
cyanea_script *cyanea_script_new(void);

/**
 * Adds the next piece, which may end anywhere, even inside a character. `cyanea_script_next` reads it.
 */
int32_t cyanea_script_feed(cyanea_script *script, const char *text, size_t length, cyanea_error **error);

/**
 * Says that the text has ended, so that `cyanea_script_next` reports an unfinished command as an error.
 */
int32_t cyanea_script_finish(cyanea_script *script, cyanea_error **error);

/**
 * Reads up to the next `check-synth`, and gives its query. If the text so far has no more, it succeeds and gives NULL.
 *
 * The query outlives the script: free it with `cyanea_query_free`. After an error, every later call repeats it.
 */
int32_t cyanea_script_next(cyanea_script *script, cyanea_query **out, cyanea_error **error);

/**
 * 1 if there is no point in feeding more, since the script was finished or has read `(exit)`. Otherwise 0.
 */
int32_t cyanea_script_has_ended(const cyanea_script *script);

/**
 * Frees a script.
 */
void cyanea_script_free(cyanea_script *script);

/**
 * Makes a selector from a copy of `config`, or from the defaults if that is NULL. It starts no process yet.
 *
 * It fails on an unknown solver, a named program that is missing, or a damaged state file. Free the selector with
 * `cyanea_selector_free`.
 */
int32_t cyanea_selector_new(const cyanea_config *config, cyanea_selector **out, cyanea_error **error);

/**
 * Plans, runs, verifies and learns, on this thread. It returns within 50 ms of `seconds` or of a cancel, and sooner
 * only with an answer or when no solver can go on. `cancel` may be NULL. A cancelled solve teaches nothing.
 *
 * Finding no answer is a result, not an error, unless it is for want of cvc5 or z3. Free the result with
 * `cyanea_result_free`.
 */
int32_t cyanea_solve(cyanea_selector *selector,
                     const cyanea_query *query,
                     double seconds,
                     double cost,
                     const cyanea_cancel *cancel,
                     cyanea_result **out,
                     cyanea_error **error);

/**
 * The number of queries that the selector remembers.
 */
size_t cyanea_selector_history_length(const cyanea_selector *selector);

/**
 * What the selector has learned, in the format of a state file. Free it with `cyanea_bytes_free`.
 */
int32_t cyanea_selector_save(const cyanea_selector *selector, cyanea_bytes **out, cyanea_error **error);

/**
 * Replaces what the selector has learned, in its state file too, by saved state.
 */
int32_t cyanea_selector_load(cyanea_selector *selector, const uint8_t *data, size_t length, cyanea_error **error);

/**
 * Adds saved state to what the selector has learned. The order of merges, and repeating one, make no difference.
 */
int32_t cyanea_selector_merge(cyanea_selector *selector, const uint8_t *data, size_t length, cyanea_error **error);

/**
 * Frees a selector, and ends its child processes. Its plans and results stay valid.
 */
void cyanea_selector_free(cyanea_selector *selector);

/**
 * The bytes, which live as long as `bytes`. NULL for NULL.
 */
const uint8_t *cyanea_bytes_data(const cyanea_bytes *bytes);

/**
 * The number of bytes.
 */
size_t cyanea_bytes_length(const cyanea_bytes *bytes);

/**
 * Frees saved state.
 */
void cyanea_bytes_free(cyanea_bytes *bytes);

/**
 * Checks the host's own candidate, one `define-fun` for each function, as every solver's answer is checked.
 *
 * A candidate that cannot be read, or has the wrong signature, is `CYANEA_ERROR_MALFORMED`. Nothing is learned.
 * `cancel` may be NULL. Free the verdict with `cyanea_verdict_free`.
 */
int32_t cyanea_verify(cyanea_selector *selector,
                      const cyanea_query *query,
                      const char *candidate,
                      size_t length,
                      double seconds,
                      const cyanea_cancel *cancel,
                      cyanea_verdict **out,
                      cyanea_error **error);

/**
 * One of `CYANEA_VERDICT_*`. For NULL it is `CYANEA_VERDICT_UNKNOWN`.
 */
int32_t cyanea_verdict_status(const cyanea_verdict *verdict);

/**
 * The cause in words. It is empty for a valid candidate.
 */
const char *cyanea_verdict_detail(const cyanea_verdict *verdict);

/**
 * The number of variables in the counterexample. It is 0 if the broken constraint is an example, which has none.
 */
size_t cyanea_verdict_variable_count(const cyanea_verdict *verdict);

/**
 * A variable's name, without quoting bars.
 */
const char *cyanea_verdict_variable_name(const cyanea_verdict *verdict, size_t index);

/**
 * A variable's value in the counterexample, as a term such as `(- 3)`.
 */
const char *cyanea_verdict_variable_value(const cyanea_verdict *verdict, size_t index);

/**
 * Frees a verdict and its strings.
 */
void cyanea_verdict_free(cyanea_verdict *verdict);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* CYANEA_H */
