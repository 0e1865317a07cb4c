(** Answers program synthesis (SyGuS) queries, and learns which solver to try and for how long.

    Handles are finalised, and threads may share them. Failures raise {!Error}. A budget that is left out is the
    selector's default. [cyanea.h] has the details of each call.

    {!solve}, {!verify} and {!Plan.run} release the runtime lock. If a signal handler raises meanwhile, as Ctrl-C does
    after [Sys.catch_break true], the work is cancelled and the exception is passed on. *)

type error_kind = Malformed | Unsupported | Limit | Missing_solver | Misuse | Io | Internal

(** [line] and [column] count from 1, and are 0 if the fault does not lie in a text. *)
type error = { kind : error_kind; message : string; line : int; column : int }

exception Error of error

type outcome = Solved | Infeasible | Gave_up | Out_of_time | Out_of_cost | Out_of_memory_limit | Cancelled

type reason =
  | No_reason
  | Nothing_in_grammar  (** A wider grammar might have a solution. *)
  | No_function  (** No function at all meets the constraints. *)
  | Needs_smt_solver
  | Outage  (** A model could not be asked. *)

type response = {
  outcome : outcome;
  reason : reason;
  text : string;  (** The standard SyGuS response. *)
  solver : string;
  detail : string;
  json : string;  (** The whole response, with each step that was run. *)
  seconds : float;
  cost : float;
  functions : (string * string) list;  (** Each name with its body. *)
  path : string list;  (** For an unsafe system, the facts that lead to the bad state. *)
}

type verdict =
  | Valid
  | Not_allowed of string  (** It lies outside the grammar. *)
  | Refuted of string * (string * string) list  (** The cause, and each variable with its value. *)
  | Unknown of string

val version : unit -> string

(** A flag that ends calls early. One flag may serve many calls, such as the losers of a race. *)
module Cancel : sig
  type t

  val create : unit -> t
  val request : t -> unit
  val is_requested : t -> bool
end

module Query : sig
  type t

  (** One problem, with or without its [check-synth]. *)
  val parse : string -> t

  (** A query for choosing among host solvers. *)
  val of_features : float array -> t

  val text : t -> string
end

(** A text that arrives in pieces, and yields a query at each [check-synth]. *)
module Script : sig
  type t

  val create : unit -> t
  val feed : t -> string -> unit
  val finish : t -> unit
  val next : t -> Query.t option
end

module Selector : sig
  type t

  (** [options] are those of [cyanea options]. Plans may name the [host_solvers], which the host runs itself. *)
  val create : ?options:(string * string) list -> ?host_solvers:string list -> unit -> t

  val history_length : t -> int
  val save : t -> string
  val load : t -> string -> unit
  val merge : t -> string -> unit
end

(** The library drives: it plans, runs, verifies and learns. *)
val solve : ?seconds:float -> ?cost:float -> ?cancel:Cancel.t -> Selector.t -> Query.t -> response

(** Checks the host's own [define-fun]s. *)
val verify : ?seconds:float -> ?cancel:Cancel.t -> Selector.t -> Query.t -> string -> verdict

(** The host drives: it tries the steps in order until one answers, and reports each. *)
module Plan : sig
  type step

  val create : ?seconds:float -> ?cost:float -> Selector.t -> Query.t -> step list
  val solver : step -> string
  val seconds : step -> float
  val cost : step -> float

  (** Runs a built-in step and verifies its answer, but learns nothing. *)
  val run : ?cancel:Cancel.t -> step -> response

  (** Teaches the selector, once a step. [reward] replaces the configured reward. *)
  val report : ?reward:float -> step -> outcome -> seconds:float -> cost:float -> unit
end
