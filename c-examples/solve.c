/* The library drives: one selector answers each check-synth of each file, and learns as it goes.
 *
 *     solve FILE...
 */
#include "example.h"

static void answer(cyanea_selector *selector, const cyanea_query *query, const char *path) {
    cyanea_error *error;
    cyanea_result *result;
    must(cyanea_solve(selector, query, 10.0, -1, NULL, &result, &error), &error);
    printf("; %s: %s, %.1f ms\n", path, cyanea_result_solver(result), 1000 * cyanea_result_seconds(result));
    if (cyanea_result_outcome(result) != CYANEA_SOLVED) printf("; %s\n", cyanea_result_detail(result));
    puts(cyanea_result_text(result));
    cyanea_result_free(result);
}

static void answer_all(cyanea_selector *selector, FILE *file, const char *path) {
    cyanea_error *error;
    cyanea_query *query;
    cyanea_script *script = cyanea_script_new();
    char piece[4096];
    size_t length;
    do {
        length = fread(piece, 1, sizeof piece, file);
        must(length ? cyanea_script_feed(script, piece, length, &error) : cyanea_script_finish(script, &error), &error);
        while (must(cyanea_script_next(script, &query, &error), &error), query) {
            answer(selector, query, path);
            cyanea_query_free(query);
        }
    } while (length);
    cyanea_script_free(script);
}

int main(int argc, char **argv) {
    cyanea_error *error;
    cyanea_selector *selector;
    int status = 0;
    must(cyanea_selector_new(NULL, &selector, &error), &error);
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        if (file) {
            answer_all(selector, file, argv[i]);
            fclose(file);
        } else {
            perror(argv[i]);
            status = 2;
        }
    }
    cyanea_selector_free(selector);
    return status;
}
