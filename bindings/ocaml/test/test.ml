open Cyanea

let logical : string =
  {|(set-logic LIA) (synth-fun f ((x Int) (y Int)) Int ((I Int)) ((I Int (x y (+ x y)))))
    (declare-var a Int) (declare-var b Int) (constraint (=> (and (> a 0) (> b 0)) (> (f a b) a)))|}

(* No one knows whether 114 is a sum of three cubes. *)
let endless : Query.t =
  Query.parse
    {|(set-logic NIA) (synth-fun a () Int) (synth-fun b () Int) (synth-fun c () Int)
      (constraint (= (+ (* a a a) (* b b b) (* c c c)) 114))|}

let failure (work : unit -> 'a) : error = match work () with _ -> assert false | exception Error error -> error

let the_library_drives () : unit =
  let selector = Selector.create () and script = Script.create () in
  Script.feed script logical;
  assert (Option.is_none (Script.next script));
  Script.feed script "(check-synth)";
  Script.finish script;
  let query = Query.parse (Query.text (Option.get (Script.next script))) in
  let response = solve selector query in
  assert (response.outcome = Solved && response.functions = [ ("f", "(+ x y)") ] && response.seconds > 0.);
  assert (verify selector query response.text = Valid);
  (match verify selector query "(define-fun f ((x Int) (y Int)) Int x)" with
  | Refuted (_, [ ("a", _); ("b", _) ]) -> ()
  | _ -> assert false);
  let response = solve selector (Query.parse (logical ^ "(constraint (= (f 1 1) 9))")) in
  assert (response.outcome = Infeasible && response.reason = Nothing_in_grammar)

let the_host_drives () : unit =
  let selector = Selector.create ~options:[ ("solvers", "bottom-up") ] () in
  let answers step =
    let response = Plan.run step in
    Plan.report step response.outcome ~seconds:response.seconds ~cost:response.cost;
    response.outcome = Solved
  in
  assert (List.exists answers (Plan.create selector (Query.parse logical)));
  let chooser = Selector.create ~host_solvers:[ "mine" ] () in
  let step = List.hd (Plan.create ~seconds:5. ~cost:9. chooser (Query.of_features [| 1.; 2. |])) in
  assert (Plan.solver step = "mine" && Plan.seconds step <= 5. && Plan.cost step <= 9.);
  Plan.report ~reward:0.5 step Solved ~seconds:1. ~cost:0.;
  assert ((failure (fun () -> Plan.report step Solved ~seconds:1. ~cost:0.)).kind = Misuse);
  Selector.load selector (Selector.save chooser);
  Selector.merge selector (Selector.save chooser);
  assert (Selector.history_length selector = 1)

let errors_are_located () : unit =
  let error = failure (fun () -> Query.parse "\n(nonsense)") in
  assert (error.kind = Malformed && error.line = 2)

(* The winner could not run if the losers held the runtime lock, or the selector. *)
let a_race_cancels_its_losers () : unit =
  let selector = Selector.create () and cancel = Cancel.create () and outcomes = Array.make 2 Solved in
  let lose index = outcomes.(index) <- (solve ~cancel selector endless).outcome in
  let losers = List.init 2 (Thread.create lose) in
  Thread.delay 0.1;
  Gc.compact ();
  assert ((solve selector (Query.parse logical)).outcome = Solved);
  Cancel.request cancel;
  List.iter Thread.join losers;
  assert (outcomes = [| Cancelled; Cancelled |])

let ctrl_c_cancels () : unit =
  let selector = Selector.create () and cancel = Cancel.create () in
  Sys.catch_break true;
  ignore (Sys.command (Printf.sprintf "(sleep 0.3; kill -INT %d) &" (Unix.getpid ())));
  match solve ~cancel selector endless with
  | _ -> assert false
  | exception Sys.Break -> assert (Selector.history_length selector = 0 && not (Cancel.is_requested cancel))

let () =
  List.iter
    (fun test -> test (); Gc.full_major ())
    [ the_library_drives; the_host_drives; errors_are_located; ctrl_c_cancels; a_race_cancels_its_losers ];
  (* The finalisers have ended every child. *)
  match Unix.waitpid [ WNOHANG ] (-1) with _ -> assert false | exception Unix.Unix_error (ECHILD, _, _) -> ()
