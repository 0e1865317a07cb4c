let problem : string =
  {|(set-logic LIA)
    (synth-fun twice ((x Int)) Int)
    (declare-var x Int)
    (constraint (= (twice x) (+ x x)))|}

let () =
  Sys.catch_break true;
  let selector = Cyanea.Selector.create () in
  match Cyanea.solve ~seconds:60. selector (Cyanea.Query.parse problem) with
  | { outcome = Solved; text; _ } -> print_endline text
  | { detail; _ } -> failwith detail
