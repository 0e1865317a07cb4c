// cyanea for C++11 and later: move-only owners of the handles of cyanea.h, which documents each call. Failures throw.
#ifndef CYANEA_HPP
#define CYANEA_HPP

#include "cyanea.h"

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace cyanea {

// The numbers are those of cyanea.h.
enum class ErrorKind { malformed = 1, unsupported, limit, missing_solver, misuse, io, internal };
enum class Outcome { solved, infeasible, gave_up, out_of_time, out_of_cost, out_of_memory, cancelled };
enum class Reason { none, nothing_in_grammar, no_function, missing_solver, outage };
enum class Status { valid, not_allowed, refuted, unknown };
enum class ModelStatus { complete, truncated, overflow, busy, unavailable, lost };
enum class Level { warning, progress };

/// Names with their terms.
using Bindings = std::vector<std::pair<std::string, std::string>>;

/// For `seconds` or `cost`: the selector's default.
constexpr double by_default = -1;

class Error : public std::runtime_error {
public:
    explicit Error(const cyanea_error *error)
        : std::runtime_error(cyanea_error_message(error)), kind(static_cast<ErrorKind>(cyanea_error_kind(error))),
          line(cyanea_error_line(error)), column(cyanea_error_column(error)) {}
    ErrorKind kind;
    uint32_t line, column;
};

namespace detail {

template <class T, void (*Free)(T *)> class Handle {
public:
    /// Takes over a handle of the C API.
    explicit Handle(T *handle) noexcept : owned(handle, Free) {}
    /// For calls of the C API. The handle stays this object's.
    T *get() const noexcept { return owned.get(); }

private:
    std::unique_ptr<T, void (*)(T *)> owned;
};

template <class Function, class... Arguments> void call(Function function, Arguments... arguments) {
    cyanea_error *error = nullptr;
    if (function(arguments..., &error) != 0) throw Error(Handle<cyanea_error, cyanea_error_free>(error).get());
}

template <class T, class Function, class... Arguments> T *make(Function function, Arguments... arguments) {
    T *out = nullptr;
    call(function, arguments..., &out);
    return out;
}

template <class T, class Text> Bindings bindings(const T *handle, size_t count, Text name, Text term) {
    Bindings all;
    for (size_t index = 0; index < count; index++) all.emplace_back(name(handle, index), term(handle, index));
    return all;
}

template <class T> void release(void *context) { delete static_cast<T *>(context); }

} // namespace detail

struct Cancel : detail::Handle<cyanea_cancel, cyanea_cancel_free> {
    Cancel() : Handle(cyanea_cancel_new()) {}
    void request() const noexcept { cyanea_cancel_request(get()); }
    bool is_requested() const noexcept { return cyanea_cancel_is_requested(get()) != 0; }
};

struct Query : detail::Handle<cyanea_query, cyanea_query_free> {
    using Handle::Handle;
    static Query parse(const std::string &text) {
        return Query(detail::make<cyanea_query>(cyanea_query_parse, text.data(), text.size()));
    }
    static Query from_features(const std::vector<double> &features) {
        return Query(detail::make<cyanea_query>(cyanea_query_from_features, features.data(), features.size()));
    }
    std::string text() const { return cyanea_query_text(get()); }
    explicit operator bool() const noexcept { return get() != nullptr; }
};

struct Script : detail::Handle<cyanea_script, cyanea_script_free> {
    Script() : Handle(cyanea_script_new()) {}
    void feed(const std::string &piece) { detail::call(cyanea_script_feed, get(), piece.data(), piece.size()); }
    void finish() { detail::call(cyanea_script_finish, get()); }
    /// The query is false if the text so far has no more.
    Query next() { return Query(detail::make<cyanea_query>(cyanea_script_next, get())); }
};

struct Result : detail::Handle<cyanea_result, cyanea_result_free> {
    using Handle::Handle;
    Outcome outcome() const noexcept { return static_cast<Outcome>(cyanea_result_outcome(get())); }
    Reason reason() const noexcept { return static_cast<Reason>(cyanea_result_reason(get())); }
    double seconds() const noexcept { return cyanea_result_seconds(get()); }
    double cost() const noexcept { return cyanea_result_cost(get()); }
    std::string text() const { return cyanea_result_text(get()); }
    std::string solver() const { return cyanea_result_solver(get()); }
    std::string detail() const { return cyanea_result_detail(get()); }
    std::string json() const { return cyanea_result_json(get()); }
    Bindings functions() const {
        return detail::bindings(get(), cyanea_result_function_count(get()), cyanea_result_function_name,
                                cyanea_result_function_body);
    }
    std::vector<std::string> path() const {
        std::vector<std::string> facts(cyanea_result_path_length(get()));
        for (size_t index = 0; index < facts.size(); index++) facts[index] = cyanea_result_path_fact(get(), index);
        return facts;
    }
};

struct Verdict : detail::Handle<cyanea_verdict, cyanea_verdict_free> {
    using Handle::Handle;
    Status status() const noexcept { return static_cast<Status>(cyanea_verdict_status(get())); }
    std::string detail() const { return cyanea_verdict_detail(get()); }
    Bindings counterexample() const {
        return detail::bindings(get(), cyanea_verdict_variable_count(get()), cyanea_verdict_variable_name,
                                cyanea_verdict_variable_value);
    }
};

/// One step for a solver callback. The handles are lent for the call.
struct Request {
    const cyanea_query *query;
    double seconds, cost;
    const cyanea_cancel *cancel;
};

/// For a solution, `text` has its define-funs.
struct Reply {
    Outcome outcome;
    std::string text;
    double cost;
};

/// One call of a model. `messages` is a JSON array. The string and the handle are lent for the call.
struct Prompt {
    const char *messages;
    int64_t max_output;
    double seconds;
    const cyanea_cancel *cancel;
};

/// A token count below 0 is estimated.
struct Completion {
    ModelStatus status;
    std::string text;
    int64_t input_tokens, output_tokens;
};

struct Config : detail::Handle<cyanea_config, cyanea_config_free> {
    using Solver = std::function<Reply(const Request &)>;
    using Model = std::function<Completion(const Prompt &)>;
    using Log = std::function<void(Level, const char *)>;

    Config() : Handle(cyanea_config_new()) {}
    Config &set(const std::string &key, const std::string &value) {
        return detail::call(cyanea_config_set, get(), key.c_str(), value.c_str()), *this;
    }
    Config &add_host_solver(const std::string &name) {
        return detail::call(cyanea_config_add_host_solver, get(), name.c_str()), *this;
    }
    /// A solver that throws has given up.
    Config &add_callback_solver(const std::string &name, Solver solver) {
        return install(std::move(solver), cyanea_config_add_callback_solver, name.c_str(), run_solver);
    }
    /// A model that throws is unavailable.
    Config &add_callback_model(const std::string &name, Model model) {
        return install(std::move(model), cyanea_config_add_callback_model, name.c_str(), run_model);
    }
    /// The log must not throw.
    Config &set_log(Log log) { return install(std::move(log), cyanea_config_set_log, run_log); }

private:
    template <class Callback, class Function, class... Arguments>
    Config &install(Callback callback, Function function, Arguments... arguments) {
        std::unique_ptr<Callback> context(new Callback(std::move(callback)));
        detail::call(function, get(), arguments..., context.get(), detail::release<Callback>);
        context.release();
        return *this;
    }
    static int32_t run_solver(void *context, const cyanea_query *query, double seconds, double cost,
                              const cyanea_cancel *cancel, cyanea_reply *out) noexcept {
        try {
            const Reply reply = (*static_cast<Solver *>(context))(Request{query, seconds, cost, cancel});
            detail::call(cyanea_reply_set, out, reply.text.data(), reply.text.size(), reply.cost);
            return static_cast<int32_t>(reply.outcome);
        } catch (const std::exception &cause) {
            cyanea_reply_set(out, cause.what(), std::char_traits<char>::length(cause.what()), 0, nullptr);
        } catch (...) {}
        return CYANEA_GAVE_UP;
    }
    static int32_t run_model(void *context, const char *messages, int64_t max_output, double seconds,
                             const cyanea_cancel *cancel, cyanea_completion *out) noexcept {
        try {
            const Completion made = (*static_cast<Model *>(context))(Prompt{messages, max_output, seconds, cancel});
            detail::call(cyanea_completion_set, out, made.text.data(), made.text.size(), made.input_tokens,
                         made.output_tokens);
            return static_cast<int32_t>(made.status);
        } catch (const std::exception &cause) {
            cyanea_completion_set(out, cause.what(), std::char_traits<char>::length(cause.what()), 0, 0, nullptr);
        } catch (...) {}
        return CYANEA_MODEL_UNAVAILABLE;
    }
    static void run_log(void *context, int32_t level, const char *message) noexcept {
        (*static_cast<Log *>(context))(static_cast<Level>(level), message);
    }
};

struct Plan : detail::Handle<cyanea_plan, cyanea_plan_free> {
    using Handle::Handle;
    size_t size() const noexcept { return cyanea_plan_length(get()); }
    std::string solver(size_t step) const { return cyanea_plan_solver(get(), step); }
    double seconds(size_t step) const noexcept { return cyanea_plan_seconds(get(), step); }
    double cost(size_t step) const noexcept { return cyanea_plan_cost(get(), step); }
    Result run(size_t step, const Cancel *cancel = nullptr) {
        return Result(detail::make<cyanea_result>(cyanea_plan_run, get(), step, cancel ? cancel->get() : nullptr));
    }
    void report(size_t step, Outcome outcome, double seconds, double cost) {
        detail::call(cyanea_plan_report, get(), step, static_cast<int32_t>(outcome), seconds, cost);
    }
    void report(size_t step, Outcome outcome, double seconds, double cost, double reward) {
        detail::call(cyanea_plan_report_reward, get(), step, static_cast<int32_t>(outcome), seconds, cost, reward);
    }
};

struct Selector : detail::Handle<cyanea_selector, cyanea_selector_free> {
    Selector() : Selector(Config()) {}
    explicit Selector(const Config &config)
        : Handle(detail::make<cyanea_selector>(cyanea_selector_new, config.get())) {}
    Result solve(const Query &query, double seconds = by_default, double cost = by_default,
                 const Cancel *cancel = nullptr) {
        return Result(detail::make<cyanea_result>(cyanea_solve, get(), query.get(), seconds, cost,
                                                  cancel ? cancel->get() : nullptr));
    }
    Plan plan(const Query &query, double seconds = by_default, double cost = by_default) {
        return Plan(detail::make<cyanea_plan>(cyanea_plan_new, get(), query.get(), seconds, cost));
    }
    Verdict verify(const Query &query, const std::string &candidate, double seconds = by_default,
                   const Cancel *cancel = nullptr) {
        return Verdict(detail::make<cyanea_verdict>(cyanea_verify, get(), query.get(), candidate.data(),
                                                    candidate.size(), seconds, cancel ? cancel->get() : nullptr));
    }
    size_t history_length() const noexcept { return cyanea_selector_history_length(get()); }
    std::vector<uint8_t> save() const {
        const detail::Handle<cyanea_bytes, cyanea_bytes_free> bytes(
            detail::make<cyanea_bytes>(cyanea_selector_save, get()));
        const uint8_t *data = cyanea_bytes_data(bytes.get());
        return std::vector<uint8_t>(data, data + cyanea_bytes_length(bytes.get()));
    }
    void load(const std::vector<uint8_t> &state) {
        detail::call(cyanea_selector_load, get(), state.data(), state.size());
    }
    void merge(const std::vector<uint8_t> &state) {
        detail::call(cyanea_selector_merge, get(), state.data(), state.size());
    }
};

inline const char *version() noexcept { return cyanea_version(); }

} // namespace cyanea

#endif
