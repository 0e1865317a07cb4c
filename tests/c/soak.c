/* A long stream leaves memory, descriptors and children flat: soak QUERIES. */
#include "support.h"

/* The history is bounded too, but fills only after 4,096 queries. It is copied when the file is compacted. */
#define MOST_GROWTH_KB 8000

static long resident_kb(pid_t process) {
    char path[64];
    long size, resident;
    snprintf(path, sizeof path, "/proc/%d/statm", process);
    FILE *file = fopen(path, "r");
    CHECK(file && fscanf(file, "%ld %ld", &size, &resident) == 2);
    fclose(file);
    return resident * (sysconf(_SC_PAGESIZE) >> 10);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    int queries = atoi(argv[1]), descriptors = count_entries("/proc/self/fd");
    long warm_kb = 0;
    cyanea_selector *selector = selector_of(with(NULL, "state", "soak.state"));
    for (int i = 1; i <= queries; i++) {
        char text[512];
        snprintf(text, sizeof text,
                 i % 4 ? EXAMPLES "(constraint (> (f %d) 1))" : LOGICAL "(constraint (> (f 1 %d) 1))", i);
        expect_answer(selector, text, i % 4 ? EXAMPLES_ANSWER : LOGICAL_ANSWER);
        if (i % (queries / 5)) continue;
        pid_t child;
        int children = count_children(getpid(), &child), open = count_entries("/proc/self/fd") - descriptors;
        long now_kb = resident_kb(getpid());
        CHECK(children > 0);
        printf("%d queries: %ld kB, %d descriptors, %d children, the last of %ld kB\n", i, now_kb, open, children,
               resident_kb(child));
        if (!warm_kb) warm_kb = now_kb;
        CHECK(now_kb < warm_kb + MOST_GROWTH_KB && children <= 4 && open <= 3 * children);
    }
    cyanea_selector_free(selector);
    CHECK(count_children(getpid(), NULL) == 0 && count_entries("/proc/self/fd") == descriptors);
    return 0;
}
