; while (i < n) { i += 1; j += 1 }, from i = j = 0: j never passes n.
(set-logic LIA)
(synth-inv inv ((i Int) (j Int) (n Int)))
(define-fun start ((i Int) (j Int) (n Int)) Bool (and (= i 0) (= j 0) (>= n 0)))
(define-fun step ((i Int) (j Int) (n Int) (i! Int) (j! Int) (n! Int)) Bool
  (and (< i n) (= i! (+ i 1)) (= j! (+ j 1)) (= n! n)))
(define-fun safe ((i Int) (j Int) (n Int)) Bool (<= j n))
(inv-constraint inv start step safe)
(check-synth)
