/* The API used as it should be. */
#include "support.h"

static void result_gives_its_parts(void) {
    cyanea_selector *selector = selector_of(with(NULL, "solvers", "bottom-up"));
    cyanea_result *result = solve(selector, LOGICAL, AMPLE, NULL);
    cyanea_selector_free(selector);
    CHECK(cyanea_result_function_count(result) == 1 && cyanea_result_seconds(result) > 0);
    CHECK(cyanea_result_cost(result) == 0.4 && cyanea_result_reason(result) == CYANEA_REASON_NONE);
    SAME(cyanea_result_solver(result), "bottom-up");
    SAME(cyanea_result_function_name(result, 0), "f");
    SAME(cyanea_result_function_body(result, 0), "(+ x y)");
    CHECK(strstr(cyanea_result_json(result), "\"steps\":[{"));
    cyanea_result_free(result);
}

static void infeasible_gives_its_reason(void) {
    cyanea_selector *selector = selector_of(NULL);
    const char *problems[] = {
        EXAMPLES "(constraint (= (f 4) 9))",
        "(set-logic LIA)(synth-fun f ((x Int)) Int)(constraint (= (f 1) 2))(constraint (= (f 1) 3))"};
    const int32_t reasons[] = {CYANEA_REASON_NOTHING_IN_GRAMMAR, CYANEA_REASON_NO_FUNCTION};
    for (size_t i = 0; i < COUNT(problems); i++) {
        cyanea_result *result = solve(selector, problems[i], AMPLE, NULL);
        SAME(cyanea_result_text(result), "infeasible");
        CHECK(cyanea_result_reason(result) == reasons[i] && outcome_of(result) == CYANEA_INFEASIBLE);
    }
    cyanea_selector_free(selector);
}

static void unsafe_system_gives_its_path(void) {
    cyanea_selector *selector = selector_of(NULL);
    cyanea_result *result = solve(selector,
                                  "(set-logic LIA)(synth-inv inv ((x Int)))(define-fun start ((x Int)) Bool (= x 0))"
                                  "(define-fun step ((x Int) (x! Int)) Bool (= x! (+ x 2)))"
                                  "(define-fun safe ((x Int)) Bool (< x 3))(inv-constraint inv start step safe)",
                                  AMPLE, NULL);
    CHECK(cyanea_result_path_length(result) == 3);
    SAME(cyanea_result_path_fact(result, 2), "(inv 4)");
    CHECK(strstr(cyanea_result_json(result), "\"path\":[\"(inv 0)\",\"(inv 2)\",\"(inv 4)\"]"));
    cyanea_result_free(result), cyanea_selector_free(selector);
}

static void script_takes_single_bytes(void) {
    const char text[] = "; \xc3\xa9\n" EXAMPLES "(check-synth)(constraint (= (f 0) 5))(check-synth)(exit)";
    cyanea_script *script = cyanea_script_new();
    int queries = 0;
    for (const char *byte = text; *byte; byte++) {
        cyanea_query *query;
        CHECK(!cyanea_script_has_ended(script));
        OK(cyanea_script_feed(script, byte, 1, NULL) || cyanea_script_next(script, &query, NULL));
        if (query) CHECK(queries++ == !!strstr(cyanea_query_text(query), "(f 0)"));
        cyanea_query_free(query);
    }
    CHECK(queries == 2 && cyanea_script_has_ended(script));
    cyanea_script_free(script);
}

static void verify_gives_a_counterexample(void) {
    cyanea_selector *selector = selector_of(NULL);
    cyanea_query *query = parse(LOGICAL);
    const char *candidates[] = {LOGICAL_ANSWER, "(define-fun f ((x Int) (y Int)) Int (+ x 1))",
                                "(define-fun f ((x Int) (y Int)) Int y)"};
    for (int32_t status = CYANEA_VERDICT_VALID; status <= CYANEA_VERDICT_REFUTED; status++) {
        cyanea_verdict *verdict;
        OK(cyanea_verify(selector, query, candidates[status], strlen(candidates[status]), AMPLE, NULL, &verdict, NULL));
        CHECK(cyanea_verdict_status(verdict) == status && !*cyanea_verdict_detail(verdict) == !status);
        if (status == CYANEA_VERDICT_REFUTED) {
            SAME(cyanea_verdict_variable_name(verdict, 1), "b");
            double a = atof(cyanea_verdict_variable_value(verdict, 0)),
                   b = atof(cyanea_verdict_variable_value(verdict, 1));
            CHECK(cyanea_verdict_variable_count(verdict) == 2 && 0 < b && b <= a);
        }
        cyanea_verdict_free(verdict);
    }
    cyanea_query_free(query), cyanea_selector_free(selector);
}

static void plan_outlives_its_selector(void) {
    cyanea_selector *selector = selector_of(with(NULL, "solvers", "bottom-up"));
    cyanea_query *query = parse(LOGICAL);
    cyanea_plan *plan;
    cyanea_result *result;
    OK(cyanea_plan_new(selector, query, AMPLE, -1, &plan, NULL));
    cyanea_query_free(query);
    size_t last = cyanea_plan_length(plan) - 1;
    OK(cyanea_plan_run(plan, last, NULL, &result, NULL));
    CHECK(outcome_of(result) == CYANEA_SOLVED && cyanea_selector_history_length(selector) == 0);
    cyanea_selector_free(selector);
    CHECK(count_children(getpid(), NULL) == 0);
    OK(cyanea_plan_run(plan, last, NULL, &result, NULL) || cyanea_plan_report(plan, last, CYANEA_SOLVED, 1, 1, NULL));
    SAME(cyanea_result_text(result), LOGICAL_ANSWER);
    cyanea_result_free(result), cyanea_plan_free(plan);
}

