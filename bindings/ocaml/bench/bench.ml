(* The cost of calls from OCaml, in microseconds: bench PROBLEM. The library's benchmark runs it. *)
open Cyanea

let time (name : string) (rounds : int) (work : unit -> 'a) : unit =
  let start = Unix.gettimeofday () in
  for _ = 1 to rounds do ignore (Sys.opaque_identity (work ())) done;
  Printf.printf "%s\t%f\n" name ((Unix.gettimeofday () -. start) *. 1e6 /. float rounds)

let () =
  let file = open_in_bin Sys.argv.(1) in
  let text = really_input_string file (in_channel_length file) in
  let selector = Selector.create () and query = Query.parse text and cancel = Cancel.create () in
  time "call" 1_000_000 (fun () -> Cancel.is_requested cancel);
  time "read" 1000 (fun () -> Query.parse text);
  time "solve" 200 (fun () -> assert ((solve selector query).outcome = Solved))
