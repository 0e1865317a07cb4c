/* Each misuse of the API gets an error or its documented neutral value, and changes nothing. */
#include "support.h"

static cyanea_error *error;

static void expect_error(int32_t status, int32_t kind, const char *words, int line) {
    if (status != kind || cyanea_error_kind(error) != kind || !strstr(cyanea_error_message(error), words)) {
        fprintf(stderr, "%s:%d: got %d: %s\n", __FILE__, line, status, cyanea_error_message(error));
        exit(1);
    }
    cyanea_error_free(error);
    error = NULL;
}
#define FAILS(call, kind, words) expect_error(call, kind, words, __LINE__)
#define MISUSE(call, words) FAILS(call, CYANEA_ERROR_MISUSE, words)

static cyanea_plan *plan_of(cyanea_selector *selector, cyanea_query *query) {
    cyanea_plan *plan;
    OK(cyanea_plan_new(selector, query, AMPLE, -1, &plan, NULL));
    cyanea_query_free(query);
    return plan;
}

static cyanea_selector *host_only(void) {
    cyanea_config *config = with(NULL, "solvers", "mine");
    OK(cyanea_config_add_host_solver(config, "mine", NULL));
    return selector_of(config);
}

static cyanea_query *features(size_t count) {
    cyanea_query *query;
    OK(cyanea_query_from_features((double[]){1, 2, 3}, count, &query, NULL));
    return query;
}

static void null_arguments(void) {
    cyanea_config *config = cyanea_config_new();
    cyanea_selector *selector = selector_of(NULL);
    cyanea_query *query = parse(EXAMPLES), *untouched = query;
    cyanea_plan *plan = plan_of(selector, parse(EXAMPLES));
    cyanea_script *script = cyanea_script_new();
    cyanea_result *result;
    cyanea_verdict *verdict;
    cyanea_bytes *bytes;
    MISUSE(cyanea_config_set(NULL, "k", "1", &error), "`config` is NULL");
    MISUSE(cyanea_config_set(config, NULL, "1", &error), "`key`");
    MISUSE(cyanea_config_set(config, "k", NULL, &error), "`value`");
    MISUSE(cyanea_config_add_host_solver(config, NULL, &error), "`name`");
    MISUSE(cyanea_config_add_callback_solver(config, "a", NULL, NULL, NULL, &error), "`solver`");
    MISUSE(cyanea_config_set_log(config, NULL, NULL, NULL, &error), "`log`");
    MISUSE(cyanea_reply_set(NULL, "", 0, 0, &error), "`reply`");
    MISUSE(cyanea_selector_new(config, NULL, &error), "`out`");
    MISUSE(cyanea_query_parse(NULL, 1, &query, &error), "`text`");
    MISUSE(cyanea_query_parse(EXAMPLES, (size_t)-1, &query, &error), "length");
    MISUSE(cyanea_query_from_features(NULL, 1, &query, &error), "`features`");
    MISUSE(cyanea_script_feed(NULL, "", 0, &error), "`script`");
    MISUSE(cyanea_script_finish(NULL, &error), "`script`");
    MISUSE(cyanea_script_next(script, NULL, &error), "`out`");
    MISUSE(cyanea_plan_new(NULL, query, 1, 1, &plan, &error), "`selector`");
    MISUSE(cyanea_plan_new(selector, NULL, 1, 1, &plan, &error), "`query`");
    MISUSE(cyanea_plan_run(NULL, 0, NULL, &result, &error), "`plan`");
    MISUSE(cyanea_plan_run(plan, 0, NULL, NULL, &error), "`out`");
    MISUSE(cyanea_plan_report(NULL, 0, 0, 1, 1, &error), "`plan`");
    MISUSE(cyanea_plan_report_reward(NULL, 0, 0, 1, 1, 1, &error), "`plan`");
    MISUSE(cyanea_solve(NULL, query, 1, 1, NULL, &result, &error), "`selector`");
    MISUSE(cyanea_solve(selector, NULL, 1, 1, NULL, &result, &error), "`query`");
    MISUSE(cyanea_solve(selector, query, 1, 1, NULL, NULL, &error), "`out`");
    MISUSE(cyanea_verify(selector, query, NULL, 1, 1, NULL, &verdict, &error), "`candidate`");
    MISUSE(cyanea_selector_save(NULL, &bytes, &error), "`selector`");
    MISUSE(cyanea_selector_load(selector, NULL, 1, &error), "`data`");
    MISUSE(cyanea_selector_merge(NULL, NULL, 0, &error), "`selector`");
    CHECK(cyanea_config_set(NULL, NULL, NULL, NULL) == CYANEA_ERROR_MISUSE);
    CHECK(query == untouched && cyanea_selector_history_length(selector) == 0);
    cyanea_config_free(config), cyanea_selector_free(selector), cyanea_query_free(query);
    cyanea_plan_free(plan), cyanea_script_free(script);
}