static cyanea_selector *left_or_right(void) {
    cyanea_config *config = cyanea_config_new();
    OK(cyanea_config_add_host_solver(config, "left", NULL) || cyanea_config_add_host_solver(config, "right", NULL));
    return selector_of(config);
}

/* Only "left" answers below 0, and only "right" above. Returns whether the plan's first step was the one. */
static int drive(cyanea_selector *selector, double feature) {
    cyanea_query *query;
    cyanea_plan *plan;
    size_t step = 0;
    OK(cyanea_query_from_features(&feature, 1, &query, NULL) || cyanea_plan_new(selector, query, 10, -1, &plan, NULL));
    CHECK(cyanea_query_feature_count(query) == 1 && cyanea_query_feature(query, 0) == feature);
    for (; step < cyanea_plan_length(plan); step++) {
        int answers = strcmp(cyanea_plan_solver(plan, step), feature < 0 ? "left" : "right") == 0;
        double seconds = cyanea_plan_seconds(plan, step);
        OK(cyanea_plan_report(plan, step, answers ? CYANEA_SOLVED : CYANEA_OUT_OF_TIME, answers ? 0.001 : seconds, 0,
                              NULL));
        if (answers) break;
    }
    cyanea_plan_free(plan), cyanea_query_free(query);
    return step == 0;
}

static void learning_moves_as_bytes(void) {
    cyanea_selector *pooled = left_or_right();
    int right_first = 0;
    for (int side = -1; side <= 1; side += 2) {
        cyanea_selector *worker = left_or_right();
        cyanea_bytes *bytes;
        for (int i = 1; i <= 30; i++) drive(worker, side * (50 + i));
        OK(cyanea_selector_save(worker, &bytes, NULL));
        if (side < 0) OK(cyanea_selector_load(pooled, cyanea_bytes_data(bytes), cyanea_bytes_length(bytes), NULL));
        OK(cyanea_selector_merge(pooled, cyanea_bytes_data(bytes), cyanea_bytes_length(bytes), NULL));
        cyanea_bytes_free(bytes), cyanea_selector_free(worker);
    }
    CHECK(cyanea_selector_history_length(pooled) == 60);
    for (int i = 0; i < 20; i++) right_first += drive(pooled, i % 2 ? 60 : -60);
    CHECK(right_first >= 17);
    cyanea_selector_free(pooled);
}

typedef struct {
    int32_t outcome;
    const char *text;
    int calls, releases, messages;
} script;

static int32_t say(void *context, const cyanea_query *query, double seconds, double cost, const cyanea_cancel *cancel,
                   cyanea_reply *reply) {
    script *script = context;
    script->calls++;
    CHECK(strstr(cyanea_query_text(query), "synth-fun") && seconds <= AMPLE && cost >= 0 &&
          !cyanea_cancel_is_requested(cancel));
    OK(cyanea_reply_set(reply, script->text, strlen(script->text), 7, NULL));
    return script->outcome;
}

static void hear(void *context, int32_t level, const char *message) {
    ((script *)context)->messages += level == CYANEA_LOG_PROGRESS && strstr(message, "mine");
}

static void release(void *context) { ((script *)context)->releases++; }

static void callback_answers_pass_the_gate(void) {
    script scripts[] = {{.outcome = CYANEA_SOLVED, .text = LOGICAL_ANSWER},
                        {.outcome = CYANEA_SOLVED, .text = "(define-fun f ((x Int) (y Int)) Int x)"},
                        {.outcome = CYANEA_INFEASIBLE, .text = ""},
                        {.outcome = CYANEA_OUT_OF_TIME, .text = ""}};
    const int32_t outcomes[] = {CYANEA_SOLVED, CYANEA_GAVE_UP, CYANEA_GAVE_UP, CYANEA_OUT_OF_TIME};
    for (size_t i = 0; i < COUNT(scripts); i++) {
        script *script = &scripts[i];
        cyanea_config *config = with(NULL, "solvers", "mine");
        OK(cyanea_config_add_callback_solver(config, "mine", say, script, release, NULL));
        CHECK(cyanea_config_add_callback_solver(config, "mine", say, script, release, NULL) == CYANEA_ERROR_MISUSE);
        OK(cyanea_config_set_log(config, hear, script, release, NULL));
        cyanea_selector *selector = selector_of(config);
        cyanea_result *result = solve(selector, LOGICAL, AMPLE, NULL);
        CHECK(cyanea_result_cost(result) == 7 * script->calls && outcome_of(result) == outcomes[i]);
        CHECK(script->calls < 100 && script->messages == 2 * script->calls && script->releases == 0);
        cyanea_selector_free(selector);
        CHECK(script->releases == 2);
    }
}

MAIN(SCENARIO(result_gives_its_parts), SCENARIO(infeasible_gives_its_reason), SCENARIO(unsafe_system_gives_its_path),
     SCENARIO(script_takes_single_bytes), SCENARIO(verify_gives_a_counterexample), SCENARIO(plan_outlives_its_selector),
     SCENARIO(learning_moves_as_bytes), SCENARIO(callback_answers_pass_the_gate))
