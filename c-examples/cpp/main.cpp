// Solves one problem, then checks a candidate of the host's own.
#include <cyanea.hpp>
#include <iostream>

int main() try {
    cyanea::Selector selector(cyanea::Config().set("time", "60"));
    const auto query = cyanea::Query::parse(R"(
        (set-logic LIA)
        (synth-fun twice ((x Int)) Int)
        (declare-var x Int)
        (constraint (= (twice x) (+ x x))))");

    const cyanea::Result result = selector.solve(query);
    std::cout << result.text() << '\n';

    const cyanea::Verdict verdict = selector.verify(query, "(define-fun twice ((x Int)) Int x)");
    for (const auto &binding : verdict.counterexample()) {
        std::cout << "; x alone fails at " << binding.first << " = " << binding.second << '\n';
    }
    return result.outcome() == cyanea::Outcome::solved ? 0 : 1;
} catch (const cyanea::Error &error) {
    std::cerr << error.what() << '\n';
    return 2;
}