static void null_handles_read_as_neutral(void) {
    const char *texts[] = {cyanea_error_message(NULL),
                           cyanea_query_text(NULL),
                           cyanea_plan_solver(NULL, 0),
                           cyanea_result_text(NULL),
                           cyanea_result_solver(NULL),
                           cyanea_result_detail(NULL),
                           cyanea_result_json(NULL),
                           cyanea_result_function_name(NULL, 0),
                           cyanea_result_function_body(NULL, 0),
                           cyanea_result_path_fact(NULL, 0),
                           cyanea_verdict_detail(NULL),
                           cyanea_verdict_variable_name(NULL, 0),
                           cyanea_verdict_variable_value(NULL, 0)};
    const double numbers[] = {cyanea_error_kind(NULL),          cyanea_error_line(NULL),
                              cyanea_error_column(NULL),        cyanea_plan_length(NULL),
                              cyanea_plan_seconds(NULL, 0),     cyanea_plan_cost(NULL, 0),
                              cyanea_query_feature_count(NULL), cyanea_query_feature(NULL, 0),
                              cyanea_result_seconds(NULL),      cyanea_result_cost(NULL),
                              cyanea_result_reason(NULL),       cyanea_result_function_count(NULL),
                              cyanea_result_path_length(NULL),  cyanea_verdict_variable_count(NULL),
                              cyanea_bytes_length(NULL),        cyanea_selector_history_length(NULL),
                              cyanea_cancel_is_requested(NULL), cyanea_script_has_ended(NULL)};
    for (size_t i = 0; i < COUNT(texts); i++) SAME(texts[i], "");
    for (size_t i = 0; i < COUNT(numbers); i++) CHECK(numbers[i] == 0);
    CHECK(cyanea_result_outcome(NULL) == CYANEA_GAVE_UP && cyanea_verdict_status(NULL) == CYANEA_VERDICT_UNKNOWN);
    CHECK(cyanea_bytes_data(NULL) == NULL);
    cyanea_cancel_request(NULL), cyanea_cancel_free(NULL), cyanea_config_free(NULL), cyanea_selector_free(NULL);
    cyanea_query_free(NULL), cyanea_script_free(NULL), cyanea_plan_free(NULL), cyanea_result_free(NULL);
    cyanea_verdict_free(NULL), cyanea_bytes_free(NULL), cyanea_error_free(NULL);
}

static void indices_out_of_range(void) {
    cyanea_selector *selector = selector_of(NULL);
    cyanea_plan *plan = plan_of(selector, parse(EXAMPLES));
    cyanea_result *result = solve(selector, EXAMPLES, AMPLE, NULL);
    size_t past = cyanea_plan_length(plan);
    CHECK(!*cyanea_plan_solver(plan, past) && !cyanea_plan_seconds(plan, past) && !cyanea_plan_cost(plan, -1));
    CHECK(!*cyanea_result_function_name(result, 1) && !*cyanea_result_function_body(result, -1));
    CHECK(!*cyanea_result_path_fact(result, 0));
    MISUSE(cyanea_plan_run(plan, past, NULL, &result, &error), "no step");
    MISUSE(cyanea_plan_report(plan, -1, CYANEA_SOLVED, 1, 1, &error), "no step");
    cyanea_result_free(result), cyanea_plan_free(plan), cyanea_selector_free(selector);
}

static void bad_text(void) {
    cyanea_config *config = cyanea_config_new();
    cyanea_query *query;
    MISUSE(cyanea_config_set(config, "state", "\xff", &error), "UTF-8");
    MISUSE(cyanea_config_add_host_solver(config, "\xc3(", &error), "UTF-8");
#define PARSE(text) cyanea_query_parse(text, sizeof text - 1, &query, &error)
    FAILS(PARSE("(synth-fun |\xff| () Int)"), CYANEA_ERROR_MALFORMED, "1:");
    FAILS(PARSE(EXAMPLES "(check-synth-next)"), CYANEA_ERROR_UNSUPPORTED, "check-synth-next");
    MISUSE(PARSE(EXAMPLES "(check-synth)(check-synth)"), "script");
    CHECK(PARSE(EXAMPLES "\n(constraint  y)") && cyanea_error_line(error) == 2 && cyanea_error_column(error) == 14);
    FAILS(CYANEA_ERROR_MALFORMED, CYANEA_ERROR_MALFORMED, "2:14: ");
    cyanea_script *script = cyanea_script_new();
    OK(cyanea_script_feed(script, "(set-logic", 10, NULL) || cyanea_script_finish(script, NULL));
    FAILS(cyanea_script_next(script, &query, &error), CYANEA_ERROR_MALFORMED, "1:");
    MISUSE(cyanea_script_feed(script, ")", 1, &error), "finished");
    cyanea_script_free(script), cyanea_config_free(config);
}

