/* Random sequences of API calls: sequences FIRST_SEED SEEDS.
 *
 * Handles live in small tables whose empty slots are NULL, so calls meet NULLs, stale plans and every order of freeing.
 * A log callback raises the cancel flag at a random message, to stop solves between any two steps.
 */
#include "support.h"

enum { SLOTS = 3, CALLS = 400 };

static const char *const PROBLEMS[] = {EXAMPLES,     LOGICAL, ENDLESS, EXAMPLES "(constraint (= (f 2) 5))",
                                       "(synth-fun", ""};
static const char *const ANSWERS[] = {EXAMPLES_ANSWER, LOGICAL_ANSWER, "(define-fun f ((x Int)) Int 1)", ")"};
static const char *const OPTIONS[][2] = {{"policy", "knn"},
                                         {"policy", "knn-double"},
                                         {"policy", "default"},
                                         {"k", "0"},
                                         {"k", "1"},
                                         {"reward", "cost"},
                                         {"budgets", "linear"},
                                         {"memory", "1"},
                                         {"solvers", "astar,mine"},
                                         {"state", "sequences.state"},
                                         {"path.z3", ""}};
static const double AMOUNTS[] = {0, 1e-9, 0.002, 0.02, 0.02, 0.02, -1, NAN};

static cyanea_config *configs[SLOTS];
static cyanea_selector *selectors[SLOTS];
static cyanea_query *queries[SLOTS];
static cyanea_plan *plans[SLOTS];
static cyanea_result *results[SLOTS];
static cyanea_script *scripts[SLOTS];
static cyanea_bytes *states[SLOTS];
static cyanea_cancel *cancel;
static cyanea_error *error;
static unsigned seed;
static int contexts, solved;

static size_t below(size_t bound) { return (size_t)rand_r(&seed) % bound; }
#define ANY(array) (array)[below(COUNT(array))]

/* Checks the error protocol, and says whether the call succeeded. */
static int went(int32_t status) {
    CHECK(status == cyanea_error_kind(error) && (status == 0) == (error == NULL));
    if (status == CYANEA_ERROR_INTERNAL) fputs(cyanea_error_message(error), stderr);
    CHECK(status != CYANEA_ERROR_INTERNAL && (status == 0 || *cyanea_error_message(error)));
    cyanea_error_free(error);
    error = NULL;
    return status == 0;
}

/* `call` makes a handle in `made`, which replaces a random one of `table`. On failure `made` must be untouched. */
#define MAKE(type, table, call) \
    do { \
        type *made = NULL, **slot = &ANY(table); \
        if (went(call)) type##_free(*slot), *slot = made; \
        else CHECK(made == NULL); \
    } while (0)
#define DROP(type, place) \
    do { \
        type **slot = &(place); \
        type##_free(*slot), *slot = NULL; \
    } while (0)

static void cancel_sometimes(void *context, int32_t level, const char *message) {
    CHECK(context == &contexts && *message && !(level == CYANEA_LOG_WARNING && strstr(message, "internal")));
    if (below(12) == 0) cyanea_cancel_request(cancel);
}

static void release(void *context) { --*(int *)context; }

static cyanea_config *new_config(void) {
    cyanea_config *config = with(NULL, "time", "0.03");
    OK(cyanea_config_add_host_solver(config, "mine", NULL));
    OK(cyanea_config_set_log(config, cancel_sometimes, &contexts, release, NULL));
    contexts++;
    return config;
}

static void inspect(const cyanea_result *result, const cyanea_plan *plan) {
    int32_t outcome = cyanea_result_outcome(result);
    const char *text = cyanea_result_text(result);
    if (result) CHECK(*cyanea_result_json(result) == '{' && *text == "(ifffff"[outcome]);
    if (outcome == CYANEA_SOLVED)
        CHECK(++solved && (!strcmp(text, EXAMPLES_ANSWER) || !strcmp(text, LOGICAL_ANSWER) || !strcmp(text, "(\n)")));
    double seconds = 0;
    for (size_t step = 0; step < cyanea_plan_length(plan); step++) seconds += cyanea_plan_seconds(plan, step);
    CHECK(seconds <= 0.03 + 1e-9);
}

