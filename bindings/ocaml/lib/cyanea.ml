(* The stubs rely on the order of the constructors and fields below, which follows cyanea.h. *)

type error_kind = Malformed | Unsupported | Limit | Missing_solver | Misuse | Io | Internal
type error = { kind : error_kind; message : string; line : int; column : int }

exception Error of error

type outcome = Solved | Infeasible | Gave_up | Out_of_time | Out_of_cost | Out_of_memory_limit | Cancelled
type reason = No_reason | Nothing_in_grammar | No_function | Needs_smt_solver | Outage

type response = {
  outcome : outcome;
  reason : reason;
  text : string;
  solver : string;
  detail : string;
  json : string;
  seconds : float;
  cost : float;
  functions : (string * string) list;
  path : string list;
}

type verdict = Valid | Not_allowed of string | Refuted of string * (string * string) list | Unknown of string

let () =
  Callback.register_exception "Cyanea.Error" (Error { kind = Internal; message = ""; line = 0; column = 0 });
  Printexc.register_printer (function Error { message; _ } -> Some ("Cyanea.Error: " ^ message) | _ -> None)

let by_default : float = -1.

external version : unit -> string = "ml_cyanea_version"

module Cancel = struct
  type t

  external create : unit -> t = "ml_cyanea_cancel_new"
  external request : t -> unit = "ml_cyanea_cancel_request"
  external is_requested : t -> bool = "ml_cyanea_cancel_is_requested"
end

module Query = struct
  type t

  external parse : string -> t = "ml_cyanea_query_parse"
  external of_features : float array -> t = "ml_cyanea_query_from_features"
  external text : t -> string = "ml_cyanea_query_text"
end

module Script = struct
  type t

  external create : unit -> t = "ml_cyanea_script_new"
  external feed : t -> string -> unit = "ml_cyanea_script_feed"
  external finish : t -> unit = "ml_cyanea_script_finish"
  external next : t -> Query.t option = "ml_cyanea_script_next"
end

module Selector = struct
  type t
  type config

  external config : unit -> config = "ml_cyanea_config_new"
  external set : config -> string -> string -> unit = "ml_cyanea_config_set"
  external add_host_solver : config -> string -> unit = "ml_cyanea_config_add_host_solver"
  external of_config : config -> t = "ml_cyanea_selector_new"

  let create ?(options : (string * string) list = []) ?(host_solvers : string list = []) () : t =
    let config = config () in
    List.iter (add_host_solver config) host_solvers;
    List.iter (fun (key, value) -> set config key value) options;
    of_config config

  external history_length : t -> int = "ml_cyanea_selector_history_length"
  external save : t -> string = "ml_cyanea_selector_save"
  external load : t -> string -> unit = "ml_cyanea_selector_load"
  external merge : t -> string -> unit = "ml_cyanea_selector_merge"
end

external solve_stub : Selector.t -> Query.t -> float -> float -> Cancel.t option -> response = "ml_cyanea_solve"

let solve ?(seconds = by_default) ?(cost = by_default) ?cancel (selector : Selector.t) (query : Query.t) : response =
  solve_stub selector query seconds cost cancel

external verify_stub :
  Selector.t -> Query.t -> string -> float -> Cancel.t option -> int * string * (string * string) list = "ml_cyanea_verify"

let verify ?(seconds = by_default) ?cancel (selector : Selector.t) (query : Query.t) (candidate : string) : verdict =
  match verify_stub selector query candidate seconds cancel with
  | 0, _, _ -> Valid
  | 1, detail, _ -> Not_allowed detail
  | 2, detail, counterexample -> Refuted (detail, counterexample)
  | _, detail, _ -> Unknown detail

module Plan = struct
  type t
  type step = t * int

  external plan : Selector.t -> Query.t -> float -> float -> t = "ml_cyanea_plan_new"
  external length : t -> int = "ml_cyanea_plan_length"

  let create ?(seconds = by_default) ?(cost = by_default) (selector : Selector.t) (query : Query.t) : step list =
    let plan = plan selector query seconds cost in
    List.init (length plan) (fun index -> (plan, index))

  external solver : step -> string = "ml_cyanea_plan_solver"
  external seconds : step -> float = "ml_cyanea_plan_seconds"
  external cost : step -> float = "ml_cyanea_plan_cost"
  external run_stub : step -> Cancel.t option -> response = "ml_cyanea_plan_run"
  external report_stub : step -> outcome -> float -> float -> float option -> unit = "ml_cyanea_plan_report"

  let run ?cancel (step : step) : response = run_stub step cancel

  let report ?reward (step : step) (outcome : outcome) ~(seconds : float) ~(cost : float) : unit =
    report_stub step outcome seconds cost reward
end