static void bad_configurations(void) {
    cyanea_config *config = cyanea_config_new();
    cyanea_selector *selector;
    MISUSE(cyanea_config_set(config, "colour", "red", &error), "colour");
    MISUSE(cyanea_config_add_host_solver(config, "astar", &error), "already");
    MISUSE(cyanea_config_add_host_solver(config, "a,b", &error), "comma");
    FAILS(cyanea_selector_new(with(config, "path.z3", "./absent"), &selector, &error), CYANEA_ERROR_MISSING_SOLVER,
          "absent");
    MISUSE(cyanea_selector_new(with(config, "solvers", "astar,magic"), &selector, &error), "magic");
    cyanea_config_free(config);
}

static void bad_numbers_and_reports(void) {
    cyanea_selector *selector = host_only();
    cyanea_plan *plan = plan_of(selector, features(2));
    cyanea_query *query = features(3);
    cyanea_result *result;
    MISUSE(cyanea_query_from_features((double[]){NAN}, 1, &query, &error), "finite");
    MISUSE(cyanea_plan_new(selector, query, NAN, 1, &plan, &error), "time");
    MISUSE(cyanea_solve(selector, query, 1, INFINITY, NULL, &result, &error), "cost");
    MISUSE(cyanea_plan_run(plan, 0, NULL, &result, &error), "host solver");
    MISUSE(cyanea_plan_report(plan, 0, 7, 1, 1, &error), "outcome");
    MISUSE(cyanea_plan_report(plan, 0, CYANEA_SOLVED, NAN, 1, &error), "time");
    MISUSE(cyanea_plan_report(plan, 0, CYANEA_SOLVED, 1, -1, &error), "cost");
    MISUSE(cyanea_plan_report_reward(plan, 0, CYANEA_SOLVED, 1, 1, NAN, &error), "reward");
    CHECK(cyanea_selector_history_length(selector) == 0);
    OK(cyanea_plan_report(plan, 0, CYANEA_SOLVED, 1, 1, NULL));
    MISUSE(cyanea_plan_report(plan, 0, CYANEA_SOLVED, 1, 1, &error), "already");
    MISUSE(cyanea_plan_new(selector, query, 1, 1, &plan, &error), "features");
    FAILS(cyanea_selector_load(selector, (const uint8_t *)"junk", 4, &error), CYANEA_ERROR_MALFORMED, "");
    CHECK(cyanea_selector_history_length(selector) == 1);
    cyanea_plan_free(plan), cyanea_query_free(query), cyanea_selector_free(selector);
}

static struct {
    cyanea_selector *selector;
    cyanea_plan *plan;
} caller;

static int32_t call_back_in(void *context, const cyanea_query *query, double seconds, double cost,
                            const cyanea_cancel *cancel, cyanea_reply *reply) {
    cyanea_result *result;
    MISUSE(cyanea_solve(caller.selector, query, seconds, cost, cancel, &result, &error), "callback");
    MISUSE(cyanea_plan_run(caller.plan, 0, cancel, &result, &error), "callback");
    MISUSE(cyanea_reply_set(reply, "\xff", 1, 0, &error), "UTF-8");
    MISUSE(cyanea_reply_set(reply, "", 0, NAN, &error), "cost");
    cyanea_plan_free(plan_of(caller.selector, features(1)));
    /* Even the handles of the call that is under way may be freed. */
    cyanea_plan_free(caller.plan), cyanea_selector_free(caller.selector);
    return context ? 0 : 99;
}

static void calls_from_a_callback(void) {
    cyanea_config *config = cyanea_config_new();
    cyanea_result *result;
    OK(cyanea_config_add_callback_solver(config, "mine", call_back_in, NULL, NULL, NULL));
    caller.selector = selector_of(config);
    caller.plan = plan_of(caller.selector, features(1));
    OK(cyanea_plan_run(caller.plan, 0, NULL, &result, NULL));
    CHECK(strstr(cyanea_result_detail(result), "99") && outcome_of(result) == CYANEA_GAVE_UP);
}

static void no_smt_solver(void) {
    cyanea_selector *selector = selector_of(with(with(NULL, "path.cvc5", ""), "path.z3", ""));
    cyanea_query *query = parse("(set-logic NIA)(synth-fun f ((x Int)) Int ((I Int)) ((I Int (x (* x x)))))"
                                "(declare-var x Int)(constraint (>= (f x) (- (* 2 x) 1)))");
    cyanea_result *result;
    expect_answer(selector, EXAMPLES, EXAMPLES_ANSWER);
    FAILS(cyanea_solve(selector, query, 2, -1, NULL, &result, &error), CYANEA_ERROR_MISSING_SOLVER, "install");
    cyanea_query_free(query), cyanea_selector_free(selector);
}

MAIN(SCENARIO(null_arguments), SCENARIO(null_handles_read_as_neutral), SCENARIO(indices_out_of_range),
     SCENARIO(bad_text), SCENARIO(bad_configurations), SCENARIO(bad_numbers_and_reports),
     SCENARIO(calls_from_a_callback), SCENARIO(no_smt_solver))
