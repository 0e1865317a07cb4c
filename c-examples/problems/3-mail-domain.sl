; Examples over strings.
(set-logic SLIA)
(synth-fun domain ((address String)) String
  ((S String) (I Int))
  ((S String (address "@" "." (str.++ S S) (str.substr S I I)))
   (I Int (0 1 (+ I I) (str.len S) (str.indexof S S I)))))
(constraint (= (domain "sales@example.com") "example.com"))
(constraint (= (domain "it@mail.example.org") "mail.example.org"))
(constraint (= (domain "front.desk@example.net") "example.net"))
(check-synth)
