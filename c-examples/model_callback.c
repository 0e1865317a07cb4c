/* Gives the library a model through a callback, as a host with an HTTP client or a runtime of its own would.
 * A script stands in for the model here: it is wrong at first, and right once it is told why. */
#include "example.h"

#include <string.h>

static const char PROBLEM[] = "(set-logic LIA) (synth-fun f ((x Int)) Int)"
                              "(constraint (= (f 1) 2)) (constraint (= (f 4) 8))";

static int32_t ask(void *context, const char *messages, int64_t max_output, double seconds,
                   const cyanea_cancel *cancel, cyanea_completion *completion) {
    /* A real host posts `messages`, with `max_output` as the cap, and gives up after `seconds` or on `cancel`. */
    (void)max_output, (void)seconds, (void)cancel;
    const char *text = strstr(messages, "(f 4) gives 5") ? "Sorry! (define-fun f ((x Int)) Int (* 2 x))"
                                                         : "(define-fun f ((x Int)) Int (+ x 1))";
    ++*(int *)context;
    /* The provider's counts of input and output tokens. The library estimates one that is -1. */
    cyanea_completion_set(completion, text, strlen(text), 150, 20, NULL);
    return CYANEA_MODEL_COMPLETE;
}

int main(void) {
    cyanea_error *error;
    cyanea_selector *selector;
    cyanea_query *query;
    cyanea_result *result;
    int calls = 0;

    cyanea_config *config = cyanea_config_new();
    must(cyanea_config_add_callback_model(config, "mine", ask, &calls, NULL, &error), &error);
    must(cyanea_config_set(config, "solvers", "mine-p4", &error), &error);
    must(cyanea_selector_new(config, &selector, &error), &error);
    must(cyanea_query_parse(PROBLEM, strlen(PROBLEM), &query, &error), &error);
    must(cyanea_solve(selector, query, -1, -1, NULL, &result, &error), &error);
    printf("%s\n%d calls, cost %g\n", cyanea_result_text(result), calls, cyanea_result_cost(result));

    cyanea_result_free(result);
    cyanea_query_free(query);
    cyanea_selector_free(selector);
    cyanea_config_free(config);
    return 0;
}
