/* A small model checker for loops over integers. It proves a loop safe with an invariant, and then proves that it
 * ends with a ranking function, for which the invariant may be needed.
 *
 *     model_checker STATE_FILE
 *
 * Its own solver, "guesses", competes with the built-in ones. A second run starts from what the first learned.
 */
#include "example.h"

#include <stdarg.h>
#include <string.h>

/* while (guard) { x, y = next_x, next_y }, from a state that meets `start`. `safe` must always hold. */
typedef struct {
    const char *name, *start, *guard, *next_x, *next_y, *safe;
} loop;

static const loop LOOPS[] = {
    {"countdown", "(and (>= x 0) (= y 0))", "(> x 0)", "(- x 1)", "(+ y 1)", "(>= x 0)"},
    {"catch-up", "(<= x y)", "(< x y)", "(+ x 1)", "y", "(<= x y)"},
    {"two-speeds", "(and (= x 0) (= y 0))", "(< x 50)", "(+ x 1)", "(+ y 2)", "(<= y 100)"},
    {"growing-step", "(and (>= x 0) (= y 1))", "(> x 0)", "(- x y)", "(+ y 1)", "(>= y 1)"},
    {"overshoot", "(and (= x 0) (= y 7))", "(< x y)", "(+ x 2)", "y", "(<= x y)"},
};

#define PARAMETERS "((x Int) (y Int))"
#define TEXT_SIZE 65536
#define MOST_GUESSES 4

/* The checker tries ranking functions in a narrow grammar first, and widens it when that is proved empty. */
static const char *const RANK_GRAMMARS[] = {"((R Int)) ((R Int (x y (- x y) (- y x))))", ""};

typedef struct {
    cyanea_selector *selector;
    const loop *loop;
    int wants_rank;
} checker;

static size_t format(char *text, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    int length = vsnprintf(text, TEXT_SIZE, pattern, arguments);
    va_end(arguments);
    if (length < 0 || length >= TEXT_SIZE) {
        fputs("error: a formula is too long\n", stderr);
        exit(2);
    }
    return (size_t)length;
}

/* Writes the checker's guess number `index`. It is empty when there are no more. */
static size_t guess(const checker *checker, size_t index, char *text) {
    static const char *const RANKS[MOST_GUESSES] = {"x", "y", "(- y x)", "(- x y)"};
    if (checker->wants_rank)
        return index < MOST_GUESSES ? format(text, "(define-fun rank " PARAMETERS " Int %s)", RANKS[index]) : 0;
    /* The property is often inductive as it stands. */
    return index == 0 ? format(text, "(define-fun inv " PARAMETERS " Bool %s)", checker->loop->safe) : 0;
}

static int32_t guesses(void *context, const cyanea_query *query, double seconds, double cost,
                       const cyanea_cancel *cancel, cyanea_reply *reply) {
    const checker *checker = context;
    char text[TEXT_SIZE];
    size_t length;
    (void)cost;
    for (size_t index = 0; (length = guess(checker, index, text)); index++) {
        cyanea_verdict *verdict;
        if (cyanea_verify(checker->selector, query, text, length, seconds / MOST_GUESSES, cancel, &verdict, NULL))
            break;
        int32_t status = cyanea_verdict_status(verdict);
        cyanea_verdict_free(verdict);
        if (status == CYANEA_VERDICT_UNKNOWN) return CYANEA_OUT_OF_TIME;
        if (status == CYANEA_VERDICT_VALID && cyanea_reply_set(reply, text, length, 0, NULL) == 0) return CYANEA_SOLVED;
    }
    return CYANEA_GAVE_UP;
}

static cyanea_result *ask(checker *checker, const char *text, size_t length) {
    cyanea_error *error;
    cyanea_query *query;
    cyanea_result *result;
    must(cyanea_query_parse(text, length, &query, &error), &error);
    must(cyanea_solve(checker->selector, query, -1, -1, NULL, &result, &error), &error);
    cyanea_query_free(query);
    return result;
}

static cyanea_result *find_invariant(checker *checker) {
    const loop *loop = checker->loop;
    char text[TEXT_SIZE];
    checker->wants_rank = 0;
    return ask(checker, text,
               format(text,
                      "(set-logic LIA) (synth-inv inv " PARAMETERS ")"
                      "(define-fun start " PARAMETERS " Bool %s)"
                      "(define-fun step ((x Int) (y Int) (x! Int) (y! Int)) Bool (and %s (= x! %s) (= y! %s)))"
                      "(define-fun safe " PARAMETERS " Bool %s)"
                      "(inv-constraint inv start step safe)",
                      loop->start, loop->guard, loop->next_x, loop->next_y, loop->safe));
}

static cyanea_result *find_rank(checker *checker, const char *invariant, const char *grammar) {
    const loop *loop = checker->loop;
    char text[TEXT_SIZE];
    checker->wants_rank = 1;
    return ask(checker, text,
               format(text,
                      "(set-logic LIA) (synth-fun rank " PARAMETERS " Int %s) (declare-var x Int) (declare-var y Int)"
                      "(constraint (=> (and %s %s) (and (>= (rank x y) 0) (< (rank %s %s) (rank x y)))))",
                      grammar, invariant, loop->guard, loop->next_x, loop->next_y));
}

static void show(const char *claim, const cyanea_result *result) {
    if (cyanea_result_outcome(result) == CYANEA_SOLVED) {
        printf("  %s %s  [%s]\n", claim, cyanea_result_function_body(result, 0), cyanea_result_solver(result));
    } else if (cyanea_result_path_length(result)) {
        printf("  unsafe:");
        for (size_t i = 0; i < cyanea_result_path_length(result); i++)
            printf(" %s", cyanea_result_path_fact(result, i));
        printf("  [%s]\n", cyanea_result_solver(result));
    } else {
        printf("  undecided: %s\n", cyanea_result_detail(result));
    }
}

static void check(checker *checker) {
    puts(checker->loop->name);
    cyanea_result *invariant = find_invariant(checker);
    show("safe, by the invariant", invariant);
    if (cyanea_result_outcome(invariant) == CYANEA_SOLVED) {
        const char *formula = cyanea_result_function_body(invariant, 0);
        cyanea_result *rank = find_rank(checker, formula, RANK_GRAMMARS[0]);
        if (cyanea_result_reason(rank) == CYANEA_REASON_NOTHING_IN_GRAMMAR) {
            cyanea_result_free(rank);
            rank = find_rank(checker, formula, RANK_GRAMMARS[1]);
        }
        show("ends, by the rank", rank);
        cyanea_result_free(rank);
    }
    cyanea_result_free(invariant);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: model_checker STATE_FILE\n", stderr);
        return 2;
    }
    checker checker;
    cyanea_error *error;
    cyanea_config *config = cyanea_config_new();
    must(cyanea_config_set(config, "state", argv[1], &error), &error);
    must(cyanea_config_set(config, "time", "30", &error), &error);
    must(cyanea_config_add_callback_solver(config, "guesses", guesses, &checker, NULL, &error), &error);
    must(cyanea_selector_new(config, &checker.selector, &error), &error);
    cyanea_config_free(config);

    printf("starting from %zu remembered queries\n", cyanea_selector_history_length(checker.selector));
    for (checker.loop = LOOPS; checker.loop < LOOPS + sizeof LOOPS / sizeof *LOOPS; checker.loop++) check(&checker);
    cyanea_selector_free(checker.selector);
    return 0;
}
