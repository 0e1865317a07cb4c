/* The C column of the benchmark: calls FEATURE STATE ANSWER PROBLEM...
 * It prints the median time of a call in microseconds, and the peak memory in kB.
 */
#include "../../tests/c/support.h"

#include <time.h>

#define MOMENT_MICROSECONDS 3e5
#define MOST_CALLS 20000

typedef struct {
    char *bytes;
    size_t length;
} file;

static file state, answer;
static cyanea_selector *selector;
static cyanea_query *query;

static file read_file(const char *path) {
    FILE *stream = fopen(path, "rb");
    CHECK(stream && fseek(stream, 0, SEEK_END) == 0);
    size_t length = (size_t)ftell(stream);
    file read = {calloc(length + 1, 1), length};
    rewind(stream);
    CHECK(fread(read.bytes, 1, length, stream) == length && fclose(stream) == 0);
    return read;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static double time_call(const char *feature, file problem) {
#define IS(name) (strcmp(feature, name) == 0)
    cyanea_plan *plan = NULL;
    cyanea_query *read = NULL;
    cyanea_verdict *verdict = NULL;
    cyanea_bytes *bytes = NULL;
    if (IS("report")) OK(cyanea_plan_new(selector, query, 10, -1, &plan, NULL));
    double start = now();
    if (IS("report")) {
        OK(cyanea_plan_report(plan, 0, CYANEA_SOLVED, 0.001, 0.4, NULL));
        double taken = now() - start;
        return cyanea_plan_free(plan), taken;
    }
    if (IS("read")) OK(cyanea_query_parse(problem.bytes, problem.length, &read, NULL));
    if (IS("plan")) OK(cyanea_plan_new(selector, query, 10, -1, &plan, NULL));
    if (IS("solve")) CHECK(outcome_of(solve(selector, problem.bytes, 10, NULL)) == CYANEA_SOLVED);
    if (IS("verify"))
        OK(cyanea_verify(selector, query, answer.bytes, answer.length, -1, NULL, &verdict, NULL) ||
           cyanea_verdict_status(verdict));
    if (IS("load")) OK(cyanea_selector_load(selector, (uint8_t *)state.bytes, state.length, NULL));
    if (IS("merge")) OK(cyanea_selector_merge(selector, (uint8_t *)state.bytes, state.length, NULL));
    if (IS("save")) OK(cyanea_selector_save(selector, &bytes, NULL));
    cyanea_query_free(read), cyanea_plan_free(plan), cyanea_verdict_free(verdict), cyanea_bytes_free(bytes);
    return now() - start;
}

static int compare(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

/* `getrusage` would count the parent's memory too, from before the exec. */
static long peak_kb(void) {
    char line[256];
    long peak = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status)) sscanf(line, "VmHWM: %ld", &peak);
    return peak;
}

int main(int argc, char **argv) {
    static double times[MOST_CALLS];
    CHECK(argc > 4);
    size_t count = (size_t)argc - 4, calls = 0;
    file *problems = calloc(count, sizeof(file));
    for (size_t i = 0; i < count; i++) problems[i] = read_file(argv[4 + i]);
    state = read_file(argv[2]), answer = read_file(argv[3]), selector = selector_of(NULL);
    if (strcmp(argv[1], "read") != 0) query = parse(problems[0].bytes);
    OK(cyanea_selector_load(selector, (uint8_t *)state.bytes, state.length, NULL));

    time_call(argv[1], problems[0]);
    for (double start = now(); calls < MOST_CALLS && now() - start < MOMENT_MICROSECONDS; calls++)
        times[calls] = time_call(argv[1], problems[(calls + 1) % count]);
    qsort(times, calls, sizeof *times, compare);
    printf("%f\t%ld\n", times[calls / 2], peak_kb());
    cyanea_selector_free(selector);
    return 0;
}
