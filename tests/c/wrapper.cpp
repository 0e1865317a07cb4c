// Every part of cyanea.hpp.
#include <cyanea.hpp>

#undef _GNU_SOURCE
#include "support.h"

using namespace cyanea;

static_assert(int(ErrorKind::internal) == CYANEA_ERROR_INTERNAL && int(Outcome::cancelled) == CYANEA_CANCELLED &&
                  int(Reason::outage) == CYANEA_REASON_OUTAGE && int(ModelStatus::lost) == CYANEA_MODEL_LOST &&
                  int(Status::unknown) == CYANEA_VERDICT_UNKNOWN && int(Level::progress) == CYANEA_LOG_PROGRESS,
              "the enums follow cyanea.h");

static void the_library_drives() {
    Selector selector;
    Script script;
    script.feed(LOGICAL "(check-synth)");
    script.finish();
    const Query query = script.next();
    CHECK(query && !script.next() && Query::parse(query.text()));
    const Result result = selector.solve(query, AMPLE);
    CHECK(result.text() == LOGICAL_ANSWER && result.functions() == (Bindings{{"f", "(+ x y)"}}) &&
          result.path().empty());
    CHECK(selector.verify(query, "(define-fun f ((x Int) (y Int)) Int x)").counterexample().size() == 2);
    Cancel cancel;
    cancel.request();
    CHECK(selector.solve(query, by_default, by_default, &cancel).outcome() == Outcome::cancelled);
    Selector copy;
    copy.load(selector.save());
    copy.merge(selector.save());
    CHECK(copy.history_length() == 1);
}

static void the_host_drives() {
    auto messages = std::make_shared<int>(0);
    {
        Config config;
        config.add_callback_solver("mine", [](const Request &) -> Reply { throw std::runtime_error("no licence"); });
        config.set_log([messages](Level, const char *) { ++*messages; });
        Plan plan = Selector(config).plan(Query::from_features({1, 2}), 5);
        CHECK(plan.size() > 0 && plan.solver(0) == "mine" && plan.seconds(0) <= 5);
        const Result result = plan.run(0);
        CHECK(result.outcome() == Outcome::gave_up && result.detail() == "no licence" && *messages == 2);
        plan.report(0, result.outcome(), result.seconds(), result.cost());
    }
    CHECK(messages.use_count() == 1);
}

static void a_model_answers() {
    Config config;
    config.add_callback_model("m",
                              [](const Prompt &) { return Completion{ModelStatus::complete, LOGICAL_ANSWER, 10, 5}; });
    const Result result = Selector(config.set("solvers", "m-p4")).solve(Query::parse(LOGICAL));
    CHECK(result.text() == LOGICAL_ANSWER && result.cost() == 10 + 3 * 5);
}

int main() try {
    a_model_answers();
    the_library_drives();
    the_host_drives();
    Query::parse("\n(nonsense)");
    return 1;
} catch (const Error &error) {
    CHECK(error.kind == ErrorKind::malformed && error.line == 2);
}
