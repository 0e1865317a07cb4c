/* Hosts that make life hard for a library. In each we answer correctly and leave nothing behind. */
#include "support.h"

#include <locale.h>
#include <sys/prctl.h>
#include <sys/time.h>

static void answer_both(cyanea_selector *selector) {
    expect_answer(selector, EXAMPLES, EXAMPLES_ANSWER);
    expect_answer(selector, LOGICAL, LOGICAL_ANSWER);
}

/* Starts children, abandons some in mid-work, and checks that none is left. */
static void work_and_clean_up(void) {
    cyanea_selector *selector = selector_of(NULL);
    answer_both(selector);
    CHECK(outcome_of(solve(selector, ENDLESS, 0.2, NULL)) >= CYANEA_GAVE_UP);
    answer_both(selector);
    cyanea_selector_free(selector);
    CHECK(count_children(getpid(), NULL) == 0);
}

static void handle(int number, void (*handler)(int)) {
    /* With no SA_RESTART, every signal interrupts a system call. */
    struct sigaction action = {.sa_handler = handler};
    OK(sigaction(number, &action, NULL));
}

static void default_sigpipe(void) {
    handle(SIGPIPE, SIG_DFL);
    cyanea_selector *selector = selector_of(NULL);
    pid_t child;
    for (int round = 0; round < 3; round++) {
        answer_both(selector);
        CHECK(count_children(getpid(), &child) > 0);
        OK(kill(child, SIGKILL));
        usleep(round * 20000);
    }
    answer_both(selector);
    cyanea_selector_free(selector);
    /* These solvers end before they have read anything. */
    selector = selector_of(with(with(NULL, "path.cvc5", "true"), "path.z3", "true"));
    CHECK(outcome_of(solve(selector, LOGICAL, 0.3, NULL)) != CYANEA_INFEASIBLE);
    cyanea_selector_free(selector);
}

static void ignores_sigchld(void) {
    handle(SIGCHLD, SIG_IGN);
    work_and_clean_up();
}

static void reap_all(int number) {
    int saved = errno;
    while (waitpid(-1, &number, WNOHANG) > 0) {}
    errno = saved;
}

static void reaps_children_itself(void) {
    handle(SIGCHLD, reap_all);
    work_and_clean_up();
}

static volatile sig_atomic_t ticks;
static cyanea_cancel *volatile alarm_cancel;

static void tick(int number) {
    ticks = number;
    cyanea_cancel_request(alarm_cancel);
}

static void fast_interval_timer(void) {
    handle(SIGALRM, tick);
    OK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL));
    work_and_clean_up();
    CHECK(ticks);
}

static void cancels_from_a_signal_handler(void) {
    cyanea_selector *selector = selector_of(NULL);
    alarm_cancel = cyanea_cancel_new();
    handle(SIGALRM, tick);
    OK(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 100000}}, NULL));
    CHECK(outcome_of(solve(selector, ENDLESS, 1e9, alarm_cancel)) == CYANEA_CANCELLED);
    CHECK(cyanea_selector_history_length(selector) == 0);
}

static void closed_streams(void) {
    close(0), close(1), close(2);
    cyanea_selector *selector = selector_of(with(NULL, "state", "closed.state"));
    answer_both(selector);
    /* Had the library taken these numbers, the host's next print would reach a child. */
    for (int stream = 0; stream < 3; stream++) CHECK(fcntl(stream, F_GETFD) < 0);
    cyanea_selector_free(selector);
}

static void comma_locale(void) {
    CHECK(setlocale(LC_NUMERIC, "comma"));
    SAME(localeconv()->decimal_point, ",");
    cyanea_selector *selector = selector_of(with(with(NULL, "time", "59.5"), "delta", "0.25"));
    cyanea_result *result = solve(selector,
                                  "(set-logic LRA)(synth-fun f ((x Real)) Real ((R Real)) ((R Real (x (+ x 0.5)))))"
                                  "(declare-var x Real)(constraint (> (f x) (+ x 0.25)))",
                                  -1, NULL);
    CHECK(strstr(cyanea_result_json(result), "\"cost\":0."));
    CHECK(outcome_of(result) == CYANEA_SOLVED);
}

static void *answer_a_deep_problem(void *unused) {
    enum { DEPTH = 10000 };
    char *text = malloc(8 * DEPTH + 200);
    char *end = stpcpy(text, "(set-logic LIA)(synth-fun f ((x Int)) Int ((I Int)) ((I Int (1 x))))(constraint (= ");
    for (int level = 0; level < DEPTH; level++) end = stpcpy(end, "(+ 1 ");
    end = stpcpy(end, "(f 5)");
    memset(end, ')', DEPTH);
    sprintf(end + DEPTH, " %d))", DEPTH + 5);
    cyanea_selector *selector = selector_of(NULL);
    expect_answer(selector, text, "(\n(define-fun f ((x Int)) Int x)\n)");
    cyanea_query *query = parse(text);
    CHECK(strlen(cyanea_query_text(query)) > 5 * DEPTH);
    cyanea_query_free(query);
    cyanea_selector_free(selector);
    work_and_clean_up();
    return unused;
}

