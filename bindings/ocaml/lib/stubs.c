/* Handles are custom blocks that hold the pointer and its `_free`. Results are copied into OCaml values at once. */
#define _GNU_SOURCE
#define CAML_NAME_SPACE
#include <caml/alloc.h>
#include <caml/callback.h>
#include <caml/custom.h>
#include <caml/fail.h>
#include <caml/memory.h>
#include <caml/signals.h>
#include <cyanea.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <time.h>

/* The collector hurries in step with these sizes, since a selector holds processes and a plan may hold a search. */
enum { SMALL = 256, QUERY_BYTES = 16 << 10, PLAN_BYTES = 64 << 10, SELECTOR_BYTES = 64 << 20 };
enum { POLL_NANOSECONDS = 5000000 };

typedef struct {
    void *pointer;
    void (*release)(void *);
} handle;

#define HANDLE(block) (((handle *)Data_custom_val(block))->pointer)
#define WRAP(type, pointer, bytes) wrap(pointer, (void (*)(void *))type##_free, bytes)
#define STEP(step) HANDLE(Field(step, 0)), Long_val(Field(step, 1))
#define BYTES(text) (const void *)String_val(text), caml_string_length(text)

static void finalise(value block) { ((handle *)Data_custom_val(block))->release(HANDLE(block)); }

static value wrap(void *pointer, void (*release)(void *), size_t bytes) {
    static struct custom_operations operations = {.identifier = "cyanea", .finalize = finalise};
    value block = caml_alloc_custom_mem(&operations, sizeof(handle), bytes);
    *(handle *)Data_custom_val(block) = (handle){pointer, release};
    return block;
}

static void set_text(value *block, int field, const char *text) {
    value copy = caml_copy_string(text);
    Store_field(*block, field, copy);
}

static void raise_if(cyanea_error *error) {
    if (!error) return;
    CAMLparam0();
    CAMLlocal1(record);
    record = caml_alloc_tuple(4);
    Store_field(record, 0, Val_int(cyanea_error_kind(error) - 1));
    set_text(&record, 1, cyanea_error_message(error));
    Store_field(record, 2, Val_long(cyanea_error_line(error)));
    Store_field(record, 3, Val_long(cyanea_error_column(error)));
    cyanea_error_free(error);
    caml_raise_with_arg(*caml_named_value("Cyanea.Error"), record);
    CAMLnoreturn;
}

#define CALL(function, ...) \
    do { \
        cyanea_error *error = NULL; \
        function(__VA_ARGS__, &error); \
        raise_if(error); \
    } while (0)

static const char *word(value text) {
    if (!caml_string_is_c_safe(text)) caml_invalid_argument("Cyanea: a name or an option contains NUL");
    return String_val(text);
}

typedef const char *(*reader)(const void *, size_t);

/* A list of `first`'s strings, or of pairs if there is a `second`. */
static value list_of(const void *source, size_t count, reader first, reader second) {
    CAMLparam0();
    CAMLlocal3(list, cell, item);
    list = Val_emptylist;
    while (count--) {
        item = second ? caml_alloc_tuple(2) : caml_copy_string(first(source, count));
        if (second) set_text(&item, 0, first(source, count)), set_text(&item, 1, second(source, count));
        cell = caml_alloc_tuple(2);
        Store_field(cell, 0, item);
        Store_field(cell, 1, list);
        list = cell;
    }
    CAMLreturn(list);
}

static value response_of(cyanea_result *result) {
    CAMLparam0();
    CAMLlocal1(record);
    record = caml_alloc_tuple(10);
    Store_field(record, 0, Val_int(cyanea_result_outcome(result)));
    Store_field(record, 1, Val_int(cyanea_result_reason(result)));
    set_text(&record, 2, cyanea_result_text(result));
    set_text(&record, 3, cyanea_result_solver(result));
    set_text(&record, 4, cyanea_result_detail(result));
    set_text(&record, 5, cyanea_result_json(result));
    Store_field(record, 6, caml_copy_double(cyanea_result_seconds(result)));
    Store_field(record, 7, caml_copy_double(cyanea_result_cost(result)));
    Store_field(record, 8,
                list_of(result, cyanea_result_function_count(result), (reader)cyanea_result_function_name,
                        (reader)cyanea_result_function_body));
    Store_field(record, 9, list_of(result, cyanea_result_path_length(result), (reader)cyanea_result_path_fact, NULL));
    cyanea_result_free(result);
    CAMLreturn(record);
}

