/* The host drives: it gets a plan, runs the steps, and reports each. One solver is its own. */
#include "example.h"

#include <string.h>
#include <time.h>

static const char PROBLEM[] = "(set-logic LIA)"
                              "(synth-fun larger ((x Int) (y Int)) Int)"
                              "(declare-var x Int) (declare-var y Int)"
                              "(constraint (and (>= (larger x y) x) (>= (larger x y) y)))"
                              "(constraint (or (= (larger x y) x) (= (larger x y) y)))";

/* The host's own solver always guesses the first parameter, and lets the library check that. */
static int32_t run_guess(cyanea_selector *selector, const cyanea_query *query, cyanea_plan *plan, size_t step) {
    const char *guess = "(define-fun larger ((x Int) (y Int)) Int x)";
    double seconds = cyanea_plan_seconds(plan, step);
    clock_t start = clock();
    cyanea_error *error;
    cyanea_verdict *verdict;
    must(cyanea_verify(selector, query, guess, strlen(guess), seconds, NULL, &verdict, &error), &error);
    int32_t outcome = CYANEA_GAVE_UP;
    if (cyanea_verdict_status(verdict) == CYANEA_VERDICT_VALID) outcome = CYANEA_SOLVED;
    if (cyanea_verdict_status(verdict) == CYANEA_VERDICT_UNKNOWN) outcome = CYANEA_OUT_OF_TIME;
    puts(outcome == CYANEA_SOLVED ? guess : cyanea_verdict_detail(verdict));
    must(cyanea_plan_report(plan, step, outcome, (double)(clock() - start) / CLOCKS_PER_SEC, 0, &error), &error);
    cyanea_verdict_free(verdict);
    return outcome;
}

static int32_t run_built_in(cyanea_plan *plan, size_t step) {
    cyanea_error *error;
    cyanea_result *result;
    must(cyanea_plan_run(plan, step, NULL, &result, &error), &error);
    int32_t outcome = cyanea_result_outcome(result);
    puts(cyanea_result_text(result));
    /* Only the report teaches, so a host that dislikes an answer can report CYANEA_GAVE_UP here. */
    must(cyanea_plan_report(plan, step, outcome, cyanea_result_seconds(result), cyanea_result_cost(result), &error),
         &error);
    cyanea_result_free(result);
    return outcome;
}

int main(void) {
    cyanea_error *error;
    cyanea_selector *selector;
    cyanea_query *query;
    cyanea_plan *plan;
    cyanea_config *config = cyanea_config_new();
    must(cyanea_config_add_host_solver(config, "guess", &error), &error);
    must(cyanea_selector_new(config, &selector, &error), &error);
    must(cyanea_query_parse(PROBLEM, strlen(PROBLEM), &query, &error), &error);
    must(cyanea_plan_new(selector, query, 60.0, -1, &plan, &error), &error);

    int32_t outcome = CYANEA_GAVE_UP;
    for (size_t step = 0; step < cyanea_plan_length(plan); step++) {
        const char *solver = cyanea_plan_solver(plan, step);
        printf("; step %zu: %s, for up to %.3f s\n", step, solver, cyanea_plan_seconds(plan, step));
        outcome = strcmp(solver, "guess") ? run_built_in(plan, step) : run_guess(selector, query, plan, step);
        if (outcome == CYANEA_SOLVED || outcome == CYANEA_INFEASIBLE) break;
    }

    cyanea_plan_free(plan);
    cyanea_query_free(query);
    cyanea_selector_free(selector);
    cyanea_config_free(config);
    return outcome != CYANEA_SOLVED;
}