static void small_stack(void) {
    pthread_t thread;
    pthread_attr_t attributes;
    OK(pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, 128 << 10));
    OK(pthread_create(&thread, &attributes, answer_a_deep_problem, NULL) || pthread_join(thread, NULL));
}

static void forks(void) {
    cyanea_selector *selector = selector_of(with(NULL, "state", "forks.state"));
    pid_t warm;
    int status;
    answer_both(selector);
    CHECK(count_children(getpid(), &warm) > 0);
    pid_t copy = fork();
    if (copy == 0) {
        answer_both(selector);
        cyanea_selector_free(selector);
        exit(count_children(getpid(), NULL));
    }
    CHECK(waitpid(copy, &status, 0) == copy && status == 0);
    /* The copy has neither killed the first process's child nor talked to it. */
    CHECK(waitpid(warm, &status, WNOHANG) == 0);
    answer_both(selector);
    CHECK(cyanea_selector_history_length(selector) == 6);
    cyanea_selector_free(selector);
}

static void *answer_often(void *selector) {
    for (int round = 0; round < 5; round++) answer_both(selector);
    return NULL;
}

static void eight_threads(void) {
    pthread_t threads[8];
    cyanea_selector *selector = selector_of(NULL);
    for (int i = 0; i < 8; i++) OK(pthread_create(&threads[i], NULL, answer_often, selector));
    for (int i = 0; i < 8; i++) OK(pthread_join(threads[i], NULL));
    CHECK(cyanea_selector_history_length(selector) == 8 * 5 * 2);
    /* The threads that started the children are gone, and the children must still serve. */
    answer_both(selector);
    cyanea_selector_free(selector);
    CHECK(count_children(getpid(), NULL) == 0);
}

static void keeps_its_signals_and_descriptors(void) {
    int ends[2];
    sigset_t mask;
    struct sigaction before[NSIG] = {0}, after;
    OK(pipe(ends) || sigemptyset(&mask) || sigaddset(&mask, SIGTERM) || sigprocmask(SIG_SETMASK, &mask, NULL));
    for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &before[number]);
    int descriptors = count_entries("/proc/self/fd");

    cyanea_selector *selector = selector_of(NULL);
    answer_both(selector);
    CHECK(count_children(getpid(), NULL) > 0 && count_entries("/proc/self/task") == 1);
    /* The end of file shows that no child holds a copy of the other end. */
    OK(close(ends[1]) || fcntl(ends[0], F_SETFL, O_NONBLOCK) || read(ends[0], &after, 1));
    cyanea_selector_free(selector);

    CHECK(count_entries("/proc/self/fd") == descriptors - 1);
    OK(sigprocmask(SIG_SETMASK, NULL, &mask));
    CHECK(sigismember(&mask, SIGTERM) && !sigismember(&mask, SIGINT));
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &after) == 0) CHECK(after.sa_handler == before[number].sa_handler);
}

static void *run_a_busy_child(void *unused) {
    cyanea_config *config = with(NULL, "command.busy", "[\"sh\", \"-c\", \": >started; while :; do :; done\"]");
    solve(selector_of(with(config, "solvers", "busy")), ENDLESS, 1e9, NULL);
    return unused;
}

static void is_killed(void) {
    OK(prctl(PR_SET_CHILD_SUBREAPER, 1));
    alarm(60);
    for (int paused = 0; paused < 2; paused++) {
        pthread_t thread;
        pid_t child, host = fork();
        int status;
        if (host == 0) exit(pthread_create(&thread, NULL, run_a_busy_child, NULL) || pthread_join(thread, NULL));
        while (unlink("started") != 0) usleep(1000);
        CHECK(count_children(host, &child) == 1);
        if (paused) OK(kill(child, SIGSTOP));
        OK(kill(host, SIGKILL));
        CHECK(waitpid(host, NULL, 0) == host && waitpid(child, &status, 0) == child && WIFSIGNALED(status));
    }
}

MAIN(SCENARIO(default_sigpipe), SCENARIO(ignores_sigchld), SCENARIO(reaps_children_itself),
     SCENARIO(fast_interval_timer), SCENARIO(cancels_from_a_signal_handler), SCENARIO(closed_streams),
     SCENARIO(comma_locale), SCENARIO(small_stack), SCENARIO(forks), SCENARIO(eight_threads),
     SCENARIO(keeps_its_signals_and_descriptors), SCENARIO(is_killed))