/* A long call. OCaml runs signal handlers only on a thread that can run OCaml, so the call gets a thread of its own. */
typedef struct {
    cyanea_selector *selector;
    cyanea_query *query;
    cyanea_plan *plan;
    size_t step, length;
    char *candidate;
    double seconds, cost;
    cyanea_cancel *cancel;
    cyanea_result *result;
    cyanea_verdict *verdict;
    cyanea_error *error;
    sem_t done;
} job;

static void *work(void *argument) {
    job *j = argument;
    if (j->plan) cyanea_plan_run(j->plan, j->step, j->cancel, &j->result, &j->error);
    else if (j->candidate)
        cyanea_verify(j->selector, j->query, j->candidate, j->length, j->seconds, j->cancel, &j->verdict, &j->error);
    else cyanea_solve(j->selector, j->query, j->seconds, j->cost, j->cancel, &j->result, &j->error);
    sem_post(&j->done);
    return NULL;
}

static int start_without_signals(pthread_t *thread, job *job) {
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    int failure = pthread_create(thread, NULL, work, job);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return failure;
}

static int is_done_soon(job *job) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += POLL_NANOSECONDS;
    until.tv_sec += until.tv_nsec / 1000000000, until.tv_nsec %= 1000000000;
    /* The plain way to release the lock may run a handler, whose exception would abandon the job. */
    caml_enter_blocking_section_no_pending();
    int done = sem_timedwait(&job->done, &until) == 0;
    caml_leave_blocking_section();
    return done;
}

/* The job has a flag of its own, so that an interrupt leaves alone the other calls that share the caller's. */
static void await(job *job, value cancel_option) {
    CAMLparam1(cancel_option);
    CAMLlocal1(interrupt);
    const cyanea_cancel *callers = Is_some(cancel_option) ? HANDLE(Some_val(cancel_option)) : NULL;
    pthread_t thread;
    job->cancel = cyanea_cancel_new();
    sem_init(&job->done, 0, 0);
    if (cyanea_cancel_is_requested(callers)) cyanea_cancel_request(job->cancel);
    int failure = start_without_signals(&thread, job);
    while (!failure && !is_done_soon(job)) {
        value handled = caml_process_pending_actions_exn();
        if (Is_exception_result(handled)) interrupt = Extract_exception(handled);
        if (interrupt != Val_unit || cyanea_cancel_is_requested(callers)) cyanea_cancel_request(job->cancel);
    }
    if (!failure) pthread_join(thread, NULL);
    sem_destroy(&job->done), cyanea_cancel_free(job->cancel), caml_stat_free(job->candidate);
    if (failure) caml_failwith("Cyanea: cannot start a thread");
    if (interrupt != Val_unit) {
        cyanea_result_free(job->result), cyanea_verdict_free(job->verdict), cyanea_error_free(job->error);
        caml_raise(interrupt);
    }
    raise_if(job->error);
    CAMLreturn0;
}

value ml_cyanea_solve(value selector, value query, value seconds, value cost, value cancel) {
    CAMLparam3(selector, query, cancel);
    job job = {
        .selector = HANDLE(selector), .query = HANDLE(query), .seconds = Double_val(seconds), .cost = Double_val(cost)};
    await(&job, cancel);
    CAMLreturn(response_of(job.result));
}

value ml_cyanea_plan_run(value step, value cancel) {
    CAMLparam2(step, cancel);
    job job = {.plan = HANDLE(Field(step, 0)), .step = Long_val(Field(step, 1))};
    await(&job, cancel);
    CAMLreturn(response_of(job.result));
}

value ml_cyanea_verify(value selector, value query, value candidate, value seconds, value cancel) {
    CAMLparam3(selector, query, cancel);
    CAMLlocal1(triple);
    job job = {.selector = HANDLE(selector), .query = HANDLE(query), .seconds = Double_val(seconds)};
    job.length = caml_string_length(candidate);
    job.candidate = memcpy(caml_stat_alloc(job.length + 1), String_val(candidate), job.length);
    await(&job, cancel);
    triple = caml_alloc_tuple(3);
    Store_field(triple, 0, Val_int(cyanea_verdict_status(job.verdict)));
    set_text(&triple, 1, cyanea_verdict_detail(job.verdict));
    Store_field(triple, 2,
                list_of(job.verdict, cyanea_verdict_variable_count(job.verdict), (reader)cyanea_verdict_variable_name,
                        (reader)cyanea_verdict_variable_value));
    cyanea_verdict_free(job.verdict);
    CAMLreturn(triple);
}

