/* What the C tests share. A scenario prints nothing, and exits 0 unless a check fails. */
#define _GNU_SOURCE
#include <cyanea.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(holds) \
    ((holds) ? (void)0 : (fprintf(stderr, "%s:%d: %s does not hold\n", __FILE__, __LINE__, #holds), exit(1)))
#define OK(call) CHECK((call) == 0)
#define SAME(left, right) CHECK(strcmp(left, right) == 0)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define AMPLE 60.0

/* Evaluation alone decides this one. */
#define EXAMPLES \
    "(set-logic LIA)(synth-fun f ((x Int)) Int ((I Int)) ((I Int (x 1 (+ x x)))))" \
    "(constraint (= (f 2) 4))(constraint (= (f 3) 6))"
#define EXAMPLES_ANSWER "(\n(define-fun f ((x Int)) Int (+ x x))\n)"

/* This one needs an SMT child. */
#define LOGICAL \
    "(set-logic LIA)(synth-fun f ((x Int) (y Int)) Int ((I Int)) ((I Int (x y (- x y) (+ x y)))))" \
    "(declare-var a Int)(declare-var b Int)(constraint (=> (and (> a 0) (> b 0)) (> (f a b) a)))"
#define LOGICAL_ANSWER "(\n(define-fun f ((x Int) (y Int)) Int (+ x y))\n)"

/* No one knows whether 114 is a sum of three cubes. */
#define ENDLESS \
    "(set-logic NIA)(synth-fun a () Int)(synth-fun b () Int)(synth-fun c () Int)" \
    "(constraint (= (+ (* a a a) (* b b b) (* c c c)) 114))"

typedef struct {
    const char *name;
    void (*run)(void);
} scenario;

/* Makes `main` run the scenario that its argument names, or all of them. */
#define SCENARIO(name) {#name, name}
#define MAIN(...) \
    int main(int argc, char **argv) { \
        const scenario all[] = {__VA_ARGS__}; \
        int ran = 0; \
        for (size_t i = 0; i < COUNT(all); i++) \
            if (argc == 1 || strcmp(argv[1], all[i].name) == 0) all[i].run(), ran++; \
        return ran == 0; \
    }

static inline cyanea_query *parse(const char *text) {
    cyanea_query *query;
    OK(cyanea_query_parse(text, strlen(text), &query, NULL));
    return query;
}

/* Frees `config`, which may be NULL. */
static inline cyanea_selector *selector_of(cyanea_config *config) {
    cyanea_selector *selector;
    OK(cyanea_selector_new(config, &selector, NULL));
    cyanea_config_free(config);
    return selector;
}

/* Sets an option on `config`, or on a new one if that is NULL. */
static inline cyanea_config *with(cyanea_config *config, const char *key, const char *value) {
    if (!config) config = cyanea_config_new();
    OK(cyanea_config_set(config, key, value, NULL));
    return config;
}

static inline cyanea_result *solve(cyanea_selector *selector, const char *text, double seconds,
                                   const cyanea_cancel *cancel) {
    cyanea_query *query = parse(text);
    cyanea_result *result;
    OK(cyanea_solve(selector, query, seconds, -1, cancel, &result, NULL));
    cyanea_query_free(query);
    return result;
}

static inline int32_t outcome_of(cyanea_result *result) {
    int32_t outcome = cyanea_result_outcome(result);
    cyanea_result_free(result);
    return outcome;
}

static inline void expect_answer(cyanea_selector *selector, const char *text, const char *answer) {
    cyanea_result *result = solve(selector, text, AMPLE, NULL);
    SAME(cyanea_result_text(result), answer);
    CHECK(outcome_of(result) == CYANEA_SOLVED);
}

static inline int count_entries(const char *folder) {
    int count = 0;
    DIR *entries = opendir(folder);
    CHECK(entries);
    for (struct dirent *entry; (entry = readdir(entries));) count += entry->d_name[0] != '.';
    closedir(entries);
    return count;
}

/* Counts the children of `parent`, zombies included, and stores the last one's id if `last` is not NULL. */
static inline int count_children(pid_t parent, pid_t *last) {
    int count = 0;
    DIR *processes = opendir("/proc");
    CHECK(processes);
    for (struct dirent *entry; (entry = readdir(processes));) {
        char text[512];
        snprintf(text, sizeof text, "/proc/%s/stat", entry->d_name);
        int file = atoi(entry->d_name) ? open(text, O_RDONLY) : -1;
        if (file < 0) continue;
        ssize_t length = read(file, text, sizeof text - 1);
        close(file);
        text[length < 0 ? 0 : length] = 0;
        /* The name in brackets is followed by the state, then the parent. */
        const char *name_end = strrchr(text, ')');
        if (name_end && atoi(name_end + 4) == parent && ++count && last) *last = atoi(text);
    }
    closedir(processes);
    return count;
}
