; Two queries. The last constraint leaves nothing in the grammar.
(set-logic LIA)
(synth-fun f ((x Int)) Int ((I Int)) ((I Int (x 0 (+ x 1) (+ x x)))))
(constraint (= (f 3) 6))
(check-synth)
(constraint (= (f 4) 7))
(check-synth)
