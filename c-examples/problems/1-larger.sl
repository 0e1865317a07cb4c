; A logical specification, with the whole logic allowed.
(set-logic LIA)
(synth-fun larger ((x Int) (y Int)) Int)
(declare-var x Int)
(declare-var y Int)
(constraint (>= (larger x y) x))
(constraint (>= (larger x y) y))
(constraint (or (= (larger x y) x) (= (larger x y) y)))
(check-synth)