static void call_something(void) {
    const char *text = ANY(PROBLEMS), *answer = ANY(ANSWERS), *const *option = ANY(OPTIONS);
    cyanea_config **config = &ANY(configs);
    cyanea_script **script = &ANY(scripts);
    cyanea_selector *selector = ANY(selectors);
    cyanea_query *query = ANY(queries);
    cyanea_plan *plan = ANY(plans);
    cyanea_bytes *state = ANY(states);
    cyanea_verdict *verdict = NULL;
    double seconds = ANY(AMOUNTS), cost = below(2) ? -1 : ANY(AMOUNTS);
    size_t known = cyanea_selector_history_length(selector), step = below(3), length = cyanea_bytes_length(state);
    switch (below(20)) {
    case 0: cyanea_config_free(*config), *config = new_config(); break;
    case 1: went(cyanea_config_set(*config, option[0], option[1], &error)); break;
    case 2:
        if (*config) MAKE(cyanea_selector, selectors, cyanea_selector_new(*config, &made, &error));
        break;
    case 3:
    case 4: MAKE(cyanea_query, queries, cyanea_query_parse(text, strlen(text), &made, &error)); break;
    case 5:
        if (below(4) == 0) MAKE(cyanea_query, queries, cyanea_query_from_features(AMOUNTS, below(9), &made, &error));
        break;
    case 6:
    case 7: MAKE(cyanea_plan, plans, cyanea_plan_new(selector, query, seconds, cost, &made, &error)); break;
    case 8: MAKE(cyanea_result, results, cyanea_plan_run(plan, step, cancel, &made, &error)); break;
    case 9:
    case 10: MAKE(cyanea_result, results, cyanea_solve(selector, query, seconds, cost, cancel, &made, &error)); break;
    case 11: went(cyanea_plan_report(plan, step, (int32_t)below(8), seconds, fabs(cost), &error)); break;
    case 12: MAKE(cyanea_bytes, states, cyanea_selector_save(selector, &made, &error)); break;
    case 13:
        went(cyanea_selector_merge(selector, cyanea_bytes_data(state), below(2) ? length : length / 2, &error));
        break;
    case 14: went(cyanea_selector_load(selector, cyanea_bytes_data(state), length, &error)); break;
    case 15:
        went(cyanea_verify(selector, query, answer, strlen(answer), seconds, cancel, &verdict, &error));
        CHECK(cyanea_selector_history_length(selector) == known);
        cyanea_verdict_free(verdict);
        break;
    case 16:
        if (below(2)) cyanea_script_free(*script), *script = cyanea_script_new();
        went(cyanea_script_feed(*script, text, below(4) ? strlen(text) : strlen(text) / 2, &error));
        went(cyanea_script_feed(*script, "(check-synth)", 13, &error));
        break;
    case 17: MAKE(cyanea_query, queries, cyanea_script_next(*script, &made, &error)); break;
    case 18: cyanea_cancel_free(cancel), cancel = cyanea_cancel_new(); break;
    default:
        if (below(4) == 0) DROP(cyanea_selector, ANY(selectors));
        if (below(4) == 0) DROP(cyanea_plan, ANY(plans));
        if (below(4) == 0) DROP(cyanea_query, ANY(queries));
    }
    for (int i = 0; i < SLOTS; i++) inspect(results[i], plans[i]);
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    int descriptors = count_entries("/proc/self/fd");
    for (int round = 0; round < atoi(argv[2]); round++) {
        seed = (unsigned)(atoi(argv[1]) + round);
        unlink("sequences.state");
        for (int call = 0; call < CALLS; call++) call_something();
        for (int i = 0; i < SLOTS; i++) {
            DROP(cyanea_selector, selectors[i]);
            DROP(cyanea_config, configs[i]);
            DROP(cyanea_query, queries[i]);
            DROP(cyanea_result, results[i]);
            DROP(cyanea_plan, plans[i]);
            DROP(cyanea_script, scripts[i]);
            DROP(cyanea_bytes, states[i]);
        }
        DROP(cyanea_cancel, cancel);
        CHECK(contexts == 0 && count_children(getpid(), NULL) == 0 && count_entries("/proc/self/fd") == descriptors);
    }
    CHECK(solved > 0);
    return 0;
}