value ml_cyanea_version(value unit) { return caml_copy_string(cyanea_version()); }
value ml_cyanea_cancel_new(value unit) { return WRAP(cyanea_cancel, cyanea_cancel_new(), SMALL); }
value ml_cyanea_cancel_request(value cancel) { return cyanea_cancel_request(HANDLE(cancel)), Val_unit; }
value ml_cyanea_cancel_is_requested(value cancel) { return Val_bool(cyanea_cancel_is_requested(HANDLE(cancel))); }
value ml_cyanea_config_new(value unit) { return WRAP(cyanea_config, cyanea_config_new(), SMALL); }
value ml_cyanea_script_new(value unit) { return WRAP(cyanea_script, cyanea_script_new(), QUERY_BYTES); }
value ml_cyanea_selector_history_length(value selector) {
    return Val_long(cyanea_selector_history_length(HANDLE(selector)));
}
value ml_cyanea_plan_length(value plan) { return Val_long(cyanea_plan_length(HANDLE(plan))); }
value ml_cyanea_plan_seconds(value step) { return caml_copy_double(cyanea_plan_seconds(STEP(step))); }
value ml_cyanea_plan_cost(value step) { return caml_copy_double(cyanea_plan_cost(STEP(step))); }

/* Copying a string may collect garbage, so the handle that owns it is kept alive. */
value ml_cyanea_plan_solver(value step) {
    CAMLparam1(step);
    CAMLreturn(caml_copy_string(cyanea_plan_solver(STEP(step))));
}

value ml_cyanea_query_text(value query) {
    CAMLparam1(query);
    CAMLreturn(caml_copy_string(cyanea_query_text(HANDLE(query))));
}

value ml_cyanea_query_parse(value text) {
    cyanea_query *query;
    CALL(cyanea_query_parse, BYTES(text), &query);
    return WRAP(cyanea_query, query, QUERY_BYTES + 4 * caml_string_length(text));
}

value ml_cyanea_query_from_features(value features) {
    cyanea_query *query;
    CALL(cyanea_query_from_features, (const double *)features, Wosize_val(features) / Double_wosize, &query);
    return WRAP(cyanea_query, query, SMALL);
}

value ml_cyanea_script_feed(value script, value piece) {
    CALL(cyanea_script_feed, HANDLE(script), BYTES(piece));
    return Val_unit;
}

value ml_cyanea_script_finish(value script) {
    CALL(cyanea_script_finish, HANDLE(script));
    return Val_unit;
}

value ml_cyanea_script_next(value script) {
    cyanea_query *query;
    CALL(cyanea_script_next, HANDLE(script), &query);
    return query ? caml_alloc_some(WRAP(cyanea_query, query, QUERY_BYTES)) : Val_none;
}

value ml_cyanea_config_set(value config, value key, value setting) {
    CALL(cyanea_config_set, HANDLE(config), word(key), word(setting));
    return Val_unit;
}

value ml_cyanea_config_add_host_solver(value config, value name) {
    CALL(cyanea_config_add_host_solver, HANDLE(config), word(name));
    return Val_unit;
}

value ml_cyanea_selector_new(value config) {
    cyanea_selector *selector;
    CALL(cyanea_selector_new, HANDLE(config), &selector);
    return WRAP(cyanea_selector, selector, SELECTOR_BYTES);
}

value ml_cyanea_selector_save(value selector) {
    cyanea_bytes *bytes;
    CALL(cyanea_selector_save, HANDLE(selector), &bytes);
    value state = caml_alloc_initialized_string(cyanea_bytes_length(bytes), (const char *)cyanea_bytes_data(bytes));
    cyanea_bytes_free(bytes);
    return state;
}

value ml_cyanea_selector_load(value selector, value state) {
    CALL(cyanea_selector_load, HANDLE(selector), BYTES(state));
    return Val_unit;
}

value ml_cyanea_selector_merge(value selector, value state) {
    CALL(cyanea_selector_merge, HANDLE(selector), BYTES(state));
    return Val_unit;
}

value ml_cyanea_plan_new(value selector, value query, value seconds, value cost) {
    cyanea_plan *plan;
    CALL(cyanea_plan_new, HANDLE(selector), HANDLE(query), Double_val(seconds), Double_val(cost), &plan);
    return WRAP(cyanea_plan, plan, PLAN_BYTES);
}

value ml_cyanea_plan_report(value step, value outcome, value seconds, value cost, value reward) {
    if (Is_none(reward)) CALL(cyanea_plan_report, STEP(step), Int_val(outcome), Double_val(seconds), Double_val(cost));
    else
        CALL(cyanea_plan_report_reward, STEP(step), Int_val(outcome), Double_val(seconds), Double_val(cost),
             Double_val(Some_val(reward)));
    return Val_unit;
}
